//go:build linux

package released

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// opaqueFields hold what a model or a user wrote, or what another list describes.
var opaqueFields = []string{"input", "tool_input", "output", "schema"}

// enumFields have values that programs compare against.
var enumFields = []string{
	"action", "decision", "kind", "missed", "overlap", "role", "status", "stop_reason", "transport", "trigger", "type",
}

// describeJSON states the type of a value and of each one inside it. Field is the key that the value is under.
func describeJSON(f *facts, path, field string, value gjson.Result) {
	isEnum := value.Type == gjson.String && slices.Contains(enumFields, field)
	isFormatVersion := value.Type == gjson.Number && field == "version"
	if isEnum || isFormatVersion {
		f.state("%s: %s", path, value.Raw)
		return
	}

	f.state("%s: %s", path, jsonType(value))
	switch {
	case slices.Contains(opaqueFields, field):
	case value.IsArray():
		for _, item := range value.Array() {
			describeJSON(f, path+"[]", "", item)
		}
	case value.IsObject():
		for key, member := range value.Map() {
			describeJSON(f, path+"."+key, key, member)
		}
	}
}

func jsonType(value gjson.Result) string {
	switch {
	case !value.Exists():
		return "missing"
	case value.IsArray():
		return "array"
	case value.IsObject():
		return "object"
	case value.IsBool():
		return "boolean"
	}
	return strings.ToLower(value.Type.String())
}

// describeLines describes each line of JSON, under the name that it has in one of its fields.
func describeLines(f *facts, prefix, nameField, lines string) {
	for line := range strings.Lines(lines) {
		value := gjson.Parse(line)
		describeJSON(f, prefix+value.Get(nameField).Str, "", value)
	}
}

const team = `
agents: {helper: {description: Helps}}
handoffs: [helper]
permissions: {deny: ["shell(id)"]}
`

// probeEvents states the fields of each event, the result included, from runs that bring about all of them.
func probeEvents(t *testing.T, f *facts) {
	w := newWorkspace(t)
	w.write("team.yaml", team)
	w.write("schema.json", `{"type": "object"}`)
	run := func(turns []modeltest.Turn, flags ...string) {
		w.script(turns...)
		args := append([]string{"run", "-o", "stream-json", "--profile", "team.yaml", "go"}, flags...)
		describeLines(f, "", "type", w.run(args...).stdout)
	}

	run([]modeltest.Turn{
		failure(500),
		call("file_write", `{"file_path": "note", "content": "new"}`),
		shell("id"),
		shell("git push"),
		call("agent", `{"agent": "helper", "prompt": "help"}`),
		{Text: "Helped"},
		call("handoff", `{"agent": "helper", "reason": "its turn"}`),
		{Thinking: "Hm", Text: "Half", Stop: "max_tokens"},
	}, "--stats", "--verify", "true", "--hook", "postRun=exit 1")
	run(overflowing())
	run([]modeltest.Turn{{Text: "{}"}}, "--output-schema", "schema.json", "--model", "anthropic/unpriced")
	run([]modeltest.Turn{failure(401), failure(401)}) // The key is tried in both headers.

	uncounted := modeltest.Turn{
		Body: `data: {"choices":[{"delta":{"content":"Hi"},"finish_reason":"stop"}]}` + "\n\ndata: [DONE]\n\n",
	}
	run([]modeltest.Turn{uncounted}, "--model", "compat/scripted", "--base-url", w.modelURL+"/v1")

	probeTwoWayJSON(w, f)
}

// probeTwoWayJSON allows one call, refuses a second and interrupts a third, so it also shows what input is understood.
func probeTwoWayJSON(w *workspace, f *facts) {
	w.script(shell("dd --version"), shell("git push b"), shell("git push c"))
	answers := []string{
		`{"type": "permission_response", "id": ID, "allow": true}`,
		`{"type": "permission_response", "id": ID, "allow": false, "reason": "keep b"}`,
		`{"type": "interrupt"}`,
	}

	cmd := w.command("run", "--input", "stream-json", "--timeout", "1m")
	stdin, err := cmd.StdinPipe()
	must(w.t, err)
	stdout, err := cmd.StdoutPipe()
	must(w.t, err)
	must(w.t, cmd.Start())

	fmt.Fprintln(stdin, `{"type": "user", "text": "tidy up"}`)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		describeLines(f, "", "type", lines.Text())
		event := gjson.Parse(lines.Text())
		switch kind := event.Get("type").Str; {
		case kind == "permission_request" && len(answers) > 0:
			fmt.Fprintln(stdin, strings.ReplaceAll(answers[0], "ID", event.Get("id").Raw))
			answers = answers[1:]
		case kind == "result":
			f.state("input interrupt: the turn ends as %s", event.Get("status"))
			_ = stdin.Close()
		case kind == "warning": // A line was not understood, so no more would come of waiting.
			_ = stdin.Close()
		}
	}
	_ = cmd.Wait()

	sent := w.lastRequest().String()
	f.stateIf(strings.Contains(sent, "tidy up"), "input user.text: reaches the model")
	f.stateIf(strings.Contains(sent, "keep b"), "input permission_response.reason: reaches the model")
}
