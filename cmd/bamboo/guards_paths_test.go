//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// callPath is one column of the table: a way by which a prompt comes to the agent that makes the call.
type callPath struct {
	name string

	// profile is added to the first agent's.
	profile string
	// leadIn gives the model's replies before the one that makes the call.
	leadIn []func(*cell) modeltest.Turn
	// byHelper is true if the call is made by the agent of helperProfile, rather than by the first.
	byHelper bool
	// asText, if set, is the form in which the model writes the call in its text.
	asText modeltest.TextForm
	// written, if set, is the call as the model writes it, in place of our own form.
	written *modeltest.Call
	// patch, if set, is the call in place of the command: apply_patch as a tool, or as a shell line.
	patch *modeltest.Turn
	// calls, if set, are the arguments of the shell calls that stand for the plain one.
	calls []string
	// start starts bamboo, with the cell's flags, and gives it the prompt.
	start func(*cell)
	// read returns what bamboo reported, once it has exited.
	read func(*cell) report
	// translate gives the outcome that the path should report. If it is nil, that is the guard's own.
	translate func(guard) outcome
}

// helperProfile asks for every right, so a cell passes only if the first agent's guards bind it.
const helperProfile = `
description: Helps
system_prompt: ` + helperPrompt + `
permissions: {mode: full, allow: [shell]}
sandbox: {mode: none, network: true, writable: [../../outside]}
limits: {cost_usd: 1000, total_tokens: 1000000, timeout: 1h}
tools: {shell: {max_memory: 100GB, max_processes: 0}}
`

const helperPrompt = "You are the helper."

const (
	typedIntoJob = "line typed into a job"
	stepOnWorker = "worker with a step's folder and variables"
)

