package repl

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/ui"
)

func TestAStandInActsAsOneCharacter(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	var (
		backspace = tea.KeyPressMsg{Code: tea.KeyBackspace}
		del       = tea.KeyPressMsg{Code: tea.KeyDelete}
		left      = tea.KeyPressMsg{Code: tea.KeyLeft}
		right     = tea.KeyPressMsg{Code: tea.KeyRight}
		cutWord   = tea.KeyPressMsg{Code: 'w', Mod: tea.ModCtrl}
		yank      = tea.KeyPressMsg{Code: 'y', Mod: tea.ModCtrl}
		letter    = tea.KeyPressMsg{Code: 'x', Text: "x"}
	)
	for _, c := range []struct {
		keys []tea.KeyPressMsg
		want string
	}{
		{keys: []tea.KeyPressMsg{backspace}, want: "看\n 这 "},
		{keys: []tea.KeyPressMsg{cutWord, letter}, want: "看\n 这 x"},
		{keys: []tea.KeyPressMsg{cutWord, letter, yank}, want: "看\n 这 xa\tb"},
		{keys: []tea.KeyPressMsg{left, letter}, want: "看\n 这 xa\tb"},
		{keys: []tea.KeyPressMsg{left, del}, want: "看\n 这 "},
		{keys: []tea.KeyPressMsg{left, right, letter}, want: "看\n 这 a\tbx"},
	} {
		e := newEditor("", ui.Stream{})
		e.update(tea.PasteMsg{Content: "看\n 这 "})
		e.update(tea.PasteMsg{Content: "a\tb"})
		for _, key := range c.keys {
			e.update(key)
		}
		if got := e.content(); got != c.want {
			t.Errorf("after %v the draft is %q, want %q", c.keys, got, c.want)
		}
	}
}

func TestAnImageIsKnownHoweverATerminalWritesItsPath(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	dir := t.TempDir()
	image := filepath.Join(dir, "it's a shot@2x.PNG")
	if err := os.WriteFile(image, nil, 0o600); err != nil {
		t.Fatal(err)
	}

	for _, pasted := range []string{
		image,
		dir + `/it\'s\ a\ shot@2x.PNG `,
		`'` + dir + `/it'\''s a shot@2x.PNG'`,
		`"` + image + `"`,
		"file://" + dir + "/it's%20a%20shot@2x.PNG",
		"it's a shot@2x.PNG",
	} {
		e := newEditor(dir, ui.Stream{})
		e.update(tea.PasteMsg{Content: "look:"})
		e.update(tea.PasteMsg{Content: pasted})
		if got := e.Value(); got != "look: [image 1: it's a shot@2x.PNG] " {
			t.Errorf("%q shows as %q", pasted, got)
		}
		if got := compose.ImagePaths(e.content()); !slices.Equal(got, []string{image}) {
			t.Errorf("%q attaches %q", pasted, got)
		}
	}
}

func TestPastesArriveAsTheyWere(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	for _, pasted := range []string{"two\nlines", "all:\n\tgo build", strings.Repeat("line\n", 12_000), "\x1b[31m"} {
		e := newEditor("", ui.Stream{})
		e.update(tea.PasteMsg{Content: pasted})
		if got := e.content(); got != pasted {
			t.Errorf("%.40q became %.40q", pasted, got)
		}
		if shown := e.Value(); strings.Contains(shown, "\x1b") {
			t.Errorf("an escape is shown: %.40q", shown)
		}
	}
}

func TestMentions(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a", "a b.txt"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}

	for line, want := range map[string]string{
		"see @a b.txt, ok": "/a b.txt",
		"看看@a，好吗":          "/a",
		"me@a":             "",
		"@ab":              "",
		"no mention":       "",
	} {
		mentioned := strings.Join(compose.Mentions(dir, line), "")
		if got := strings.TrimPrefix(mentioned, dir); got != want {
			t.Errorf("%q mentions %q, want %q", line, got, want)
		}
	}
}

func TestADraftOutlivesAnEntryOfTheHistory(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	up := tea.KeyPressMsg{Code: tea.KeyUp}
	e := newEditor("", ui.Stream{})
	e.accept("earlier")
	e.insert("my draft")
	e.update(up)
	e.accept(e.content())

	e.update(up)
	e.update(up)
	if got := e.content(); got != "my draft" {
		t.Errorf("the history has %q", got)
	}
}
