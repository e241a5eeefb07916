package repl

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/fuzzy"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// dialog takes the editor's place for a while. The draft is left as it is.
type dialog interface {
	// update takes a key or a paste, and reports whether that completes the dialog.
	update(tea.Msg) bool
	// typed is what is in its field.
	typed() string
	view(out ui.Stream, width, height int) (lines []string, caret tea.Position)
}

// openDialog is a dialog that the conversation waits for.
type openDialog struct {
	dialog
	// completed has room for its one value, which is false if the user has left the dialog.
	completed chan bool
	// isShown is false while a question waits for the user to stop typing.
	isShown bool
}

func (d *openDialog) isQuestion() bool {
	_, is := d.dialog.(*questionDialog)
	return is
}

func isEnter(msg tea.Msg) bool {
	key, isKey := msg.(tea.KeyPressMsg)
	return isKey && ui.IsEnter(key)
}

// questionDialog gets a yes or a no.
type questionDialog struct {
	form   *ui.AnswerForm
	answer gate.Approval
}

func (d *questionDialog) update(msg tea.Msg) bool {
	answer, isAnswer := d.form.Update(msg)
	d.answer = answer
	return isAnswer
}

func (d *questionDialog) typed() string {
	return d.form.Text()
}

func (d *questionDialog) view(out ui.Stream, width, _ int) ([]string, tea.Position) {
	lines, column := d.form.View(out, width)
	return lines, tea.Position{X: column, Y: len(lines) - 1}
}

// lineDialog gets a line, which goes into no history.
type lineDialog struct {
	prompt string
	field  *ui.Field
}

func (d *lineDialog) update(msg tea.Msg) bool {
	if isEnter(msg) {
		return true
	}
	d.field.Update(msg)
	return false
}

func (d *lineDialog) typed() string {
	return d.field.Text()
}

func (d *lineDialog) view(out ui.Stream, width, _ int) ([]string, tea.Position) {
	lines := ui.Wrap(out.Paint(ui.Bold, d.prompt), width)
	field, column := d.field.View(out, width)
	return append(lines, field), tea.Position{X: column, Y: len(lines)}
}

// picker gets one of some items. Typing narrows them down.
type picker struct {
	title  string
	all    []item
	names  fuzzy.List
	filter *ui.Field
	menu   menu
}

func newPicker(title string, items []item) *picker {
	names := make([]string, len(items))
	for i, listed := range items {
		names[i] = text.Clip(listed.label, maxLabelSize)
	}
	return &picker{
		title:  title,
		all:    items,
		names:  fuzzy.NewList(names),
		filter: ui.NewField(),
		menu:   menu{items: items},
	}
}

func (p *picker) update(msg tea.Msg) bool {
	if isEnter(msg) {
		return len(p.menu.items) > 0
	}
	if key, isKey := msg.(tea.KeyPressMsg); isKey && p.menu.move(key.String()) {
		return false
	}

	before := p.filter.Text()
	p.filter.Update(msg)
	if p.filter.Text() != before {
		p.menu = menu{items: bestOf(p.all, p.names, p.filter.Text())}
	}
	return false
}

func (p *picker) typed() string {
	return p.filter.Text()
}

func (p *picker) view(out ui.Stream, width, height int) ([]string, tea.Position) {
	title := out.Paint(ui.Bold, p.title) + out.Paint(ui.Dim, " Type to search · Esc leaves")
	field, column := p.filter.View(out, width)
	head := []string{title, field}

	matches := p.menu.view(out, width, height-len(head))
	if len(matches) == 0 {
		matches = []string{out.Paint(ui.Dim, "  nothing matches")}
	}
	return slices.Concat(head, matches), tea.Position{X: column, Y: 1}
}
