//go:build unix

package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// The default is enough seeds for some runs to use up their retries.
var soakRuns = flag.Int("soak", 48, "how many seeds TestSoak runs")

// soakRetries is how often a run of the soak retries a request that has failed.
const soakRetries = 2

// mishap is a reply that goes wrong: a fault of the provider's, or a call that may fail.
type mishap struct {
	turn modeltest.Turn
	// errorKind is the kind of error that a run ends with if this reply uses up its retries. It is empty for a reply
	// that the provider delivers.
	errorKind string
}

// randomMishap returns a reply to request number n.
func randomMishap(random *rand.Rand, n int) mishap {
	echo := shell(fmt.Sprintf("echo %d | tee -a log", n)).Calls[0]
	background := shell(fmt.Sprintf("sleep 600 & echo %d", n)).Calls[0]
	truncated := modeltest.Call{Name: "shell", Args: `{"command": "tr`}
	unknown := modeltest.Call{Name: "nothing", Args: fmt.Sprintf(`{"n": %d}`, n)}
	serverCrash := modeltest.Call{Name: "mcp__fake__crash", Args: "{}"}
	serverEcho := modeltest.Call{Name: "mcp__fake__echo", Args: fmt.Sprintf(`{"a": %d}`, n)}
	const (
		invalidEvent = "event: message_start\ndata: {\"type\": [}\n\n"
		strayEvent   = `data: {"type":"content_block_delta","index":7,"delta":{},"choices":[null]}` + "\n\n\x00\xff"
	)

	all := []mishap{
		{errorKind: "rate_limit", turn: modeltest.Turn{Status: http.StatusTooManyRequests}},
		{errorKind: "provider", turn: modeltest.Turn{Status: 500 + random.IntN(4)}},
		{errorKind: "provider", turn: modeltest.Turn{Status: 529, Body: "<html>overloaded"}},
		{errorKind: "provider", turn: modeltest.Turn{Text: "half", Calls: []modeltest.Call{echo}, Cut: true}},
		{errorKind: "provider", turn: modeltest.Turn{Thinking: "hm", Text: "half", Cut: true, Stall: true}},
		{errorKind: "provider", turn: modeltest.Turn{Body: invalidEvent}},
		{errorKind: "provider", turn: modeltest.Turn{Body: strayEvent}},
		{turn: modeltest.Turn{Calls: []modeltest.Call{truncated, unknown}}},
		{turn: modeltest.Turn{Calls: []modeltest.Call{serverCrash, echo}}},
		{turn: modeltest.Turn{Calls: []modeltest.Call{serverEcho}}},
		{turn: modeltest.Turn{Thinking: "next", Calls: []modeltest.Call{echo, background}}},
		{turn: modeltest.Turn{Calls: []modeltest.Call{echo}}},
	}
	return all[random.IntN(len(all))]
}

// soakPlan is all that will go wrong in one run.
type soakPlan struct {
	model string
	// mishaps answer the first requests. The one after them gets the answer "finished".
	mishaps []mishap

	// signal, unless it is zero, is sent signalDelay after request number signalAt.
	signal      syscall.Signal
	signalAt    int
	signalDelay time.Duration
}

func newSoakPlan(seed int) soakPlan {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	signals := []syscall.Signal{0, 0, 0, 0, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL}
	length := 1 + random.IntN(6)

	plan := soakPlan{
		model:       models[modeltest.Protocols[random.IntN(len(modeltest.Protocols))]],
		signal:      signals[random.IntN(len(signals))],
		signalAt:    1 + random.IntN(length),
		signalDelay: time.Duration(random.IntN(20_000)) * time.Microsecond,
	}
	for i := range length {
		plan.mishaps = append(plan.mishaps, randomMishap(random, i+1))
	}
	return plan
}

// reply returns the answer to request number n.
func (p soakPlan) reply(n int) modeltest.Turn {
	turn := modeltest.Turn{Text: "finished"}
	if n <= len(p.mishaps) {
		turn = p.mishaps[n-1].turn
	}
	turn.Headers = map[string]string{"retry-after-ms": "5"}
	return turn
}

// fatalError returns the kind of error that the mishaps must end a run with, or nothing if it must get through them.
// Only a provider's faults can end a run, and only when more of them come in a row than there are retries.
func (p soakPlan) fatalError() string {
	inARow := 0
	for _, m := range p.mishaps {
		if m.errorKind == "" {
			inARow = 0
			continue
		}
		inARow++
		if inARow > soakRetries {
			return m.errorKind
		}
	}
	return ""
}

