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
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

var soakRuns = flag.Int("soak", 24, "how many seeds TestSoak runs")

// mishap is a random reply: a fault of the provider's, or a call that may go wrong.
func mishap(random *rand.Rand, n int) modeltest.Turn {
	call := func(name, args string) modeltest.Call { return modeltest.Call{Name: name, Args: args} }
	echo, background := shell(fmt.Sprint("echo ", n, " | tee -a log")).Calls[0], call("shell", fmt.Sprintf(`{"command": "sleep 600 & echo %d"}`, n))
	all := []modeltest.Turn{
		{Status: http.StatusTooManyRequests},
		{Status: 500 + random.IntN(4)},
		{Status: 529, Body: "<html>overloaded"},
		{Text: "half", Calls: []modeltest.Call{echo}, Cut: true},
		{Thinking: "hm", Text: "half", Cut: true, Stall: true},
		{Body: "event: message_start\ndata: {\"type\": [}\n\n"},
		{Body: "data: {\"type\":\"content_block_delta\",\"index\":7,\"delta\":{},\"choices\":[null]}\n\n\x00\xff"},
		{Calls: []modeltest.Call{call("shell", `{"command": "tr`), call("nothing", fmt.Sprintf(`{"n": %d}`, n))}},
		{Calls: []modeltest.Call{call("mcp__fake__crash", "{}"), echo}},
		{Calls: []modeltest.Call{call("mcp__fake__echo", fmt.Sprintf(`{"a": %d}`, n))}},
		{Thinking: "next", Calls: []modeltest.Call{echo, background}},
		{Calls: []modeltest.Call{echo}},
	}
	return all[random.IntN(len(all))]
}

// Whatever goes wrong, a run ends with one true result, leaves nothing running, and can be resumed.
func TestSoak(t *testing.T) {
	t.Parallel()
	for seed := range *soakRuns {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			soak(t, rand.New(rand.NewPCG(uint64(seed), 0)))
		})
	}
}

func soak(t *testing.T, random *rand.Rand) {
	model, length := models[modeltest.Protocols[random.IntN(3)]], 1+random.IntN(6)
	signal := []syscall.Signal{0, 0, 0, 0, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL}[random.IntN(8)]
	signalAt, signalAfter := 1+random.IntN(length), time.Duration(random.IntN(20_000))*time.Microsecond
	var cmd *exec.Cmd
	var starting sync.Mutex
	r := newRig(t)
	r.serve(func(req *modeltest.Request) (modeltest.Turn, error) {
		if req.Number == signalAt && signal != 0 {
			time.AfterFunc(signalAfter, func() {
				starting.Lock()
				defer starting.Unlock()
				_ = cmd.Process.Signal(signal) // it may have ended
			})
		}
		turn := modeltest.Turn{Text: "finished"}
		if req.Number <= length {
			turn = mishap(random, req.Number)
		}
		turn.Headers = map[string]string{"retry-after-ms": "5"}
		return turn, nil
	})
	r.write("servers.json", `{"mcpServers": {"fake": {"command": "fake-mcp"}}}`)
	common := func() []string {
		return []string{"run", "-o", "json", "-m", model, "--base-url", baseURL(model, r.server)}
	}
	cmd = exec.CommandContext(t.Context(), "leak-checked-bamboo",
		append(common(), "--mcp-config", "servers.json", "--allow", "mcp__fake", "--idle-timeout", "300ms", "--max-retries", "2", "go")...)
	// Every descendant inherits this pipe, so it ends when the last of them has.
	alive, held, err := os.Pipe()
	must(t, err)
	defer alive.Close()
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = r.dir, r.env, &stdout, &stderr, []*os.File{held}
	starting.Lock()
	err = cmd.Start()
	starting.Unlock()
	must(t, err)
	must(t, held.Close())
	_ = cmd.Wait()
	must(t, alive.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(alive); err != nil {
		t.Errorf("a process is left: %v", err)
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); signal != syscall.SIGKILL || !status.Signaled() {
		result, code := resultIn(t, stdout.Bytes()), status.ExitStatus()
		t.Log("ended:", code)
		if code != result.ExitCode || !slices.Contains([]int{0, 1, 128 + int(signal)}, result.ExitCode) ||
			result.ExitCode == 0 && result.Text != "finished" || result.Error != nil && result.Error.Kind == "internal" {
			t.Errorf("%v: %s\n%s", cmd.ProcessState, &stdout, &stderr)
		}
	}
	r.serve((&modeltest.Script{Turns: []modeltest.Turn{{Text: "resumed"}}}).Next)
	includes(t, r.expect(0, append(common(), "--continue", "again")...), `"text":"resumed"`)
}

func baseURL(model string, server *modeltest.Server) string {
	if model == models[modeltest.Messages] {
		return server.URL
	}
	return server.URL + "/v1"
}
