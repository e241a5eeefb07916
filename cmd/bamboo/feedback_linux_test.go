package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func fileEdit(path, oldString, newString string) modeltest.Turn {
	args, _ := json.Marshal(map[string]string{"file_path": path, "old_string": oldString, "new_string": newString})
	return modeltest.Turn{Calls: []modeltest.Call{{Name: "file_edit", Args: string(args)}}}
}

// newLanguageRig has the fake language server with some arguments, and more lines of profile.
func newLanguageRig(t *testing.T, args, more string) *rig {
	t.Parallel()
	r := newRig(t)
	r.write("profile.yaml", "limits: {iterations: 500}\n"+
		"lsp: {x: {command: fake-lsp, args: ["+args+"], files: ['*.x']}}\n"+more)
	r.env = append(r.env, "BAMBOO_PROFILE="+filepath.Join(r.dir, "profile.yaml"))
	return r
}

// takeSteps runs the steps, and returns all that the model was told and all that was printed.
func (r *rig) takeSteps(steps ...modeltest.Step) (told, printed string) {
	r.t.Helper()
	script := &modeltest.PatientScript{Steps: steps}
	r.serve(script.Next)
	printed = r.expectNoLeak("run", "go")
	return script.Last(), printed
}

// expectNoLeak runs bamboo, which must succeed and leave no goroutine, and returns all that it printed.
func (r *rig) expectNoLeak(args ...string) string {
	r.t.Helper()
	out, err := r.program("leak-checked-bamboo", args...).CombinedOutput()
	if err != nil {
		r.t.Fatalf("%q: %v: %s", args, err, out)
	}
	return string(out)
}

// errorsIn returns the lines that report an error in a file of the fake server's, joined by commas.
func errorsIn(told string) string {
	return strings.Join(regexp.MustCompile(`\w+\.x:\d+: .*`).FindAllString(told, -1), ", ")
}

func TestBrokenSyntaxIsInTheResult(t *testing.T) {
	r := newRig(t)
	r.write("a.json", "\ufeff{\r\n  \"a\": 1,\r\n  \"b\": 2\r\n}\r\n")
	r.write("a.yaml", "a:\n  b: 1\n")
	call := func(turn modeltest.Turn) string {
		return r.expect(0, "tools", "call", turn.Calls[0].Name, turn.Calls[0].Args)
	}

	includes(t, call(fileEdit("a.json", "1,", "1")), "a.json is now not valid JSON: line 3: invalid character")
	includes(t, r.await("a.json"), "1\r\n")
	excludes(t, call(fileEdit("a.json", "2", "3")), "not valid")
	includes(t, call(fileEdit("a.yaml", "b: 1", "b: 1\n c: 2")), "a.yaml is now not valid YAML: line 3")
	includes(t, call(fileWrite("a.go", "package a\n\nfunc {\n")), "a.go is now not valid Go: line 3")
	excludes(t, call(fileWrite("tsconfig.json", "{\"a\": 1, /* b */}")), "not valid")
}

func TestOnlyNewErrorsFollowAnEdit(t *testing.T) {
	for _, mode := range []string{"push", "unversioned", "pull"} {
		t.Run(mode, func(t *testing.T) {
			r := newLanguageRig(t, mode, "")
			r.write("a.x", "def f\nbad old\n")
			r.write("b.x", "use f\nbad older\nend\n")
			read := modeltest.Call{Name: "file_read", Args: `{"file_path": "b.x"}`}

			told, printed := r.takeSteps(
				modeltest.Step{Turn: modeltest.Turn{Calls: []modeltest.Call{read}}},
				modeltest.Step{Turn: fileEdit("b.x", "end", "bad one"), Await: "b.x:3: one"},
				modeltest.Step{Turn: fileEdit("a.x", "def f", "bad old\nwarn\ndef f"), Await: "a.x:1: old"},
				modeltest.Step{Turn: fileEdit("a.x", "def f", "def g"), Await: "b.x:1: undefined: f"},
				modeltest.Step{Turn: fileWrite("c d.x", "bad two\n"), Await: "c d.x:1: two"},
				modeltest.Step{Turn: fileEdit("b.x", "bad one", "garbled"), Await: "b.x:1: cannot parse"},
				modeltest.Step{Turn: fileWrite("b.x", "\nbad older\nbad one\n"), Await: "b.x:3: one"},
			)
			want := "b.x:3: one, a.x:1: old, b.x:1: undefined: f, d.x:1: two, b.x:1: cannot parse, b.x:3: one"
			if got := errorsIn(told); got != want {
				t.Errorf("got %s\nwant %s", got, want)
			}
			excludes(t, printed, "no diagnostics")
		})
	}
}

