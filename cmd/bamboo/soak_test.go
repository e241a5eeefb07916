//go:build unix

package main

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/modeltest"
)

const defaultSoakRuns = 64

var soakRuns = flag.Int("soak", defaultSoakRuns, "how many seeds TestSoak runs")

// holdScript is `hold.sh POINT`. It stops bamboo at that point until it is killed, if a file asks for that. As a hook
// it first waits for its input, since one that bamboo is still starting would outlive the kill.
const holdScript = `[ "$1" = call ] || read -r input || exit 0
if [ -e "hold-$1" ]; then echo yes > held; sleep 600; fi`

// Whatever goes wrong, a run ends in the one way that its plan calls for. It runs the calls that it should, once each,
// leaves nothing running, and can be resumed.
func TestSoak(t *testing.T) {
	t.Parallel()
	for seed := range *soakRuns {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			s := newSoak(t, newSoakPlan(seed))
			if s.plan.signal == 0 {
				s.runToTheEnd()
			} else {
				s.runUntilSignalled()
			}

			s.serveTurns(modeltest.Turn{Text: "resumed"})
			includes(t, s.expect(0, append(s.modelArgs(), "--continue", "again")...), `"text":"resumed"`)
		})
	}
}

func TestTheDefaultSeedsReachEveryOutcomeAndKill(t *testing.T) {
	reached := map[string]bool{}
	for seed := range defaultSoakRuns {
		plan := newSoakPlan(seed)
		if plan.signal != 0 {
			reached[plan.signal.String()] = true
			continue
		}
		reached[plan.outcome] = true
		if plan.replies[len(plan.replies)-1].isSentBack {
			reached["too often sent back"] = true
		}
		for _, reply := range plan.replies {
			if reply.question != nil {
				reached[string(reply.question.kill)] = true
			}
		}
	}

	for _, want := range []string{
		"exit code 0, ok: finished", "exit code 1, error: provider", "exit code 5, failed: stuck",
		"too often sent back",
		syscall.SIGINT.String(), syscall.SIGTERM.String(), syscall.SIGHUP.String(), syscall.SIGKILL.String(),
		string(notKilled), string(killedAtPause), string(killedAtAnswer), string(killedInCall), string(killedAfterUse),
		string(killedAnyTime),
	} {
		if !reached[want] {
			t.Errorf("no seed reaches %q", want)
		}
	}
}

// soak carries out one plan.
type soak struct {
	*rig
	plan soakPlan
	// requests counts those of all its processes.
	requests atomic.Int64
	// dueForSignal is closed at the request after which the plan's signal is sent.
	dueForSignal chan struct{}
}

func newSoak(t *testing.T, plan soakPlan) *soak {
	s := &soak{rig: newRig(t), plan: plan, dueForSignal: make(chan struct{})}
	s.serve(s.reply)
	s.write("servers.json", `{"mcpServers": {"fake": {"command": "fake-mcp"}}}`)
	s.write("hold.sh", holdScript)
	return s
}

func (s *soak) reply(*modeltest.Request) (modeltest.Turn, error) {
	index := int(s.requests.Add(1)) - 1
	if s.plan.signal != 0 && index == s.plan.signalAt {
		close(s.dueForSignal)
	}
	if s.plan.signal != 0 && index >= s.plan.firstStop() { // The run must not end before the signal comes.
		return modeltest.Turn{Stall: true}, nil
	}
	if index >= len(s.plan.replies) {
		return modeltest.Turn{}, fmt.Errorf("the run should have ended at request %d", len(s.plan.replies))
	}
	turn := s.plan.replies[index].turn
	turn.Headers = map[string]string{"retry-after-ms": "5"}
	return turn, nil
}

func (s *soak) modelArgs() []string {
	baseURL := s.server.URL
	if s.plan.model != models[modeltest.Messages] {
		baseURL += "/v1"
	}
	return []string{"run", "-o", "json", "-m", s.plan.model, "--base-url", baseURL}
}

