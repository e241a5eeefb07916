package profile

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/text"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// load loads a profile from a file named p.yaml, with no config of the user's.
func load(t *testing.T, content string) (*Loaded, error) {
	t.Helper()
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	path := filepath.Join(t.TempDir(), "p.yaml")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return Load(Sources{Name: path})
}

func TestErrorsNameThePlaceAndTheFix(t *testing.T) {
	tests := []struct{ content, want string }{
		{"modl: x", `p.yaml:1: unknown key "modl"; did you mean "model"?`},
		{"limits:\n  zzz: 1", `p.yaml:2: unknown key "limits.zzz"; use one of: iterations, `},
		{"limits: {iterations: ten}", `p.yaml:1: limits.iterations: "ten" is not a whole number`},
		{"limits: {iterations: 1.5}", `"1.5" is not a whole number`},
		{"limits: {cost_usd: -1}", "too small"},
		{"limits: {cost_usd: .nan}", "not a number"},
		{"limits: {cost_usd: '1,5'}", "write it like 1.5"},
		{"limits: {timeout: 30}", "give a unit"},
		{"limits: 5", "expected `key: value` lines"},
		{"temperature: 3", "the most is 2"},
		{"model: [a]", "expected a single value"},
		{"model:x", "a space after each colon"},
		{"cache: 5m\ncache: 1h", "p.yaml:2: cache: already set on line 1"},
		{
			"limits:\n\titerations: 1",
			"p.yaml:2: not valid YAML: found character that cannot start any token; indent with spaces",
		},
		{"model: a/b\n---\nmodel: c/d", "second YAML document"},
		{"providers: {a: {base_url: '${NOT_SET}'}}", "p.yaml:1: providers.a.base_url: the variable NOT_SET is not set"},
		{"providers: {a: {base_url: 'host:1'}}", "must start with http"},
		{`providers: {a: {headers: {X: "a\nb"}}}`, "line break"},
		{"limits: &a {<<: *a}", "inside what it stands for"},
		{"extends: codr", `extends: no profile is named "codr"; did you mean "coder"?`},
		{"a\x00", "binary data"},
		{strings.Repeat("#", 2e6), "over the limit of 1 MB"},
	}
	for _, test := range tests {
		_, err := load(t, test.content)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.40q: got %v, want %q", test.content, err, test.want)
		}
	}
}

const cleanFile = `system_prompt: |
  two
  líneas
limits:
  iterations: 5
  timeout: 90s
secrets: [A]
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := load(t, cleanFile)
	must(t, err)
	if want.SystemPrompt != "two\nlíneas\n" || want.Limits.Iterations != 5 {
		t.Fatalf("the clean file gives %+v", want.Profile)
	}

	windows := strings.ReplaceAll(cleanFile, "\n", "\r\n")
	loose := strings.NewReplacer("5", `"5"`, "90s", "1m 30s", "[A]", "A").Replace(cleanFile) + "model:\n"
	variants := map[string]string{
		"BOM":              "\ufeff" + cleanFile,
		"CRLF":             windows,
		"UTF-16":           string(text.UTF16LE.Encode(windows)),
		"document markers": "---\n" + cleanFile + "...\n---\n",
		"loose values":     loose,
		"no-break spaces":  strings.ReplaceAll(cleanFile, " ", "\u00a0"),
		"no final newline": strings.TrimSuffix(cleanFile, "\n"),
	}
	for name, content := range variants {
		t.Run(name, func(t *testing.T) {
			got, err := load(t, content)
			must(t, err)
			if !reflect.DeepEqual(got.Profile, want.Profile) {
				t.Errorf("got %+v, want %+v", got.Profile, want.Profile)
			}
		})
	}
}

func TestLatin1IsRefusedAtItsLine(t *testing.T) {
	_, err := load(t, strings.ReplaceAll(cleanFile, "í", "\xed"))
	if want := "p.yaml:3: not UTF-8"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestVariablesExpandOnlyWhereDocumented(t *testing.T) {
	t.Setenv("SET", "${AGAIN}")
	t.Setenv("EMPTY", "")
	loaded, err := load(t, "system_prompt: ${SET}\n"+
		"tools: {shell: {env: {Mixed.Case: '${SET} $SET ${EMPTY:-d} ${EMPTY}.'}}}")
	must(t, err)

	if loaded.SystemPrompt != "${SET}" {
		t.Errorf("the system prompt became %q", loaded.SystemPrompt)
	}
	if got := loaded.Tools.Shell.Env["Mixed.Case"]; got != "${AGAIN} $SET d ." {
		t.Errorf("the shell's variable is %q", got)
	}
}
