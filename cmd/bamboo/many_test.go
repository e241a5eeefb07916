//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func (r *rig) write(name, content string) {
	must(r.t, os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600))
}

func TestKilledFlowResumes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("flow.yaml", `
steps:
  - {id: first, run: "echo first >>log; echo kept"}
  - {id: each, needs: first, for_each: [1, 2], run: "test {{.item}} = 1 -o -e go || { echo up >waiting; sleep 600; }; echo item{{.item}} >>log"}
  - {id: last, needs: each, run: "echo {{.steps.first.text}} $(cat log)"}`)
	cmd := r.start("flow", "run", "flow.yaml", "--jobs", "1")
	r.await("waiting")
	home := strings.TrimPrefix(r.env[0], "HOME=")
	files, _ := filepath.Glob(home + "/.local/share/bamboo/flows/*")
	id := filepath.Base(files[0])[:6]
	includes(t, r.expect(2, "flow", "run", "--resume", id), "another bamboo")
	must(t, cmd.Process.Kill())
	torn, err := os.OpenFile(files[0], os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	fmt.Fprint(torn, `{"task":"each[1]","it`)
	must(t, torn.Close())
	r.write("go", "")
	for range 2 {
		includes(t, r.expect(0, "flow", "run", "--resume", id), "kept first item1 item2\n")
	}
}

func TestFirstFlowFormatResumes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	must(t, os.CopyFS(strings.TrimPrefix(r.env[0], "HOME=")+"/.local/share/bamboo/flows", os.DirFS("../../testdata/ops-v1/flows")))
	r.write("flow.yaml", `{inputs: {who: {}}, steps: [{id: a, run: "false"}, {id: b, needs: a, run: "echo {{.inputs.who}} {{.steps.a.output.n}}"}]}`)
	includes(t, r.expect(0, "flow", "run", "flow.yaml", "-C", r.dir, "--resume", "0123"), "you 7\n")
}

func TestStoppedBatchPaysForNoFinishedRow(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		r := newRig(t)
		var mu sync.Mutex
		answered, stalling := map[string]int{}, true
		r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
			mu.Lock()
			defer mu.Unlock()
			prompt := request.Texts("user")[0]
			if stalling && strings.HasSuffix(prompt, "3") {
				return modeltest.Turn{Text: "never", Stall: true, Cut: true}, nil
			} else if request.Number == 2 {
				return modeltest.Turn{Status: 429, Headers: map[string]string{"retry-after-ms": "50"}}, nil
			}
			answered[prompt]++
			return modeltest.Turn{Text: prompt}, nil
		})
		var rows strings.Builder
		for i := range 20 {
			fmt.Fprintf(&rows, "{\"prompt\": \"row %d\"}\n", i)
		}
		r.write("rows.jsonl", rows.String())
		args := []string{"batch", "rows.jsonl", "--out", "out.jsonl", "--profile", "chat"}
		cmd := r.start(args...)
		must(t, eventually(func() bool { return strings.Count(r.await("out.jsonl"), "\n") == 17 }))
		must(t, cmd.Process.Signal(signal))
		if _ = cmd.Wait(); signal == syscall.SIGINT && cmd.ProcessState.ExitCode() != 130 {
			t.Error(cmd.ProcessState)
		}
		mu.Lock()
		stalling = false
		mu.Unlock()
		r.expect(0, args...)
		lines := gjson.Get(r.await("out.jsonl"), "..#.text").Array()
		for i := range 20 {
			if want := fmt.Sprint("row ", i); len(lines) != 20 || lines[i].Str != want || answered[want] != 1 {
				t.Fatalf("%s was answered %d times, and the lines are %v", want, answered[want], lines)
			}
		}
	}
}

func TestProgressOnATerminal(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("flow.yaml", `steps: [{id: a, run: "true"}, {id: b, needs: a, run: "until test -e go; do sleep 0.01; done"}]`)
	term := r.terminal("flow", "run", "flow.yaml")
	term.then("", "1/2 done · 1 running · $0.0000 · about ", " left")
	r.write("go", "")
	term.then("", "2 ok, 0 failed")
	must(t, term.cmd.Wait())
}
