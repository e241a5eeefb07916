package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/flow/template"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxSteps = 1000
	maxItems = 1000 // of one for_each
)

// document is a flow as it is written.
type document struct {
	Description string           `json:"description"`
	Inputs      map[string]input `json:"inputs"`
	Steps       []writtenStep    `json:"steps"`
}

type input struct {
	Description string        `json:"description"`
	Default     profile.Value `json:"default"`
}

type writtenStep struct {
	ID           profile.Located  `json:"id" required:"true"`
	Needs        []string         `json:"needs"`
	Agent        string           `json:"agent"`
	Prompt       profile.Located  `json:"prompt"`
	Run          profile.Located  `json:"run"`
	If           profile.Located  `json:"if"`
	ForEach      profile.Value    `json:"for_each"`
	Retries      int              `json:"retries" max:"100"`
	Timeout      profile.Duration `json:"timeout"`
	Verify       string           `json:"verify"`
	OutputSchema profile.Value    `json:"output_schema"`
}

// Flow is a graph of steps that has been checked.
type Flow struct {
	Path   string
	inputs map[string]input
	steps  []*step // as they are written
}

type step struct {
	writtenStep
	id               string
	needs            []*step
	ancestors        map[*step]bool
	body, when, each *template.Template // the last two may be nil
	schema           json.RawMessage
}

// Load reads a flow, and reports all that is wrong with it.
func Load(path string) (*Flow, error) {
	doc, err := profile.ReadYAML[document](path)
	if err != nil {
		return nil, err
	} else if len(doc.Steps) == 0 || len(doc.Steps) > maxSteps {
		return nil, fmt.Errorf("%s: a flow has from 1 to %d `steps`", path, maxSteps)
	}
	f := &Flow{Path: path, inputs: doc.Inputs}
	var problems []error
	for _, written := range doc.Steps {
		s := &step{writtenStep: written, id: written.ID.Text}
		if !regexp.MustCompile(`^[A-Za-z_]\w*(-\w+)*$`).MatchString(s.id) || s.id == everyone {
			problems = append(problems, s.fault(s.ID.Source, errors.New("an id starts with a letter, has only letters, digits, _ and -, and is not `all`")))
		} else if other := f.step(s.id); other != nil {
			problems = append(problems, s.fault(s.ID.Source, fmt.Errorf("%s has that id already", other.ID.Source)))
		}
		f.steps = append(f.steps, s)
	}
	for _, s := range f.steps {
		for _, id := range s.Needs {
			if needed := f.step(id); needed != nil {
				s.needs = append(s.needs, needed)
			} else {
				problems = append(problems, s.fault(s.ID.Source, fmt.Errorf("it needs the unknown step %q; %s", id, text.Suggest(id, f.IDs()))))
			}
		}
	}
	for _, s := range f.steps {
		if err := s.trace(nil); err != nil {
			return nil, errors.Join(append(problems, err)...)
		}
		problems = append(problems, f.compile(s)...)
	}
	return f, errors.Join(problems...)
}

// CheckAgents reports the steps whose agents cannot be found, or are wrong.
func (f *Flow) CheckAgents(base *agent.Config) (problems error) {
	for _, s := range slices.DeleteFunc(slices.Clone(f.steps), func(s *step) bool { return s.Agent == "" }) {
		c, err := base.As(s.Agent)
		if err == nil {
			err = c.Check()
		}
		if err != nil {
			problems = errors.Join(problems, s.fault(s.ID.Source, err))
		}
	}
	return problems
}

// IDs lists the steps.
func (f *Flow) IDs() (ids []string) {
	for _, s := range f.steps {
		ids = append(ids, s.id)
	}
	return ids
}

func (f *Flow) step(id string) *step {
	if i := slices.IndexFunc(f.steps, func(s *step) bool { return template.Identifier(s.id) == template.Identifier(id) }); i >= 0 {
		return f.steps[i]
	}
	return nil
}

func (s *step) fault(at string, err error) error { return fmt.Errorf("%s: step %s: %w", at, s.id, err) }

// trace finds the step's ancestors, or a cycle. Route lists the steps that are waiting for this one's.
func (s *step) trace(route []string) error {
	if i := slices.Index(route, s.id); i >= 0 {
		return s.fault(s.ID.Source, fmt.Errorf("the steps need each other in a cycle: %s; remove one of those `needs`", strings.Join(append(route[i:], s.id), " → ")))
	} else if s.ancestors != nil {
		return nil
	}
	ancestors := map[*step]bool{}
	for _, needed := range s.needs {
		if err := needed.trace(append(route, s.id)); err != nil {
			return err
		}
		ancestors[needed] = true
		maps.Copy(ancestors, needed.ancestors)
	}
	s.ancestors = ancestors
	return nil
}

// Mermaid draws the graph.
func (f *Flow) Mermaid() string {
	// Mermaid has keywords, such as end, which a prefix keeps ids from being.
	node := func(s *step) string { return "step_" + template.Identifier(s.id) }
	lines := []string{"flowchart TD"}
	for _, s := range f.steps {
		label, shape := s.id, `(["%s"])`
		if s.Run.Text != "" {
			shape = `["%s"]`
		}
		if s.ForEach.JSON != nil {
			label += " (each)"
		}
		lines = append(lines, "  "+node(s)+fmt.Sprintf(shape, label))
	}
	for _, s := range f.steps {
		for _, needed := range s.needs {
			lines = append(lines, "  "+node(needed)+map[bool]string{true: " --> ", false: " -. if .-> "}[s.when == nil]+node(s))
		}
	}
	return strings.Join(lines, "\n")
}
