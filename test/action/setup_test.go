//go:build live && linux

package action

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

var (
	// checkout is the root of this repository.
	checkout string
	// installed is the program that the action's own script has built.
	installed string
	// goCache lets the tests' commands reuse what has been compiled.
	goCache string
)

// TestMain installs bamboo once, in a job that builds for another platform. Each runner then starts with that program,
// as on the action's second use in a job.
func TestMain(m *testing.M) {
	temp, err := os.MkdirTemp("", "bamboo-action")
	check(err)
	defer os.RemoveAll(temp)
	checkout, err = filepath.Abs("../..")
	check(err)
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	check(err)
	goCache = strings.TrimSpace(string(cache))

	outputs := filepath.Join(temp, "outputs")
	install := exec.Command("bash", "../../packaging/action/install.sh")
	install.Stdout = os.Stdout
	install.Stderr = os.Stderr
	install.Env = append(os.Environ(), "GOOS=plan9", "GOFLAGS=-mod=vendor", "CGO_ENABLED=1", "CC=false",
		"RUNNER_TEMP="+temp, "GITHUB_ACTION_PATH="+checkout, "GITHUB_OUTPUT="+outputs, "GITHUB_PATH="+os.DevNull)
	check(install.Run())

	output, err := os.ReadFile(outputs)
	check(err)
	installed = strings.TrimSpace(strings.TrimPrefix(string(output), "program="))
	m.Run()
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// newRunner has all its files in the temp folder, which commands could write if the action did not prevent it.
func newRunner(t *testing.T) *runner {
	r := &runner{t: t, workspace: t.TempDir(), temp: t.TempDir(), artifacts: t.TempDir()}
	r.context = values{"runner.temp": r.temp, "secrets.ANTHROPIC_API_KEY": "scripted-key"}
	r.env = values{
		"PATH":               os.Getenv("PATH"),
		"HOME":               t.TempDir(),
		"CI":                 "true",
		"GOCACHE":            goCache,
		"GITHUB_ACTION_PATH": checkout,
		"RUNNER_TEMP":        r.temp,
	}
	for _, name := range []string{"GITHUB_ENV", "GITHUB_PATH", "GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"} {
		r.env[name] = filepath.Join(r.temp, "_runner_file_commands", name)
		write(t, r.env[name], "")
	}
	must(t, os.Mkdir(filepath.Dir(r.program()), 0o700))
	must(t, os.Link(installed, r.program()))

	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the job's log:\n%.5000s", r.log.String())
		}
	})
	return r
}

// program is where the action installs bamboo on this runner.
func (r *runner) program() string {
	return filepath.Join(r.temp, filepath.Base(filepath.Dir(installed)), "bamboo")
}

// script gives the runner a model with these replies.
func (r *runner) script(turns ...modeltest.Turn) *modeltest.Script {
	script := &modeltest.Script{Turns: turns}
	r.serve(script.Next)
	return script
}

func (r *runner) serve(reply func(*modeltest.Request) (modeltest.Turn, error)) {
	server := modeltest.Start(reply)
	r.env["ANTHROPIC_BASE_URL"] = server.URL
	r.t.Cleanup(func() {
		server.Close()
		if violations := server.Violations(); len(violations) > 0 {
			r.t.Errorf("invalid requests: %q", violations)
		}
	})
}

// expect runs the action, whose step must end with the code, and returns its outputs.
func (r *runner) expect(code int, with values) values {
	r.t.Helper()
	outputs, got := r.runAction(with, values{"ANTHROPIC_API_KEY": "scripted-key"})
	equal(r.t, "the step's exit code", got, code)
	return outputs
}

func (r *runner) summary() string {
	return read(r.t, r.env["GITHUB_STEP_SUMMARY"])
}

// bash runs a script that must succeed, and returns what it printed.
func (r *runner) bash(script string) string {
	r.t.Helper()
	start := r.log.Len()
	if _, code := r.runScript(script, nil); code != 0 {
		r.t.Fatalf("exit code %d from: %s", code, script)
	}
	return r.log.String()[start:]
}

// standIn puts a shell script on the PATH in place of a program.
func (r *runner) standIn(name, script string) {
	folder := r.t.TempDir()
	write(r.t, filepath.Join(folder, name), "#!/bin/sh\n"+script+"\n")
	r.env["PATH"] = folder + ":" + r.env["PATH"]
}

// commit writes files in the workspace, which becomes a repository if it is none.
func (r *runner) commit(files values) {
	for name, content := range files {
		write(r.t, filepath.Join(r.workspace, name), content)
	}
	r.bash("git init -qb main; git add .; git -c user.name=test -c user.email=test@example.com commit -qm change")
}

func calling(tool string, args values) modeltest.Turn {
	encoded, err := json.Marshal(args)
	check(err)
	return modeltest.Turn{Calls: []modeltest.Call{{Name: tool, Args: string(encoded)}}}
}

func shell(command string) modeltest.Turn {
	return calling("shell", values{"command": command})
}

func saying(text string) modeltest.Turn {
	return modeltest.Turn{Text: text}
}

func lastRequest(script *modeltest.Script) *modeltest.Request {
	requests := script.Requests()
	return requests[len(requests)-1]
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o700))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func includes(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%.3000s", want, got)
		}
	}
}

func excludes(t *testing.T, got string, unwanted ...string) {
	t.Helper()
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			t.Errorf("%q is in:\n%.3000s", text, got)
		}
	}
}
