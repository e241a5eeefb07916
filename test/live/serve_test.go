//go:build live

package live

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/test/servers"
)

const localJobs = `
jobs:
  local: {webhook: {secret: "${HOOK_TOKEN}"}, flow: local.yaml}
`

// temporalJobs can follow localJobs. The server has no key, so only a worker can have asked the model.
const temporalJobs = `
  ask:
    webhook: {secret: "${HOOK_TOKEN}"}
    prompt: "greet {{.event.name}}"
    flags: [--engine, temporal]
  release:
    webhook: {secret: "${HOOK_TOKEN}"}
    flow: release.yaml
    set: {version: "{{.event.version}}"}
    flags: [--engine, temporal]
  rows:
    webhook: {secret: "${HOOK_TOKEN}"}
    batch: rows.jsonl
    flags: [--engine, temporal]
`

const releaseFlow = `
inputs: {version: {description: The release}}
steps:
  - {id: plan, prompt: "plan {{.inputs.version}}"}
  - {id: approve, needs: plan, approval: "Release {{.inputs.version}}?"}
  - {id: release, needs: approve, run: "echo {{.inputs.version}} | tee -a released"}`

func TestTemporalDoesServedJobs(t *testing.T) {
	c := startCluster(t)
	worker := newBareWorkspace(t)
	c.startWorkerIn(worker)

	server := c.checkReloadHandsOver()
	c.checkTokenIsHidden(server)
	c.checkServedPrompt(server)
	c.checkServedFlow(server, worker)
	c.checkServedBatch(server)

	c.checkDailyCostBinds("prompt", "prompt: run sleep 600 || echo prompt")
	c.checkDailyCostBinds("flow", "flow: costly.yaml")
	c.checkDailyCostBinds("batch", "batch: rows.jsonl")
}

func (c *cluster) serve(file string) *servers.Jobs {
	return servers.StartJobs(c.t, c.command("serve", file, "--listen", "127.0.0.1:0"))
}

// awaitRun returns a run once it has ended or paused, which it must do with this status.
func (c *cluster) awaitRun(server *servers.Jobs, id, status string) gjson.Result {
	c.t.Helper()
	var run gjson.Result
	await(c.t, "the run "+id, func() bool {
		run = server.Get("/runs/" + id)
		return run.Get("status").Str != "queued" && run.Get("status").Str != "running"
	})
	if run.Get("status").Str != status {
		c.t.Fatalf("the run is not %s: %s", status, run.Raw)
	}
	return run
}

// The first job for Temporal comes while a run is under way, which must be left to finish.
func (c *cluster) checkReloadHandsOver() *servers.Jobs {
	c.write("local.yaml", `steps: [{id: wait, run: "until test -e go; do sleep 0.1; done"}]`)
	c.write("release.yaml", releaseFlow)
	c.writeRows(promptRow("first row"), promptRow("second row"))
	c.write("jobs.yaml", localJobs)
	server := c.serve("jobs.yaml")
	id := server.Fire("local", "{}")
	await(c.t, "the run to start", func() bool { return server.Get("/runs/"+id).Get("status").Str == "running" })

	c.write("jobs.yaml", localJobs+temporalJobs)
	await(c.t, "the reload", func() bool { return strings.Contains(server.Log(), "a job needs bamboo-temporal") })
	c.write("go", "")
	server.AwaitAddress()
	c.awaitRun(server, id, "ok")
	return server
}

// The process that was started as bamboo has become bamboo-temporal.
func (c *cluster) checkTokenIsHidden(server *servers.Jobs) {
	if runtime.GOOS != "linux" {
		return
	}
	process := fmt.Sprint("/proc/", server.Cmd.Process.Pid)
	program, err := os.Readlink(process + "/exe")
	must(c.t, err)
	if filepath.Base(program) != "bamboo-temporal" {
		c.t.Errorf("the server is %s", program)
	}

	environment, err := os.ReadFile(process + "/environ")
	must(c.t, err)
	inOrder(c.t, string(environment), "TEMPORAL_ADDRESS=")
	if strings.Contains(string(environment), servers.ServeToken) {
		c.t.Error("the token is in the server's environment")
	}
}

func (c *cluster) checkServedPrompt(server *servers.Jobs) {
	run := c.awaitRun(server, server.Fire("ask", `{"name": "world"}`), "ok")
	inOrder(c.t, run.Get("text").Str, "greet", "<event-data>", "world", "</event-data>")
	if run.Get("cost_usd").Float() == 0 || run.Get("session").Str == "" {
		c.t.Errorf("the worker's cost or session is missing: %s", run.Raw)
	}
}

func (c *cluster) checkServedFlow(server *servers.Jobs, worker *workspace) {
	const version = "1.4; echo injected"
	id := server.Fire("release", fmt.Sprintf(`{"version": %q}`, version))
	paused := c.awaitRun(server, id, "paused")
	if _, err := os.Stat(filepath.Join(worker.dir, "released")); err == nil {
		c.t.Error("the last step has run before the approval")
	}

	server.Allow(paused.Get("approvals.0.id").Str)
	await(c.t, "the flow to go on", func() bool { return server.Get("/runs/"+id).Get("status").Str != "paused" })
	run := c.awaitRun(server, id, "ok")
	if released := worker.read("released"); released != version+"\n" {
		c.t.Errorf("the worker has released %q", released)
	}

	steps := gjson.Get(c.expect(0, "flow", "show", run.Get("flow_run").Str, "-o", "json"), "steps")
	plan := steps.Get("plan.text").Str
	inOrder(c.t, plan, "plan", "<event-data>", version, "</event-data>")
	if tries := c.requestsFor(plan); tries != 1 {
		c.t.Errorf("%d tries at the step before the pause", tries)
	}
}

// An event is a new run, so the second must not be handed the results of the first.
func (c *cluster) checkServedBatch(server *servers.Jobs) {
	for round := 1; round <= 2; round++ {
		run := c.awaitRun(server, server.Fire("rows", "{}"), "ok")
		for _, answer := range []string{"first row", "second row"} { // They may end in either order.
			inOrder(c.t, run.Get("text").Str, "2 rows ok", answer)
		}
		if tries := c.requestsFor("first row"); tries != round {
			c.t.Errorf("%d tries at a row in %d runs", tries, round)
		}
	}
}

// Each kind of job has a file, and so a day's money, of its own. Its first reply spends all that, and starts a command
// that would not end by itself.
func (c *cluster) checkDailyCostBinds(kind, task string) {
	prompt := "run sleep 600 || echo " + kind
	c.write("costly.yaml", fmt.Sprintf(`steps: [{id: spend, prompt: %q}]`, prompt))
	c.writeRows(promptRow(prompt))
	file := "daily-" + kind + ".yaml"
	c.write(file, fmt.Sprintf(`
daily_cost_usd: 0.01
jobs:
  costly: {webhook: {secret: "${HOOK_TOKEN}"}, flags: [--engine, temporal], %s}`, task))
	server := c.serve(file)
	c.checkTokenIsHidden(server)

	first := c.awaitRun(server, server.Fire("costly", "{}"), "limit")
	inOrder(c.t, first.Raw, "daily_cost_usd")
	spent := server.Metric("bamboo_spent_today_usd")
	if spent < 0.01 || math.Abs(spent-first.Get("cost_usd").Float()) > 1e-6 {
		c.t.Errorf("$%v is counted for the day after %s", spent, first.Raw)
	}

	c.awaitRun(server, server.Fire("costly", "{}"), "limit")
	if requests := c.requestsFor(prompt); requests != 1 {
		c.t.Errorf("the %s has made %d requests", kind, requests)
	}
}
