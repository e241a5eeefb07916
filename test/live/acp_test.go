//go:build live

package live

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// scripted returns an environment with a scripted model. In the tests that use it, what is real is
// the program on the other side of bamboo.
func scripted(t *testing.T, turns ...modeltest.Turn) []string {
	server := modeltest.Start((&modeltest.Script{Turns: turns}).Next)
	t.Cleanup(func() {
		if server.Close(); len(server.Violations()) > 0 {
			t.Errorf("invalid requests: %q", server.Violations())
		}
	})
	return []string{"PATH=" + os.Getenv("PATH"), "SHELL=/bin/sh", "HOME=" + t.TempDir(), "ANTHROPIC_API_KEY=scripted", "ANTHROPIC_BASE_URL=" + server.URL, "LANG=C.UTF-8"}
}

func inOrder(t *testing.T, got string, wants ...string) {
	t.Helper()
	rest := got
	for _, want := range wants {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("no %q at its place in:\n%s", want, got)
		}
	}
}

func TestOfficialACPClient(t *testing.T) {
	client := exec.CommandContext(t.Context(), "node", "acp/client.js", binary, t.TempDir(), "--permission-mode", "ask")
	client.Env = scripted(t,
		modeltest.Turn{Thinking: "Hm", Calls: []modeltest.Call{{Name: "file_write", Args: `{"file_path": "note", "content": "new\n"}`}}},
		modeltest.Turn{Text: "Ok"},
		modeltest.Turn{Calls: []modeltest.Call{{Name: "shell", Args: `{"command": "sleep 600"}`}}},
		modeltest.Turn{Text: "On"})
	var complaints strings.Builder
	client.Stderr = &complaints
	out, err := client.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("%v\n%s%s", err, out, &complaints)
	}
	inOrder(t, string(out),
		"initialized 1 true", "agent_thought_chunk", `tool_call in_progress "file_write note"`,
		"permission allow_once,allow_always,reject_once", "+new", "tool_call_update completed", `"newText":"new\n"`, "agent_message_chunk", "stop end_turn",
		"shell sleep 600", "tool_call_update failed", "stop cancelled", "exit 0",
		`refused there is no session "missing"`, "Write the note.", "Created note", `"Ok"`, "Wait.", "stop end_turn", "exit 0")
}
