//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// These tests give small inputs that stand for a great deal of work, and assert the result.

const tooDeep = "nested more than 200 levels deep"

func TestSchemasThatMultiply(t *testing.T) {
	t.Parallel()
	answers := []modeltest.Turn{{Text: nested(9000, "[", "", "]")}, {Text: `{}`}, {Text: `{"id":1}`}}
	for _, args := range [][]string{{"run", "--output-schema", "s.json", "go"}, {"flow", "run", "flow.yaml"}} {
		r := newRig(t, answers...)
		r.write("flow.yaml", "steps: [{id: a, prompt: go, output_schema: s.json}]")
		r.write("s.json", multiplyingSchema(40, 2))
		includes(t, r.expect(0, args...), `{"id":1}`)
		includes(t, r.lastRequest(), tooDeep, "missing properties")

		r.write("s.json", nested(9000, `{"items":`, `{}`, `}`))
		includes(t, r.expect(event.ExitUsage, args...), "s.json", tooDeep)
	}
}

func TestMCPSchemasThatMultiply(t *testing.T) {
	t.Parallel()
	call := modeltest.Call{Name: "mcp__fake__inside", Args: `{"a":{"id":1}}`}
	r := newRig(t, modeltest.Turn{Calls: []modeltest.Call{call}}, modeltest.Turn{Text: "done"})
	r.write("mcp.json", `{"mcpServers":{"fake":{"command":"fake-mcp","args":["tangled"]}}}`)
	out := r.expect(0, "run", "--mcp-config", "mcp.json", "--allow", "mcp__fake", "go")
	includes(t, out, `"deep" is left out`, tooDeep, `"doubling" is left out`, `"fanning" is left out`)
	includes(t, r.lastRequest(), "called inside")
}

func TestYAMLThatMultiplies(t *testing.T) {
	t.Parallel()
	levels := func(count int) string {
		var config strings.Builder
		config.WriteString("agents:\n  l0: &l0 {description: x}\n")
		for level := 1; level <= count; level++ {
			var agents []string
			for i := range 20 {
				agents = append(agents, fmt.Sprintf("a%d: *l%d", i, level-1))
			}
			fmt.Fprintf(&config, "  l%d: &l%[1]d {agents: {%s}}\n", level, strings.Join(agents, ", "))
		}
		return config.String()
	}
	const tooLarge = "too large once its YAML aliases are expanded"
	refused := []struct{ content, message string }{
		{levels(7), tooLarge},
		{levels(4), tooLarge},
		{"a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 200) + "]", tooLarge},
		{"agents: &a {x: {agents: *a}}", "inside what it stands for"},
		{"a: " + nested(9000, "[", "", "]"), tooDeep},
		{"a: &a " + nested(150, "[", "", "]") + "\nb: " + nested(150, "[", "*a", "]"), tooDeep},
	}

	r := newRig(t, modeltest.Turn{Text: "done"})
	must(t, os.Mkdir(filepath.Join(r.dir, ".bamboo"), 0o700))
	for _, c := range refused {
		r.write("file.yaml", c.content)
		includes(t, r.expect(event.ExitUsage, "run", "--profile", "file.yaml", "go"), "file.yaml:", c.message)
		includes(t, r.expect(event.ExitUsage, "flow", "check", "file.yaml"), "file.yaml:", c.message)
	}
	r.write(".bamboo/config.yaml", levels(7))
	includes(t, r.expect(event.ExitUsage, "run", "go"), "config.yaml:", tooLarge)
	r.write(".bamboo/config.yaml", levels(2))
	includes(t, r.expect(0, "run", "--trust", "go"), "done")
}

func TestHugeFrontMatterIsLeftOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "done"})
	must(t, os.MkdirAll(filepath.Join(r.dir, ".claude/skills/a"), 0o700))
	r.write(".claude/skills/a/SKILL.md", "---\n"+strings.Repeat("k: 1\n", 60_000)+"---\nbody")
	includes(t, r.expect(0, "run", "--trust", "go"), "front matter is over the limit of 50 kB", "done")
}

func writeOf(content string) modeltest.Turn {
	call := modeltest.Call{Name: "file_write", Args: `{"file_path":"f","content":{"a":` + content + `}}`}
	return modeltest.Turn{Calls: []modeltest.Call{call}}
}

// nativeModels are one for each protocol that keeps a reply in its own form, and so holds its arguments twice.
var nativeModels = []string{models[modeltest.Messages], models[modeltest.Responses]}

func TestDeepArgumentsGetAnErrorResult(t *testing.T) {
	t.Parallel()
	for _, model := range nativeModels {
		for _, depth := range []int{201, 4999, 9996, 9998, 20_000} {
			deep := writeOf(nested(depth-2, "[", "", "]"))
			r := newRig(t, deep, modeltest.Turn{Text: "done"}, modeltest.Turn{Text: "resumed"})
			for line := range strings.Lines(r.expect(0, "run", "--model", model, "-o", "stream-json", "go")) {
				if !json.Valid([]byte(line)) {
					t.Errorf("%s, %d deep: not JSON: %.100s", model, depth, line)
				}
			}
			includes(t, r.expect(0, "run", "--model", model, "-c", "again"), "resumed")
			includes(t, r.lastRequest(), tooDeep)
			if r.exists("f") {
				t.Errorf("%s, %d deep: the call ran", model, depth)
			}
		}
	}

	r := newRig(t, writeOf(nested(198, "[", "", "]")), modeltest.Turn{Text: "done"})
	r.expect(0, "run", "go")
	includes(t, r.await("f"), nested(198, "[", "", "]"))
}

