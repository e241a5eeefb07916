package flow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func FuzzFlow(f *testing.F) {
	f.Add("inputs: {n: {default: [1]}}\nsteps:\n- {id: a-b, run: 'echo {{.item}}', for_each: .inputs.n}\n- &s {id: c, needs: a-b, if: .steps.a-b.text, prompt: x, output_schema: {type: object}}\n")
	path := filepath.Join(f.TempDir(), "fuzzed.yaml")
	f.Fuzz(func(t *testing.T, content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if graph, err := Load(path); err == nil {
			graph.Mermaid()
		} else if !strings.Contains(err.Error(), "fuzzed") {
			t.Errorf("the error names no file: %v", err)
		}
	})
}
