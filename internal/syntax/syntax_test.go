package syntax

import (
	"fmt"
	"strings"
	"testing"
)

func TestBroken(t *testing.T) {
	const (
		object   = "{\n  \"a\": 1\n}\n"
		mapping  = "a:\n  b: 1\n"
		program  = "package p\n\nfunc f() {}\n"
		workflow = "jobs:\n  test:\n    if: ${{ always() }}\n    name: ${{ matrix.os }}\n"
		script   = "run: |\n  {{ if .x }}\nname: a\n"
	)
	levels := []string{"a0: &a0 [x, x]\n"}
	for i := 1; i < 60; i++ {
		levels = append(levels, fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1))
	}
	bomb := strings.Join(levels, "")

	tests := []struct {
		name, path, before, after string
		// line is 0 if nothing is to be said.
		line int
	}{
		{"missing comma", "a.json", object, "{\n  \"a\": 1\n  \"b\": 2\n}\n", 3},
		{"trailing comma", "a.json", object, "{\n  \"a\": 1,\n}\n", 3},
		{"trailing comma in a new file", "a.json", "", "{\n  \"a\": \"//\",\n}\n", 3},
		{"cut short", "A.JSON", object, "{\n  \"a\": 1\n\n", 2},
		{"line break in a string", "a.json", object, "{\n  \"a\": \"x\ny\"\n}\n", 2},
		{"doubled brace", "a.json", object, "{{\"a\": 1}}", 1},
		{"comment in plain JSON", "a.json", object, "{\n  // one\n  \"a\": 1\n}\n", 2},
		{"comment in a new package.json", "package.json", "", "// one\n{}", 1},
		{"BOM and CRLF", "a.json", "\ufeff{}\r\n", "\ufeff{\r\n\"a\"\r\n}\r\n", 3},
		{"broken tsconfig", "tsconfig.json", "// c\n{}", "// c\n{\n\"a\": 1\n\"b\": 2}", 4},
		{"broken file with comments", "a.json", "// c\n{}", "// c\n{\n", 2},
		{"markup in strings", "a.json", `{"a": "{% x %}"}`, `{"a": "{% x %}" "b"}`, 1},
		{"sound JSON", "a.json", object, "\ufeff[1e999]", 0},
		{"already broken JSON", "a.json", "{", "{{", 0},
		{"first comment in a tsconfig", "tsconfig.app.json", object, "{\n  \"a\": 1, // one\n} // end", 0},
		{"editor settings", ".vscode/settings.json", object, "{\"a\": 1,}", 0},
		{"only comments", "a.jsonc", object, "// {}\n", 0},
		{"had comments", "a.json", "/* c */ {}", "/* c */ {\"a\": 1,}", 0},
		{"new with comments", "a.json", "", "// c\n{}", 0},
		{"JSON lines", "a.json", "", "{}\n{}\n", 0},
		{"JSON with placeholders", "a.json", object, `{"a": {{ count }}, "b": ${B}, "c": <%= c %>}`, 0},
		{"JSON with logic", "a.json", object, "{\n{% if a %}\"a\": 1{% endif %}\n}", 0},
		{"emptied", "a.json", object, " \n", 0},
		{"Latin-1", "a.json", object, "\"caf\xe9\"", 0},
		{"too deep", "a.json", object, strings.Repeat("[", 100_000), 0},
		{"too large", "a.json", object, "{" + strings.Repeat(" ", maxSize), 0},

		{"indentation", "a.yaml", mapping, "a:\n  b: 1\n  c: 2\n  d:\n    e: 1\n   f: 2\ng: 3\n", 6},
		{"tab", "a.yml", mapping, "a:\n\tb: 1\n", 2},
		{"first line", "a.yaml", mapping, "a: b: c\nd: 1\n", 1},
		{"open quote", "a.yaml", mapping, "a: 1\nb: \"x\nc: 2\nd: 3\n", 2},
		{"unknown alias", "a.yaml", mapping, "a: 1\nb: *c\nd: 1\n", 2},
		{"second document", "a.yaml", mapping, "a: 1\n---\nb: 1\n c: 2\n", 4},
		{"workflow", "ci.yml", workflow, workflow + "   env: ${{ env.A }}\n", 5},
		{"markup in a script", "a.yaml", script, script + " b: 1\n", 4},
		{"after many aliases", "a.yaml", bomb, bomb + "b: c: d\n", 61},
		{"documents", "a.yaml", mapping, "%YAML 1.2\n---\na: 1\n...\n---\n---\n- b\n", 0},
		{"tags", "a.yaml", mapping, "a: !Ref b\nc: !!python/name:d\ne: !reference [f, g]\n--- !u!1 &2\n", 0},
		{"Helm", "a.yaml", mapping, "{{- if .Values.a }}\na: 1\n{{- end }}\n", 0},
		{"Helm values", "a.yaml", mapping, "a: {{ include \"b\" . }}-c\nd: {{ .E }}:{{ .F }}\n", 0},
		{"Helm block", "a.yaml", mapping, "a: {{ toYaml .B | nindent 2 }}\n  c: 1\n", 0},
		{"Jinja", "a.yaml", "", "{% for a in b %}\n- {{ a }}\n{% endfor %}\n", 0},
		{"build variables", "a.yaml", mapping, "a: @project.version@\nb: {c: ${D}}\ne: %env(F)%\n", 0},
		{"already broken YAML", "a.yaml", "a: b: c\n", "a: b: d\n", 0},
		{"only a comment", "a.yaml", mapping, "\ufeff# nothing\n", 0},
		{"many aliases", "a.yaml", mapping, bomb, 0},
		{"deep YAML", "a.yaml", mapping, strings.Repeat("[", 100_000), 0},

		{"missing brace", "a.go", program, "package p\n\nfunc f() {\n\n", 3},
		{"no package", "a.go", "", "func f() {}\n", 1},
		{"line comment", "a.go", program, "package p\n//line b.y:90\nvar = 1\n", 3},
		{"nested literal", "a.go", program, "package p\n\nvar a = [][]int{{b, 2}} 3\n", 3},
		{"type error", "a.go", program, "\ufeffpackage p\n\nvar a int = \"b\"\n", 0},
		{"already broken Go", "a.go", "package", "package 1", 0},
		{"Go template", "a.go", "", "package {{.Name}}\n", 0},
		{"deep Go", "a.go", program, "package p\nvar a = " + strings.Repeat("(", 200_000), 0},

		{"another language", "a.json.tmpl", object, "{", 0},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			fault := Broken(test.path, test.before, test.after)
			line := 0
			if fault != nil {
				line = fault.Line
			}
			if line != test.line {
				t.Errorf("got %+v, want line %d", fault, test.line)
			}
		})
	}
}
