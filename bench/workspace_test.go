//go:build linux

// Package bench measures the built binary against a scripted model that answers at once.
// `make bench` runs each benchmark once, and the manual has the figures.
package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// workspace is a folder to run bamboo in, with a home and a model of its own.
type workspace struct {
	b        *testing.B
	binary   string
	dir      string
	home     string
	modelURL string
}

func newWorkspace(b *testing.B, script func(*modeltest.Request) (modeltest.Turn, error)) *workspace {
	binary, err := filepath.Abs("../bin/bamboo")
	must(b, err)

	server := modeltest.Start(script)
	b.Cleanup(func() {
		server.Close()
		if violations := server.Violations(); len(violations) > 0 {
			b.Errorf("invalid requests: %q", violations)
		}
	})

	b.ReportMetric(0, "ns/op") // This hides it. Each benchmark reports figures of its own.
	return &workspace{
		b:        b,
		binary:   binary,
		dir:      b.TempDir(),
		home:     b.TempDir(),
		modelURL: server.URL,
	}
}

func (w *workspace) command(args ...string) *exec.Cmd {
	cmd := exec.Command(w.binary, args...)
	cmd.Dir = w.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + w.home,
		"ANTHROPIC_API_KEY=bench",
		"ANTHROPIC_BASE_URL=" + w.modelURL,
	}
	return cmd
}

// run runs bamboo, and returns the milliseconds that it took.
func (w *workspace) run(args ...string) float64 {
	start := time.Now()
	if out, err := w.command(args...).CombinedOutput(); err != nil {
		w.b.Fatalf("%v: %s", err, out)
	}
	return milliseconds(time.Since(start))
}

// medianRun runs bamboo five times, and returns the median in milliseconds.
func (w *workspace) medianRun(args ...string) float64 {
	return medianOf5(func() float64 { return w.run(args...) })
}

// runWatched runs bamboo, and stores the id of its process so that the model's script can look at that.
func (w *workspace) runWatched(pid *atomic.Int64, args ...string) {
	cmd := w.command(args...)
	must(w.b, cmd.Start())
	pid.Store(int64(cmd.Process.Pid))
	must(w.b, cmd.Wait())
}

func (w *workspace) git(args ...string) {
	must(w.b, exec.Command("git", append([]string{"-C", w.dir}, args...)...).Run())
}

func (w *workspace) write(name string, content []byte) {
	path := filepath.Join(w.dir, name)
	must(w.b, os.MkdirAll(filepath.Dir(path), 0o755))
	must(w.b, os.WriteFile(path, content, 0o644))
}

func (w *workspace) read(name string) string {
	content, err := os.ReadFile(filepath.Join(w.dir, name))
	must(w.b, err)
	return string(content)
}

// journal returns the path and the content of the only session so far.
func (w *workspace) journal() (string, []byte) {
	paths, err := filepath.Glob(w.home + "/.local/share/bamboo/sessions/*.jsonl")
	must(w.b, err)
	content, err := os.ReadFile(paths[0])
	must(w.b, err)
	return paths[0], content
}

// done is the reply that ends a turn.
var done = modeltest.Turn{Text: "Done"}

// shell is a reply that thinks and then runs a command.
func shell(command string) modeltest.Turn {
	call := modeltest.Call{Name: "shell", Args: `{"command":` + strconv.Quote(command) + `}`}
	return modeltest.Turn{Thinking: "Next.", Calls: []modeltest.Call{call}}
}

// peakMB returns the most memory that a process has had resident, or zero if it has ended.
func peakMB(pid int64) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, found := strings.Cut(string(status), "VmHWM:")
	if !found {
		return 0
	}
	kibibytes, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	return kibibytes * 1024 / 1e6
}

// peakMBWithChildren adds the peak memory of a process to that of all its descendants, the sandbox's launcher among
// them.
func peakMBWithChildren(pid int64) float64 {
	total := peakMB(pid)
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			childPID, _ := strconv.ParseInt(child, 10, 64)
			total += peakMBWithChildren(childPID)
		}
	}
	return total
}

func milliseconds(d time.Duration) float64 {
	return float64(d.Microseconds()) / 1000
}

func median(values []float64) float64 {
	return percentile(values, 50)
}

func percentile(values []float64, percent int) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[len(sorted)*percent/100]
}

func medianOf5(measure func() float64) float64 {
	var values []float64
	for range 5 {
		values = append(values, measure())
	}
	return median(values)
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
