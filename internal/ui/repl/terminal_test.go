package repl

import (
	"testing"
	"time"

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
	if m.press(y); len(answers) == 0 || !(<-answers).Allow {
		t.Error("a key after a pause did not")
	}
}
