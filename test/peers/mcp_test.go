//go:build peers

// Package peers holds the slow suites against outside programs, which CI has no time for. `make test-peers` installs
// those programs; without them these tests fail.
package peers

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Nothing is retried. The scenario sse-retry times a reconnection to within milliseconds, so it needs an idle machine.
func TestMCPConformance(t *testing.T) {
	runner, err := filepath.Abs("node_modules/.bin/conformance")
	if err != nil {
		t.Fatal(err)
	}
	client := filepath.Join(t.TempDir(), "client")
	build := exec.CommandContext(t.Context(), "go", "build", "-tags", "peers", "-o", client, "./mcpclient")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}

	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		t.Run(revision, func(t *testing.T) {
			cmd := exec.CommandContext(t.Context(), runner, "client", "--command", client, "--requirements", revision)
			cmd.Dir = t.TempDir()
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
			out, err := cmd.CombinedOutput()

			_, summary, _ := strings.Cut(string(out), "SUITE SUMMARY")
			if err != nil || summary == "" {
				t.Fatalf("%v\n%s", err, out)
			}
			t.Log(summary)
		})
	}

	const extension = "auth/client-credentials-basic"
	t.Run(extension, func(t *testing.T) {
		cmd := exec.CommandContext(t.Context(), runner, "client", "--command", client, "--scenario", extension)
		cmd.Dir = t.TempDir()
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "PASSED") {
			t.Fatalf("%v\n%s", err, out)
		}
	})
}
