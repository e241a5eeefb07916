package ui

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/gate"
)

var withAlways = Question{Text: "Allow?", Yes: "allow", Always: "always allow it", No: "refuse"}

func TestParse(t *testing.T) {
	for entered, want := range map[string]gate.Approval{
		"y":                           {Allow: true},
		" Yes ":                       {Allow: true},
		"a":                           {Allow: true, Always: true},
		"n":                           {},
		"No":                          {},
		"n, use make":                 {Reason: "use make"},
		"no tests, please":            {Reason: "no tests, please"},
		"actually, don't delete that": {Reason: "actually, don't delete that"},
		"yes, but keep the logs":      {Reason: "yes, but keep the logs"},
		"a moment":                    {Reason: "a moment"},
		"yy":                          {Reason: "yy"},
	} {
		if got, isAnswer := withAlways.Parse(entered); got != want || !isAnswer {
			t.Errorf("%q gives %+v, want %+v", entered, got, want)
		}
	}

	for _, entered := range []string{"", "  ", "a", "always"} {
		if got, isAnswer := (Question{}).Parse(entered); isAnswer || got.Allow {
			t.Errorf("%q answers a question that offers no always", entered)
		}
	}
}

func TestNoSentenceApproves(t *testing.T) {
	words := rapid.SampledFrom([]string{"y", "a", "yes", "always", "n", "please", "ok", "好"})
	rapid.Check(t, func(t *rapid.T) {
		sentence := strings.Join(rapid.SliceOfN(words, 2, 5).Draw(t, "words"), " ")
		form := NewAnswerForm(withAlways)
		for _, letter := range sentence {
			if _, isAnswer := form.Update(tea.KeyPressMsg{Code: letter, Text: string(letter)}); isAnswer {
				t.Fatalf("%q answered without Enter", sentence)
			}
		}
		form.Update(tea.KeyPressMsg{Code: tea.KeyDown})
		if answer, isAnswer := form.Update(tea.KeyPressMsg{Code: tea.KeyEnter}); !isAnswer || answer.Allow {
			t.Fatalf("%q gives %+v", sentence, answer)
		}
	})
}

func TestHabitsDoNotApprove(t *testing.T) {
	var (
		up    = tea.KeyPressMsg{Code: tea.KeyUp}
		space = tea.KeyPressMsg{Code: ' ', Text: " "}
		y     = tea.KeyPressMsg{Code: 'y', Text: "y"}
		a     = tea.KeyPressMsg{Code: 'a', Text: "a"}
		enter = tea.KeyPressMsg{Code: tea.KeyEnter}
	)
	habits := [][]tea.KeyPressMsg{{up, enter}, {up, up, enter}, {space, y, enter, enter}, {a, enter, enter}}
	for _, keys := range habits {
		form := NewAnswerForm(withAlways)
		form.ExpectEndOfSentence()
		for _, key := range keys {
			if _, isAnswer := form.Update(key); isAnswer {
				t.Errorf("%v answers", keys)
			}
		}
		form.Update(y)
		if answer, _ := form.Update(enter); !answer.Allow {
			t.Errorf("after %v, y does not allow", keys)
		}
	}
}
