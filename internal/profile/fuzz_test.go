package profile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A profile is either refused by name or loaded, and then its agents are too.
func FuzzProfile(f *testing.F) {
	f.Add("extends: chat\nlimits: {timeout: 1m 30s, cost_usd: '2'}\nagents: {a: &x {extends: ops}, b: *x}\nproviders: {p: {base_url: '${NONE:-http://h}'}}\n")
	f.Add("\ufeffhooks:\r\n  postRun: [{command: x}]\r\ndatabases: {d: {dsn: 'sqlite:x'}}\r\nknowledge: {sources: [a]}\r\n<<: {cache: 1h}")
	f.Setenv("XDG_CONFIG_HOME", f.TempDir())
	path := filepath.Join(f.TempDir(), "fuzzed.yaml")
	f.Fuzz(func(t *testing.T, content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		p, err := Load(Sources{Name: path})
		if err != nil {
			if !strings.Contains(err.Error(), "fuzzed") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		for name := range p.Agents {
			_, _ = p.Agent(name) // what it extends may not exist
		}
	})
}
