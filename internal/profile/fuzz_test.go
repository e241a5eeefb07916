package profile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A profile is either loaded, or refused with an error that names its file. Loading its agents does not panic.
func FuzzProfile(f *testing.F) {
	f.Add("extends: chat\n" +
		"limits: {timeout: 1m 30s, cost_usd: '2'}\n" +
		"agents: {a: &x {extends: ops}, b: *x}\n" +
		"providers: {p: {base_url: '${NONE:-http://h}'}}\n")
	f.Add("\ufeffhooks:\r\n" +
		"  postRun: [{command: x}]\r\n" +
		"databases: {d: {dsn: 'sqlite:x'}}\r\n" +
		"knowledge: {sources: [a]}\r\n" +
		"<<: {cache: 1h}")
	f.Setenv("XDG_CONFIG_HOME", f.TempDir())
	path := filepath.Join(f.TempDir(), "fuzzed.yaml")

	f.Fuzz(func(t *testing.T, content string) {
		must(t, os.WriteFile(path, []byte(content), 0o600))

		loaded, err := Load(Sources{Name: path})
		if err != nil {
			if !strings.Contains(err.Error(), "fuzzed") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		for name := range loaded.Agents {
			_, _ = loaded.Agent(name) // What it extends may not exist.
		}
	})
}