func (s *soak) firstArgs() []string {
	args := append(s.modelArgs(), "--mcp-config", "servers.json", "--allow", "mcp__fake",
		"--idle-timeout", s.plan.idleTimeout(), "--max-retries", strconv.Itoa(soakRetries),
		"--on-ask", "pause", "--ask", "shell(printf *)")
	for _, hook := range []killPoint{killedAtPause, killedAtAnswer, killedAfterUse} {
		args = append(args, "--hook", fmt.Sprintf("%s=sh hold.sh %[1]s", hook))
	}
	return append(args, "go")
}

func (s *soak) runUntilSignalled() {
	process := s.launch(s.firstArgs()...)
	select {
	case <-s.dueForSignal:
	case <-time.After(time.Minute):
		s.t.Fatalf("the run did not get as far as request %d", s.plan.signalAt+1)
	}
	time.Sleep(s.plan.signalDelay)
	if s.plan.signal == syscall.SIGKILL {
		process.kill()
		return
	}
	must(s.t, process.cmd.Process.Signal(s.plan.signal))
	process.endsWith(fmt.Sprintf("exit code %d, interrupted", 128+int(s.plan.signal)))
}

// runToTheEnd answers each of the plan's questions in a new process, and checks what has run.
func (s *soak) runToTheEnd() {
	next := s.firstArgs()
	var (
		wantLog []string
		// mayHaveRun are the calls that a kill at no set time may have cut short.
		mayHaveRun []string
	)
	for _, reply := range s.plan.replies {
		question := reply.question
		if question != nil {
			next = s.answer(s.runToPause(next, question), question)
		}
		if reply.logs == "" || (question != nil && !question.allow) {
			continue
		}
		wantLog = append(wantLog, reply.logs)
		if question != nil && question.kill == killedAnyTime {
			mayHaveRun = append(mayHaveRun, reply.logs)
		}
	}
	result := s.launch(next...).endsWith(s.plan.outcome)

	if requests := int(s.requests.Load()); requests != len(s.plan.replies) {
		s.t.Errorf("the run made %d requests, want %d", requests, len(s.plan.replies))
	}
	log, _ := os.ReadFile(filepath.Join(s.dir, "log")) // There is none if no call has run.
	gotLog := strings.Fields(string(log))
	wantLog = slices.DeleteFunc(wantLog, func(line string) bool {
		return slices.Contains(mayHaveRun, line) && !slices.Contains(gotLog, line) && wasCutShort(result, line)
	})
	if !slices.Equal(gotLog, wantLog) {
		s.t.Errorf("the calls that ran are %q, want %q", gotLog, wantLog)
	}
	if waiting := s.expect(0, "approvals", "list", "-o", "json"); waiting != "[]\n" {
		s.t.Errorf("the run has ended, and these still wait: %s", waiting)
	}
}

// wasCutShort reports whether the model was told that a kill has interrupted the question's call that logs a line.
func wasCutShort(result event.Result, line string) bool {
	return slices.ContainsFunc(result.ToolCalls, func(call event.ToolCall) bool {
		command := gjson.GetBytes(call.Input, "command").String()
		return strings.HasPrefix(command, "printf '"+line) && strings.HasPrefix(call.Output, "interrupted")
	})
}

// runToPause runs bamboo as far as a question, and returns its id.
func (s *soak) runToPause(args []string, question *soakQuestion) string {
	if question.kill == killedAtPause {
		s.killAt(killedAtPause, args)
	} else {
		s.launch(args...).endsWith("exit code 6, paused")
	}

	waiting := gjson.Get(s.expect(0, "approvals", "list", "-o", "json"), "#.id").Array()
	if len(waiting) != 1 {
		s.t.Fatalf("these approvals wait, where one should: %s", waiting)
	}
	return waiting[0].String()
}

// answer gets past a question's kill, if it has one, and returns the arguments that go on with the run.
func (s *soak) answer(id string, question *soakQuestion) []string {
	answer := []string{"approvals", "deny", id, "-o", "json"}
	if question.allow {
		answer[1] = "allow"
	}

	switch question.kill {
	case notKilled, killedAtPause:
		return answer
	case killedAnyTime:
		s.write("hold-"+string(killedAfterUse), "")
		process := s.launch(answer...)
		time.Sleep(question.killDelay)
		process.kill()
		s.release(killedAfterUse)
		if gjson.Get(s.expect(0, "approvals", "show", id, "-o", "json"), "status").String() == "waiting" {
			return answer
		}
	case killedAtAnswer, killedInCall, killedAfterUse:
		s.killAt(question.kill, answer)
	}
	return []string{"approvals", "resume", id, "-o", "json"}
}

