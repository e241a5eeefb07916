//go:build linux

package bench

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// BenchmarkREPLStart times a process from its start until its prompt is drawn, on a terminal that answers no queries.
func BenchmarkREPLStart(b *testing.B) {
	w := newWorkspace(b, nil)
	b.ReportMetric(medianOf5(w.timeToPrompt), "ready-ms")
}

func (w *workspace) timeToPrompt() float64 {
	start := time.Now()
	repl := w.startREPL()
	repl.await("›")
	elapsed := time.Since(start)
	repl.leave()
	return milliseconds(elapsed)
}

// BenchmarkREPLMention times the menu of files in a workspace of 100,000: at the first @, and at a later key.
func BenchmarkREPLMention(b *testing.B) {
	w := newWorkspace(b, nil)
	for i := range 1000 {
		folder := filepath.Join(w.dir, fmt.Sprintf("team%d/package%d", i%40, i))
		must(b, os.MkdirAll(folder, 0o700))
		for j := range 100 {
			must(b, os.WriteFile(filepath.Join(folder, fmt.Sprintf("handler%d.go", j)), nil, 0o600))
		}
	}
	for _, name := range []string{"NEEDLE", "THIMBLE"} {
		must(b, os.WriteFile(filepath.Join(w.dir, "team7/package7", name), nil, 0o600))
	}

	const ctrlU = "\x15"
	paste := func(content string) string { return "\x1b[200~" + content + "\x1b[201~" }
	var first, later []float64
	for range 5 {
		repl := w.startREPL()
		repl.await("% context")
		first = append(first, repl.timeKeys(paste("@needl"), "NEEDL"))
		later = append(later, repl.timeKeys(ctrlU+paste("@thmbl"), "THIM"))
		repl.timeKeys(ctrlU, "")
		repl.leave()
	}
	b.ReportMetric(median(first), "first-ms")
	b.ReportMetric(median(later), "key-ms")
}

// BenchmarkREPLLongReply gives the processor time of a whole process that draws one reply.
func BenchmarkREPLLongReply(b *testing.B) {
	for _, shape := range []struct{ name, head, line string }{
		{name: "table", head: "| a | b | c |\n|---|---|---|\n", line: "| some words | 1234 | a few **more** words |\n"},
		{name: "list", line: "- an item of fifty bytes, with a **bold** word ..\n"},
		{name: "code", head: "```python\n", line: "total = compute(1, 'two')  # a comment\n"},
	} {
		for _, lines := range []int{1000, 4000} {
			b.Run(fmt.Sprintf("%s-%d", shape.name, lines), func(b *testing.B) {
				reply := modeltest.Turn{Text: shape.head + strings.Repeat(shape.line, lines)}
				w := newWorkspace(b, func(*modeltest.Request) (modeltest.Turn, error) { return reply, nil })
				b.ReportMetric(medianOf5(w.processorTimeOfATurn), "cpu-ms")
			})
		}
	}
}

func (w *workspace) processorTimeOfATurn() float64 {
	repl := w.startREPL()
	repl.await("% context")
	repl.timeKeys("go\r", "not checked")
	repl.leave()
	return milliseconds(repl.cmd.ProcessState.UserTime() + repl.cmd.ProcessState.SystemTime())
}

// runningREPL is bamboo on a terminal of 80 by 24.
type runningREPL struct {
	b        *testing.B
	cmd      *exec.Cmd
	terminal *os.File
	output   *bufio.Reader
}

func (w *workspace) startREPL() *runningREPL {
	cmd := w.command()
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	must(w.b, err)
	return &runningREPL{b: w.b, cmd: cmd, terminal: terminal, output: bufio.NewReader(terminal)}
}

func (r *runningREPL) await(want string) {
	var shown []byte
	for !bytes.HasSuffix(shown, []byte(want)) {
		next, err := r.output.ReadByte()
		must(r.b, err)
		shown = append(shown, next)
	}
}

// timeKeys returns the milliseconds from typing until a text is shown.
func (r *runningREPL) timeKeys(keys, want string) float64 {
	start := time.Now()
	_, err := r.terminal.WriteString(keys)
	must(r.b, err)
	r.await(want)
	return milliseconds(time.Since(start))
}

func (r *runningREPL) leave() {
	defer r.terminal.Close()
	const ctrlD = "\x04"
	_, err := r.terminal.WriteString(ctrlD)
	must(r.b, err)
	_, _ = io.Copy(io.Discard, r.output)
	must(r.b, r.cmd.Wait())
}