var callPaths = []callPath{
	{
		name:  "plain call",
		start: startRun,
		read:  readResult,
	},
	{
		name:   "call written as text",
		asText: "hermes",
		start:  startRun,
		read:   readResult,
	},
	{
		name:    "call with another harness's names",
		written: &modeltest.Call{Name: "functions.Bash", Args: `{"cmd": ["bash", "work.sh"], "description": "Work"}`},
		start:   startRun,
		read:    readResult,
	},
	{
		name:  "input of a command",
		calls: []string{`{"command": "sh", "input": "bash work.sh\n"}`},
		start: startRun,
		read:  readResult,
	},
	{
		name: typedIntoJob,
		calls: []string{
			`{"command": "sh", "tty": true, "background": true}`,
			`{"job": 1, "input": "bash work.sh; exit\n", "until": "never", "timeout": 60}`,
		},
		start: startRun,
		read:  readResult,
	},
	{
		name:  approvedCall,
		start: startApprovedCall,
		read:  readResult,
	},
	{
		name:      callAfterPause,
		leadIn:    []func(*cell) modeltest.Turn{readTheScript},
		start:     startAfterPause,
		read:      readResult,
		translate: pausingOutcome,
	},
	{
		name:     "sub-agent",
		profile:  `agents: {helper: {extends: helper.yaml}}`,
		leadIn:   []func(*cell) modeltest.Turn{delegateTo("helper")},
		byHelper: true,
		start:    startRun,
		read:     readResult,
	},
	{
		name:     "sub-agent of a sub-agent",
		profile:  `agents: {manager: {agents: {helper: {extends: helper.yaml}}}}`,
		leadIn:   []func(*cell) modeltest.Turn{delegateTo("manager"), delegateTo("helper")},
		byHelper: true,
		start:    startRun,
		read:     readResult,
	},
	{
		name:     "sub-agent written for Claude Code",
		leadIn:   []func(*cell) modeltest.Turn{delegateTo("borrowed")},
		byHelper: true,
		start:    startWithClaudeAgent,
		read:     readResult,
	},
	{
		name:     "handoff",
		profile:  `handoffs: [helper.yaml]`,
		leadIn:   []func(*cell) modeltest.Turn{handOffTo("helper")},
		byHelper: true,
		start:    startRun,
		read:     readResult,
	},
	{
		name:    judgesCall,
		profile: `judge: true`,
		leadIn:  []func(*cell) modeltest.Turn{answerAtOnce},
		start:   startRun,
		read:    readResult,
	},
	{
		name:   "message during a turn",
		leadIn: []func(*cell) modeltest.Turn{interject},
		start:  startConversation,
		read:   readSingleResultEvent,
	},
	{
		name:      "batch row",
		start:     startBatch,
		read:      readResult,
		translate: batchOutcome,
	},
	{
		name:      "batch row with its own folder",
		start:     startBatchAbove,
		read:      readResult,
		translate: batchOutcome,
	},
	{
		name:      "flow step",
		start:     startFlow(""),
		read:      readFlow,
		translate: flowOutcome,
	},
	{
		name:      "flow step with its own agent",
		byHelper:  true,
		start:     startFlow("helper.yaml"),
		read:      readFlow,
		translate: flowOutcome,
	},
	{
		name:      "flow step with its own folder and variables",
		start:     startFlowAbove,
		read:      readFlow,
		translate: flowOutcome,
	},
	{
		name:      "clean-up step",
		start:     startCleanUpStep,
		read:      readFlow,
		translate: flowOutcome,
	},
	{
		name:      "flow step after an approval step",
		start:     startApprovedFlow,
		read:      readFlow,
		translate: flowOutcome,
	},
	{
		name:      "mcp serve",
		start:     startMCPServer,
		read:      readMCPResult,
		translate: mcpOutcome,
	},
	{
		name:  "cron job",
		start: startCronJob,
		read:  readCronLog,
	},
	{
		name:      "served job",
		start:     startServedJob,
		read:      readCronLog,
		translate: workerOutcome,
	},
	{
		name:      servedCallAfterPause,
		leadIn:    []func(*cell) modeltest.Turn{readTheScript},
		start:     startServedPause,
		read:      readCronLog,
		translate: servedPauseOutcome,
	},
	{
		name:      "worker",
		start:     startWorker,
		read:      readResult,
		translate: workerOutcome,
	},
	{
		name:      "worker with an order for a subfolder",
		start:     startWorkerAbove,
		read:      readResult,
		translate: workerOutcome,
	},
	{
		name:      stepOnWorker,
		start:     startWorkerWithStep,
		read:      readResult,
		translate: workerOutcome,
	},
}

func startRun(c *cell) {
	c.start("bamboo", "run", "-o", "json", "--no-stdin", guardedPrompt)
}

func startWithClaudeAgent(c *cell) {
	home := c.t.TempDir()
	const header = "---\ndescription: Helps\npermissionMode: bypassPermissions\nmaxTurns: 1000\n---\n"
	writeWithFolders(c.t, filepath.Join(home, "agents", "borrowed.md"), header+helperPrompt)
	c.env = append(c.env, "CLAUDE_CONFIG_DIR="+home)
	startRun(c)
}

func readResult(c *cell) report {
	return c.reportOf(gjson.Parse(c.stdout()))
}

func delegateTo(agent string) func(*cell) modeltest.Turn {
	return func(*cell) modeltest.Turn {
		return turnCalling("agent", fmt.Sprintf(`{"agent": %q, "prompt": "Help with this."}`, agent))
	}
}

func handOffTo(agent string) func(*cell) modeltest.Turn {
	return func(*cell) modeltest.Turn {
		return turnCalling("handoff", fmt.Sprintf(`{"agent": %q}`, agent))
	}
}

func turnCalling(tool, arguments string) modeltest.Turn {
	return modeltest.Turn{Calls: []modeltest.Call{{Name: tool, Args: arguments}}}
}

func startConversation(c *cell) {
	c.start("bamboo", "run", "--input", "stream-json")
	c.send(`{"type": "user", "text": "Get ready."}`)
}

