package ui

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// Prompt stands before whatever a person types.
const Prompt = "› "

// Field is one line that a person types into.
type Field struct {
	// Secret shows a dot for each character.
	Secret bool

	input textinput.Model
}

// NewField returns an empty field.
func NewField() *Field {
	input := textinput.New()
	input.Focus()
	input.SetVirtualCursor(false)
	return &Field{input: input}
}

// Text is what has been typed.
func (f *Field) Text() string {
	return f.input.Value()
}

// SetText replaces the text, and puts the caret at its end.
func (f *Field) SetText(content string) {
	f.input.SetValue(content)
	f.input.CursorEnd()
}

// Update takes a key or a paste.
func (f *Field) Update(msg tea.Msg) {
	f.input, _ = f.input.Update(msg)
}

// View returns the line after a prompt, scrolled so that the caret is within the width, and the caret's column.
func (f *Field) View(out Stream, width int) (line string, caret int) {
	typed := []rune(f.Text())
	if f.Secret {
		for i := range typed {
			typed[i] = '•'
		}
	}

	promptWidth := ansi.StringWidth(Prompt)
	beforeCaret := string(typed[:f.input.Position()])
	if excess := promptWidth + ansi.StringWidth(beforeCaret) + 1 - width; excess > 0 {
		beforeCaret = ansi.TruncateLeft(beforeCaret, excess+1, "")
	}
	line = out.Paint(Green, Prompt) + beforeCaret + string(typed[f.input.Position():])
	return ansi.Truncate(line, width, ""), promptWidth + ansi.StringWidth(beforeCaret)
}

// IsEnter also knows the key as a terminal sends it while it has yet to leave its line mode.
func IsEnter(key tea.KeyPressMsg) bool {
	return key.String() == "enter" || key.String() == "ctrl+j"
}
