//go:build live

package live

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// cluster is a Temporal server, a client's workspace that has no key, and a scripted model that workers share.
type cluster struct {
	*workspace
	address  string
	modelURL string
	// metricsURL is the server's own, in the format of Prometheus.
	metricsURL string

	mu       sync.Mutex
	requests map[string]int // by prompt
}

func startCluster(t *testing.T) *cluster {
	temporal := requiredEnv(t, "TEMPORAL")
	port := freePort(t)
	address := "127.0.0.1:" + port
	metricsPort := freePort(t)
	server := exec.Command(temporal, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
		"--metrics-port", metricsPort)
	startServer(t, port, server)
	await(t, "the namespace", func() bool {
		return exec.Command(temporal, "workflow", "list", "--address", address).Run() == nil
	})

	c := &cluster{workspace: newBareWorkspace(t), address: address, requests: map[string]int{}}
	c.metricsURL = "http://127.0.0.1:" + metricsPort + "/metrics"
	c.setenv("TEMPORAL_ADDRESS", address)
	model := modeltest.Start(c.reply)
	t.Cleanup(model.Close)
	c.modelURL = model.URL
	return c
}

// reply does what the first word of the prompt says. When that is done, or for any other word, it repeats the last
// thing that it heard. As a judge, it finds every goal unmet.
//
//	stall   falls silent, the first time only
//	run     runs the rest of the prompt as a command, at the cost of 100,000 tokens
//	tell    sends "psst" to the step named listener
//	quit    gives up, with the rest of the prompt as its reason
//	listen  keeps busy until it has heard "psst"
func (c *cluster) reply(request *modeltest.Request) (modeltest.Turn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()

	prompt := request.Texts("user")[0]
	lastHeard := request.Items[len(request.Items)-1].Text
	isFirstStep := lastHeard == prompt
	c.requests[prompt]++

	verb, rest, _ := strings.Cut(prompt, " ")
	switch {
	case strings.HasPrefix(request.System, "You are a judge."):
		return modeltest.Turn{Text: `{"met": false, "reason": "Not so."}`}, nil
	case verb == "stall" && c.requests[prompt] == 1:
		return modeltest.Turn{Text: "never", Cut: true, Stall: true}, nil
	case verb == "run" && isFirstStep:
		turn := shell(rest)
		turn.Input = 100_000
		return turn, nil
	case verb == "tell" && isFirstStep:
		return calling("message", `{"to": "listener", "text": "psst"}`), nil
	case verb == "quit":
		return calling("give_up", fmt.Sprintf(`{"reason": %q}`, rest)), nil
	case verb == "listen" && !strings.Contains(request.String(), "psst"):
		return shell(fmt.Sprint("sleep 0.1; echo ", request.Number)), nil
	}
	return modeltest.Turn{Text: lastHeard}, nil
}

// requestsFor counts the model's requests in conversations that began with the prompt.
func (c *cluster) requestsFor(prompt string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.requests[prompt]
}

func (c *cluster) startWorker(flags ...string) *exec.Cmd {
	return c.startWorkerIn(newBareWorkspace(c.t), flags...)
}

func (c *cluster) startWorkerIn(w *workspace, flags ...string) *exec.Cmd {
	w.setenv("TEMPORAL_ADDRESS", c.address)
	w.useModel(c.modelURL)
	return w.start(append([]string{"worker"}, flags...)...)
}

func (c *cluster) writeRows(rows ...string) {
	c.write("rows.jsonl", strings.Join(rows, "\n"))
}

// batchArgs are the arguments that send the rows to the workers.
func batchArgs(flags ...string) []string {
	return append([]string{"batch", "rows.jsonl", "--engine", "temporal"}, flags...)
}

func promptRow(prompt string) string {
	return fmt.Sprintf(`{"prompt": %q}`, prompt)
}

