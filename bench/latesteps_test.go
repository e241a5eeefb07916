//go:build linux

package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

const (
	earlyStep = 500
	lateStep  = 5000
	// stepsAround is how many steps on each side count towards a figure. A compaction comes every 200 or so.
	stepsAround = 200
)

// cpuMeter is a model that reports no usage, and asks for commands that each print the same number of lines.
type cpuMeter struct {
	lines int
	pid   atomic.Int64
	// sizes has the bytes of each request, and cpu the milliseconds that bamboo had used by then.
	sizes []float64
	cpu   map[int]float64
}

func (m *cpuMeter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	size, _ := io.Copy(io.Discard, r.Body)
	step := len(m.sizes)
	m.sizes = append(m.sizes, float64(size))
	if step%100 == 0 {
		m.cpu[step] = cpuMilliseconds(m.pid.Load())
	}

	turn := done
	if step < lateStep+stepsAround {
		first := 1_000_000 + 1000*step
		turn = modeltest.Turn{Calls: shell(fmt.Sprintf("seq %d %d", first, first+m.lines-1)).Calls}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	// With no request to go by, the stream gives its size as zero tokens, which is no report.
	_, _ = io.WriteString(w, modeltest.Stream(modeltest.Messages, turn))
}

func (m *cpuMeter) cpuPerStepAround(step int) float64 {
	return (m.cpu[step+stepsAround] - m.cpu[step-stepsAround]) / (2 * stepsAround)
}

// cpuMilliseconds returns the processor time of a process's threads, without that of its children.
func cpuMilliseconds(pid int64) float64 {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	total := 0.0
	for _, thread := range threads {
		stats, _ := os.ReadFile(thread)
		first, _, _ := strings.Cut(string(stats), " ")
		nanoseconds, _ := strconv.ParseFloat(first, 64)
		total += nanoseconds / 1e6
	}
	return total
}

// BenchmarkLateSteps compares bamboo's own processor time for a step at 5,000 with that for one at 500. The launcher
// and the commands are left out: they cost the same at every step, and would flatter the ratio.
func BenchmarkLateSteps(b *testing.B) {
	cases := []struct {
		name   string
		lines  int // of 8 bytes
		window string
	}{
		{name: "compacted", lines: 256, window: "200000"},
		{name: "whole", lines: 256, window: "100000000"},
		{name: "whole-short-output", lines: 1, window: "100000000"},
	}
	for _, c := range cases {
		b.Run(c.name, func(b *testing.B) {
			meter := &cpuMeter{lines: c.lines, cpu: map[int]float64{}}
			server := httptest.NewServer(meter)
			defer server.Close()
			w := newWorkspace(b, nil)
			w.modelURL = server.URL
			w.git("init", "-q")
			w.runWatched(&meter.pid, "run", "-q", "--max-iterations", "10000", "--context-window", c.window, "go")

			compactions := 0
			for step := 1; step < len(meter.sizes); step++ {
				if meter.sizes[step] < meter.sizes[step-1] {
					compactions++
				}
			}
			early := meter.cpuPerStepAround(earlyStep)
			late := meter.cpuPerStepAround(lateStep)
			b.ReportMetric(early, "cpu-ms@500")
			b.ReportMetric(late, "cpu-ms@5000")
			b.ReportMetric(late/early, "ratio")
			b.ReportMetric(meter.sizes[earlyStep]/1000, "request-kB@500")
			b.ReportMetric(meter.sizes[lateStep]/1000, "request-kB@5000")
			b.ReportMetric(float64(compactions), "compactions")
		})
	}
}
