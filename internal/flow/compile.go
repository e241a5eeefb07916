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

	"github.com/bamboo/bamboo/internal/flow/template"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/schema"
	"github.com/bamboo/bamboo/internal/text"
)

// stepCompiler parses the templates of one step, and collects all that is wrong with it.
type stepCompiler struct {
	flow     *Flow
	step     *step
	problems []error
}

// compile gives a step its templates and its schema. Its ancestors must be known.
func (f *Flow) compile(s *step) []error {
	c := &stepCompiler{flow: f, step: s}
	c.compileBody()
	c.compileSurroundings()
	c.checkKeys()
	if s.If.Text != "" {
		s.condition = c.compileExpression(s.If.Source, s.If.Text)
	}
	if s.hasItems() {
		c.compileForEach()
	}
	if strings.Contains(s.Verify, "{{") {
		c.report(s.ID.Source, errors.New("`verify` is not a template; check a value in a `run` step that follows"))
	}
	if s.OutputSchema.JSON != nil {
		if err := f.loadSchema(s); err != nil {
			c.report(s.OutputSchema.Source, err)
		}
	}
	return c.problems
}

func (c *stepCompiler) report(at string, err error) {
	c.problems = append(c.problems, c.step.fault(at, err))
}

func (c *stepCompiler) compileBody() {
	s := c.step
	bodies := slices.DeleteFunc([]string{s.Prompt.Text, s.Run.Text, s.Approval.Text}, func(body string) bool {
		return body == ""
	})
	if len(bodies) != 1 || s.Agent != "" && s.kind() != kindPrompt {
		c.report(s.ID.Source, errors.New("give either `prompt`, with an optional `agent`, or `run`, or `approval`"))
	}

	written := cmp.Or(s.Prompt, s.Run, s.Approval)
	s.body = c.compileText(written.Source, written.Text)
	if s.body != nil && s.isCommand() {
		if err := template.CheckCommand(s.Run.Text); err != nil {
			c.report(written.Source, err)
		}
	}
}

// compileText is for a template that is filled in for each item. It returns nil if the source cannot be parsed.
func (c *stepCompiler) compileText(at, source string) *template.Template {
	parsed, err := template.Parse(source)
	if err != nil {
		c.report(at, err)
		return nil
	}
	c.checkReferences(at, parsed, c.step.hasItems())
	return parsed
}

func (c *stepCompiler) compileSurroundings() {
	s := c.step
	if s.Cwd.Text != "" {
		s.folder = c.compileText(s.Cwd.Source, s.Cwd.Text)
	}
	if err := checkVariables(s.Env); err != nil {
		c.report(s.ID.Source, fmt.Errorf("env: %w", err))
	}
	s.variables = map[string]*template.Template{}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		s.variables[name] = c.compileText(s.ID.Source, s.Env[name])
	}
}

// checkKeys reports the keys that would have no effect on a step of this kind.
func (c *stepCompiler) checkKeys() {
	s := c.step
	if !s.hasItems() && (s.Parallel > 0 || s.FailFast) {
		c.report(s.ID.Source, errors.New("`parallel` and `fail_fast` are about the items of a `for_each`, "+
			"and it has none; for whole steps, use --jobs and `needs`"))
	}
	if !s.isApproval() {
		return
	}

	isGiven := map[string]bool{
		"`for_each`":      s.hasItems(),
		"`retries`":       s.Retries > 0,
		"`retry_delay`":   s.RetryDelay != nil,
		"`verify`":        s.Verify != "",
		"`output_schema`": s.OutputSchema.JSON != nil,
		"`env`":           len(s.Env) > 0,
		"`cwd`":           s.Cwd.Text != "",
	}
	for _, key := range slices.Sorted(maps.Keys(isGiven)) {
		if isGiven[key] {
			c.report(s.ID.Source, fmt.Errorf("an approval only waits; give %s to a step that needs it", key))
		}
	}
}

// compileForEach takes a string as a template, and checks anything else as the list itself.
func (c *stepCompiler) compileForEach() {
	forEach := c.step.ForEach
	var source string
	if err := json.Unmarshal(forEach.JSON, &source); err == nil {
		c.step.itemList = c.compileExpression(forEach.Source, source)
		return
	}
	if _, err := parseItems(string(forEach.JSON)); err != nil {
		c.report(forEach.Source, err)
	}
}

// compileExpression returns nil if the source cannot be parsed.
func (c *stepCompiler) compileExpression(at, source string) *template.Template {
	expression, err := template.ParseExpression(source)
	if err != nil {
		c.report(at, err)
		return nil
	}
	c.checkReferences(at, expression, false)
	return expression
}

// checkReferences reports whatever a template reads that will not be there when the step runs.
func (c *stepCompiler) checkReferences(at string, t *template.Template, hasItem bool) {
	for _, reference := range t.References() {
		if err := c.checkReference(reference, hasItem); err != nil {
			c.report(at, err)
		}
	}
}

func (c *stepCompiler) checkReference(reference template.Reference, hasItem bool) error {
	switch first, rest := reference[0], reference[1:]; first {
	case "inputs":
		return c.checkInputReference(rest)
	case "steps":
		return c.checkStepReference(rest)
	case "item", "index":
		if !hasItem {
			return fmt.Errorf(".%s is only for the prompt, command, env or cwd of a step with for_each", first)
		}
		return nil
	default:
		return unknownName("value", first, []string{"inputs", "steps", "item", "index"})
	}
}

// checkInputReference checks the names that follow .inputs.
func (c *stepCompiler) checkInputReference(names []string) error {
	if len(names) == 0 {
		return nil
	}
	inputs := slices.Sorted(maps.Keys(c.flow.inputs))
	for _, name := range inputs {
		if template.Identifier(name) == names[0] {
			return nil
		}
	}
	return unknownName("input", names[0], inputs)
}

// checkStepReference checks the names that follow .steps.
func (c *stepCompiler) checkStepReference(names []string) error {
	if len(names) == 0 {
		return nil
	}
	id := names[0]
	used := c.flow.findStep(id)
	if used == nil {
		return unknownName("step", id, c.flow.IDs())
	}
	if !c.step.ancestors[used] {
		return fmt.Errorf("it uses the step %s, which may not have run; add that to its `needs`", used.id)
	}
	if len(names) == 1 {
		return nil
	}

	field := names[1]
	if known := append([]string{"text", "output", "status"}, detailFields...); !slices.Contains(known, field) {
		return unknownName("field", field, known)
	}
	if slices.Contains(detailFields, field) {
		c.step.readsDetails = true
	}
	mayHaveOutput := used.kind() != kindPrompt || used.hasItems() || used.OutputSchema.JSON != nil
	if field == "output" && !mayHaveOutput {
		return fmt.Errorf("the step %s has no output; give it an output_schema, or use its text", id)
	}
	return nil
}

func unknownName(kind, name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("there is no %s %q", kind, name)
	}
	return fmt.Errorf("there is no %s %q; %s", kind, name, text.Suggest(name, known))
}

// loadSchema takes the schema as it stands, or from the file that it names.
func (f *Flow) loadSchema(s *step) error {
	var loaded *schema.Schema
	var err error
	var file string
	if json.Unmarshal(s.OutputSchema.JSON, &file) == nil {
		loaded, err = schema.Load(paths.Abs(filepath.Dir(f.Path), file))
	} else {
		loaded, err = schema.Parse(string(s.OutputSchema.JSON))
	}
	if err != nil {
		return err
	}
	s.schema = loaded.JSON()
	return nil
}
