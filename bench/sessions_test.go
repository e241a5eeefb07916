//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// auditingModel asks for one command after another, and counts the requests that lack a result
// which an earlier one had. Each command appends its own number to the file ran.
type auditingModel struct {
	mu        sync.Mutex
	finishing bool
	calls     []string // of the latest request
	results   []string
	lost      int
}

func (m *auditingModel) reply(request *modeltest.Request) (modeltest.Turn, error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	// A request from a process that has just been killed may arrive after its successor's.
	results := request.Texts("result")
	isShorter := len(results) < len(m.results)
	if isStale := isShorter && !m.finishing; !isStale {
		if isShorter || !slices.Equal(results[:len(m.results)], m.results) {
			m.lost++
		}
		m.calls = request.Texts("call")
		m.results = results
	}

	if m.finishing {
		return done, nil
	}
	return shell(fmt.Sprintf("echo %d. >>ran; sleep 0.005; echo ok %[1]d", request.Number)), nil
}

// setFinishing says whether the model answers at once.
func (m *auditingModel) setFinishing(finishing bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.finishing = finishing
}

// BenchmarkKills kills and resumes one session 200 times. A step is lost if a command ran and the model is not shown
// it afterwards, or if a request lacks a result that an earlier request had.
func BenchmarkKills(b *testing.B) {
	model := &auditingModel{finishing: true}
	w := newWorkspace(b, model.reply)
	w.git("init", "-q")
	w.run("run", "start")

	model.setFinishing(false)
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		cmd := w.command("run", "-c", "go on")
		must(b, cmd.Start())
		time.Sleep(time.Duration(random.IntN(150_000)) * time.Microsecond)
		must(b, cmd.Process.Kill())
		_ = cmd.Wait()
		if cmd.ProcessState.Exited() {
			b.Fatalf("a resume ended by itself: %v", cmd.ProcessState)
		}
	}
	model.setFinishing(true)
	w.run("run", "-c", "finish")

	ran := strings.Fields(w.read("ran"))
	shownCalls := strings.Join(model.calls, "\n")
	lost := model.lost
	for _, number := range ran {
		if !strings.Contains(shownCalls, "echo "+number+" ") {
			lost++
		}
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(ran)))
	runTwice := len(ran) - len(distinct)
	interrupted := strings.Count(strings.Join(model.results, "\n"), "interrupted")

	b.ReportMetric(float64(len(ran)), "commands")
	b.ReportMetric(float64(interrupted), "interrupted")
	b.ReportMetric(float64(lost), "lost")
	b.ReportMetric(float64(runTwice), "run-twice")
	if lost > 0 || runTwice > 0 {
		b.Error("a kill did harm")
	}
}

// BenchmarkLongRun takes 5,000 steps that each print about 1 kB, in a window of 128,000 tokens.
func BenchmarkLongRun(b *testing.B) {
	const totalSteps = 5000
	var pid atomic.Int64
	var steps int
	var lastRequest time.Time
	w := newWorkspace(b, func(request *modeltest.Request) (modeltest.Turn, error) {
		lastRequest = time.Now()
		if isSummary := request.NoTools; isSummary || steps == totalSteps {
			return done, nil
		}

		steps++
		if steps == 1000 || steps == 3000 || steps == totalSteps {
			b.ReportMetric(peakMB(pid.Load()), fmt.Sprintf("peak-MB@%d", steps))
		}
		return shell(fmt.Sprintf("seq %d %d", 10000+steps, 10170+steps)), nil
	})
	w.runWatched(&pid, "run", "-q", "--max-iterations", "6000", "--context-window", "128000", "go")

	_, journal := w.journal()
	b.ReportMetric(float64(len(journal))/1e6, "journal-MB")
	b.ReportMetric(float64(bytes.Count(journal, []byte(`{"type":"compact"`))), "compactions")

	timeToResume := func() float64 {
		start := time.Now()
		w.run("run", "-c", "--context-window", "128000", "again")
		return milliseconds(lastRequest.Sub(start))
	}
	b.ReportMetric(medianOf5(timeToResume), "resume-ms")
}

// BenchmarkList lists 10,000 sessions.
func BenchmarkList(b *testing.B) {
	script := &modeltest.Script{Turns: []modeltest.Turn{shell("seq 2000"), done}}
	w := newWorkspace(b, script.Next)
	w.run("run", "go")

	path, journal := w.journal()
	for i := range 9999 {
		copyPath := filepath.Join(filepath.Dir(path), fmt.Sprintf("%016x.jsonl", i))
		must(b, os.WriteFile(copyPath, journal, 0o600))
	}
	b.ReportMetric(w.medianRun("sessions", "list"), "list-ms")
}
