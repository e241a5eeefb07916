//go:build linux

package bench

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

const changedFile = "src/0/0/file0.txt"

// oneCallTurn is a workspace whose model makes one call, and then answers.
type oneCallTurn struct {
	*workspace
	call atomic.Pointer[modeltest.Turn]
	// thinking is how long the model takes over that call, in nanoseconds.
	thinking atomic.Int64
}

func newOneCallTurn(b *testing.B) *oneCallTurn {
	turn := &oneCallTurn{}
	turn.workspace = newWorkspace(b, func(request *modeltest.Request) (modeltest.Turn, error) {
		if len(request.Texts("result")) > 0 {
			return done, nil
		}
		time.Sleep(time.Duration(turn.thinking.Load()))
		return *turn.call.Load(), nil
	})
	return turn
}

// measure returns the time of a whole run but for the model's, and the peak memory of its largest process.
func (t *oneCallTurn) measure(variables ...string) (ms, peakMB float64) {
	cmd := t.command("run", "go")
	cmd.Env = append(cmd.Env, variables...)
	start := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.b.Fatalf("%v: %s", err, out)
	}
	ms = milliseconds(time.Since(start) - time.Duration(t.thinking.Load()))
	return ms, float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// undo also checks that the turn changed the file, and that this is taken back.
func (t *oneCallTurn) undo(want string) {
	if t.read(changedFile) == want {
		t.b.Fatal("the turn has changed nothing")
	}
	t.run("undo")
	if t.read(changedFile) != want {
		t.b.Fatal("the file has not been restored")
	}
}

func (t *oneCallTurn) storedMB() float64 {
	var size int64
	must(t.b, filepath.WalkDir(t.home, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	}))
	return float64(size) / 1e6
}

// commitFiles makes the workspace a clean, packed repository of files of about 4 kB, all different and 50 to a folder.
func (w *workspace) commitFiles(count int) {
	w.git("init", "-q", "-b", "main")
	importer := exec.Command("git", "-C", w.dir, "-c", "core.compression=1", "fast-import", "--quiet")
	input, err := importer.StdinPipe()
	must(w.b, err)
	must(w.b, importer.Start())

	stream := bufio.NewWriter(input)
	fmt.Fprint(stream, "commit refs/heads/main\ncommitter bench <bench@example.com> 0 +0000\ndata 0\n")
	random := rand.New(rand.NewPCG(1, 2))
	for i := range count {
		content := []byte("first\n")
		for range 200 {
			content = fmt.Appendf(content, "value%d = %d\n", random.IntN(1000), random.Uint32())
		}
		fmt.Fprintf(stream, "M 644 inline src/%d/%d/file%d.txt\ndata %d\n%s\n", i/2500, i/50, i, len(content), content)
	}
	must(w.b, stream.Flush())
	must(w.b, input.Close())
	must(w.b, importer.Wait())
	w.git("reset", "-q", "--hard")

	// Git reads again each file that is as young as its index, which would flatter the comparison.
	time.Sleep(2 * time.Second)
	w.git("status")
	syscall.Sync()
}

var (
	editByTool = modeltest.Turn{Calls: []modeltest.Call{{
		Name: "file_edit",
		Args: `{"file_path": "` + changedFile + `", "old_string": "first", "new_string": "second"}`,
	}}}
	editBySed    = shell("sed -i s/first/second/ " + changedFile)
	editByScript = shell("perl -pi -e s/first/second/ " + changedFile)
)

// BenchmarkSnapshot times whole turns that change one file in a large repository, as multiples of `git status`.
func BenchmarkSnapshot(b *testing.B) {
	for _, files := range []int{30_000, 100_000} {
		b.Run(strconv.Itoa(files), func(b *testing.B) {
			turn := newOneCallTurn(b)
			turn.commitFiles(files)
			status := medianOf5(func() float64 {
				start := time.Now()
				turn.git("status")
				return milliseconds(time.Since(start))
			})
			b.ReportMetric(status, "git-status-ms")

			turn.report("tool", editByTool, status)
			turn.report("sed", editBySed, status)
			turn.report("script", editByScript, status)
			turn.thinking.Store(int64(3 * time.Second))
			turn.report("thought-script", editByScript, status)
		})
	}
}

// report gives each first turn an empty store, and then takes one more turn with the last of those.
func (t *oneCallTurn) report(name string, call modeltest.Turn, statusMS float64) {
	t.call.Store(&call)
	original := t.read(changedFile)
	var peakMB, storedMB float64
	first := medianOf5(func() float64 {
		t.home = t.b.TempDir()
		ms, peak := t.measure()
		peakMB = max(peakMB, peak)
		storedMB = t.storedMB()
		t.undo(original)
		return ms
	})
	later := medianOf5(func() float64 {
		ms, peak := t.measure()
		peakMB = max(peakMB, peak)
		t.undo(original)
		return ms
	})
	t.b.ReportMetric(first/statusMS, name+"-first-x")
	t.b.ReportMetric(later/statusMS, name+"-later-x")
	t.b.ReportMetric(storedMB, name+"-stored-MB")
	t.b.ReportMetric(peakMB, name+"-peak-MB")
}

// BenchmarkLargeFiles takes the peak memory of a turn beside eight untracked files of 45 MB, with 64 threads.
func BenchmarkLargeFiles(b *testing.B) {
	turn := newOneCallTurn(b)
	turn.commitFiles(10)
	for i := range 8 {
		file, err := os.Create(filepath.Join(turn.dir, fmt.Sprint("large", i)))
		must(b, err)
		_, err = io.CopyN(file, rand.NewChaCha8([32]byte{byte(i)}), 45_000_000)
		must(b, errors.Join(err, file.Close()))
	}
	time.Sleep(time.Second)

	original := turn.read(changedFile)
	for name, call := range map[string]modeltest.Turn{"tool": editByTool, "script": editByScript} {
		turn.home = b.TempDir()
		turn.call.Store(&call)
		ms, peakMB := turn.measure("GOMAXPROCS=64")
		b.ReportMetric(ms, name+"-ms")
		b.ReportMetric(peakMB, name+"-peak-MB")
		turn.undo(original)
	}
}
