package ui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/text"
)

// maxEffectShown bounds, in bytes, a choice that names rules of any length.
const maxEffectShown = 400

// AnswerForm shows a question's choices above a field. Nothing is chosen at first, and no key but Enter answers. The
// arrows only put a choice's letter in the field, so they mean just what typing it would.
type AnswerForm struct {
	question Question
	field    *Field
	// doubtsAlways is true while an "a" could be the last word of a sentence. Doubted is true once one has been.
	doubtsAlways bool
	doubted      bool
}

// NewAnswerForm returns a form with nothing in it.
func NewAnswerForm(question Question) *AnswerForm {
	return &AnswerForm{question: question, field: NewField()}
}

// ExpectEndOfSentence is for a form that has taken the place of a sentence. A typed "always" must then be given twice.
func (f *AnswerForm) ExpectEndOfSentence() {
	f.doubtsAlways = true
}

// Text is what is in the field.
func (f *AnswerForm) Text() string {
	return f.field.Text()
}

// Update takes a key or a paste, and reports whether that has answered the question.
func (f *AnswerForm) Update(msg tea.Msg) (answer gate.Approval, isAnswer bool) {
	key, isKey := msg.(tea.KeyPressMsg)
	holdsReason := f.field.Text() != "" && f.chosen() < 0
	switch name := key.String(); {
	case isKey && IsEnter(key):
		return f.enter()
	case isKey && !holdsReason && name == "down":
		f.choose(f.chosen() + 1)
	case isKey && f.chosen() >= 0 && name == "up": // Elsewhere Up calls back a line, so here it starts no choice.
		f.choose(f.chosen() - 1)
	default:
		f.field.Update(msg)
	}
	return gate.Approval{}, false
}

func (f *AnswerForm) enter() (answer gate.Approval, isAnswer bool) {
	answer, isAnswer = f.question.Parse(f.field.Text())
	followsAWord := strings.HasPrefix(f.field.Text(), " ")
	if answer.Allow && followsAWord || answer.Always && f.doubtsAlways {
		f.doubtsAlways = false
		f.doubted = true
		f.field.SetText("")
		return gate.Approval{}, false
	}
	return answer, isAnswer
}

// chosen is the index of the choice whose letter is in the field, or -1.
func (f *AnswerForm) chosen() int {
	return slices.IndexFunc(f.question.choices(), func(c choice) bool {
		return strings.EqualFold(c.letter, f.field.Text())
	})
}

func (f *AnswerForm) choose(index int) {
	choices := f.question.choices()
	f.field.SetText(choices[max(min(index, len(choices)-1), 0)].letter)
	f.doubtsAlways = false
}

// View returns the form's lines, of which the last has the caret, and the caret's column.
func (f *AnswerForm) View(out Stream, width int) (lines []string, caret int) {
	advice := " Choose, or type a reason not to. Then press Enter."
	if f.doubted {
		advice = " That may have been the end of a sentence. Please answer again."
	}
	lines = Wrap(out.Paint(Bold, f.question.Text)+out.Paint(Dim, advice), width)

	for i, offered := range f.question.choices() {
		style, pointer := Plain, "  "
		if i == f.chosen() {
			style, pointer = Accent|Bold, "▸ "
		}
		label := offered.letter + " to " + text.Clip(offered.effect, maxEffectShown)
		lines = append(lines, Indent(Wrap(out.Paint(style, label), width-2), pointer, "  ")...)
	}

	field, caret := f.field.View(out, width)
	return append(lines, field), caret
}
