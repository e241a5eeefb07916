package profile

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/text"
)

func load(t *testing.T, content string) (*Loaded, error) {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	path := filepath.Join(t.TempDir(), "p.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(Sources{Name: path})
}

func TestErrorsNameThePlaceAndTheFix(t *testing.T) {
	for content, want := range map[string]string{
		"modl: x":                                  `p.yaml:1: unknown key "modl"; did you mean "model"?`,
		"limits:\n  zzz: 1":                        `p.yaml:2: unknown key "limits.zzz"; use one of: iterations, `,
		"limits: {iterations: ten}":                `p.yaml:1: limits.iterations: "ten" is not a whole number`,
		"limits: {iterations: 1.5}":                `"1.5" is not a whole number`,
		"limits: {cost_usd: -1}":                   "too small",
		"limits: {cost_usd: .nan}":                 "not a number",
		"limits: {cost_usd: '1,5'}":                "write it like 1.5",
		"limits: {timeout: 30}":                    "give a unit",
		"limits: 5":                                "expected `key: value` lines",
		"temperature: 3":                           "the most is 2",
		"model: [a]":                               "expected a single value",
		"model:x":                                  "a space after each colon",
		"cache: 5m\ncache: 1h":                     "p.yaml:2: cache: already set on line 1",
		"limits:\n\titerations: 1":                 "p.yaml:2: not valid YAML: found character that cannot start any token; indent with spaces",
		"model: a/b\n---\nmodel: c/d":              "second YAML document",
		"providers: {a: {base_url: '${NOT_SET}'}}": "p.yaml:1: providers.a.base_url: the variable NOT_SET is not set",
		"providers: {a: {base_url: 'host:1'}}":     "must start with http",
		`providers: {a: {headers: {X: "a\nb"}}}`:   "line break",
		"limits: &a {<<: *a}":                      "unknown key",
		"extends: codr":                            `extends: no profile is named "codr"; did you mean "coder"?`,
		"a\x00":                                    "binary data",
		strings.Repeat("#", 2e6):                   "over the limit of 1 MB",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", content, err, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "system_prompt: |\n  two\n  líneas\nlimits:\n  iterations: 5\n  timeout: 90s\nsecrets: [A]\n"
	want, err := load(t, clean)
	if err != nil || want.SystemPrompt != "two\nlíneas\n" || want.Limits.Iterations != 5 {
		t.Fatalf("%+v, %v", want, err)
	}
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, content := range map[string]string{
		"BOM":      "\ufeff" + clean,
		"CRLF":     windows,
		"UTF-16":   string(text.UTF16LE.Encode(windows)),
		"markers":  "---\n" + clean + "...\n---\n",
		"loose":    strings.NewReplacer("5", `"5"`, "90s", "1m 30s", "[A]", "A").Replace(clean) + "model:\n",
		"Latin-1":  strings.ReplaceAll(clean, "í", "\xed"),
		"pasted":   strings.ReplaceAll(clean, " ", "\u00a0"),
		"no final": strings.TrimSuffix(clean, "\n"),
	} {
		got, err := load(t, content)
		if name == "Latin-1" {
			if err == nil || !strings.Contains(err.Error(), "p.yaml:3: not UTF-8") {
				t.Errorf("%s: %v", name, err)
			}
		} else if err != nil || !reflect.DeepEqual(got.Profile, want.Profile) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
}

func TestVariablesExpandOnlyWhereDocumented(t *testing.T) {
	t.Setenv("SET", "${AGAIN}")
	t.Setenv("EMPTY", "")
	p, err := load(t, "system_prompt: ${SET}\ntools: {shell: {env: {Mixed.Case: '${SET} $SET ${EMPTY:-d} ${EMPTY}.'}}}")
	if err != nil || p.SystemPrompt != "${SET}" || p.Tools.Shell.Env["Mixed.Case"] != "${AGAIN} $SET d ." {
		t.Errorf("%+v, %v", p, err)
	}
}
