//go:build linux

package bench

import (
	"bufio"
	"io"
	"testing"
	"time"

	"github.com/creack/pty"
)

// BenchmarkREPLStart times a process from its start until its prompt is drawn, on a terminal that answers no queries.
func BenchmarkREPLStart(b *testing.B) {
	w := newWorkspace(b, nil)
	b.ReportMetric(medianOf5(w.timeToPrompt), "ready-ms")
}

func (w *workspace) timeToPrompt() float64 {
	cmd := w.command()
	cmd.Env = append(cmd.Env, "TERM=xterm-256color")
	start := time.Now()
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	must(w.b, err)
	defer terminal.Close()

	screen := bufio.NewReader(terminal)
	for {
		shown, _, err := screen.ReadRune()
		must(w.b, err)
		if shown == '›' {
			break
		}
	}
	elapsed := time.Since(start)

	const ctrlD = "\x04"
	_, err = terminal.WriteString(ctrlD)
	must(w.b, err)
	_, _ = io.Copy(io.Discard, screen)
	must(w.b, cmd.Wait())
	return milliseconds(elapsed)
}
