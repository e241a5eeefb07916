package flow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const seedFlow = `inputs: {n: {default: [1]}}
steps:
- {id: a-b, run: 'echo {{.item}}', for_each: .inputs.n}
- &s {id: c, needs: a-b, if: .steps.a-b.text, prompt: x, output_schema: {type: object}}
- {id: d, needs: c, when: failed, if: not (eq 1 .inputs.n), approval: y}
- {id: e, needs: [c, d], run: z, env: {A: '{{.inputs.n}}'}, cwd: .}
`

// A flow is either refused with the name of its file, or can be drawn with all its steps.
func FuzzFlow(f *testing.F) {
	f.Add(seedFlow)
	path := filepath.Join(f.TempDir(), "fuzzed.yaml")
	f.Fuzz(func(t *testing.T, content string) {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}

		graph, err := Load(path)
		if err != nil {
			if !strings.Contains(err.Error(), "fuzzed") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}

		for _, warning := range graph.Warnings() {
			if !strings.Contains(warning, "fuzzed") {
				t.Errorf("the warning names no file: %s", warning)
			}
		}

		drawing := graph.Mermaid()
		for _, id := range graph.IDs() {
			if !strings.Contains(drawing, `["`+id) && !strings.Contains(drawing, `{"`+id) {
				t.Errorf("the step %s is not drawn:\n%s", id, drawing)
			}
		}
	})
}
