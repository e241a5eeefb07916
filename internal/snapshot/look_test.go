package snapshot

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkLook measures what a command's start or end costs in a large repository: a copy of Go's sources.
func BenchmarkLook(b *testing.B) {
	root := b.TempDir()
	sources := os.Getenv("BAMBOO_BENCH_TREE")
	if sources == "" {
		b.Skip("set BAMBOO_BENCH_TREE to a folder, such as $(go env GOROOT)")
	}
	if err := os.CopyFS(root, os.DirFS(sources)); err != nil {
		b.Fatal(err)
	}
	if err := os.MkdirAll(filepath.Join(root, gitName), 0o700); err != nil {
		b.Fatal(err)
	}
	time.Sleep(settleTime)

	turn := Store{dir: b.TempDir()}.Begin(&History{})
	if _, err := turn.CoverTree(b.Context(), root, nil); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := turn.Look(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(len(turn.tree.start)), "paths")
}
