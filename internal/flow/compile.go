package flow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/flow/template"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

func (f *Flow) compile(s *step) (problems []error) {
	note := func(at string, err error) {
		if err != nil {
			problems = append(problems, s.fault(at, err))
		}
	}
	compile := func(parse func(string) (*template.Template, error), at, source string, hasItem bool) *template.Template {
		p, err := parse(source)
		if note(at, err); err == nil {
			for _, reference := range p.References() {
				note(at, f.checkReference(s, reference, hasItem))
			}
		}
		return p
	}
	if (s.Prompt.Text == "") == (s.Run.Text == "") || s.Run.Text != "" && s.Agent != "" {
		note(s.ID.Source, errors.New("give either `prompt`, with an optional `agent`, or `run`"))
	}
	body := cmp.Or(s.Prompt, s.Run)
	if s.body = compile(template.Parse, body.Source, body.Text, s.ForEach.JSON != nil); s.body != nil && s.Run.Text != "" {
		note(body.Source, template.CheckCommand(s.Run.Text))
	}
	if s.If.Text != "" {
		s.when = compile(template.ParseExpression, s.If.Source, s.If.Text, false)
	}
	if written := ""; json.Unmarshal(s.ForEach.JSON, &written) == nil {
		s.each = compile(template.ParseExpression, s.ForEach.Source, written, false)
	} else if s.ForEach.JSON != nil {
		_, err := items(string(s.ForEach.JSON))
		note(s.ForEach.Source, err)
	}
	if strings.Contains(s.Verify, "{{") {
		note(s.ID.Source, errors.New("`verify` is not a template; check a value in a `run` step that follows"))
	}
	if s.OutputSchema.JSON != nil {
		note(s.OutputSchema.Source, f.loadSchema(s))
	}
	return problems
}

func (f *Flow) checkReference(from *step, names []string, hasItem bool) error {
	unknown := func(what, name string, valid []string) error {
		if len(valid) == 0 {
			return fmt.Errorf("there is no %s %q", what, name)
		}
		return fmt.Errorf("there is no %s %q; %s", what, name, text.Suggest(name, valid))
	}
	fields, inputs := []string{"text", "output", "status"}, slices.Sorted(maps.Keys(f.inputs))
	switch {
	case names[0] == "item" || names[0] == "index":
		if !hasItem {
			return fmt.Errorf(".%s is only for the prompt or command of a step with for_each", names[0])
		}
	case names[0] != "inputs" && names[0] != "steps":
		return unknown("value", names[0], []string{"inputs", "steps", "item", "index"})
	case len(names) == 1:
	case names[0] == "inputs":
		if !slices.ContainsFunc(inputs, func(name string) bool { return template.Identifier(name) == names[1] }) {
			return unknown("input", names[1], inputs)
		}
	case f.step(names[1]) == nil:
		return unknown("step", names[1], f.IDs())
	case !from.ancestors[f.step(names[1])]:
		return fmt.Errorf("it uses the step %s, which may not have run; add that to its `needs`", f.step(names[1]).id)
	case len(names) > 2 && !slices.Contains(fields, names[2]):
		return unknown("field", names[2], fields)
	case len(names) > 2 && names[2] == "output" && f.step(names[1]).lacksOutput():
		return fmt.Errorf("the step %s has no output; give it an output_schema, or use its text", names[1])
	}
	return nil
}

func (s writtenStep) lacksOutput() bool {
	return s.Run.Text == "" && s.OutputSchema.JSON == nil && s.ForEach.JSON == nil
}

// loadSchema takes the schema as it stands, or from the file that it names.
func (f *Flow) loadSchema(s *step) (err error) {
	var schema *agent.Schema
	if file := ""; json.Unmarshal(s.OutputSchema.JSON, &file) == nil {
		schema, err = agent.LoadSchema(paths.Abs(filepath.Dir(f.Path), file))
	} else {
		schema, err = agent.ParseSchema(string(s.OutputSchema.JSON))
	}
	if err == nil {
		s.schema = schema.JSON()
	}
	return err
}

// items reads a JSON array, or else takes each line that is not blank.
func items(written string) (all []json.RawMessage, err error) {
	if strings.HasPrefix(written, "{") && json.Valid([]byte(written)) {
		return nil, errors.New("for_each takes a list, not a mapping; quote a template that starts with {{")
	} else if json.Unmarshal([]byte(written), &all) != nil {
		for line := range strings.Lines(written) {
			if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" {
				all = append(all, llm.JSON(line))
			}
		}
	}
	if len(all) > maxItems {
		return nil, fmt.Errorf("for_each has %d items, over the limit of %d; use a batch", len(all), maxItems)
	}
	return all, nil
}
