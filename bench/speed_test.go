//go:build linux

package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// BenchmarkStart measures a process at its first request.
func BenchmarkStart(b *testing.B) {
	var pid atomic.Int64
	var started time.Time
	var delays, memory []float64
	w := newWorkspace(b, func(request *modeltest.Request) (modeltest.Turn, error) {
		delays = append(delays, milliseconds(time.Since(started)))
		memory = append(memory, peakMBWithChildren(pid.Load()))
		b.ReportMetric(float64(len(request.Body)), "request-bytes")
		b.ReportMetric(float64(len(request.Tools)), "tools")
		return done, nil
	})
	w.git("init", "-q")

	const warmUps = 1
	for range warmUps + 5 {
		started = time.Now()
		w.runWatched(&pid, "run", "Run the checks and report.")
	}
	b.ReportMetric(median(delays[warmUps:]), "first-request-ms")
	b.ReportMetric(median(memory[warmUps:]), "MB")
}

// stepTimer is a model that asks for 1,010 commands that each print 2 kB. It checks nothing, because the strict
// server would take longer than a step does.
type stepTimer struct {
	b   *testing.B
	pid atomic.Int64
	// gaps run from the end of one reply to the headers of the next request, which leaves out the sending of its body.
	gaps    []float64
	replied time.Time
}

func (s *stepTimer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const totalSteps = 1010
	s.gaps = append(s.gaps, milliseconds(time.Since(s.replied)))
	step := len(s.gaps)
	size, _ := io.Copy(io.Discard, r.Body)

	if step == 100 || step == 1000 {
		s.b.ReportMetric(peakMBWithChildren(s.pid.Load()), fmt.Sprint("MB@", step))
		s.b.ReportMetric(float64(size)/1000, fmt.Sprint("request-kB@", step))
	}

	turn := done
	if step <= totalSteps {
		first := 1_000_000 + 1000*step
		call := shell(fmt.Sprintf("seq %d %d", first, first+255)).Calls[0]
		call.ID = fmt.Sprint("call_", step)
		turn = modeltest.Turn{Calls: []modeltest.Call{call}, Input: int(size / 4)}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, modeltest.Stream(modeltest.Messages, turn))
	s.replied = time.Now()
}

// medianAround returns the median of the eleven gaps around a step.
func (s *stepTimer) medianAround(step int) float64 {
	return median(s.gaps[step-5 : step+6])
}

// BenchmarkSteps times a shell step, early and late in a run.
func BenchmarkSteps(b *testing.B) {
	timer := &stepTimer{b: b}
	server := httptest.NewServer(timer)
	defer server.Close()
	w := newWorkspace(b, nil)
	w.modelURL = server.URL
	w.git("init", "-q")

	var early, late []float64
	for range 5 {
		timer.gaps = nil
		w.runWatched(&timer.pid, "run", "-q", "--max-iterations", "2000", "--context-window", "10000000", "go")
		early = append(early, timer.medianAround(10))
		late = append(late, timer.medianAround(1000))
	}
	b.ReportMetric(median(early), "step-ms@10")
	b.ReportMetric(median(late), "step-ms@1000")
}

// BenchmarkSearch has file_search and ripgrep search Go's own source.
func BenchmarkSearch(b *testing.B) {
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	source := filepath.Join(strings.TrimSpace(string(goRoot)), "src")

	searches := []struct{ name, pattern string }{
		{name: "literal", pattern: "ErrUnexpectedEOF"},
		{name: "regexp", pattern: `func \w+Timeout\(`},
		{name: "any-case", pattern: "(?i)hello world"},
		{name: "no-literal", pattern: "[a-z]{30}"},
	}
	for _, search := range searches {
		b.Run(search.name, func(b *testing.B) {
			w := newWorkspace(b, nil)
			w.dir = source
			args := `{"pattern":` + strconv.Quote(search.pattern) + `}`
			b.ReportMetric(w.medianRun("tools", "call", "file_search", args), "ms")

			timeRipgrep := func() float64 {
				start := time.Now()
				_, err := exec.Command("rg", "--hidden", "--line-number", search.pattern, source).Output()
				must(b, err)
				return milliseconds(time.Since(start))
			}
			b.ReportMetric(medianOf5(timeRipgrep), "ripgrep-ms")
		})
	}
}

// BenchmarkBatch does 10,000 rows, 64 at a time.
func BenchmarkBatch(b *testing.B) {
	const rowCount = 10_000
	var pid atomic.Int64
	var peak float64
	w := newWorkspace(b, func(request *modeltest.Request) (modeltest.Turn, error) {
		if request.Number%100 == 0 {
			peak = max(peak, peakMBWithChildren(pid.Load()))
		}
		return done, nil
	})

	var rows []byte
	for i := range rowCount {
		rows = fmt.Appendf(rows, `{"prompt": "Classify ticket %d"}`+"\n", i)
	}
	w.write("rows.jsonl", rows)

	start := time.Now()
	w.runWatched(&pid, "batch", "rows.jsonl", "--jobs", "64", "--out", "out.jsonl")
	b.ReportMetric(time.Since(start).Seconds(), "s")
	b.ReportMetric(peak, "peak-MB")

	if strings.Count(w.read("out.jsonl"), `"status":"ok"`) != rowCount {
		b.Error("rows are missing")
	}
}