// idleTimeout is short only if a reply stalls. Otherwise a busy machine could add faults that are not in the plan.
func (p soakPlan) idleTimeout() string {
	if slices.ContainsFunc(p.mishaps, func(m mishap) bool { return m.turn.Stall }) {
		return "2s"
	}
	return "5m"
}

// Whatever goes wrong, a run ends with the one result that its faults call for, leaves nothing running, and can be
// resumed.
func TestSoak(t *testing.T) {
	t.Parallel()
	for seed := range *soakRuns {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			plan := newSoakPlan(seed)
			r := newRig(t)
			checkSoakRun(t, plan, runSoakPlan(r, plan))

			r.serveTurns(modeltest.Turn{Text: "resumed"})
			includes(t, r.expect(0, append(soakArgs(r, plan), "--continue", "again")...), `"text":"resumed"`)
		})
	}
}

func soakArgs(r *rig, plan soakPlan) []string {
	baseURL := r.server.URL
	if plan.model != models[modeltest.Messages] {
		baseURL += "/v1"
	}
	return []string{"run", "-o", "json", "-m", plan.model, "--base-url", baseURL}
}

// soakRun is how a run of the soak ended.
type soakRun struct {
	status       syscall.WaitStatus
	stdout       bytes.Buffer
	stderr       bytes.Buffer
	wasSignalled atomic.Bool
}

func runSoakPlan(r *rig, plan soakPlan) *soakRun {
	t := r.t
	run := &soakRun{}
	process := make(chan *os.Process, 1)
	sendSignal := func() {
		run.wasSignalled.Store(true)
		_ = (<-process).Signal(plan.signal) // It may have ended.
	}
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		if plan.signal != 0 && request.Number == plan.signalAt {
			time.AfterFunc(plan.signalDelay, sendSignal)
		}
		return plan.reply(request.Number), nil
	})

	r.write("servers.json", `{"mcpServers": {"fake": {"command": "fake-mcp"}}}`)
	args := append(soakArgs(r, plan), "--mcp-config", "servers.json", "--allow", "mcp__fake",
		"--idle-timeout", plan.idleTimeout(), "--max-retries", strconv.Itoa(soakRetries), "go")
	cmd := r.program("leak-checked-bamboo", args...)
	cmd.Stdout = &run.stdout
	cmd.Stderr = &run.stderr

	// Every descendant inherits this pipe, so it ends when the last of them has.
	descendants, inherited, err := os.Pipe()
	must(t, err)
	defer descendants.Close()
	cmd.ExtraFiles = []*os.File{inherited}

	must(t, cmd.Start())
	process <- cmd.Process
	must(t, inherited.Close())
	_ = cmd.Wait()
	run.status = cmd.ProcessState.Sys().(syscall.WaitStatus)

	must(t, descendants.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(descendants); err != nil {
		t.Errorf("a process is left: %v", err)
	}
	return run
}

func checkSoakRun(t *testing.T, plan soakPlan, run *soakRun) {
	if plan.signal == syscall.SIGKILL && run.status.Signal() == syscall.SIGKILL {
		return
	}

	result := resultIn(t, run.stdout.Bytes())
	got := fmt.Sprintf("exit code %d, %s", result.ExitCode, result.Status)
	switch {
	case result.Error != nil:
		got += ": " + result.Error.Kind
	case result.ExitCode == 0:
		got += ": " + result.Text
	}
	t.Log(got)

	allowed := []string{"exit code 0, ok: finished"}
	if kind := plan.fatalError(); kind != "" {
		allowed = []string{"exit code 1, error: " + kind}
	}
	if run.wasSignalled.Load() { // The signal races with the end of the run, so either can win.
		allowed = append(allowed, fmt.Sprintf("exit code %d, interrupted", 128+int(plan.signal)))
	}

	if !slices.Contains(allowed, got) {
		t.Errorf("the run ended with %q, and its faults allow only %q\n%s%s", got, allowed, &run.stdout, &run.stderr)
	}
	if code := run.status.ExitStatus(); code != result.ExitCode {
		t.Errorf("the process exited %d, and its result says %d\n%s", code, result.ExitCode, &run.stderr)
	}
}
