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

// site is a workspace, a data folder and a model.
type site struct {
	b                 *testing.B
	binary, dir, home string
	url               string
}

func newSite(b *testing.B, script func(*modeltest.Request) (modeltest.Turn, error)) *site {
	binary, err := filepath.Abs("../bin/bamboo")
	must(b, err)
	server := modeltest.Start(script)
	b.Cleanup(func() {
		if server.Close(); len(server.Violations()) > 0 {
			b.Errorf("invalid requests: %q", server.Violations())
		}
	})
	b.ReportMetric(0, "ns/op")
	return &site{b, binary, b.TempDir(), b.TempDir(), server.URL}
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(s.binary, args...)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "ANTHROPIC_API_KEY=bench", "ANTHROPIC_BASE_URL=" + s.url}
	return cmd
}

// time runs bamboo and returns the milliseconds that it took.
func (s *site) time(args ...string) float64 {
	start := time.Now()
	if out, err := s.command(args...).CombinedOutput(); err != nil {
		s.b.Fatalf("%v: %s", err, out)
	}
	return milliseconds(time.Since(start))
}

func medianOf5(measure func() float64) float64 {
	return median([]float64{measure(), measure(), measure(), measure(), measure()})
}

func (s *site) journal() string {
	files, _ := filepath.Glob(s.home + "/.local/share/bamboo/sessions/*.jsonl")
	return files[0]
}

func shell(command string) modeltest.Turn {
	return modeltest.Turn{Thinking: "Next.", Calls: []modeltest.Call{{Name: "shell", Args: `{"command":` + strconv.Quote(command) + `}`}}}
}

var done = modeltest.Turn{Text: "Done"}

func residentMB(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	kB, _ := strconv.ParseFloat(strings.Fields(rest + " 0")[0], 64)
	return kB * 1024 / 1e6
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// treeMB adds the peak memory of a process to that of its children, the sandbox's launcher among them.
func treeMB(pid int) (total float64) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			n, _ := strconv.Atoi(child)
			total += residentMB(n)
		}
	}
	return total + residentMB(pid)
}

// watched runs bamboo, and lets the model's script know its process.
func (s *site) watched(pid *atomic.Int64, args ...string) {
	cmd := s.command(args...)
	must(s.b, cmd.Start())
	pid.Store(int64(cmd.Process.Pid))
	must(s.b, cmd.Wait())
}
