//go:build linux

package released

import (
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

var hookEvents = []string{
	"preRun", "preIteration", "preModel", "postModel", "preToolUse", "postToolUse", "postIteration",
	"preCompact", "postCompact", "decide", "postRun", "onError",
}

// probeHooks states what a hook is told at each event, and what comes of each thing that it may print.
func probeHooks(t *testing.T, f *facts) {
	probeHookInput(t, f)
	probeHookOutput(t, f)
}

func probeHookInput(t *testing.T, f *facts) {
	w := newWorkspace(t)
	w.write("team.yaml", team)
	run := func(turns []modeltest.Turn, flags ...string) {
		args := []string{"run", "--profile", "team.yaml", "go"}
		for _, event := range hookEvents {
			args = append(args, "--hook", event+"=cat >>heard")
		}
		w.script(turns...)
		w.run(append(args, flags...)...)
	}

	run(overflowing(), "--hook", "decide=test -e revised || { touch revised; exit 2; }")
	run([]modeltest.Turn{call("agent", `{"agent": "helper", "prompt": "help"}`), shell("true")})
	run([]modeltest.Turn{failure(401), failure(401)}) // The key is tried in both headers.
	describeLines(f, "input ", "hook_event_name", w.read("heard"))
}

// hookReplies are what hooks print, by event. The word MARK shows where a value ends up.
var hookReplies = map[string][]string{
	"preRun": {
		`{"updatedInput":{"prompt":"MARK"}}`,
		`{"additionalContext":"MARK"}`,
	},
	"preToolUse": {
		`{"decision":"allow"}`,
		`{"decision":"ask"}`,
		`{"decision":"block","reason":"MARK"}`,
		`{"continue":false,"stopReason":"MARK"}`,
		`{"updatedInput":{"command":"echo MARK"}}`,
		`{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"MARK"}}`,
		`{"hookSpecificOutput":{"updatedInput":{"command":"echo MARK"}}}`,
	},
	"postToolUse": {
		`{"updatedOutput":"MARK"}`,
		`{"hookSpecificOutput":{"updatedToolOutput":"MARK"}}`,
		`{"hookSpecificOutput":{"additionalContext":"MARK"}}`,
	},
	"decide": {
		`{"decision":"accept","updatedOutput":"MARK"}`,
		`{"decision":"revise","reason":"MARK"}`,
		`{"decision":"discard","reason":"MARK"}`,
	},
}

func probeHookOutput(t *testing.T, f *facts) {
	w := newWorkspace(t)
	for event, replies := range hookReplies {
		for _, reply := range replies {
			w.write("reply.json", reply)
			w.script(shell("echo hello"))
			args := []string{"run", "-o", "stream-json", "--hook", event + "=cat reply.json", "go"}
			if reply == `{"decision":"allow"}` { // It lifts a question, so there has to be one.
				args = append(args, "--permission-mode", "ask")
				w.script(shell("touch made"))
			}
			out := w.run(args...)

			subject := "output " + event + " " + reply
			f.state("%s: the run exits %d", subject, out.exitCode)
			if decision := out.get(`..#(type=="tool_end").decision`); event == "preToolUse" && decision.Exists() {
				f.state("%s: the call's decision is %s", subject, decision)
			}
			if strings.Contains(w.lastRequest().String(), "MARK") {
				f.state("%s: the model gets it", subject)
			}
			for _, field := range []string{"text", "message"} {
				if strings.Contains(out.get(`..#(type=="result").`+field).Str, "MARK") {
					f.state("%s: it is in the result's %s", subject, field)
				}
			}
		}
	}
}
