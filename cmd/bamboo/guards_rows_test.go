//go:build unix

package main

import (
	"encoding/json"
	"os"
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
