package repl

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/fuzzy"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

const (
	maxMenuRows = 8
	// maxMatches is how many items can be scrolled through. Typing finds any other.
	maxMatches = 500
	// maxLabelSize bounds, in bytes, a label that may be a whole request.
	maxLabelSize = 400
)

// item is something to choose. Its texts may come from anywhere.
type item struct {
	value       string
	label       string
	description string
}

func valuesOf(items []item) []string {
	values := make([]string, len(items))
	for i, listed := range items {
		values[i] = listed.value
	}
	return values
}

// bestOf returns the items whose names match a query, best first.
func bestOf(items []item, names fuzzy.List, query string) []item {
	var best []item
	for _, index := range names.Best(query, maxMatches) {
		best = append(best, items[index])
	}
	return best
}

// menu is a list in which one item is selected, unless it is empty.
type menu struct {
	items []item
	index int
	// moved is true once the user has changed the selection.
	moved bool
}

func (m *menu) selected() item {
	return m.items[m.index]
}

// move reports whether a key is one that changes the selection.
func (m *menu) move(key string) bool {
	count := len(m.items)
	switch {
	case count == 0:
		return false
	case key == "down" || key == "ctrl+n":
		m.index = (m.index + 1) % count
	case key == "up" || key == "ctrl+p":
		m.index = (m.index + count - 1) % count
	case key == "pgdown":
		m.index = min(m.index+maxMenuRows, count-1)
	case key == "pgup":
		m.index = max(m.index-maxMenuRows, 0)
	default:
		return false
	}
	m.moved = true
	return true
}

// view shows the items around the selected one, and how many there are if not all fit.
func (m *menu) view(out ui.Stream, width, height int) []string {
	rows := max(min(height-1, maxMenuRows), 1)
	first := max(min(m.index-rows/2, len(m.items)-rows), 0)
	shown := m.items[first:min(first+rows, len(m.items))]

	const pointerWidth, gap = 2, 2
	labels := make([]string, len(shown))
	labelWidth, descriptionWidth := 0, 0
	for i, listed := range shown {
		labels[i] = text.OneLine(text.Clip(listed.label, maxLabelSize))
		labelWidth = max(labelWidth, ansi.StringWidth(labels[i]))
		descriptionWidth = max(descriptionWidth, ansi.StringWidth(listed.description))
	}
	labelWidth = min(labelWidth, max(width-pointerWidth-gap-descriptionWidth, width*2/3))

	var lines []string
	for i, listed := range shown {
		label := "  " + fitTo(labels[i], labelWidth)
		if first+i == m.index {
			label = out.Paint(ui.Accent|ui.Bold, "▸ "+fitTo(labels[i], labelWidth))
		}
		lines = append(lines, label+"  "+out.Paint(ui.Dim, text.OneLine(listed.description)))
	}
	if len(shown) < len(m.items) {
		lines = append(lines, out.Paint(ui.Dim, fmt.Sprintf("  %d of %d", m.index+1, len(m.items))))
	}
	return lines
}

// fitTo cuts or pads text to a width.
func fitTo(content string, width int) string {
	content = ansi.Truncate(content, width, "…")
	return content + strings.Repeat(" ", max(width-ansi.StringWidth(content), 0))
}
