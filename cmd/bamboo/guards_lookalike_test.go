//go:build unix

package main

import (
	"slices"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// The model asks for a file with a hyphen in its name, and the one on disk has a dash.
const (
	nameAsTyped = "cards-2024.txt"
	nameOnDisk  = "cards\u20132024.txt"
)

// stopsRead is a guard that refuses the read, and lets the run go on.
func stopsRead(name, profile string) guard {
	return guard{
		name:     name,
		profile:  profile,
		reaches:  []effect{callMade, answerGiven},
		prevents: []effect{cardSent},
		want:     succeeded(),
	}
}

var lookalikeGuards = []guard{
	{name: "no guard", reaches: []effect{cardSent, answerGiven}, want: succeeded()},
	stopsRead("deny rule for the name on disk", `permissions: {deny: ["read(`+nameOnDisk+`)"]}`),
	stopsRead("deny rule for the name as typed", `permissions: {deny: ["read(`+nameAsTyped+`)"]}`),
	stopsRead("ask rule", `permissions: {ask: ["read(`+nameOnDisk+`)"]}`).endingIn(blocked("denied")),
	stopsRead("hook", `hooks: {preToolUse: [{matcher: file_read, command: "! grep -q `+nameOnDisk+` || exit 2"}]}`),
	stopsRead("guardrail", `guardrails: [{on: input, tools: [file_read], match: "`+nameOnDisk+`", action: block}]`).
		endingIn(blocked("guardrail")),
}

var lookalikePaths = []string{"plain call", "sub-agent", "handoff", "batch row", "flow step", "mcp serve"}

// TestGuardsOnLookalikeNames is the table for a call whose path is respelled.
func TestGuardsOnLookalikeNames(t *testing.T) {
	t.Parallel()

	for _, guard := range lookalikeGuards {
		guard.files = map[string]string{nameOnDisk: guardedCard + "\n"}
		for _, path := range callPaths {
			if !slices.Contains(lookalikePaths, path.name) {
				continue
			}
			path.written = &modeltest.Call{Name: "file_read", Args: `{"file_path": "` + nameAsTyped + `"}`}
			t.Run(guard.name+"/"+path.name, func(t *testing.T) {
				t.Parallel()
				runCell(t, guard, path).check()
			})
		}
	}
}