func TestAMovedFileKeepsItsOldErrors(t *testing.T) {
	r := newLanguageRig(t, "push", "tools: {patch: always}")
	r.write("a.x", "bad old\nend\n")
	r.write("b.x", "def f\n")
	r.write("c.x", "use f\n")
	args, _ := json.Marshal(map[string]string{"patch": "*** Begin Patch\n*** Delete File: b.x\n" +
		"*** Update File: a.x\n*** Move to: d.x\n@@\n-end\n+bad one\n*** End Patch"})
	patch := modeltest.Turn{Calls: []modeltest.Call{{Name: "apply_patch", Args: string(args)}}}

	told, _ := r.takeSteps(modeltest.Step{Turn: patch, Await: "d.x:2: one"})
	includes(t, told, "c.x:1: undefined: f")
	excludes(t, errorsIn(told), "old")
}

func TestServersLearnWhatCommandsChange(t *testing.T) {
	r := newLanguageRig(t, "push", "")
	r.write("a.x", "start\n")
	r.write("b.x", "def gone\n")

	told, _ := r.takeSteps(
		modeltest.Step{Turn: fileWrite("c.x", "bad one\n"), Await: "c.x:1: one"},
		modeltest.Step{Turn: shell("echo def f > d.x; echo def g >> c.x; mv b.x b.txt; echo bad theirs >> a.x")},
		modeltest.Step{Turn: fileEdit("a.x", "start", "use f\nuse g\nuse gone"), Await: "undefined: gone"},
	)
	if got := errorsIn(told); got != "c.x:1: one, a.x:3: undefined: gone" {
		t.Error(got)
	}
}

func TestLateErrorsComeAtALaterStep(t *testing.T) {
	for _, mode := range []string{"wait-at-start", "wait-at-change"} {
		t.Run(mode, func(t *testing.T) {
			r := newLanguageRig(t, mode, "secrets: [LSP_VALUE]\nguardrails: [{match: 'ticket-\\d+', on: output}]")
			r.env = append(r.env, "LSP_VALUE=swordfish-1234")
			r.write("a.x", "bad old\nstart\n")
			r.write("b.x", "start\n")
			r.write("notes", "swordfish-1234 ticket-77")

			told, _ := r.takeSteps(
				modeltest.Step{Turn: fileEdit("a.x", "start", "bad passing\nbad one")},
				modeltest.Step{Turn: fileEdit("b.x", "start", "quote notes")},
				modeltest.Step{Turn: fileEdit("a.x", "bad passing\n", "")},
				modeltest.Step{Turn: shell("touch go-on"), Await: "after your earlier edits"},
			)
			if got := errorsIn(told); got != `a.x:2: one, b.x:1: cannot use "[redacted] [redacted]" here` {
				t.Error(got)
			}
			excludes(t, told, "swordfish", "ticket-77")
		})
	}
}

