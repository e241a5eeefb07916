package tools

import (
	"encoding/json"
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
)

// Arguments that have been coerced are still JSON.
func FuzzArguments(f *testing.F) {
	type arguments struct {
		Path  string   `json:"path"`
		Count int      `json:"count,omitempty"`
		All   bool     `json:"all,omitempty"`
		Names []string `json:"names,omitempty"`
	}
	f.Add(`{"path": 1, "count": "2", "all": "true", "names": "[\"a\"]"}`)
	f.Add(`{"path": "a", "count": null}`)

	schema := schemaOf[arguments]()
	f.Fuzz(func(t *testing.T, input string) {
		call := llm.NewCall("id", "name", input)
		conformed, err := conform(schema, call.Input)
		if err == nil && !json.Valid(conformed) {
			t.Errorf("%s became %s", input, conformed)
		}
	})
}
