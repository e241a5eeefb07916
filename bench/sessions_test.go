//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// Each command appends its own number to a file. A step is lost if a command ran and the model is
// not shown it afterwards, or if a request lacks a result that an earlier request had.
func BenchmarkKills(b *testing.B) {
	var mu sync.Mutex
	var calls, results []string
	lost, finish := 0, false
	s := newSite(b, func(r *modeltest.Request) (modeltest.Turn, error) {
		mu.Lock()
		defer mu.Unlock()
		// A request from a process that has just been killed may arrive after its successor's.
		if now := r.Texts("result"); len(now) >= len(results) || finish {
			if len(now) < len(results) || !slices.Equal(now[:len(results)], results) {
				lost++
			}
			calls, results = r.Texts("call"), now
		}
		if finish {
			return done, nil
		}
		return shell(fmt.Sprintf("echo %d. >>ran; sleep 0.005; echo ok %[1]d", r.Number)), nil
	})
	must(b, exec.Command("git", "init", "-q", s.dir).Run())
	finish = true
	s.time("run", "start")
	finish = false
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		cmd := s.command("run", "-c", "go on")
		must(b, cmd.Start())
		time.Sleep(time.Duration(random.IntN(150_000)) * time.Microsecond)
		must(b, cmd.Process.Kill())
		if _ = cmd.Wait(); cmd.ProcessState.Exited() {
			b.Fatalf("a resume ended by itself: %v", cmd.ProcessState)
		}
	}
	mu.Lock()
	finish = true
	mu.Unlock()
	s.time("run", "-c", "finish")
	data, err := os.ReadFile(s.dir + "/ran")
	must(b, err)
	ran := strings.Fields(string(data))
	history := strings.Join(calls, "\n")
	for _, number := range ran {
		if !strings.Contains(history, "echo "+number+" ") {
			lost++
		}
	}
	twice := len(ran) - len(slices.Compact(slices.Sorted(slices.Values(ran))))
	b.ReportMetric(float64(len(ran)), "commands")
	b.ReportMetric(float64(strings.Count(strings.Join(results, "\n"), "interrupted")), "interrupted")
	b.ReportMetric(float64(lost), "lost")
	b.ReportMetric(float64(twice), "run-twice")
	if lost+twice > 0 {
		b.Error("a kill did harm")
	}
}

// Each step prints about 1 kB, and the window is 128,000 tokens.
func BenchmarkLongRun(b *testing.B) {
	var pid, steps int
	var started sync.WaitGroup
	var resumed time.Time
	started.Add(1)
	s := newSite(b, func(r *modeltest.Request) (modeltest.Turn, error) {
		started.Wait()
		if resumed = time.Now(); r.NoTools || steps == 5000 {
			return done, nil
		}
		if steps++; steps == 1000 || steps == 3000 || steps == 5000 {
			b.ReportMetric(residentMB(pid), fmt.Sprintf("peak-MB@%d", steps))
		}
		return shell(fmt.Sprintf("seq %d %d", 10000+steps, 10170+steps)), nil
	})
	cmd := s.command("run", "-q", "--max-iterations", "6000", "--context-window", "128000", "go")
	must(b, cmd.Start())
	pid = cmd.Process.Pid
	started.Done()
	must(b, cmd.Wait())
	journal, err := os.ReadFile(s.journal())
	must(b, err)
	b.ReportMetric(float64(len(journal))/1e6, "journal-MB")
	b.ReportMetric(float64(bytes.Count(journal, []byte(`{"type":"compact"`))), "compactions")
	b.ReportMetric(medianOf5(func() float64 {
		start := time.Now()
		s.time("run", "-c", "--context-window", "128000", "again")
		return milliseconds(resumed.Sub(start))
	}), "resume-ms")
}

func BenchmarkList(b *testing.B) {
	s := newSite(b, (&modeltest.Script{Turns: []modeltest.Turn{shell("seq 2000"), done}}).Next)
	s.time("run", "go")
	path := s.journal()
	journal, err := os.ReadFile(path)
	must(b, err)
	for i := range 9999 {
		must(b, os.WriteFile(fmt.Sprintf("%s/%016x.jsonl", filepath.Dir(path), i), journal, 0o600))
	}
	b.ReportMetric(medianOf5(func() float64 { return s.time("sessions", "list") }), "list-ms")
}

// The cost is that of a turn that writes one file, less the same turn with --no-session.
func BenchmarkSnapshot(b *testing.B) {
	s := newSite(b, func(r *modeltest.Request) (modeltest.Turn, error) {
		if len(r.Texts("result")) > 0 {
			return done, nil
		}
		return shell("echo x >>changed"), nil
	})
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 10_000 { // of about 4 kB, all different
		var content []byte
		for range 200 {
			content = fmt.Appendf(content, "value%d = %d\n", random.IntN(1000), random.Uint32())
		}
		must(b, os.MkdirAll(fmt.Sprint(s.dir, "/", i/50), 0o755))
		must(b, os.WriteFile(fmt.Sprint(s.dir, "/", i/50, "/", i), content, 0o644))
	}
	must(b, exec.Command("sh", "-c", `cd "$0" && git init -q && git add .`, s.dir).Run())
	time.Sleep(3 * time.Second) // files any younger are read every time
	without := medianOf5(func() float64 { return s.time("run", "--no-session", "go") })
	b.ReportMetric(s.time("run", "go")-without, "first-turn-ms")
	b.ReportMetric(medianOf5(func() float64 { return s.time("run", "go") })-without, "later-turn-ms")
}