// killAt runs bamboo until it is held at a point, and kills it there.
func (s *soak) killAt(point killPoint, args []string) {
	s.write("hold-"+string(point), "")
	process := s.launch(args...)
	s.await("held")
	process.kill()
	s.release(point)
}

func (s *soak) release(point killPoint) {
	must(s.t, os.Remove(filepath.Join(s.dir, "hold-"+string(point))))
	must(s.t, os.RemoveAll(filepath.Join(s.dir, "held")))
}

// soakProcess is a bamboo that is checked for leaks, of goroutines and of processes.
type soakProcess struct {
	t      testing.TB
	cmd    *exec.Cmd
	stdout bytes.Buffer
	stderr bytes.Buffer
	// descendants is a pipe that they all inherit, so it ends when the last of them has.
	descendants *os.File
}

func (r *rig) launch(args ...string) *soakProcess {
	descendants, inherited, err := os.Pipe()
	must(r.t, err)
	p := &soakProcess{t: r.t, cmd: r.program("leak-checked-bamboo", args...), descendants: descendants}
	p.cmd.Stdout = &p.stdout
	p.cmd.Stderr = &p.stderr
	p.cmd.ExtraFiles = []*os.File{inherited}
	must(r.t, p.cmd.Start())
	must(r.t, inherited.Close())
	return p
}

// wait returns once the process and all its descendants have ended.
func (p *soakProcess) wait() {
	defer p.descendants.Close()
	_ = p.cmd.Wait()
	must(p.t, p.descendants.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(p.descendants); err != nil {
		p.t.Errorf("a process is left: %v", err)
	}
}

func (p *soakProcess) kill() {
	must(p.t, p.cmd.Process.Kill())
	p.wait()
	if p.cmd.ProcessState.Exited() {
		p.t.Fatalf("%q ended before it was killed\n%s%s", p.cmd.Args, &p.stdout, &p.stderr)
	}
}

// endsWith waits for the process, which must end with one of the outcomes, and exit with the code of its result.
func (p *soakProcess) endsWith(outcomes ...string) event.Result {
	p.wait()
	result := resultIn(p.t, p.stdout.Bytes())
	got := fmt.Sprintf("exit code %d, %s", result.ExitCode, result.Status)
	switch {
	case result.Error != nil:
		got += ": " + result.Error.Kind
	case result.Status == event.StatusOK || result.Status == event.StatusFailed:
		got += ": " + result.Text
	}
	p.t.Log(got)

	if !slices.Contains(outcomes, got) {
		p.t.Fatalf("%q ended with %q, want %q\n%s%s", p.cmd.Args, got, outcomes, &p.stdout, &p.stderr)
	}
	if code := p.cmd.ProcessState.ExitCode(); code != result.ExitCode {
		p.t.Fatalf("the process exited %d, and its result says %d\n%s", code, result.ExitCode, &p.stderr)
	}
	return result
}

// A signal that races with the end of a run may win or lose. Either way there is a result, and the exit code is its.
func TestALateSignalLeavesAResult(t *testing.T) {
	t.Parallel()
	for delay := time.Duration(0); delay < 8*time.Millisecond; delay += 500 * time.Microsecond {
		r := newRig(t)
		asked := make(chan struct{})
		r.serve(func(*modeltest.Request) (modeltest.Turn, error) {
			close(asked)
			return modeltest.Turn{Text: "finished"}, nil
		})
		process := r.launch("run", "-o", "json", "go")
		<-asked
		time.Sleep(delay)
		must(t, process.cmd.Process.Signal(syscall.SIGTERM))
		process.endsWith("exit code 0, ok: finished", "exit code 143, interrupted")
	}
}
