//go:build live

package live

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func TestOfficialACPClient(t *testing.T) {
	write := calling("file_write", `{"file_path": "note", "content": "new\n"}`)
	write.Thinking = "Hm"
	w := newScriptedWorkspace(t, write, modeltest.Turn{Text: "Ok"}, shell("sleep 600"), modeltest.Turn{Text: "On"})

	// The client reports on standard error any message that does not fit the protocol's schema.
	var complaints strings.Builder
	client := exec.CommandContext(t.Context(), "node", "acp/client.js", binary, w.dir, "--permission-mode", "ask")
	client.Env = w.env
	client.Stderr = &complaints
	out, err := client.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("%v\n%s%s", err, out, &complaints)
	}

	inOrder(t, string(out),
		"initialized 1 true",

		// A turn with an approval
		"agent_thought_chunk", `tool_call in_progress "file_write note"`,
		"permission allow_once,allow_always,reject_once", "+new",
		"tool_call_update completed", `"newText":"new\n"`,
		"agent_message_chunk", "stop end_turn",

		// A turn that is cancelled
		"shell sleep 600", "tool_call_update failed", "stop cancelled", "exit 0",

		// A second process, which loads the session
		`refused there is no session "missing"`,
		"Write the note.", "Created note", `"Ok"`, "Wait.", "stop end_turn", "exit 0")
}
