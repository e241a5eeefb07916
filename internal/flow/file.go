package flow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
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
	// Strict is for the steps that do not say.
	Strict         *bool            `json:"strict"`
	CleanUpTimeout profile.Duration `json:"cleanup_timeout" min:"0.001" max:"86400"`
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

	Approval        profile.Located   `json:"approval"`
	When            string            `json:"when" enum:"ok,not_failed,failed,always"`
	ContinueOnError bool              `json:"continue_on_error"`
	Parallel        int               `json:"parallel" min:"1" max:"256"`
	FailFast        bool              `json:"fail_fast"`
	RetryDelay      *profile.Duration `json:"retry_delay" max:"86400"`
	Env             map[string]string `json:"env"`
	Cwd             profile.Located   `json:"cwd"`
	Strict          *bool             `json:"strict"`
}

// Flow is a graph of steps that has been checked.
type Flow struct {
	Path   string
	inputs map[string]input
	steps  []*step // in the order in which they are written
	// cleanUpTime is how long clean-up steps have once the run has been stopped.
	cleanUpTime time.Duration
}

// step is a written step with its place in the graph and its templates.
type step struct {
	writtenStep
	id        string
	needs     []*step
	ancestors map[*step]bool // all that it needs, directly or not
	// answersFor are those of its ancestors that handle failure, and theirs.
	answersFor map[*step]bool

	body      *template.Template // its prompt, its command or its question
	condition *template.Template // nil without an `if`
	itemList  *template.Template // nil unless `for_each` is a template
	folder    *template.Template // nil without a `cwd`
	variables map[string]*template.Template
	schema    json.RawMessage
	// readsDetails is true if one of its templates names one of the [detailFields].
	readsDetails bool
}

// The kinds of step, by the key that says what each does.
const (
	kindCommand  = "run"
	kindPrompt   = "prompt"
	kindApproval = "approval"
)

func (s *step) kind() string {
	switch {
	case s.isCommand():
		return kindCommand
	case s.isApproval():
		return kindApproval
	}
	return kindPrompt
}

func (s *step) isApproval() bool {
	return s.Approval.Text != ""
}

func (s *step) isStrict() bool {
	return s.isCommand() && s.Strict != nil && *s.Strict
}

func (s *step) isCommand() bool {
	return s.Run.Text != ""
}

func (s *step) hasItems() bool {
	return s.ForEach.JSON != nil
}

// fault says that an error is in this step, at a place in the file.
func (s *step) fault(at string, err error) error {
	return fmt.Errorf("%s: step %s: %w", at, s.id, err)
}

// faultf describes a fault of the step as a whole, which is placed at its id.
func (s *step) faultf(format string, args ...any) error {
	return s.fault(s.ID.Source, fmt.Errorf(format, args...))
}

// Load reads a flow, and reports all that is wrong with it.
func Load(path string) (*Flow, error) {
	doc, err := profile.ReadYAML[document](path)
	if err != nil && strings.Contains(err.Error(), "expected ',' or '}'") {
		return nil, fmt.Errorf("%w; between { and }, a question mark needs quotes too", err)
	}
	if err != nil {
		return nil, err
	}
	if len(doc.Steps) == 0 || len(doc.Steps) > maxSteps {
		return nil, fmt.Errorf("%s: a flow has from 1 to %d `steps`", path, maxSteps)
	}

	f := &Flow{
		Path:        path,
		inputs:      doc.Inputs,
		cleanUpTime: cmp.Or(time.Duration(doc.CleanUpTimeout), defaultCleanUpTime),
	}
	problems := f.addSteps(doc)
	problems = append(problems, f.linkNeeds()...)
	for _, s := range f.steps {
		if err := s.findAncestors(nil); err != nil {
			problems = append(problems, err)
			return nil, errors.Join(problems...) // references cannot be checked in a graph with a cycle
		}
		problems = append(problems, f.compile(s)...)
	}
	return f, errors.Join(problems...)
}