func TestAFaultyServerCostsOneWarning(t *testing.T) {
	causes := map[string]string{
		"crash-at-start":   "exited with code 3: out of ␛[2Jcheese",
		"crash-at-change":  "exited with code 3",
		"hang-at-start":    "answered",
		"hang-at-change":   "answered",
		"babble-at-start":  "does not speak",
		"garble-at-change": "does not speak",
		"boast-at-change":  "a message of over 10 MB",
		"flood-at-change":  "it sends too much",
	}
	for mode, cause := range causes {
		t.Run(mode, func(t *testing.T) {
			pidFile := filepath.Join(t.TempDir(), "pid")
			r := newLanguageRig(t, mode+", "+pidFile, "")
			r.write("a.x", "one\n")

			// Any server but one that hangs is ended at its fault, and the run waits for that.
			awaitEnd := fmt.Sprintf("until [ -s %s ]; do sleep 0.1; done", pidFile)
			if !strings.HasPrefix(mode, "hang") {
				awaitEnd += fmt.Sprintf("; while [ -e /proc/$(cat %s) ]; do sleep 0.1; done; sleep 1", pidFile)
			}
			told, printed := r.takeSteps(
				modeltest.Step{Turn: fileEdit("a.x", "one", "two")},
				modeltest.Step{Turn: shell(awaitEnd)},
				modeltest.Step{Turn: fileEdit("a.x", "two", "three")},
			)

			if strings.Count(printed, "no diagnostics from the language server x: ") != 1 {
				t.Errorf("not one warning in %s", printed)
			}
			includes(t, printed, cause)
			includes(t, r.await("a.x"), "three")
			excludes(t, told, "language server")
			pid, err := os.ReadFile(pidFile)
			must(t, err)
			must(t, awaitExit(string(pid)))
		})
	}
}

func TestServersStartOnFirstUseAndEndWithAKill(t *testing.T) {
	for _, sandbox := range []string{"auto", "none"} {
		t.Run(sandbox, func(t *testing.T) {
			pidFile := filepath.Join(t.TempDir(), "pid")
			r := newLanguageRig(t, "hang-at-start, "+pidFile, "sandbox: {mode: "+sandbox+"}\npermissions: {mode: full}")
			r.takeSteps(modeltest.Step{Turn: fileWrite("a.txt", "one")})
			if _, err := os.Stat(pidFile); err == nil {
				t.Fatal("the server was started for a file that is not its own")
			}

			wait := fmt.Sprintf("until [ -s %s ]; do sleep 0.1; done; cp %[1]s pid; sleep 600", pidFile)
			r.serveTurns(fileWrite("a.x", "one"), shell(wait))
			cmd := r.start("run", "go")
			pid := r.await("pid")
			must(t, cmd.Process.Kill())
			must(t, awaitExit(pid))
		})
	}
}

func TestServersAreConfinedAndTheirErrorsBounded(t *testing.T) {
	r := newLanguageRig(t, "push", `
permissions: {deny: ["read(closed.x)"]}
tools: {shell: {env: {LSP_TOKEN: abcdefgh12345, LSP_FLAGS: fast}}}
secrets: [LSP_VALUE]`)
	r.env = append(r.env, "LSP_VALUE=swordfish-1234", "LSP_API_KEY=abcdefgh67890", "LSP_URL=db://me:Zq81xw77Kp@h")
	r.write("closed.x", "open sesame 4711")
	r.write("long", strings.Repeat("word ", 10_000))

	told, _ := r.takeSteps(
		modeltest.Step{Turn: fileWrite("a.x", "env\nwrite made\nquote closed.x\nquote long\n"), Await: "a.x:4: "},
		modeltest.Step{Turn: fileWrite("b.x", strings.Repeat("bad many\n", 500)), Await: "[and 490 more]"},
	)
	includes(t, told, "has LSP_FLAGS", "writing: open made: ")
	includes(t, told, `a.x:3: cannot use "[redacted] [redacted] [redacted]" here`)
	excludes(t, told, "LSP_TOKEN", "LSP_VALUE", "LSP_API_KEY", "LSP_URL")
	excludes(t, told, "closed.x:", "sesame", strings.Repeat("word ", 100))
	if r.exists("made") {
		t.Error("the server wrote in the workspace")
	}
}

