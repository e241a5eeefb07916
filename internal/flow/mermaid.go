package flow

import (
	"strings"

	"github.com/bamboo/bamboo/internal/flow/template"
)

// Mermaid draws the graph. A command is a box and a prompt is a rounded one. The arrows to a step with a condition
// are dotted.
func (f *Flow) Mermaid() string {
	lines := []string{"flowchart TD"}
	for _, s := range f.steps {
		lines = append(lines, "  "+mermaidName(s)+mermaidShape(s))
	}

	for _, s := range f.steps {
		arrow := " --> "
		if s.condition != nil {
			arrow = " -. if .-> "
		}
		for _, needed := range s.needs {
			lines = append(lines, "  "+mermaidName(needed)+arrow+mermaidName(s))
		}
	}
	return strings.Join(lines, "\n")
}

// mermaidName has a prefix so that no id can be one of Mermaid's keywords, such as end.
func mermaidName(s *step) string {
	return "step_" + template.Identifier(s.id)
}

func mermaidShape(s *step) string {
	label := s.id
	if s.hasItems() {
		label += " (each)"
	}
	if s.isCommand() {
		return `["` + label + `"]`
	}
	return `(["` + label + `"])`
}
