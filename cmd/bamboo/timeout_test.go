//go:build unix

package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// These tests measure no time. Whatever is stuck in them stays so for ever, so a run that is not ended hangs.

// fifo makes a named pipe in the workspace.
func (r *rig) fifo(name string) string {
	path := filepath.Join(r.dir, name)
	must(r.t, syscall.Mkfifo(path, 0o600))
	return path
}

// idleFifo makes a named pipe that is open at both ends, and that nothing reads or writes.
func (r *rig) idleFifo(name string) *os.File {
	pipe, err := os.OpenFile(r.fifo(name), os.O_RDWR, 0)
	must(r.t, err)
	r.t.Cleanup(func() { _ = pipe.Close() })
	return pipe
}

// unreadPipe returns the end to write to of a pipe that nothing reads.
func unreadPipe(t *testing.T) *os.File {
	reader, writer, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() {
		_ = reader.Close()
		_ = writer.Close()
	})
	return writer
}

// expectTimeout runs bamboo, which must print one result that says so.
func (r *rig) expectTimeout(args ...string) event.Result {
	r.t.Helper()
	cmd := r.command(append(args, "-o", "json")...)
	out, _ := cmd.Output()
	result := resultIn(r.t, out)
	if cmd.ProcessState.ExitCode() != event.ExitLimit || result.Status != event.StatusLimit {
		r.t.Fatalf("%v: %s", cmd.ProcessState, out)
	}
	includes(r.t, result.Message, "time limit")
	return result
}

func TestTimeoutEndsTheReadingOfAFile(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--attach", "--output-schema", "--mcp-config", "--profile"} {
		r := newRig(t)
		result := r.expectTimeout("run", "--timeout", "200ms", flag, r.idleFifo("silent").Name(), "go")
		if result.StopReason != event.ReasonTimeout {
			t.Errorf("%s: %+v", flag, result)
		}
	}

	r := newRig(t)
	r.write("p.yaml", "limits: {timeout: 200ms}")
	silent := r.idleFifo("silent").Name()
	r.expectTimeout("run", "--profile", "p.yaml", "--attach", silent, "go")
	r.expectTimeout("batch", "--timeout", "200ms", r.fifo("rows"))
	r.expectTimeout("flow", "run", "--timeout", "200ms", silent)
}

func TestTimeoutAbandonsAStuckTurn(t *testing.T) {
	t.Parallel()
	background := modeltest.Call{Name: "shell", Args: `{"command":"echo $$ > job; exec sleep 600","background":true}`}
	first := modeltest.Turn{Calls: []modeltest.Call{background}, Input: 1000, Output: 10}
	// The line that logs this call is longer than a pipe holds.
	headers := map[string]string{}
	for i := range 10_000 {
		headers["header-"+strconv.Itoa(i)] = "a"
	}
	request := llm.JSON(map[string]any{"url": "http://never.invalid", "headers": headers})
	second := modeltest.Turn{Calls: []modeltest.Call{{Name: "http_request", Args: string(request)}}}
	second.Input = 2000
	second.Output = 20
	r := newRig(t, first, second, modeltest.Turn{Text: "resumed"})
	log := r.idleFifo("log")

	result := r.expectTimeout("run", "--timeout", "3s", "--sandbox", "none", "--log-file", log.Name(),
		"--hook", "postRun=cat >> told", "go")
	includes(t, result.Message, "abandoned")
	if result.Session == "" || result.Usage.Total() != 3030 || result.CostUSD == nil || len(result.ToolCalls) != 1 {
		t.Errorf("the result is not the run so far: %+v", result)
	}
	if told := r.await("told"); strings.Count(told, `"stop_reason":"timeout"`) != 1 {
		t.Errorf("the hook was told: %s", told)
	}
	pid, err := strconv.Atoi(r.await("job"))
	must(t, err)
	must(t, eventually(func() bool { return syscall.Kill(pid, 0) != nil }))

	if journal := r.expect(0, "sessions", "export"); strings.Count(journal, `"type":"end"`) != 1 {
		t.Errorf("the journal has not one end: %.2000s", journal)
	}
	includes(t, r.expect(0, "run", "-c", "--no-stdin"), "resumed")
}