func TestSubAgentsAndRowsShareAServer(t *testing.T) {
	r := newLanguageRig(t, "push", "agents: {helper: {description: helps}}")
	delegate := modeltest.Call{Name: "agent", Args: `{"agent": "helper", "prompt": "task-helper"}`}
	scripts := map[string]*modeltest.PatientScript{}
	for _, name := range []string{"one", "two", "three", "helper"} {
		step := modeltest.Step{Turn: fileWrite(name+".x", "pid\n"), Await: name + ".x:1: process"}
		scripts[name] = &modeltest.PatientScript{Steps: []modeltest.Step{step}}
	}
	delegating := modeltest.Turn{Calls: []modeltest.Call{delegate}}
	scripts["one"].Steps = append(scripts["one"].Steps, modeltest.Step{Turn: delegating})
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		task := regexp.MustCompile(`task-(\w+)`).FindStringSubmatch(request.String())
		return scripts[task[1]].Next(request)
	})
	r.write("rows.jsonl", `{"prompt": "task-one"}`+"\n"+`{"prompt": "task-two"}`+"\n"+`{"prompt": "task-three"}`)
	r.expect(0, "batch", "rows.jsonl", "--jobs", "2")

	_, process, _ := strings.Cut(errorsIn(scripts["one"].Last()), ": ")
	for name, script := range scripts {
		if got := errorsIn(script.Last()); got != name+".x:1: "+process {
			t.Errorf("%s was told %q, and the first row of %q", name, got, process)
		}
	}
}

func TestWhichServersAreFound(t *testing.T) {
	r := newRig(t)
	fake, err := exec.LookPath("fake-lsp")
	must(t, err)
	install := func(dir, name string) {
		must(t, os.MkdirAll(dir, 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nexec "+fake+" push\n"), 0o700))
	}
	outside := t.TempDir()
	inside := filepath.Join(r.dir, "bin")
	install(outside, "gopls")
	install(inside, "gopls")
	install(inside, "clangd")
	must(t, os.Symlink(filepath.Join(inside, "clangd"), filepath.Join(outside, "rust-analyzer")))
	r.env = append(r.env, "PATH="+strings.Join([]string{"bin", inside, outside, filepath.Dir(fake)}, ":"))
	doctor := func(profile string) string {
		r.write("profile.yaml", profile)
		out, _ := r.command("doctor", "--profile", "profile.yaml").CombinedOutput()
		return string(out)
	}

	found := doctor("lsp: auto")
	includes(t, found, "go: "+filepath.Join(outside, "gopls")+", for *.go")
	excludes(t, found, "clangd", "rust")
	includes(t, doctor("lsp: {c: {command: bin/clangd}}"), "c: "+filepath.Join(inside, "clangd"))
	includes(t, doctor("lsp: {c: {command: clangd}}"), "c: clangd is not installed")
	includes(t, doctor("lsp: {x: {command: fake-lsp, args: crash, files: a}}"), "exited with code 3")
	includes(t, doctor("lsp: {x: {command: other}}"), "lsp.x: say which files it is for")
	includes(t, doctor("lsp: {x: {command: other, files: '[a'}}"), "not a valid pattern")
	includes(t, doctor("lsp: gopls"), "profile.yaml:1: lsp:", "use auto, none, or servers")

	must(t, os.Mkdir(filepath.Join(r.dir, ".bamboo"), 0o700))
	r.write(".bamboo/config.yaml", "lsp: {x: {command: absent, files: '*.x'}}")
	write := func(name string) string {
		return r.expect(0, "tools", "call", "file_write", fileWrite(name, "bad one").Calls[0].Args)
	}
	excludes(t, write("a.x"), "absent")
	r.expect(0, "trust")
	includes(t, write("b.x"), "no diagnostics from the language server x: absent is not installed")
}
