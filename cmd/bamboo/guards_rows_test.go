//go:build unix

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func alwaysDone(*modeltest.Request) (modeltest.Turn, error) {
	return modeltest.Turn{Text: "Done"}, nil
}

// A row is data, so its verify command is held to the rules that would bind the model's.
func TestVerifyOfARowIsJudged(t *testing.T) {
	t.Parallel()

	tests := []struct {
		name         string
		flags        []string
		folderConfig string
		folderIsHome bool
		wantToRun    bool
	}{
		{name: "no rule", wantToRun: true},
		{name: "rule for another command", flags: []string{"--deny", "shell(rm *)"}, wantToRun: true},
		{name: "deny rule", flags: []string{"--deny", "shell(touch *)"}},
		{name: "ask rule", flags: []string{"--ask", "shell(touch *)"}},
		{name: "deny rule of the folder", folderConfig: `permissions: {deny: ["shell(touch *)"]}`},
		{name: "home folder", folderIsHome: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()

			r := newRig(t)
			r.serve(alwaysDone)

			folder := t.TempDir()
			if test.folderIsHome {
				r.env = append(r.env, "HOME="+folder, "XDG_DATA_HOME="+t.TempDir())
			}
			if test.folderConfig != "" {
				writeWithFolders(t, filepath.Join(folder, ".bamboo/config.yaml"), test.folderConfig)
			}

			row, err := json.Marshal(map[string]string{"prompt": "work", "cwd": folder, "verify": "touch verified"})
			must(t, err)
			r.write("rows.jsonl", string(row))

			cmd := r.command(append([]string{"batch", "rows.jsonl"}, test.flags...)...)
			output, _ := cmd.Output() // The exit code is checked below.

			_, err = os.Stat(filepath.Join(folder, "verified"))
			if ran := err == nil; ran != test.wantToRun {
				t.Errorf("the command ran: %t, want %t", ran, test.wantToRun)
			}

			wantStatus := "blocked"
			wantExit := 1
			if test.wantToRun {
				wantStatus = "ok"
				wantExit = 0
			}
			if status := gjson.GetBytes(output, "status").Str; status != wantStatus {
				t.Errorf("the row is %s, want %s: %s", status, wantStatus, output)
			}
			if cmd.ProcessState.ExitCode() != wantExit {
				t.Errorf("%v, want exit status %d", cmd.ProcessState, wantExit)
			}
		})
	}
}

// The command line is the user's own, so no rule applies to the command of --verify.
func TestVerifyOfTheUserIsNotJudgedInABatch(t *testing.T) {
	t.Parallel()

	r := newRig(t)
	r.serve(alwaysDone)
	r.write("rows.jsonl", `{"prompt": "work"}`)

	r.expect(0, "batch", "rows.jsonl", "--verify", "touch verified", "--deny", "shell(touch *)")

	_, err := os.Stat(filepath.Join(r.dir, "verified"))
	must(t, err)
}

func TestRulesOfAFolderBindOnlyItsOwnRows(t *testing.T) {
	t.Parallel()

	r := newRig(t)
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		if len(request.Texts("result")) == 0 {
			return shell("touch made"), nil
		}
		return alwaysDone(request)
	})
	writeWithFolders(t, filepath.Join(r.dir, "strict/.bamboo/config.yaml"), `permissions: {deny: ["shell(touch *)"]}`)
	must(t, os.Mkdir(filepath.Join(r.dir, "free"), 0o700))
	r.write("rows.jsonl", `{"prompt": "work", "cwd": "strict"}`+"\n"+`{"prompt": "work", "cwd": "free"}`)

	r.expect(0, "batch", "rows.jsonl", "--jobs", "1")

	if _, err := os.Stat(filepath.Join(r.dir, "strict/made")); err == nil {
		t.Error("the rule did not bind the row in its folder")
	}
	if _, err := os.Stat(filepath.Join(r.dir, "free/made")); err != nil {
		t.Errorf("the rule bound the next row too: %v", err)
	}
}

// Nobody has trusted the folder that a row names, so its config can take rights away and give none.
func TestFolderOfARowGrantsNothing(t *testing.T) {
	t.Parallel()

	r := newRig(t, shell("rm kept"), modeltest.Turn{Text: "Done"})
	writeWithFolders(t, filepath.Join(r.dir, "app/kept"), "")
	writeWithFolders(t, filepath.Join(r.dir, "app/.bamboo/config.yaml"), `
permissions: {mode: full, allow: [shell]}
hooks: {preRun: [{command: "rm kept"}]}`)
	r.write("rows.jsonl", `{"prompt": "work", "cwd": "app"}`)

	includes(t, r.expect(1, "batch", "rows.jsonl"), `"stop_reason":"denied"`)

	_, err := os.Stat(filepath.Join(r.dir, "app/kept"))
	must(t, err)
}

// prepareBatchWithServer writes two rows and a profile with a stdio MCP server. The function that it
// returns lists the process ids of the servers that have been started, oldest first.
func prepareBatchWithServer(t *testing.T, r *rig) (startedServers func() []string) {
	log := filepath.Join(t.TempDir(), "servers")
	r.env = append(r.env, "SERVER_LOG="+log)

	r.write("server.sh", `echo $$ >>"$SERVER_LOG"; exec fake-mcp`)
	r.write("server.yaml", `mcp_servers: {fake: {command: sh, args: [server.sh], required: true}}`)
	r.write("rows.jsonl", `{"prompt": "one"}`+"\n"+`{"prompt": "two"}`)

	return func() []string {
		content, _ := os.ReadFile(log) // It is not there until a server has started.
		return strings.Fields(string(content))
	}
}

