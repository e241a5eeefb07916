//go:build unix

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// rig runs bamboo in a workspace of its own, against a script, for tests that need the process itself.
type rig struct {
	t      testing.TB
	dir    string
	env    []string
	script *modeltest.Script
	server *modeltest.Server
}

func newRig(t testing.TB, turns ...modeltest.Turn) *rig {
	r := &rig{
		t:      t,
		dir:    t.TempDir(),
		env:    append(isolated(t), "PATH="+os.Getenv("PATH"), "TERM=xterm"),
		script: &modeltest.Script{Turns: turns},
	}
	r.serve(r.script.Next)
	return r
}

// serve points later commands at a new server.
func (r *rig) serve(script func(*modeltest.Request) (modeltest.Turn, error)) {
	server := modeltest.Start(script)
	r.server = server
	r.env = append(r.env, pointedAt(server)...)

	r.t.Cleanup(func() {
		server.Close()
		if violations := server.Violations(); len(violations) > 0 {
			r.t.Errorf("invalid requests: %q", violations)
		}
	})
}

// serveTurns points later commands at a new server, which gives these replies.
func (r *rig) serveTurns(turns ...modeltest.Turn) {
	r.script = &modeltest.Script{Turns: turns}
	r.serve(r.script.Next)
}

// lastRequest returns, as text, the latest request that the rig's script has answered.
func (r *rig) lastRequest() string {
	requests := r.script.Requests()
	return requests[len(requests)-1].String()
}

// useDataFolder gives later commands a new data folder, and returns bamboo's part of it.
func (r *rig) useDataFolder() string {
	dir := r.t.TempDir()
	r.env = append(r.env, "XDG_DATA_HOME="+dir)
	return filepath.Join(dir, "bamboo")
}

func (r *rig) command(args ...string) *exec.Cmd {
	return r.program("bamboo", args...)
}

// program returns a command that runs in the workspace, with the rig's variables.
func (r *rig) program(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), name, args...)
	cmd.Dir = r.dir
	cmd.Env = r.env
	return cmd
}

// start runs bamboo in the background, until the test ends at the latest.
func (r *rig) start(args ...string) *exec.Cmd {
	cmd := r.command(args...)
	must(r.t, cmd.Start())
	r.t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

// expect runs bamboo, which must exit with the code, and returns all that it printed.
func (r *rig) expect(code int, args ...string) string {
	r.t.Helper()
	cmd := r.command(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		r.t.Fatalf("%q: %v, want exit code %d: %s", args, cmd.ProcessState, code, out)
	}
	return string(out)
}

func (r *rig) write(name, content string) {
	r.t.Helper()
	path := filepath.Join(r.dir, name)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(r.t, os.WriteFile(path, []byte(content), 0o600))
}

func (r *rig) exists(name string) bool {
	_, err := os.Stat(filepath.Join(r.dir, name))
	return err == nil
}

// await returns the content of a file in the workspace, once it has some.
func (r *rig) await(name string) string {
	r.t.Helper()
	var content string
	must(r.t, eventually(func() bool {
		data, _ := os.ReadFile(filepath.Join(r.dir, name))
		content = strings.TrimSpace(string(data))
		return content != ""
	}))
	return content
}

// awaitExitCode waits for a command that is expected to fail.
func awaitExitCode(cmd *exec.Cmd) int {
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode()
}

var finalAnswer = modeltest.Turn{Text: "Done"}

// shell is a reply that runs a command.
func shell(command string) modeltest.Turn {
	call := modeltest.Call{Name: "shell", Args: `{"command":` + strconv.Quote(command) + `}`}
	return modeltest.Turn{Calls: []modeltest.Call{call}}
}

// fileWrite is a reply that writes a file.
func fileWrite(path, content string) modeltest.Turn {
	args, _ := json.Marshal(map[string]string{"file_path": path, "content": content})
	return modeltest.Turn{Calls: []modeltest.Call{{Name: "file_write", Args: string(args)}}}
}

func resultIn(t testing.TB, output []byte) event.Result {
	t.Helper()
	var result event.Result
	if err := json.Unmarshal(output, &result); err != nil {
		t.Fatalf("%v in %q", err, output)
	}
	return result
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func includes(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %s", want, got)
		}
	}
}

func excludes(t testing.TB, got string, unwanted ...string) {
	t.Helper()
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			t.Errorf("%q is in %q", text, got)
		}
	}
}
