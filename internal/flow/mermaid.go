package flow

import (
	"strings"

	"github.com/bamboo/bamboo/internal/flow/template"
)

// Mermaid draws the graph. A command is a box, a prompt is a rounded one, and an approval is a hexagon. The arrows to
// a step with an `if` or a `when` are dotted.
func (f *Flow) Mermaid() string {
	lines := []string{"flowchart TD"}
	for _, s := range f.steps {
		lines = append(lines, "  "+mermaidName(s)+mermaidShape(s))
	}

	for _, s := range f.steps {
		arrow := mermaidArrow(s)
		for _, needed := range s.needs {
			lines = append(lines, "  "+mermaidName(needed)+arrow+mermaidName(s))
		}
	}
	return strings.Join(lines, "\n")
}

func mermaidArrow(to *step) string {
	var conditions []string
	if to.When != whenOK {
		conditions = append(conditions, to.When)
	}
	if to.condition != nil {
		conditions = append(conditions, "if")
	}
	if len(conditions) == 0 {
		return " --> "
	}
	return " -. " + strings.Join(conditions, ", ") + " .-> "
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
	switch s.kind() {
	case kindCommand:
		return `["` + label + `"]`
	case kindApproval:
		return `{{"` + label + `"}}`
	}
	return `(["` + label + `"])`
}
