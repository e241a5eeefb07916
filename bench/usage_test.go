//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// BenchmarkUsage reports on 10,000 copies of a session of 20 steps and about 100 kB, which is a gigabyte in all.
// Those that were killed, or written by an older bamboo, do not end with their totals and are read whole.
func BenchmarkUsage(b *testing.B) {
	w := newWorkspace(b, func(request *modeltest.Request) (modeltest.Turn, error) {
		step := len(request.Texts("result"))
		if step == 20 {
			return done, nil
		}
		return shell(fmt.Sprintf("seq %d %d", 10000+step, 10540+step)), nil
	})
	w.run("run", "go")
	path, ended := w.journal()
	b.ReportMetric(float64(len(ended))/1000, "journal-kB")

	measure := func(kind string, journal []byte) {
		must(b, os.WriteFile(path, journal, 0o600))
		for i := range 9999 {
			copyPath := filepath.Join(filepath.Dir(path), fmt.Sprintf("%016x.jsonl", i))
			must(b, os.WriteFile(copyPath, journal, 0o600))
		}
		b.ReportMetric(w.run("usage"), kind+"-first-ms")
		b.ReportMetric(w.medianRun("usage"), kind+"-usage-ms")
		b.ReportMetric(w.medianRun("sessions", "list"), kind+"-list-ms")
		evict(b, filepath.Dir(path))
		b.ReportMetric(w.run("usage"), kind+"-from-disk-ms")
	}
	usageAndTotals := regexp.MustCompile(`(?m)^\{"type":"usage".*\n|"totals":\{.*"folder":"[^"]*"\},`)
	measure("ended", ended)
	measure("older", usageAndTotals.ReplaceAll(ended, nil))
	measure("killed", ended[:bytes.LastIndex(ended, []byte(`{"type":"end"`))])
}

// evict takes the contents of a folder's files out of the kernel's page cache.
func evict(b *testing.B, folder string) {
	unix.Sync() // Pages that have yet to be written would stay.
	entries, err := os.ReadDir(folder)
	must(b, err)
	for _, entry := range entries {
		file, err := os.Open(filepath.Join(folder, entry.Name()))
		must(b, err)
		must(b, unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
		must(b, file.Close())
	}
}