func TestTimeoutEndsAStuckWindDown(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "done"})
	result := r.expectTimeout("run", "--timeout", "2s", "--hook", "postRun=echo $$ > hook; exec sleep 600", "go")
	if result.Text != "done" || result.Session == "" {
		t.Errorf("the answer is lost: %+v", result)
	}
	pid, err := strconv.Atoi(r.await("hook"))
	must(t, err)
	must(t, eventually(func() bool { return syscall.Kill(pid, 0) != nil }))
}

func TestTimeoutLeavesTimeToWindDown(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Stall: true})
	result := r.expectTimeout("run", "--timeout", "1s", "--hook", "postRun=sleep 1; cat > told", "go")
	excludes(t, result.Message, "abandoned")
	includes(t, r.await("told"), "timeout")
}

func TestTimeoutEndsARunWhoseOutputIsNotRead(t *testing.T) {
	t.Parallel()
	commands := map[string][]string{
		"text":    {"run", "go", "--timeout", "2s"},
		"events":  {"run", "go", "--timeout", "2s", "-o", "stream-json"},
		"two-way": {"run", "go", "--timeout", "2s", "--input", "stream-json"},
		"batch":   {"batch", "rows.jsonl", "--timeout", "2s"},
		"flow":    {"flow", "run", "flow.yaml", "--timeout", "2s"},
		"cron":    {"cron", "run", "job"},
	}
	for name, args := range commands {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, modeltest.Turn{Text: strings.Repeat("word ", 20_000)})
			r.write("rows.jsonl", `{"prompt":"go"}`)
			r.write("flow.yaml", "steps: [{id: a, prompt: go}]")
			r.expect(0, "cron", "add", "--name", "job", "--cron", "@daily", "--timeout", "2s", "go")

			var log bytes.Buffer
			cmd := r.command(args...)
			cmd.Stdout = unreadPipe(t)
			cmd.Stderr = &log
			must(t, cmd.Start())
			if code := awaitExitCode(cmd); code != event.ExitLimit {
				t.Errorf("exit code %d: %s", code, &log)
			}
			includes(t, log.String(), "cannot write the output: it was not being read", "time limit of 2s")
		})
	}
}

func TestTimeoutEndsARunWhoseLogIsNotRead(t *testing.T) {
	t.Parallel()
	talkative := shell("true")
	talkative.Text = strings.Repeat("word ", 20_000)
	r := newRig(t, talkative)

	cmd := r.command("run", "go", "--timeout", "2s", "-o", "json", "-v")
	cmd.Stderr = unreadPipe(t)
	out, _ := cmd.Output()
	if result := resultIn(t, out); result.StopReason != event.ReasonTimeout || result.Session == "" {
		t.Errorf("%.500s", out)
	}
}

func TestSlowReaderGetsAllWithinTheTimeout(t *testing.T) {
	t.Parallel()
	answer := strings.Repeat("word ", 40_000) + "end"
	r := newRig(t, modeltest.Turn{Text: answer})
	cmd := r.command("run", "go", "--timeout", "10m", "-o", "json")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())

	first := make([]byte, 1)
	_, err = stdout.Read(first)
	must(t, err)
	time.Sleep(1500 * time.Millisecond) // After the limit, a pause as long as this would end the write.
	rest, err := io.ReadAll(stdout)
	must(t, err)
	must(t, cmd.Wait())
	if resultIn(t, append(first, rest...)).Text != answer {
		t.Error("the answer is not whole")
	}
}

func TestLogFileMayBeANamedPipe(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "one"}, modeltest.Turn{Text: "two"})
	path := r.fifo("log")
	includes(t, r.expect(event.ExitUsage, "run", "--log-file", path, "go"), "named pipe that nothing reads")

	logged := make(chan []byte)
	go func() {
		data, _ := os.ReadFile(path)
		logged <- data
	}()
	r.write("rows.jsonl", `{"prompt":"a"}`+"\n"+`{"prompt":"b"}`)
	r.expect(0, "batch", "rows.jsonl", "--jobs", "1", "--log-file", path)
	if log := <-logged; bytes.Count(log, []byte(`"postRun"`)) != 2 {
		t.Errorf("the log is not that of two rows: %s", log)
	}
}
