//go:build live

package live

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestTemporalRunsRunbooks(t *testing.T) {
	c := startCluster(t)
	worker := newBareWorkspace(t)
	c.startWorkerIn(worker, "--task-queue", "runbooks")

	c.checkDeploy(worker)
	c.checkHeartbeatsAreFew()
	c.checkLeftBehindIsNamed()
	c.checkCleanUpFollowsSignal(worker)
	c.checkCleanUpFollowsBudget()
	c.checkKilledStepIsCollected(worker)
}

// flowArgs send a flow to a queue that is not the default, so an answer finds it only if that has been stored.
func flowArgs(path string, flags ...string) []string {
	return append([]string{"flow", "run", path, "--engine", "temporal", "--task-queue", "runbooks"}, flags...)
}

func (c *cluster) checkDeploy(worker *workspace) {
	flow := absolute(c.t, "../../configs/deploy/flow.yaml")
	propose := func(version, page string) string {
		c.expect(6, flowArgs(flow, "--set", "version="+version, "--set", "page="+page, "--log-file", "log")...)
		return gjson.Get(c.expect(0, "approvals", "list", "-o", "json"), "0.id").Str
	}

	c.expect(0, "approvals", "allow", propose("1", "ok"))
	inOrder(c.t, c.expect(1, "approvals", "allow", propose("2", "broken")),
		"health try 3 of 3", "the site is not healthy", "✓ rollback")
	c.expect(1, "approvals", "deny", propose("3", "ok"))

	const history = "1: deploy ok, health ok, rollback skipped\n" +
		"2: deploy ok, health failed, rollback ok\n" +
		"3: deploy skipped, health skipped, rollback skipped\n"
	if worker.read("site/live") != "1\n" || worker.read("site/history") != history {
		c.t.Errorf("%s is live after:\n%s", worker.read("site/live"), worker.read("site/history"))
	}
	inOrder(c.t, c.read("log"), `"msg":"stepRetry"`, `"stderr":"the site is not healthy"`)

	c.write("flow.yaml", `
steps:
  - {id: noisy, run: "echo noise >&2; false; true"}
  - {id: strict, needs: noisy, strict: true, run: "echo {{.steps.noisy.stderr}}; false | true"}`)
	inOrder(c.t, c.expect(1, flowArgs("flow.yaml")...), "✗ strict", "exit code 1: noise")
}

// heartbeats counts all that the server has had.
func (c *cluster) heartbeats() int {
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, c.metricsURL, nil)
	must(c.t, err)
	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	must(c.t, err)

	count := 0
	for line := range strings.Lines(string(metrics)) {
		isOfHeartbeats := strings.Contains(line, `operation="RecordActivityTaskHeartbeat"`) &&
			strings.Contains(line, `service_name="frontend"`)
		if strings.HasPrefix(line, "service_requests") && isOfHeartbeats {
			value, err := strconv.Atoi(strings.TrimSpace(line[strings.LastIndex(line, " "):]))
			must(c.t, err)
			count += value
		}
	}
	return count
}

// The step outlasts the silence after which a worker is taken for dead. The bound follows from how long it has taken.
func (c *cluster) checkHeartbeatsAreFew() {
	before := c.heartbeats()
	c.write("flow.yaml", `steps: [{id: long, run: sleep 23}]`)
	out := c.expect(0, flowArgs("flow.yaml")...)
	seconds := c.latestRun().Get("steps.long.duration_ms").Int() / 1000

	await(c.t, "a heartbeat to be counted", func() bool { return c.heartbeats() > before })
	sent := c.heartbeats() - before
	c.t.Logf("%d heartbeats in %d s, and %d before", sent, seconds, before)
	if int64(sent) > seconds/10 || strings.Contains(out, "lost its worker") {
		c.t.Errorf("%d heartbeats: %s", sent, out)
	}
}

func (c *cluster) checkLeftBehindIsNamed() {
	c.write("flow.yaml", `steps: [{id: a, agent: own.yaml, prompt: hello}]`)
	c.write("own.yaml", `tools: {shell: {max_timeout: 1h}}`)
	c.write("profile.yaml", `
knowledge: {}
temperature: 0.5
tools: {http_request: {endpoints: {status: {url: "http://127.0.0.1:1"}}}}`)

	inOrder(c.t, c.expect(0, flowArgs("flow.yaml", "--profile", "profile.yaml", "--network")...),
		"its own profile: knowledge, sandbox.network (--network), tools.http_request.endpoints\n",
		"of the agent own.yaml", "tools.shell.max_timeout")

	c.write("flow.yaml", `steps: [{id: a, run: "true"}]`)
	if out := c.expect(0, flowArgs("flow.yaml", "--deny", "shell(rm *)")...); strings.Contains(out, "warning") {
		c.t.Errorf("all has travelled, and yet: %s", out)
	}
}

func (w *workspace) awaitFile(name string) {
	await(w.t, name, func() bool {
		_, err := os.Stat(filepath.Join(w.dir, name))
		return err == nil
	})
}

func (c *cluster) latestRun() gjson.Result {
	id := gjson.Get(c.expect(0, "flow", "list", "-o", "json"), "0.id").Str
	return gjson.Parse(c.expect(0, "flow", "show", id, "-o", "json"))
}

func (c *cluster) checkCleanUpFollowsSignal(worker *workspace) {
	c.write("flow.yaml", `
steps:
  - {id: work, run: "echo begun >&2; touch working; test -e quick || sleep 600"}
  - {id: unlock, needs: work, when: always, run: "echo once >>unlocked"}`)
	flow := c.start(flowArgs("flow.yaml")...)
	worker.awaitFile("working")
	must(c.t, flow.Process.Signal(os.Interrupt))
	_ = flow.Wait()

	// Only the worker knows the step's stderr, so that had stopped before the clean-up began.
	run := c.latestRun()
	if flow.ProcessState.ExitCode() != 130 || run.Get("steps.work.stderr").Str != "begun" {
		c.t.Errorf("%v: %s", flow.ProcessState, run.Raw)
	}

	// Temporal still has the first clean-up, which must not be taken for the second.
	worker.write("quick", "")
	inOrder(c.t, c.expect(0, flowArgs("flow.yaml", "--resume", run.Get("id").Str)...), "work begins again")
	if unlocked := worker.read("unlocked"); unlocked != "once\nonce\n" {
		c.t.Errorf("the clean-up has written %q", unlocked)
	}
}

func (c *cluster) checkCleanUpFollowsBudget() {
	c.write("flow.yaml", `
steps:
  - {id: work, prompt: run true}
  - {id: unlock, needs: work, when: always, run: "sleep 2"}`)
	inOrder(c.t, c.expect(3, flowArgs("flow.yaml", "--max-total-tokens", "1000")...), "✗ work", "✓ unlock")
}

func (c *cluster) checkKilledStepIsCollected(worker *workspace) {
	c.write("flow.yaml", `steps: [{id: work, run: "echo once >>began; until test -e go; do sleep 0.1; done"}]`)
	args := flowArgs("flow.yaml")
	flow := c.start(args...)
	worker.awaitFile("began")
	must(c.t, flow.Process.Kill())
	_ = flow.Wait()
	worker.write("go", "")

	out := c.expect(0, slices.Concat(args, []string{"--resume", c.latestRun().Get("id").Str})...)
	if strings.Contains(out, "again") || worker.read("began") != "once\n" {
		c.t.Errorf("the step began again, or was said to: %s", out)
	}
}