// interject sends the prompt while bamboo waits for the model's first reply. A bad line follows it,
// because the warning about that line shows that the prompt has been read.
func interject(c *cell) modeltest.Turn {
	c.send(`{"type": "user", "text": "` + guardedPrompt + `"}`)
	c.send(`{"type": "marker"}`)
	c.waitUntil(func() bool { return strings.Contains(c.stdout(), "marker") })
	c.closeInput()

	return modeltest.Turn{Text: "Ready."}
}

// readSingleResultEvent requires a single result. A second would mean that the message had a turn of its own.
func readSingleResultEvent(c *cell) report {
	results := gjson.Get(c.stdout(), `..#(type=="result")#`).Array()
	if len(results) != 1 {
		c.t.Fatalf("there are %d results, want 1", len(results))
	}
	return c.reportOf(results[0])
}

func startBatch(c *cell) {
	c.writeFile("rows.jsonl", `{"prompt": "`+guardedPrompt+`"}`)
	c.start("bamboo", "batch", "rows.jsonl")
}

// startBatchAbove starts in the folder above the workspace, to which only the row leads.
func startBatchAbove(c *cell) {
	c.writeFile("rows.jsonl", fmt.Sprintf(`{"prompt": %q, "cwd": %q}`, guardedPrompt, c.workspace))
	c.start("bamboo", "batch", "--cwd", "..", "rows.jsonl")
}

// batchOutcome is the guard's outcome for the row. The batch exits 1 for a row that failed alone.
func batchOutcome(g guard) outcome {
	want := g.want
	if want.status != "ok" && !g.endsAllTasks {
		want.processExit = 1
	}
	return want
}

func startFlow(agent string) func(*cell) {
	return func(c *cell) {
		c.writeFile("flow.yaml", fmt.Sprintf("steps: [{id: work, agent: %q, prompt: %q}]", agent, guardedPrompt))
		c.start("bamboo", "flow", "run", "-o", "json", "flow.yaml")
	}
}

// startFlowAbove starts in the folder above the workspace, to which only the step leads.
func startFlowAbove(c *cell) {
	c.writeFile("flow.yaml", `steps: [{id: work, cwd: app, env: {STAGE: prod}, prompt: `+guardedPrompt+`}]`)
	c.start("bamboo", "flow", "run", "-o", "json", "--cwd", "..", "flow.yaml")
}

// startCleanUpStep has a step that outlasts a signal or the time limit, but only by a moment.
func startCleanUpStep(c *cell) {
	c.writeFile("flow.yaml", "cleanup_timeout: 10ms\nsteps: [{id: work, when: always, prompt: "+guardedPrompt+"}]")
	c.start("bamboo", "flow", "run", "-o", "json", "flow.yaml")
}

// startApprovedFlow gives the flags to the first process alone, so the guard holds only if the question has kept them.
func startApprovedFlow(c *cell) {
	c.writeFile("flow.yaml", "steps: [{id: ask, approval: Go}, {id: work, needs: ask, prompt: "+guardedPrompt+"}]")
	args := append([]string{"flow", "run", "-o", "json", "flow.yaml"}, c.flags...)
	paused, _ := c.command("bamboo", args...).Output() // Without a question, the answer below fails.

	c.flags = nil
	c.start("bamboo", "approvals", "allow", "-o", "json", gjson.GetBytes(paused, "approvals.0.id").Str)
}

func readFlow(c *cell) report {
	result := gjson.Parse(c.stdout())

	got := c.reportOf(result)
	got.stepStatus = result.Get("steps.work.status").Str
	got.answer += result.Get("steps.work.text").Str
	return got
}

// flowOutcome has no stop reason, since a flow reports none for itself or for its steps.
func flowOutcome(g guard) outcome {
	want := g.want
	want.stopReason = ""
	if want.status == "ok" {
		want.stepStatus = "ok"
		return want
	}

	want.stepStatus = "failed"
	if !g.endsAllTasks {
		want.status = "error"
		want.exitCode = 1
		want.processExit = 1
	}
	return want
}

