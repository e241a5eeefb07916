//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func BenchmarkStart(b *testing.B) {
	var pid atomic.Int64
	var started time.Time
	var delays, memory []float64
	s := newSite(b, func(r *modeltest.Request) (modeltest.Turn, error) {
		delays, memory = append(delays, milliseconds(time.Since(started))), append(memory, treeMB(int(pid.Load())))
		b.ReportMetric(float64(len(r.Body)), "request-bytes")
		b.ReportMetric(float64(len(r.Tools)), "tools")
		return done, nil
	})
	must(b, exec.Command("git", "init", "-q", s.dir).Run())
	for range 6 { // the first warms up
		started = time.Now()
		s.watched(&pid, "run", "Run the checks and report.")
	}
	b.ReportMetric(median(delays[1:]), "first-request-ms")
	b.ReportMetric(median(memory[1:]), "MB")
}

// A step is timed from the end of one reply to the headers of the next request, which leaves out the sending
// of its body. Each prints 2 kB. The strict server would take longer than the step, so this one checks nothing.
func BenchmarkSteps(b *testing.B) {
	const steps = 1010
	var pid atomic.Int64
	var replied time.Time
	var gaps []float64
	s := newSite(b, nil)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		gaps = append(gaps, milliseconds(time.Since(replied)))
		size, _ := io.Copy(io.Discard, r.Body)
		n := len(gaps)
		turn := shell(fmt.Sprintf("seq %d %d", 1e6+1000*n, 1e6+1000*n+255))
		if turn.Calls[0].ID, turn.Thinking, turn.Input = fmt.Sprint("call_", n), "", int(size/4); n > steps {
			turn = done
		}
		if n == 100 || n == 1000 {
			b.ReportMetric(treeMB(int(pid.Load())), fmt.Sprint("MB@", n))
			b.ReportMetric(float64(size)/1000, fmt.Sprint("request-kB@", n))
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, modeltest.Stream(modeltest.Messages, turn))
		replied = time.Now()
	}))
	defer server.Close()
	s.url = server.URL
	must(b, exec.Command("git", "init", "-q", s.dir).Run())
	var early, late []float64
	for range 5 {
		gaps = nil
		s.watched(&pid, "run", "-q", "--max-iterations", "2000", "--context-window", "10000000", "go")
		early, late = append(early, median(gaps[5:16])), append(late, median(gaps[995:1006]))
	}
	b.ReportMetric(median(early), "step-ms@10")
	b.ReportMetric(median(late), "step-ms@1000")
}

func BenchmarkSearch(b *testing.B) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	for _, c := range [][2]string{{"literal", "ErrUnexpectedEOF"}, {"regexp", `func \w+Timeout\(`}, {"any-case", "(?i)hello world"}, {"no-literal", "[a-z]{30}"}} {
		b.Run(c[0], func(b *testing.B) {
			s := newSite(b, nil)
			s.dir = filepath.Join(string(bytes.TrimSpace(root)), "src")
			b.ReportMetric(medianOf5(func() float64 { return s.time("tools", "call", "file_search", `{"pattern":`+strconv.Quote(c[1])+`}`) }), "ms")
			b.ReportMetric(medianOf5(func() float64 {
				start := time.Now()
				_, err := exec.Command("rg", "--hidden", "--line-number", c[1], s.dir).Output()
				must(b, err)
				return milliseconds(time.Since(start))
			}), "ripgrep-ms")
		})
	}
}

func BenchmarkBatch(b *testing.B) {
	const rows = 10_000
	var pid atomic.Int64
	var peak float64
	s := newSite(b, func(r *modeltest.Request) (modeltest.Turn, error) {
		if r.Number%100 == 0 {
			peak = max(peak, treeMB(int(pid.Load())))
		}
		return done, nil
	})
	var input []byte
	for i := range rows {
		input = fmt.Appendf(input, "{\"prompt\": \"Classify ticket %d\"}\n", i)
	}
	must(b, os.WriteFile(filepath.Join(s.dir, "rows.jsonl"), input, 0o600))
	start := time.Now()
	s.watched(&pid, "batch", "rows.jsonl", "--jobs", "64", "--out", "out.jsonl")
	b.ReportMetric(time.Since(start).Seconds(), "s")
	b.ReportMetric(peak, "peak-MB")
	if out, _ := os.ReadFile(filepath.Join(s.dir, "out.jsonl")); bytes.Count(out, []byte(`"status":"ok"`)) != rows {
		b.Error("rows are missing")
	}
}
