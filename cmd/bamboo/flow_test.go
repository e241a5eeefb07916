//go:build unix

package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func TestKilledFlowResumes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	data := r.useDataFolder()
	r.write("flow.yaml", `
steps:
  - id: first
    run: "echo first >>log; echo kept"
  - id: each
    needs: first
    for_each: [1, 2]
    run: "test {{.item}} = 1 -o -e go || { echo up >waiting; sleep 600; }; echo item{{.item}} >>log"
  - id: last
    needs: each
    run: "echo {{.steps.first.text}} $(cat log)"`)
	cmd := r.start("flow", "run", "flow.yaml", "--jobs", "1")
	r.await("waiting")

	stateFiles, err := filepath.Glob(filepath.Join(data, "flows", "*"))
	must(t, err)
	stateFile := stateFiles[0]
	id := filepath.Base(stateFile)[:6]
	includes(t, r.expect(2, "flow", "run", "--resume", id), "another bamboo")

	// A kill may leave half a record behind.
	must(t, cmd.Process.Kill())
	state, err := os.OpenFile(stateFile, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	fmt.Fprint(state, `{"task":"each[1]","it`)
	must(t, state.Close())

	r.write("go", "")
	for range 2 {
		includes(t, r.expect(0, "flow", "run", "--resume", id), "kept first item1 item2\n")
	}
}

func TestFirstFlowFormatResumes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	must(t, os.CopyFS(filepath.Join(r.useDataFolder(), "flows"), os.DirFS("../../testdata/ops-v1/flows")))
	r.write("flow.yaml", `
inputs: {who: {}}
steps:
  - {id: a, run: "false"}
  - {id: b, needs: a, run: "echo {{.inputs.who}} {{.steps.a.output.n}}"}`)

	includes(t, r.expect(0, "flow", "run", "flow.yaml", "-C", r.dir, "--resume", "0123"), "you 7\n")
}

// echoingModel answers with the prompt, and counts its answers. It refuses its second request as over the rate
// limit, and stalls on prompts that end in 3 until it is told to stop.
type echoingModel struct {
	mu       sync.Mutex
	answers  map[string]int // by prompt
	stalling bool
}

func (m *echoingModel) reply(request *modeltest.Request) (modeltest.Turn, error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	prompt := request.Texts("user")[0]
	if m.stalling && strings.HasSuffix(prompt, "3") {
		return modeltest.Turn{Text: "never", Stall: true, Cut: true}, nil
	}
	if request.Number == 2 {
		headers := map[string]string{"retry-after-ms": "50"}
		return modeltest.Turn{Status: http.StatusTooManyRequests, Headers: headers}, nil
	}
	m.answers[prompt]++
	return modeltest.Turn{Text: prompt}, nil
}

func (m *echoingModel) stopStalling() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stalling = false
}

func (m *echoingModel) timesAnswered(prompt string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.answers[prompt]
}

func TestStoppedBatchPaysForNoFinishedRow(t *testing.T) {
	t.Parallel()
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		t.Run(sig.String(), func(t *testing.T) { stopAndResumeBatch(t, sig) })
	}
}

func stopAndResumeBatch(t *testing.T, sig syscall.Signal) {
	const rowCount, stalledRows = 20, 2
	model := &echoingModel{answers: map[string]int{}, stalling: true}
	r := newRig(t)
	r.serve(model.reply)

	var rows strings.Builder
	for i := range rowCount {
		fmt.Fprintf(&rows, `{"prompt": "row %d"}`+"\n", i)
	}
	r.write("rows.jsonl", rows.String())
	results := func() []gjson.Result { return gjson.Get(r.await("out.jsonl"), "..#.text").Array() }

	args := []string{"batch", "rows.jsonl", "--out", "out.jsonl", "--profile", "chat"}
	cmd := r.start(args...)
	must(t, eventually(func() bool { return len(results()) == rowCount-stalledRows }))
	must(t, cmd.Process.Signal(sig))
	if code := awaitExitCode(cmd); sig == syscall.SIGINT && code != 130 {
		t.Errorf("exit code %d, want 130", code)
	}

	model.stopStalling()
	r.expect(0, args...)
	texts := results()
	if len(texts) != rowCount {
		t.Fatalf("the results are %v", texts)
	}
	for i, text := range texts {
		prompt := fmt.Sprint("row ", i)
		if times := model.timesAnswered(prompt); text.Str != prompt || times != 1 {
			t.Errorf("%s was answered %d times, and its result is %q", prompt, times, text.Str)
		}
	}
}

func TestProgressOnATerminal(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("flow.yaml", `
steps:
  - {id: a, run: "true"}
  - {id: b, needs: a, run: "until test -e go; do sleep 0.01; done"}`)

	term := r.terminal("flow", "run", "flow.yaml")
	term.then("", "1/2 done · 1 running · $0.0000 · about ", " left · b")
	r.write("go", "")
	term.then("", "2 ok, 0 failed")
	must(t, term.cmd.Wait())
}