func TestTemporalSurvivesAWorker(t *testing.T) {
	c := startCluster(t)
	rows := []string{promptRow("stall row")}
	for line := 2; line <= 200; line++ {
		rows = append(rows, promptRow(fmt.Sprint("row ", line)))
	}
	c.writeRows(rows...)
	c.write("flow.yaml", `
steps:
  - {id: first, prompt: stall step}
  - {id: listener, needs: first, prompt: listen}
  - {id: teller, needs: first, prompt: tell}
  - id: each
    needs: listener
    for_each: [a, b]
    run: "echo {{.item}} {{.steps.first.text}} {{.steps.listener.text}}"`)

	firstWorker := c.startWorker()
	batch := c.start(batchArgs("--jobs", "8", "--out", "out.jsonl")...)
	var answer strings.Builder
	flow := c.command("flow", "run", "flow.yaml", "--engine", "temporal")
	flow.Stdout = &answer
	flow.Stderr = t.Output()
	must(t, flow.Start())

	// The first worker dies with a row and a step under way.
	await(t, "the first worker to be busy", func() bool {
		return c.requestsFor("stall row") == 1 && c.requestsFor("stall step") == 1
	})
	c.startWorker()
	await(t, "some rows", func() bool { return c.requestsFor("row 50") > 0 })
	must(t, firstWorker.Process.Kill())
	must(t, batch.Wait())
	must(t, flow.Wait())

	results := gjson.Get(c.read("out.jsonl"), "..#.{id,text}").Array()
	if len(results) != len(rows) {
		t.Fatalf("%d results for %d rows", len(results), len(rows))
	}
	for i, result := range results {
		line := int64(i + 1)
		if result.Get("id").Int() != line || result.Get("text").Str != gjson.Get(rows[i], "prompt").Str {
			t.Errorf("line %d is %s", line, result.Raw)
		}
	}
	if tries := c.requestsFor("stall row"); tries != 2 {
		t.Errorf("%d tries at the stalled row", tries)
	}
	inOrder(t, answer.String(), "a stall step A message from the agent teller: psst\nb ")
}

func TestTemporalCapsCancelsAndResumes(t *testing.T) {
	c := startCluster(t)
	sharedDir := t.TempDir()
	c.startWorker("--deny", "shell(id *)", "--add-dir", sharedDir)

	c.checkWorkerCapsTasks()
	c.checkGivingUpComesBack()
	c.checkGoalTravels()
	c.checkBudgetIsShared()
	c.checkSignalReachesWorker()
	c.checkResultOutlivesKilledClient(sharedDir)
}

func (c *cluster) checkWorkerCapsTasks() {
	c.writeRows(
		promptRow("run git push"),
		`{"prompt": "x", "cwd": ".."}`,
		`{"prompt": "x", "verify": "id"}`,
		promptRow(strings.Repeat("x", 2e6)))
	inOrder(c.t, c.expect(1, batchArgs("--jobs", "1", "--permission-mode", "full")...),
		"risky list", "outside its workspace", "shell(id *)", "Temporal carries")

	c.write("flow.yaml", `steps: [{id: a, for_each: [id], run: "{{.item}}"}]`)
	inOrder(c.t, c.expect(1, "flow", "run", "flow.yaml", "--engine", "temporal"), "shell(id *)")

	// A client's hook cannot run on a worker, and must not be dropped in silence.
	c.expect(2, batchArgs("--hook", "preToolUse=exit 2")...)
}

func (c *cluster) checkGivingUpComesBack() {
	const prompt = "quit no such ticket"
	c.writeRows(promptRow(prompt))
	inOrder(c.t, c.expect(1, batchArgs()...), `"status":"failed","stop_reason":"gave_up","message":"no such ticket"`)
	if tries := c.requestsFor(prompt); tries != 1 {
		c.t.Errorf("%d tries at the row that gave up", tries)
	}
}

func (c *cluster) checkGoalTravels() {
	c.writeRows(promptRow("claim success"))
	for _, flag := range []string{"--judge", "--goal=It works"} {
		inOrder(c.t, c.expect(1, batchArgs(flag, "--max-revisions", "0")...),
			`"stop_reason":"goal"`, `"goal":{"met":false,"reason":"Not so."}`)
	}
}

// Neither row passes the budget alone, and neither would end by itself.
func (c *cluster) checkBudgetIsShared() {
	c.writeRows(promptRow("run sleep 600"), promptRow("run sleep 601"))
	out := c.expect(3, batchArgs("--max-total-tokens", "150000")...)
	inOrder(c.t, out, "--max-total-tokens", "--max-total-tokens")
}