// An earlier release wrote deep arguments to the journal as they came.
func TestSessionWithDeepArgumentsOpens(t *testing.T) {
	t.Parallel()
	for _, model := range nativeModels {
		r := newRig(t, writeOf("[123456789]"), modeltest.Turn{Text: "first answer"}, modeltest.Turn{Text: "resumed"})
		data := r.useDataFolder()
		r.expect(0, "run", "--model", model, "go")

		journals, err := filepath.Glob(filepath.Join(data, "sessions", "*.jsonl"))
		must(t, err)
		journal, err := os.ReadFile(journals[0])
		must(t, err)
		includes(t, string(journal), "[123456789]")
		deepened := strings.ReplaceAll(string(journal), "[123456789]", nested(9996, "[", "", "]"))
		must(t, os.WriteFile(journals[0], []byte(deepened), 0o600))

		includes(t, r.expect(0, "sessions", "show"), "first answer")
		includes(t, r.expect(0, "run", "--model", model, "-c", "again"), "resumed")
		includes(t, r.lastRequest(), "first answer")
	}
}

func TestDeepRowFailsAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "second row"})
	r.write("rows.jsonl", `{"prompt":"a","x":`+nested(9000, "[", "", "]")+"}\n"+`{"prompt":"b"}`)
	includes(t, r.expect(1, "batch", "rows.jsonl"), tooDeep, "second row")
}

func TestEmptyInputsGetAMessage(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, content := range []string{"", "\ufeff\r\n", "# to do\n", "---\n"} {
		r.write("p.yaml", content)
		r.serveTurns(modeltest.Turn{Text: "done"})
		includes(t, r.expect(0, "run", "-q", "--profile", "p.yaml", "go"), "p.yaml is empty")
	}
	r.serveTurns(modeltest.Turn{Text: "one"}, modeltest.Turn{Text: "two"})
	includes(t, r.expect(event.ExitUsage, "run", "--profile", r.fifo("pipe.yaml"), "go"), "is a pipe, and it was empty")

	// A pipe that has a writer is waited for, and a config need not say anything.
	out, err := r.program("bash", "-c", `bamboo run --profile <(sleep 0.2; echo "system_prompt: piped") go`).Output()
	must(t, err)
	includes(t, string(out), "one")
	includes(t, r.lastRequest(), "piped")
	must(t, os.Mkdir(filepath.Join(r.dir, ".bamboo"), 0o700))
	r.write(".bamboo/config.yaml", "")
	includes(t, r.expect(0, "run", "--trust", "go"), "two")

	for name, content := range map[string]string{"a.jsonl": "", "b.jsonl": "\n\n", "c.csv": "prompt\n"} {
		r.write(name, content)
		includes(t, r.expect(0, "batch", "-q", name), name+" has no rows")
	}
	includes(t, r.expect(0, "batch", "-"), "standard input has no rows")
}

func TestJSONOnATerminalHasItsControlsEscaped(t *testing.T) {
	t.Parallel()
	const steering = "a\u009b2J\u202e\u2066\u0085\u007f\u2028z"
	const escaped = `a\u009b2J\u202e\u2066\u0085\u007f\u2028z`
	r := newRig(t, slices.Repeat([]modeltest.Turn{{Text: `"` + steering + `"`}}, 8)...)
	r.write("rows.jsonl", `{"prompt":"go"}`)
	r.write("flow.yaml", "steps: [{id: a, prompt: go}]")
	r.write("s.json", "{}")
	r.write("f", steering)
	r.expect(0, "cron", "add", "--name", "job", "--cron", "@daily", steering)

	commands := [][]string{
		{"batch", "rows.jsonl"},
		{"flow", "run", "flow.yaml", "-o", "json"},
		{"run", "go", "-o", "stream-json"},
		{"run", "go", "--output-schema", "s.json"},
		{"run", "go", "-o", "json"},
		{"sessions", "show", "-o", "json"},
		{"sessions", "export"},
		{"cron", "list", "-o", "json"},
		{"tools", "call", "file_read", `{"file_path":"f"}`, "-o", "json"},
		{"profile", "show", "--system-prompt", steering, "-o", "json"},
	}
	for _, args := range commands {
		cmd := r.command(args...)
		tty, err := pty.Start(cmd)
		must(t, err)
		screen, _ := io.ReadAll(tty) // It ends with EIO.
		must(t, tty.Close())
		if err := cmd.Wait(); err != nil {
			t.Fatalf("%q: %v: %s", args, err, screen)
		}
		if !strings.Contains(string(screen), escaped) || strings.ContainsAny(string(screen), "\u009b\u202e\u2066") {
			t.Errorf("%q printed %q", args, screen)
		}
	}
	includes(t, r.expect(0, "run", "go", "-o", "json"), "\u009b2J\u202e") // A pipe gets them as they are.
}

func TestLogHasItsControlsEscaped(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("echo \u202e"), modeltest.Turn{Text: "done"})
	r.expect(0, "run", "--log-file", "log", "go")
	includes(t, r.await("log"), `echo \u202e`)
	excludes(t, r.await("log"), "\u202e")
}
