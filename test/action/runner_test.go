//go:build live && linux

// Package action runs the steps of action.yml and of the recipes in examples/ci, with a scripted model. GitHub's
// runner is played by the small one in this file. The tests need jq, git and user namespaces.
package action

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const actionName = "bamboo/bamboo@main"

type values = map[string]string

type step struct {
	ID   string
	Uses string
	Run  string
	With values
	Env  values
}

type actionFile struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct{ Steps []step }
}

type workflowFile struct {
	Env  values
	Jobs map[string]struct {
		Permissions values
		Outputs     values
		Steps       []step
	}
}

func readYAML[T any](t *testing.T, name string) T {
	t.Helper()
	var value T
	must(t, yaml.Unmarshal([]byte(read(t, filepath.Join(checkout, name))), &value))
	return value
}

// runner is the machine of one job.
type runner struct {
	t         *testing.T
	workspace string
	temp      string
	env       values
	// context has the value of each expression, by its text.
	context values
	// artifacts is a folder that the jobs of a workflow share.
	artifacts string
	// started, if set, is called with each step's process.
	started func(*os.Process)

	log bytes.Buffer
}

// runJob runs a job's steps until one fails, and returns that one's exit code.
func (r *runner) runJob(workflow workflowFile, name string) int {
	maps.Copy(r.env, r.expandAll(workflow.Env, r.context))
	for key := range workflow.Env {
		r.context["env."+key] = r.env[key]
	}

	job := workflow.Jobs[name]
	code := r.runSteps(job.Steps, r.context, nil)
	for key, value := range r.expandAll(job.Outputs, r.context) {
		r.context["needs."+name+".outputs."+key] = value
	}
	return code
}

// runAction returns the action's outputs and its exit code.
func (r *runner) runAction(with, env values) (values, int) {
	action := readYAML[actionFile](r.t, "action.yml")
	context := values{}
	for name, input := range action.Inputs {
		context["inputs."+name] = input.Default
	}
	for name, value := range with {
		context["inputs."+name] = value
	}

	code := r.runSteps(action.Runs.Steps, context, env)
	outputs := values{}
	for name, output := range action.Outputs {
		outputs[name] = r.expand(output.Value, context)
	}
	return outputs, code
}

func (r *runner) runSteps(steps []step, context, inherited values) int {
	for _, s := range steps {
		env := r.expandAll(s.Env, context)
		maps.Copy(env, inherited)
		outputs, code := r.runStep(s, r.expandAll(s.With, context), env)
		for name, value := range outputs {
			context["steps."+s.ID+".outputs."+name] = value
		}
		if code != 0 {
			return code
		}
	}
	return 0
}

func (r *runner) runStep(s step, with, env values) (values, int) {
	name, _, _ := strings.Cut(s.Uses, "@")
	switch {
	case s.Uses == "":
		return r.runScript(s.Run, env)
	case s.Uses == actionName:
		return r.runAction(with, env)
	case name == "actions/upload-artifact":
		write(r.t, filepath.Join(r.artifacts, with["name"], filepath.Base(with["path"])), read(r.t, with["path"]))
	case name == "actions/download-artifact":
		must(r.t, os.CopyFS(with["path"], os.DirFS(filepath.Join(r.artifacts, with["name"]))))
	case name != "actions/checkout" && name != "actions/setup-go":
		r.t.Fatalf("this runner cannot play %s", s.Uses)
	}
	return nil, 0
}

func (r *runner) runScript(script string, env values) (values, int) {
	if strings.Contains(script, "${{") {
		r.t.Fatalf("an expression in a script would be run as code:\n%s", script)
	}
	write(r.t, r.env["GITHUB_OUTPUT"], "")
	write(r.t, r.env["GITHUB_PATH"], "")

	cmd := exec.CommandContext(r.t.Context(), "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)
	cmd.Dir = r.workspace
	cmd.Stdout = &r.log
	cmd.Stderr = &r.log
	for _, variables := range []values{r.env, env} {
		for name, value := range variables {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	must(r.t, cmd.Start())
	if r.started != nil {
		r.started(cmd.Process)
	}
	_ = cmd.Wait() // The exit code says how it ended.

	for folder := range strings.Lines(read(r.t, r.env["GITHUB_PATH"])) {
		r.env["PATH"] = strings.TrimSpace(folder) + ":" + r.env["PATH"]
	}
	return r.parseOutputs(read(r.t, r.env["GITHUB_OUTPUT"])), cmd.ProcessState.ExitCode()
}

// parseOutputs reads NAME=VALUE lines and NAME<<DELIMITER blocks. A later value replaces an earlier one.
func (r *runner) parseOutputs(rest string) values {
	outputs := values{}
	for rest != "" {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		if name, value, isLine := strings.Cut(line, "="); isLine {
			outputs[name] = value
			continue
		}

		name, delimiter, isBlock := strings.Cut(line, "<<")
		value, after, isClosed := strings.Cut(rest, "\n"+delimiter+"\n")
		if !isBlock || !isClosed {
			r.t.Fatalf("the outputs are broken at %q", line)
		}
		outputs[name] = value
		rest = after
	}
	return outputs
}

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

// expand knows only expressions that are a name. An output that was never set is empty.
func (r *runner) expand(template string, context values) string {
	return expression.ReplaceAllStringFunc(template, func(match string) string {
		name := expression.FindStringSubmatch(match)[1]
		value, isKnown := context[name]
		if !isKnown && !strings.HasPrefix(name, "steps.") {
			r.t.Fatalf("this runner has no %s", name)
		}
		return value
	})
}

func (r *runner) expandAll(templates, context values) values {
	expanded := values{}
	for name, template := range templates {
		expanded[name] = r.expand(template, context)
	}
	return expanded
}

var logCommand = regexp.MustCompile(`^\s*::([\w-]+).*?::(.*)|##\[([\w-]+)`)

// commands returns the names of those in the log that a runner would obey.
func (r *runner) commands() []string {
	var names []string
	resumeToken := ""
	for line := range strings.Lines(r.log.String()) {
		match := logCommand.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		name := cmp.Or(match[1], match[3])
		switch {
		case name == resumeToken:
			resumeToken = ""
		case resumeToken != "":
		case name == "stop-commands":
			resumeToken = match[2]
		default:
			names = append(names, name)
		}
	}
	if resumeToken != "" {
		r.t.Error("commands were left switched off")
	}
	return names
}