func (c *cluster) checkSignalReachesWorker() {
	const prompt = "stall here"
	c.writeRows(promptRow(prompt))
	batch := c.start(batchArgs("--out", "stopped.jsonl")...)
	await(c.t, "the row", func() bool { return c.requestsFor(prompt) == 1 })

	must(c.t, batch.Process.Signal(os.Interrupt))
	_ = batch.Wait()

	// Only the worker knows the session, so a result that has one came from there.
	result := c.read("stopped.jsonl")
	if batch.ProcessState.ExitCode() != 130 || gjson.Get(result, "session").Str == "" {
		c.t.Errorf("%v: %s", batch.ProcessState, result)
	}
}

// A kill does not reach the worker, and the task's result is there to be picked up.
func (c *cluster) checkResultOutlivesKilledClient(sharedDir string) {
	goAhead := filepath.Join(sharedDir, "go")
	prompt := "run until test -e " + goAhead + "; do sleep 0.1; done"
	c.writeRows(promptRow(prompt))
	args := batchArgs("--out", "killed.jsonl")
	batch := c.start(args...)
	await(c.t, "the row", func() bool { return c.requestsFor(prompt) == 1 })

	must(c.t, batch.Process.Kill())
	must(c.t, os.WriteFile(goAhead, nil, 0o600))
	await(c.t, "its end", func() bool { return c.requestsFor(prompt) == 2 })

	c.expect(0, args...)
	if c.requestsFor(prompt) != 2 {
		c.t.Error("the row was paid for twice")
	}
}

func TestTemporalStepsMeanWhatLocalOnesDo(t *testing.T) {
	c := startCluster(t)
	worker := newBareWorkspace(t)
	c.startWorkerIn(worker, "--task-queue", "runbooks")

	c.checkChangedBackRunsAgain(worker)
	c.checkAbsentOutputStaysAbsent()
	c.checkRefusedCleanUpNamesItsRule()
}

func (c *cluster) checkChangedBackRunsAgain(worker *workspace) {
	const flow = `steps: [{id: write, run: "echo %s >>log"}]`
	c.write("flow.yaml", fmt.Sprintf(flow, "A"))
	c.expect(0, flowArgs("flow.yaml")...)
	run := c.latestRun().Get("id").Str
	for _, word := range []string{"B", "A", "A"} {
		c.write("flow.yaml", fmt.Sprintf(flow, word))
		c.expect(0, flowArgs("flow.yaml", "--resume", run)...)
	}
	if log := worker.read("log"); log != "A\nB\nA\n" {
		c.t.Errorf("the step has written %q", log)
	}
}

func (c *cluster) checkAbsentOutputStaysAbsent() {
	c.write("flow.yaml", `
steps:
  - {id: words, run: echo some words}
  - {id: agent, prompt: hello}
  - {id: nothing, run: echo null}`)
	c.expect(0, flowArgs("flow.yaml")...)
	steps := c.latestRun().Get("steps")
	hasOutput := func(id string) bool { return steps.Get(id + ".output").Exists() }
	if hasOutput("words") || hasOutput("agent") || !hasOutput("nothing") {
		c.t.Errorf("the steps are %s", steps.Raw)
	}
}

func (c *cluster) checkRefusedCleanUpNamesItsRule() {
	c.write("flow.yaml", `
steps:
  - {id: lock, run: "touch LOCK; echo LOCK"}
  - {id: unlock, needs: lock, when: always, run: "rm -f {{.steps.lock.text}}"}`)
	inOrder(c.t, c.expect(1, flowArgs("flow.yaml")...),
		"would refuse the step unlock", "`bamboo worker --allow 'shell(rm -f *)'`", "✓ lock",
		"the worker refuses it", "`bamboo worker --allow 'shell(rm -f LOCK)'`")

	c.startWorker("--task-queue", "lenient", "--allow", "shell(rm -f *)")
	c.expect(0, "flow", "run", "flow.yaml", "--engine", "temporal", "--task-queue", "lenient")
}
