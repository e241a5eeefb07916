//go:build unix

package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// pausing are flags under which each command that starts with echo waits for approval.
var pausing = []string{"--on-ask", "pause", "--ask", "shell(echo *)"}

// waitingApproval returns the id of the oldest approval that waits, once there is one.
func (r *rig) waitingApproval() string {
	r.t.Helper()
	var id string
	must(r.t, eventually(func() bool {
		id = gjson.Get(r.expect(0, "approvals", "list", "-o", "json"), "0.id").String()
		return id != ""
	}))
	return id
}

// serveByPrompt has the model run each prompt as a command, and then answer.
func (r *rig) serveByPrompt() {
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		if len(request.Texts("result")) > 0 {
			return modeltest.Turn{Text: "Done"}, nil
		}
		prompts := request.Texts("user")
		return shell(prompts[len(prompts)-1]), nil
	})
}

func TestManyAnswersAtOnceRunTheCallOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("echo once >> ran"), modeltest.Turn{Text: "Done"})
	r.expect(6, append([]string{"run", "go"}, pausing...)...)
	id := r.waitingApproval()

	codes := make([]int, 8)
	var answering sync.WaitGroup
	for i := range codes {
		cmd := r.command("approvals", "allow", id)
		must(t, cmd.Start())
		answering.Go(func() { codes[i] = awaitExitCode(cmd) })
	}
	answering.Wait()

	count := map[int]int{}
	for _, code := range codes {
		count[code]++
	}
	if count[0] != 1 || count[2] != len(codes)-1 {
		t.Errorf("the exit codes are %v, want one 0 and the others 2", codes)
	}
	if ran := r.await("ran"); ran != "once" {
		t.Errorf("the call left %q", ran)
	}
}

func TestAnswersAtOnceRedoNoFailedStep(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.serveByPrompt()
	r.write("flow.yaml", `
steps:
  - {id: ship, for_each: [1, 2, 3], prompt: "echo {{.item}}"}
  - {id: broken, run: "echo once >> ran; false"}
`)
	r.expect(6, append([]string{"flow", "run", "flow.yaml"}, pausing...)...)

	var answering sync.WaitGroup
	for _, id := range gjson.Get(r.expect(0, "approvals", "list", "-o", "json"), "#.id").Array() {
		cmd := r.command("approvals", "allow", id.Str)
		must(t, cmd.Start())
		answering.Go(func() { _ = cmd.Wait() }) // Which of them goes on with the flow is a race.
	}
	answering.Wait()
	has(t, r.expect(0, "approvals", "list", "--all", "-o", "json"), "#.status", `["used","used","used"]`)
	if ran := r.await("ran"); ran != "once" {
		t.Errorf("the failed step left %q", ran)
	}
}

func TestAnApprovedRequestFollowsRedirectsWithinItsHost(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	routes := http.NewServeMux()
	routes.Handle("/near", http.RedirectHandler("/page", http.StatusFound))
	routes.Handle("/far", http.RedirectHandler(other.URL, http.StatusFound))
	routes.HandleFunc("/page", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "arrived") })
	site := httptest.NewServer(routes)
	defer site.Close()

	for path, exitCode := range map[string]int{"/near": 0, "/far": 4} {
		get := modeltest.Call{Name: "http_request", Args: `{"url": "` + site.URL + path + `"}`}
		r := newRig(t, modeltest.Turn{Calls: []modeltest.Call{get}}, modeltest.Turn{Text: "Done"})
		r.expect(6, "run", "--on-ask", "pause", "go")
		r.expect(exitCode, "approvals", "allow", r.waitingApproval())
		if arrived := strings.Contains(r.lastRequest(), "arrived"); arrived != (exitCode == 0) {
			t.Errorf("%s gave: %s", path, r.lastRequest())
		}
	}
}

func TestWaitingUsesNoneOfTheTimeLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("echo once >> ran"), shell("sleep 600"))
	r.expect(6, append([]string{"run", "--timeout", "5s", "go"}, pausing...)...)
	time.Sleep(5 * time.Second)
	has(t, r.expect(3, "approvals", "allow", r.waitingApproval(), "-o", "json"), "stop_reason", `"timeout"`)
	if !r.exists("ran") {
		t.Error("the time ran out before the approved call")
	}
}

func TestASubAgentGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	delegate := modeltest.Turn{Calls: []modeltest.Call{{Name: "agent", Args: `{"agent":"helper","prompt":"ship"}`}}}
	r := newRig(t, delegate, shell("echo once >> ran; sleep 600"),
		modeltest.Turn{Text: "Shipped"}, modeltest.Turn{Text: "Done"})
	r.write("team.yaml", "agents: {helper: {description: Ships}}")
	r.expect(6, append([]string{"run", "--profile", "team.yaml", "go"}, pausing...)...)
	id := r.waitingApproval()

	answering := r.start("approvals", "allow", id)
	r.await("ran")
	must(t, answering.Process.Kill())
	_ = answering.Wait()

	includes(t, r.expect(2, "approvals", "allow", id), "used already", "approvals resume")
	has(t, r.expect(0, "approvals", "resume", id, "-o", "json"), "tool_calls.#.output", `["Shipped"]`)
	includes(t, r.script.Requests()[2].String(), "user: ship", "result: interrupted")
	if ran := r.await("ran"); ran != "once" {
		t.Errorf("the call left %q", ran)
	}
}

func TestARunningBatchTakesUpAnAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.serveByPrompt()
	r.write("rows.csv", "id,prompt\nquick,echo once >> ran\nslow,until test -e go; do sleep 0.05; done\n")
	batch := r.start(append([]string{"batch", "rows.csv", "--out", "out.jsonl"}, pausing...)...)

	includes(t, r.expect(0, "approvals", "allow", r.waitingApproval()), "still running")
	r.write("go", "")
	must(t, batch.Wait())
	has(t, r.await("out.jsonl"), "..#.status", `["ok","ok"]`)
	if ran := r.await("ran"); ran != "once" {
		t.Errorf("the call left %q", ran)
	}
}

func TestAKilledFlowKeepsItsQuestion(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.serveByPrompt()
	r.write("flow.yaml", `
steps:
  - {id: ship, prompt: "echo once >> ran"}
  - {id: slow, run: "until test -e go; do sleep 0.05; done"}
  - {id: last, needs: [ship, slow], run: "cat ran"}
`)
	flow := r.start(append([]string{"flow", "run", "flow.yaml"}, pausing...)...)
	id := r.waitingApproval()
	must(t, flow.Process.Kill())
	_ = flow.Wait()

	r.write("go", "")
	includes(t, r.expect(0, "approvals", "allow", id), "\nonce\n")
}

func TestSavedRulesAreNotTakenForPausedRuns(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	data := r.useDataFolder()
	must(t, os.MkdirAll(filepath.Join(data, "approvals"), 0o700))
	must(t, os.WriteFile(filepath.Join(data, "approvals", "rules.json"), []byte(`{"version": 1}`), 0o600))
	if listed := r.expect(0, "approvals", "list", "-o", "json"); listed != "[]\n" {
		t.Errorf("the list is %q", listed)
	}
}

// The files under testdata/approvals-v1 must never be regenerated. An approval is bound to its folder, so their
// workspace is /usr, which every machine has. Nothing is written there.
func TestApprovalsVersion1StillGoOn(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.serveByPrompt()
	data := r.useDataFolder()
	must(t, os.CopyFS(data, os.DirFS("../../testdata/approvals-v1")))
	flowState := filepath.Join(data, "flows", "b127206e560a9072.jsonl")
	header, err := os.ReadFile(flowState)
	must(t, err)
	header = bytes.Replace(header, []byte("FLOW_FILE"), []byte(filepath.Join(data, "release.yaml")), 1)
	must(t, os.WriteFile(flowState, header, 0o600))

	configDir := t.TempDir()
	r.env = append(r.env, "XDG_CONFIG_HOME="+configDir)
	must(t, os.Mkdir(filepath.Join(configDir, "bamboo"), 0o700))
	helper := []byte("agents: {helper: {description: Helps}}")
	must(t, os.WriteFile(filepath.Join(configDir, "bamboo", "config.yaml"), helper, 0o600))

	all := r.expect(0, "approvals", "list", "--all", "-o", "json")
	has(t, all, "#.status", `["used","allowed","waiting","waiting","waiting","waiting"]`)
	has(t, all, "0.answer.by", `"Robin (as root)"`)
	idOf := func(query string) string { return gjson.Get(all, "#("+query+").id").String() }

	// A run, whose sub-agent has one call allowed and waits to write a file.
	run := r.expect(0, "approvals", "deny", idOf(`name=="file_write"`), "-o", "json")
	has(t, run, "tool_calls.#.output", `["first\n","Done"]`)
	has(t, r.expect(0, "approvals", "show", idOf(`status=="allowed"`), "-o", "json"), "status", `"used"`)

	row := r.expect(0, "approvals", "allow", idOf(`input.command=="echo row"`), "-o", "json")
	includes(t, row, `"id":"second"`, `"output":"row\n"`, "1 done before")
	flow := r.expect(1, "approvals", "allow", idOf(`input.command=="echo step"`), "-o", "json")
	includes(t, flow, `"ship":{"status":"ok"`, `"message":"failed: broken"`)
	r.expect(0, "approvals", "allow", idOf(`input.command=="echo job"`))
	has(t, r.expect(0, "cron", "log", "-o", "json"), "#.status", `["ok"]`)
}
