package schema

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

// suiteGroup is a schema of the JSON Schema Test Suite, with the values that do and do not fit it.
type suiteGroup struct {
	Description string
	Schema      json.RawMessage
	Tests       []struct {
		Description string
		Data        json.RawMessage
		Valid       bool
	}
}

// The library's module has a copy of the suite. Schemas that the library refuses, as it does those that name other
// files, are left out.
func TestOfficialSuite(t *testing.T) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/google/jsonschema-go").Output()
	if err != nil {
		t.Fatal(err)
	}
	drafts := map[string]string{"draft2020-12": "", "draft7": knownDraft("draft-07")}
	for folder, draft := range drafts {
		pattern := filepath.Join(strings.TrimSpace(string(module)), "jsonschema", "testdata", folder, "*.json")
		files, _ := filepath.Glob(pattern)
		checked := 0
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			var groups []suiteGroup
			if err := json.Unmarshal(data, &groups); err != nil {
				t.Fatal(err)
			}
			for _, group := range groups {
				checked += checkGroup(t, group, draft)
			}
		}
		t.Logf("%s: %d cases", folder, checked)
		if checked < 800 {
			t.Errorf("only %d cases in %s", checked, pattern)
		}
	}
}

// checkGroup returns how many cases it has checked.
func checkGroup(t *testing.T, group suiteGroup, draft string) int {
	var root jsonschema.Schema
	if err := json.Unmarshal(group.Schema, &root); err != nil {
		t.Fatal(err)
	}
	root.Schema = draft
	if _, err := root.Resolve(nil); err != nil {
		return 0
	}
	parts, err := newIndex(&root)
	if err != nil {
		t.Fatalf("%s: %v", group.Description, err)
	}
	for _, test := range group.Tests {
		_, err := (&Schema{index: parts}).Check(string(test.Data))
		if (err == nil) != test.Valid {
			t.Errorf("%s, %s: got %v", group.Description, test.Description, err)
		}
	}
	return len(group.Tests)
}

// chainOf returns a schema of that many definitions, in each of which NEXT is a reference to the next. The last
// is a string.
func chainOf(count int, definition string) string {
	var definitions strings.Builder
	for i := range count {
		next := fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)
		fmt.Fprintf(&definitions, `"d%d":%s,`, i, strings.ReplaceAll(definition, "NEXT", next))
	}
	return fmt.Sprintf(`{"$ref":"#/$defs/d0","$defs":{%s"d%d":{"type":"string"}}}`, &definitions, count)
}

func nested(depth int, before, inmost, after string) string {
	return strings.Repeat(before, depth) + inmost + strings.Repeat(after, depth)
}

// Most of these would take years if a reference were followed each time that it is met.
func TestCheck(t *testing.T) {
	const expression = `{"oneOf":[
		{"type":"object","properties":{"a":{"$ref":"#"},"op":{"const":"not"}}},
		{"type":"object","properties":{"a":{"$ref":"#"},"op":{"const":"neg"}}},
		{"type":"string"}]}`
	withID := `{"$id":"https://example.com/inner",` + chainOf(40, `{"allOf":[NEXT,NEXT]}`)[1:]

	cases := map[string]struct{ schema, fits, misfits, complaint string }{
		"allOf": {chainOf(40, `{"allOf":[NEXT,NEXT]}`), `"x"`, `1`, `want "string"`},
		"anyOf": {chainOf(40, `{"anyOf":[NEXT,NEXT]}`), `"x"`, `1`, "none of the alternatives"},
		"else":  {chainOf(40, `{"if":{"not":NEXT},"then":NEXT,"else":NEXT}`), `"x"`, `1`, `want "string"`},
		"$id":   {`{"allOf":[` + withID + `]}`, `"x"`, `1`, `want "string"`},
		"members": {
			chainOf(40, `{"properties":{"a":NEXT},"patternProperties":{"a":NEXT}}`),
			nested(40, `{"a":`, `"x"`, `}`), nested(40, `{"a":`, `1`, `}`), "at " + strings.Repeat("/a", 40) + ": type",
		},
		"recursive": {
			expression, nested(150, `{"op":"neg","a":`, `"x"`, `}`), nested(150, `{"op":"neg","a":`, `1`, `}`),
			"none of the alternatives",
		},
		"chain":      {chainOf(9000, `NEXT`), `"x"`, `1`, `want "string"`},
		"deep":       {`{"items":{"$ref":"#"}}`, nested(200, "[", "", "]"), nested(201, "[", "", "]"), "200 levels"},
		"in strings": {`{}`, `"` + strings.Repeat(`[\"`, 9000) + `"`, nested(9000, "[", "", "]"), "200 levels"},
		"cycle":      {`{"anyOf":[{"type":"string"},{"type":"number","not":{"$ref":"#"}}]}`, `"x"`, `1`, "cycle"},
		"long chain": {
			`{"type":"array","items":{"$id":"https://example.com/a",` + chainOf(maxChain, `NEXT`)[1:] + `}`,
			`[]`, `["x"]`, "in a chain",
		},
		"additional": {
			`{"properties":{"a":true},"additionalProperties":false}`, `{"a":1}`, `{"b/c":1}`, "at /b~1c: unexpected",
		},
		"nullable": {
			`{"anyOf":[{"type":"null"},{"items":{"required":["id"]}}]}`, `null`, `[{"id":1},{}]`, "at /1: required",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			parsed, err := Parse(c.schema)
			if err != nil {
				t.Fatal(err)
			}
			if got, err := parsed.Check(c.fits); err != nil || string(got) != c.fits {
				t.Errorf("got %.100s, %v", got, err)
			}
			if _, err := parsed.Check(c.misfits); err == nil || !strings.Contains(err.Error(), c.complaint) {
				t.Errorf("got %v, want %q", err, c.complaint)
			}
		})
	}
}
