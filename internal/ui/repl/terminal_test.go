package repl

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/ui"
)

func letterKey(letter rune) tea.KeyPressMsg {
	return tea.KeyPressMsg{Code: letter, Text: string(letter)}
}

func TestTypingCannotAnswerAQuestion(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	answers := make(chan gate.Approval, 1)
	m := &terminalModel{
		editor:   newEditor(t.TempDir(), ui.Stream{}),
		question: &question{answer: answers},
	}
	stillTyping := time.Now().Add(time.Hour)
	longAgo := time.Now().Add(-time.Hour)

	m.lastTyped = stillTyping
	m.press(letterKey('y'))
	if len(answers) > 0 || m.editor.Value() != "y" {
		t.Fatal("a key in mid-sentence answered")
	}

	m.lastTyped = longAgo
	m.press(letterKey('p'))
	if m.editor.Value() != "yp" || time.Since(m.lastTyped) > time.Minute {
		t.Error("a key that is no answer did not start a sentence")
	}

	m.lastTyped = longAgo
	m.press(letterKey('y'))
	if len(answers) == 0 {
		t.Fatal("a key after a pause did not answer")
	}
	if answer := <-answers; !answer.Allow {
		t.Error("y did not allow the call")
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