// addSteps adds every step, and returns what is wrong with their ids.
func (f *Flow) addSteps(doc *document) []error {
	validID := regexp.MustCompile(`^[A-Za-z_]\w*(-\w+)*$`)
	var problems []error
	for _, written := range doc.Steps {
		s := &step{writtenStep: written, id: written.ID.Text}
		s.When = cmp.Or(s.When, whenOK)
		s.Strict = cmp.Or(s.Strict, doc.Strict)
		switch earlier := f.findStep(s.id); {
		case !validID.MatchString(s.id) || s.id == everyone:
			problems = append(problems,
				s.faultf("an id starts with a letter, has only letters, digits, _ and -, and is not `all`"))
		case earlier != nil:
			problems = append(problems, s.faultf("%s has that id already", earlier.ID.Source))
		}
		f.steps = append(f.steps, s)
	}
	return problems
}

// linkNeeds points each step at those that it needs, and returns a problem for each that does not exist.
func (f *Flow) linkNeeds() []error {
	var problems []error
	for _, s := range f.steps {
		for _, id := range s.Needs {
			needed := f.findStep(id)
			if needed == nil {
				problems = append(problems, s.faultf("it needs the unknown step %q; %s", id, text.Suggest(id, f.IDs())))
				continue
			}
			s.needs = append(s.needs, needed)
		}
	}
	return problems
}

// findAncestors sets the step's ancestors, or reports a cycle. Route is the chain of needs that led to the step.
func (s *step) findAncestors(route []string) error {
	if start := slices.Index(route, s.id); start >= 0 {
		cycle := strings.Join(route[start:], " → ") + " → " + s.id
		return s.faultf("the steps need each other in a cycle: %s; remove one of those `needs`", cycle)
	}
	if s.ancestors != nil {
		return nil
	}

	ancestors := map[*step]bool{}
	s.answersFor = map[*step]bool{}
	for _, needed := range s.needs {
		if err := needed.findAncestors(append(route, s.id)); err != nil {
			return err
		}
		ancestors[needed] = true
		maps.Copy(ancestors, needed.ancestors)
		maps.Copy(s.answersFor, needed.answersFor)
		if needed.handlesFailure() {
			s.answersFor[needed] = true
			maps.Copy(s.answersFor, needed.ancestors)
		}
	}
	s.ancestors = ancestors
	return nil
}

// CheckAgents reports the steps whose agents cannot be found, or are wrong.
func (f *Flow) CheckAgents(c *config.Config, options agent.Options) error {
	var faults []error
	for _, s := range f.steps {
		if s.Agent == "" {
			continue
		}
		if err := checkAgent(c, s.Agent, options); err != nil {
			faults = append(faults, s.fault(s.ID.Source, err))
		}
	}
	return errors.Join(faults...)
}

func checkAgent(c *config.Config, name string, options agent.Options) error {
	named, err := c.Agent(name)
	if err != nil {
		return err
	}
	return agent.Check(named, options)
}

// Agents lists the agents that the steps name, each once.
func (f *Flow) Agents() []string {
	var names []string
	for _, s := range f.steps {
		if s.Agent != "" && !slices.Contains(names, s.Agent) {
			names = append(names, s.Agent)
		}
	}
	return names
}

// HasPrompts reports whether any step asks a model.
func (f *Flow) HasPrompts() bool {
	return slices.ContainsFunc(f.steps, func(s *step) bool { return s.kind() == kindPrompt })
}

// HasApprovals reports whether any step waits for a person.
func (f *Flow) HasApprovals() bool {
	return slices.ContainsFunc(f.steps, (*step).isApproval)
}

// IDs lists the steps.
func (f *Flow) IDs() []string {
	var ids []string
	for _, s := range f.steps {
		ids = append(ids, s.id)
	}
	return ids
}

// findStep returns the step with an id, or nil. As in a template, a dash is the same as an underscore.
func (f *Flow) findStep(id string) *step {
	wanted := template.Identifier(id)
	for _, s := range f.steps {
		if template.Identifier(s.id) == wanted {
			return s
		}
	}
	return nil
}
