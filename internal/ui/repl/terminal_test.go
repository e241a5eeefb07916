package repl

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/agent"

	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/ui"
)

func TestTypingCannotAnswerAQuestion(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	answers := make(chan loop.Approval, 1)
	m := &model{editor: newEditor(t.TempDir(), ui.Stream{}), question: &question{answer: answers}, lastTyped: time.Now().Add(time.Hour)}
	y := tea.KeyPressMsg{Code: 'y', Text: "y"}
	if m.press(y); len(answers) > 0 || m.editor.Value() != "y" {
		t.Fatal("a key in mid-sentence answered")
	}
	m.lastTyped = time.Now().Add(-time.Hour)
	if m.press(tea.KeyPressMsg{Code: 'p', Text: "p"}); m.editor.Value() != "yp" || time.Since(m.lastTyped) > time.Minute {
		t.Error("another key did not start a sentence")
	}
	m.lastTyped = time.Now().Add(-time.Hour)
	if m.press(y); len(answers) == 0 || !(<-answers).Allow {
		t.Error("a key after a pause did not")
	}
}

func TestPastesArriveAsTheyWere(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	for _, pasted := range []string{"two\nlines", "all:\n\tgo build", strings.Repeat("line\n", 12_000), "\x1b[31m"} {
		e := newEditor("", ui.Stream{})
		if e.update(tea.PasteMsg{Content: pasted}); e.content() != pasted || strings.Contains(e.Value(), "\x1b") {
			t.Errorf("%.40q became %.40q", pasted, e.content())
		}
	}
}

func TestMentions(t *testing.T) {
	dir := t.TempDir()
	if os.WriteFile(dir+"/a", nil, 0o600) != nil || os.WriteFile(dir+"/a b.txt", nil, 0o600) != nil {
		t.Fatal("cannot write the files")
	}
	for line, want := range map[string]string{"see @a b.txt, ok": "/a b.txt", "看看@a，好吗": "/a", "me@a": "", "@ab": "", "no mention": ""} {
		if got := strings.TrimPrefix(strings.Join(agent.Mentions(dir, line), ""), dir); got != want {
			t.Errorf("%q: %q", line, got)
		}
	}
}