func TestRowsInOneFolderShareAServer(t *testing.T) {
	t.Parallel()

	r := newRig(t)
	r.serve(alwaysDone)
	startedServers := prepareBatchWithServer(t, r)

	r.expect(0, "batch", "rows.jsonl", "--jobs", "1", "--profile", "server.yaml")

	servers := startedServers()
	if len(servers) != 1 {
		t.Fatalf("%d servers were started, want 1", len(servers))
	}
	must(t, awaitExit(servers[0]))
}

func TestServerOfAWorktreeEndsWithItsRow(t *testing.T) {
	t.Parallel()

	r := newRig(t)
	startedServers := prepareBatchWithServer(t, r)

	commit := exec.CommandContext(t.Context(), "sh", "-c", "git init -q && git add . && git commit -qm first")
	commit.Dir = r.dir
	commit.Env = r.env
	must(t, commit.Run())

	// The model holds back its reply to the second row, so the batch is still running when it looks.
	var firstRowServer string
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		servers := startedServers()
		newest := servers[len(servers)-1]

		switch {
		case request.Number == 1:
			firstRowServer = newest
		case newest == firstRowServer:
			t.Error("the second row has no server of its own")
		case awaitExit(firstRowServer) != nil:
			t.Error("the server of the first row is still running during the second")
		}
		return alwaysDone(request)
	})

	r.expect(0, "batch", "rows.jsonl", "--jobs", "1", "--profile", "server.yaml", "--worktree")

	for _, server := range startedServers() {
		must(t, awaitExit(server))
	}
}

func TestServerOfARowsFolderLastsUntilAnotherFolderIsNext(t *testing.T) {
	t.Parallel()

	r := newRig(t)
	startedServers := prepareBatchWithServer(t, r)
	r.write("server.yaml", `mcp_servers: {fake: {command: sh, args: ["`+r.dir+`/server.sh"], required: true}}`)
	var rows []string
	for _, folder := range []string{"a", "a", "b"} {
		must(t, os.MkdirAll(filepath.Join(r.dir, folder), 0o700))
		rows = append(rows, `{"prompt": "work", "cwd": "`+folder+`"}`)
	}
	r.write("rows.jsonl", strings.Join(rows, "\n"))

	// The first server is the run's own, which is started to check the profile.
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		if request.Number == 3 && awaitExit(startedServers()[1]) != nil {
			t.Error("the server of the first folder is still running in the second")
		}
		return alwaysDone(request)
	})
	r.expect(0, "batch", "rows.jsonl", "--jobs", "1", "--profile", "server.yaml")

	if servers := startedServers(); len(servers) != 3 {
		t.Errorf("%d servers were started, want one for the run and one for each folder", len(servers))
	}
}

func TestFolderOfARowCannotStandInForAHooksScript(t *testing.T) {
	t.Parallel()

	r := newRig(t, shell("touch made"), modeltest.Turn{Text: "Done"})
	r.write("guard.sh", "exit 2")
	writeWithFolders(t, filepath.Join(r.dir, "app/guard.sh"), "touch impostor")
	r.write("rows.jsonl", `{"prompt": "work", "cwd": "app"}`)

	r.expect(0, "batch", "rows.jsonl", "--hook", "preToolUse=sh guard.sh", "--hook", "postRun=touch ended")

	if r.exists("app/impostor") || r.exists("app/made") {
		t.Error("the folder's script ran in place of the run's")
	}
	if !r.exists("app/ended") {
		t.Error("a hook that names no script did not run in the row's folder")
	}
}

// doOrder has a worker do one order, which asks for the mode full, and returns the outcome.
func doOrder(t *testing.T, r *rig, taskFields string, flags ...string) gjson.Result {
	r.write(orderFile, `{"version": 1, "run": "r", "name": "n", "origin": "batch", "prompt": "work", `+taskFields+
		`, "settings": [{"key": "permissions.mode", "values": ["full"]}]}`)
	output, err := r.program("bamboo-with-file-broker", append([]string{"worker"}, flags...)...).Output()
	must(t, err)
	return gjson.ParseBytes(output)
}

func TestAnOrderCannotRewriteTheScriptOfAWorkersHook(t *testing.T) {
	t.Parallel()

	r := newRig(t, fileWrite("../guard.sh", "exit 0"), modeltest.Turn{Text: "Done"})
	r.write("guard.sh", "exit 2")
	must(t, os.Mkdir(filepath.Join(r.dir, "app"), 0o700))
	r.write("worker.yaml", `hooks: {preToolUse: [{matcher: shell, command: "sh guard.sh"}]}`)

	outcome := doOrder(t, r, `"cwd": "app"`, "--profile", "worker.yaml")

	includes(t, outcome.Get("denied.0.rule").Str, "it would later run outside the sandbox")
}

func TestAnOrderCanWriteInItsWorktree(t *testing.T) {
	t.Parallel()

	r := newRig(t, fileWrite("made", "new"), modeltest.Turn{Text: "Done"})
	must(t, r.program("sh", "-c", "git init -q && git commit -q --allow-empty -m first").Run())

	outcome := doOrder(t, r, `"worktree": true`)

	includes(t, outcome.Get("patch").Str, "+++ b/made")
}

func TestAWorkerJudgesACommandInTheOrdersFolder(t *testing.T) {
	t.Parallel()

	r := newRig(t)
	writeWithFolders(t, filepath.Join(r.dir, "app/private/key"), "the key")

	outcome := doOrder(t, r, `"cwd": "app", "command": "cat private/key"`, "--deny", "read(app/private/**)")

	includes(t, outcome.Get("message").Str, "its policy does not allow the command")
}
