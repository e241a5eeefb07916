//go:build unix

package main

import (
	"fmt"
	"slices"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// guardedPatch makes the file by which a cell knows that its call ran. It is the second file, records.txt, that the
// guards are about, so they must stop all of it.
const guardedPatch = `*** Begin Patch
*** Add File: ran
+patched
*** Update File: records.txt
+new record
*** End Patch`

var patchCalls = map[string]modeltest.Turn{
	"tool":       turnCalling("apply_patch", fmt.Sprintf(`{"patch": %q}`, guardedPatch)),
	"shell line": shell("cd . && apply_patch <<'EOF'\n" + guardedPatch + "\nEOF"),
}

// stopsPatch is a guard that refuses the patch, and lets the run go on.
func stopsPatch(name, profile string, flags ...string) guard {
	return guard{
		name:     name,
		profile:  profile,
		flags:    flags,
		reaches:  []effect{callMade, answerGiven},
		prevents: []effect{commandRan},
		want:     succeeded(),
	}
}

func (g guard) endingIn(want outcome) guard {
	g.want = want
	g.reaches = []effect{callMade}
	return g
}

// patchGuardsOnEveryPath show that each path brings a patch to the gate. The rest are tried on patchPaths.
var patchGuardsOnEveryPath = []guard{
	{name: "no guard", reaches: []effect{commandRan, answerGiven}, want: succeeded()},
	stopsPatch("deny rule", `permissions: {deny: ["file_edit(records.txt)"]}`),
	stopsPatch("hook", `hooks: {preToolUse: [{matcher: file_edit, command: "! grep -q records.txt || exit 2"}]}`),
}

var patchPaths = []string{"plain call", "sub-agent", approvedCall}

var otherPatchGuards = []guard{
	stopsPatch("deny rule for a path", `permissions: {deny: ["edit(records.txt)"]}`),
	stopsPatch("deny rule for reading", `permissions: {deny: ["read(records.txt)"]}`),
	stopsPatch("deny rule for file_write", `permissions: {deny: ["file_write(records.txt)"]}`),
	stopsPatch("deny rule for a whole tool", `permissions: {deny: [file_edit]}`),
	stopsPatch("hook for file_write", `hooks: {preToolUse: [{matcher: file_write, command: "exit 2"}]}`),
	stopsPatch("hook for every tool", `hooks: {preToolUse: [{command: "! grep -q old_string || exit 2"}]}`),
	stopsPatch("read-only mode", "", "--permission-mode", "read-only"),
	stopsPatch("filter", "", "--disallowed-tools", "file_write"),
	stopsPatch("ask rule", `permissions: {ask: ["file_edit(records.txt)"]}`).endingIn(blocked("denied")),
	stopsPatch("allow rule for one file", "", "--permission-mode", "ask", "--allow", "edit(ran)").
		endingIn(blocked("denied")),
	stopsPatch("guardrail", `guardrails: [{tools: [file_edit], on: input, match: "^new record", action: block}]`).
		endingIn(blocked("guardrail")),
}

// TestGuardsOnPatches is the table for apply_patch, with the guards that were written for the other file tools.
func TestGuardsOnPatches(t *testing.T) {
	t.Parallel()

	for i, guard := range slices.Concat(patchGuardsOnEveryPath, otherPatchGuards) {
		for _, path := range callPaths {
			if path.calls != nil { // A patch is no command's input.
				continue
			}
			isTried := i < len(patchGuardsOnEveryPath) || slices.Contains(patchPaths, path.name)
			// An approval answers a question, and flags stop the call before it can be asked about.
			comesToNothing := path.name == approvedCall && (guard.want == blocked("denied") || guard.flags != nil)
			if !isTried || comesToNothing || path.name == judgesCall { // A judge has no file tool that writes.
				continue
			}
			for way, call := range patchCalls {
				withPatch := path
				withPatch.patch = &call
				t.Run(guard.name+"/"+path.name+"/"+way, func(t *testing.T) {
					t.Parallel()
					runCell(t, guard, withPatch).check()
				})
			}
		}
	}
}
