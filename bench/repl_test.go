//go:build linux

package bench

import (
	"bufio"
	"io"
	"testing"
	"time"

	"github.com/creack/pty"
)

// The time from starting the process until its prompt is drawn, on a terminal that answers no queries.
func BenchmarkREPLStart(b *testing.B) {
	s := newSite(b, nil)
	b.ReportMetric(medianOf5(func() float64 {
		cmd := s.command()
		cmd.Env = append(cmd.Env, "TERM=xterm-256color")
		start := time.Now()
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
		must(b, err)
		defer terminal.Close()
		screen := bufio.NewReader(terminal)
		for r := ' '; r != '›'; {
			r, _, err = screen.ReadRune()
			must(b, err)
		}
		ready := time.Since(start)
		_, err = terminal.WriteString("\x04")
		must(b, err)
		_, _ = io.Copy(io.Discard, screen)
		must(b, cmd.Wait())
		return float64(ready.Microseconds()) / 1000
	}), "ready-ms")
}
