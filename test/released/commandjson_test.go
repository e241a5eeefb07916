//go:build linux

package released

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// reporter describes what commands print with `-o json`.
type reporter struct {
	*workspace
	facts *facts
}

// report runs a command with more arguments. It describes the output, and states the exit code.
func (r reporter) report(command string, args ...string) output {
	r.t.Helper()
	words := append(strings.Fields(command), "-o", "json")
	out := r.run(append(words, args...)...)
	describeJSON(r.facts, command+" $", "", gjson.Parse(out.stdout))
	r.facts.state("%s: can exit %d", command, out.exitCode)
	return out
}

// probeCommandJSON states the fields of each command's `-o json`.
func probeCommandJSON(t *testing.T, f *facts) {
	groups := []func(reporter){
		reportSetUp, reportTools, reportSessions, reportMCP, reportKnowledge, reportCron, reportFlows, reportBatches,
	}
	for _, group := range groups {
		group(reporter{workspace: newWorkspace(t), facts: f})
	}
}

func reportSetUp(r reporter) {
	r.report("version")
	r.report("models", "--selected")
	r.report("models", "compat", "--base-url", r.modelURL+"/v1")
	r.report("profile init")
	r.report("trust")
	r.report("profile list")
	r.report("profile show")
	r.report("profile check", ".bamboo/config.yaml")

	// Which checks pass depends on the machine, so only the types are facts.
	for key, value := range r.run("doctor", "-o", "json").get("0").Map() {
		r.facts.state("doctor $[].%s: %s", key, jsonType(value))
	}
}

func reportTools(r reporter) {
	r.report("tools list")
	r.report("tools call", "file_write", `{"file_path": "note", "content": "new"}`)
	r.report("tools call", "file_read", `{"file_path": "missing"}`)
	r.report("tools call", "shell", `{"command": "rm note"}`)
	r.report("policy check", "shell", `{"command": "ls"}`)
	r.report("policy check", "shell", `{"command": "rm note"}`)
	r.report("policy check", "shell", `{"command": "ls"}`, "--deny", "shell")
}

func reportSessions(r reporter) {
	r.write("old", "before")
	r.commit()
	r.script(shell("echo after >old; echo made >new"))
	session := r.report("run", "go").get("session").Str
	r.report("sessions list")
	r.report("sessions show")

	r.report("undo", "--dry-run")
	r.write("new", "mine")
	r.report("undo")
	r.report("undo", "--force")
	r.report("undo")

	r.report("replay", session)
	r.report("sessions rm", session)
	r.report("sessions prune --dry-run", "--older-than", "0s")
	r.report("sessions prune", "--older-than", "0s")
}

func reportMCP(r reporter) {
	r.report("mcp add", "remote", startMCPServer(r.t, "Pings"))
	r.report("mcp add", "broken", "--", "false")
	r.report("mcp list")
	r.report("mcp login", "remote")
	r.report("mcp logout", "remote")
	r.report("mcp rm", "remote")
}

func reportKnowledge(r reporter) {
	r.write("docs/keys.md", "# Keys\n\nRotate the keys yearly.\n")
	r.write("docs/binary.txt", "\x00\x01\x02")
	r.report("knowledge add", "docs")
	r.report("knowledge search", "keys")
	r.report("knowledge list")
	r.report("knowledge rm", "docs")
}

func reportCron(r reporter) {
	r.report("cron add", "--name", "tick", "--every", "1h", "--max-retries", "0", "--on-failure", "cat >told", "go")
	r.report("cron add", "--name", "daily", "--cron", "0 7 * * *", "--overlap", "queue", "go")
	r.report("cron add", "--name", "once", "--in", "1h", "go")
	r.report("cron disable", "daily")
	r.report("cron list")
	r.report("cron enable", "daily")

	r.report("cron run", "tick")
	r.script(failure(500))
	r.report("cron run", "tick")
	describeJSON(r.facts, "cron add --on-failure $", "", gjson.Parse(r.read("told")))
	r.report("cron log")
	r.report("cron rm", "tick")
}

const flowFile = `
steps:
  - {id: ask, prompt: go, output_schema: {type: object}}
  - {id: each, needs: ask, for_each: [a], run: "echo {{.item}}"}
  - {id: never, if: "{{false}}", run: "true"}
  - {id: last, needs: each, run: %q}
  - {id: after, needs: last, run: "true"}
`

func reportFlows(r reporter) {
	for _, last := range []string{"true", "false"} {
		r.write("flow.yaml", fmt.Sprintf(flowFile, last))
		r.script(modeltest.Turn{Text: "{}"})
		r.report("flow run", "flow.yaml")
	}
	r.report("flow check", "flow.yaml")
	r.report("flow graph", "flow.yaml")
}

func reportBatches(r reporter) {
	r.write("rows.jsonl", `{"id": "text", "prompt": "go"}`+"\n"+`{"prompt": "go"}`+"\n"+`{"id": "no prompt"}`+"\n")
	r.commit()

	// The second row's patch is not UTF-8.
	r.script(shell("echo new >made"), modeltest.Turn{Text: "Made"}, shell(`printf 'caf\351\n' >made`))
	r.report("batch", "rows.jsonl", "--out", "out.jsonl", "--jobs", "1", "--worktree")
	describeLines(r.facts, "batch --out ", "type", r.read("out.jsonl"))
}