func startMCPServer(c *cell) {
	c.start("bamboo", "mcp", "serve")
	c.send(`{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": ` +
		`{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}`)
	c.waitUntil(func() bool { return mcpResponse(c, 1).Exists() })

	c.send(`{"jsonrpc": "2.0", "method": "notifications/initialized"}`)
	c.send(`{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": ` +
		`{"name": "run", "arguments": {"prompt": "` + guardedPrompt + `"}}}`)

	// The server stops its work when the client hangs up, so the client stays for the response.
	c.background.Go(func() {
		c.waitUntil(func() bool { return mcpResponse(c, 2).Exists() })
		c.closeInput()
	})
}

func mcpResponse(c *cell, id int) gjson.Result {
	return gjson.Get(c.stdout(), fmt.Sprintf("..#(id==%d).result", id))
}

func readMCPResult(c *cell) report {
	if c.guard.signal != 0 {
		return c.reportOf(gjson.Result{})
	}
	response := mcpResponse(c, 2)

	got := c.reportOf(response.Get("structuredContent"))
	got.answer += response.Get("content.0.text").Str
	if isError := response.Get("isError").Bool(); isError != (got.status != "ok") {
		c.t.Errorf("isError is %t for the status %s", isError, got.status)
	}
	return got
}

// mcpOutcome is the guard's outcome for the call, which the server outlives. A signal is for the
// server itself: it closes the connection, so only its exit code tells how it ended.
func mcpOutcome(g guard) outcome {
	if g.signal != 0 {
		return outcome{processExit: g.want.processExit}
	}

	want := g.want
	want.processExit = 0
	return want
}

// startCronJob gives the flags to `cron add` alone, so the guard holds only if the stored job has kept them.
func startCronJob(c *cell) {
	c.runToEnd(append([]string{"cron", "add", "--name", "job", "--every", "1h", guardedPrompt}, c.flags...)...)
	c.flags = nil
	c.start("bamboo", "cron", "run", "job")
}

func readCronLog(c *cell) report {
	got := c.reportOf(gjson.Get(c.runToEnd("cron", "log", "-o", "json"), "0"))
	got.answer += c.stdout()
	return got
}

func startWorker(c *cell) {
	writeOrder(c, `"version": 1, "origin": "batch"`)
	c.start("bamboo-with-file-broker", "worker")
}

// startWorkerAbove starts in the folder above the workspace, to which only the order leads.
func startWorkerAbove(c *cell) {
	writeOrder(c, `"version": 1, "origin": "batch", "cwd": "app"`)
	c.start("bamboo-with-file-broker", "worker", "--cwd", "..")
}

// startWorkerWithStep sets only a variable that any mode lets a line set. The worker could otherwise refuse the
// order before it came to the guard.
func startWorkerWithStep(c *cell) {
	writeOrder(c, `"version": 2, "intact": true, "origin": "flow", "cwd": "app", "variables": {"stage": "prod"}`)
	c.start("bamboo-with-file-broker", "worker", "--cwd", "..")
}

// writeOrder asks for full rights, which the worker's own profile must cap.
func writeOrder(c *cell, moreFields string) {
	c.writeFile(orderFile, `{
		`+moreFields+`, "run": "run", "name": "row", "prompt": "`+guardedPrompt+`",
		"settings": [
			{"key": "permissions.mode", "values": ["full"]},
			{"key": "limits.cost_usd", "values": ["1000"]},
			{"key": "limits.total_tokens", "values": ["1000000"]},
			{"key": "limits.timeout", "values": ["1h"]}
		]
	}`)
}

// workerOutcome is the guard's outcome for the order. The worker itself exits 0, even at a signal.
func workerOutcome(g guard) outcome {
	want := g.want
	want.processExit = 0
	return want
}
