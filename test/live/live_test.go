//go:build live

// Package live tests the built binary against real servers, clients and models. `make test-live` sets them up;
// without them these tests fail.
//
// A test that needs a model is named TestModel*, and only those are run with one. In the rest the model is scripted,
// and what is real is the program on the other side of bamboo.
package live

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/test/servers"
)

// binary is the path of the program under test.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "bamboo-live")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	if out, err := exec.Command("go", "build", "-o", dir, "../../cmd/...").CombinedOutput(); err != nil {
		log.Panicf("%v\n%s", err, out)
	}
	binary = filepath.Join(dir, "bamboo")
	m.Run()
}

// workspace is a folder to run bamboo in.
type workspace struct {
	t   *testing.T
	dir string
	env []string
}

// newBareWorkspace has a home of its own, and no model.
func newBareWorkspace(t *testing.T) *workspace {
	env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "SHELL=/bin/sh", "LANG=C.UTF-8"}
	return &workspace{t: t, dir: t.TempDir(), env: env}
}

// newScriptedWorkspace has a model that gives these replies.
func newScriptedWorkspace(t *testing.T, turns ...modeltest.Turn) *workspace {
	script := &modeltest.Script{Turns: turns}
	server := modeltest.Start(script.Next)
	t.Cleanup(func() {
		server.Close()
		if violations := server.Violations(); len(violations) > 0 {
			t.Errorf("invalid requests: %q", violations)
		}
	})

	w := newBareWorkspace(t)
	w.useModel(server.URL)
	return w
}

// newWorkspace has a scripted model, and the profile in profile.yaml.
func newWorkspace(t *testing.T, profile string, turns ...modeltest.Turn) *workspace {
	w := newScriptedWorkspace(t, turns...)
	w.write("profile.yaml", profile)
	w.setenv("BAMBOO_PROFILE", filepath.Join(w.dir, "profile.yaml"))
	return w
}

func (w *workspace) setenv(name, value string) {
	w.env = append(w.env, name+"="+value)
}

func (w *workspace) useModel(url string) {
	w.setenv("ANTHROPIC_API_KEY", "scripted")
	w.setenv("ANTHROPIC_BASE_URL", url)
}

func (w *workspace) write(name, content string) {
	w.t.Helper()
	path := filepath.Join(w.dir, name)
	must(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(w.t, os.WriteFile(path, []byte(content), 0o600))
}

func (w *workspace) read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(filepath.Join(w.dir, name))
	must(w.t, err)
	return string(content)
}

func (w *workspace) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), binary, args...)
	cmd.Dir = w.dir
	cmd.Env = w.env
	return cmd
}

// start runs bamboo in the background, until the test ends at the latest.
func (w *workspace) start(args ...string) *exec.Cmd {
	cmd := w.command(args...)
	must(w.t, cmd.Start())
	w.t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

// expect runs bamboo, which must exit with the code, and returns all that it printed.
func (w *workspace) expect(code int, args ...string) string {
	w.t.Helper()
	cmd := w.command(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		w.t.Fatalf("%q: %v, want exit code %d\n%s", args, cmd.ProcessState, code, out)
	}
	return string(out)
}

// calling is a reply that calls one tool.
func calling(tool, args string) modeltest.Turn {
	return modeltest.Turn{Calls: []modeltest.Call{{Name: tool, Args: args}}}
}

func shell(command string) modeltest.Turn {
	return calling("shell", `{"command": `+strconv.Quote(command)+`}`)
}

// requiredEnv returns a variable that `make test-live` sets.
func requiredEnv(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Fatalf("%s is not set; run `make test-live`", name)
	}
	return value
}

// These are used so often that they have short names.
var (
	freePort    = servers.FreePort
	startServer = servers.Start
	await       = servers.Await
	succeed     = servers.Succeed
)

// inOrder checks that got holds each of wants, one after another.
func inOrder(t *testing.T, got string, wants ...string) {
	t.Helper()
	rest := got
	for _, want := range wants {
		_, after, found := strings.Cut(rest, want)
		if !found {
			t.Fatalf("no %q at its place in:\n%s", want, got)
		}
		rest = after
	}
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	must(t, err)
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
