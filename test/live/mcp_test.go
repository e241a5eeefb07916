//go:build live

package live

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// serverEverything returns a profile's entry for the official example server, which it starts if that is remote.
func serverEverything(t *testing.T, transport string) string {
	program := absolute(t, "node_modules/.bin/mcp-server-everything")
	if transport == "stdio" {
		return fmt.Sprintf("{command: %q}", program)
	}

	port := freePort(t)
	cmd := exec.Command(program, transport)
	cmd.Env = append(os.Environ(), "PORT="+port)
	startServer(t, port, cmd)

	path := "/mcp"
	if transport == "sse" {
		path = "/sse"
	}
	return fmt.Sprintf("{url: 'http://127.0.0.1:%s%s'}", port, path)
}

func TestServerEverything(t *testing.T) {
	calls := modeltest.Turn{Calls: []modeltest.Call{
		{Name: "mcp__all__get-sum", Args: `{"a": 2, "b": 40}`},
		{Name: "mcp__all__get-tiny-image"},
		{Name: "mcp__all__get-structured-content", Args: `{"location": "Chicago"}`},
		{Name: "mcp__all__resources", Args: `{"uri": "demo://resource/dynamic/text/1"}`},
	}}
	for _, transport := range []string{"stdio", "streamableHttp", "sse"} {
		t.Run(transport, func(t *testing.T) {
			profile := "{permissions: {allow: [mcp__all]}, mcp_servers: {all: " + serverEverything(t, transport) + "}}"
			w := newWorkspace(t, profile, calls, modeltest.Turn{Text: "done"})
			inOrder(t, w.expect(0, "mcp", "list"), "all (", "ok", "mcp__all__echo", "/mcp__all__args-prompt")

			out := w.expect(0, "run", "-o", "json", "/mcp__all__args-prompt Oslo")
			inOrder(t, out, "is 42", "an image, which follows", `\"humidity\"`, "plaintext resource")
			if strings.Contains(out, `"is_error":true`) {
				t.Errorf("a call failed: %s", out)
			}
			inOrder(t, w.expect(0, "sessions", "export"), "weather in Oslo", "image/png")
		})
	}
}

func TestServerFilesystem(t *testing.T) {
	program := absolute(t, "node_modules/.bin/mcp-server-filesystem")
	w := newWorkspace(t, fmt.Sprintf("mcp_servers: {files: {command: %q, args: [.]}}", program))

	const write = `{"path": "note.txt", "content": "héllo 世界"}`
	w.expect(4, "tools", "call", "mcp__files__write_file", write)
	w.expect(0, "tools", "call", "mcp__files__write_file", write, "--allow", "mcp__files__write_file")

	read := func(code int, args string) string {
		return w.expect(code, "tools", "call", "mcp__files__read_text_file", args, "--allow", "mcp__files")
	}
	if got := read(0, `{"path": "note.txt"}`); got != "héllo 世界\n" {
		t.Errorf("read %q", got)
	}
	inOrder(t, read(1, `{"path": "../other"}`), "Access denied")
}

func TestPythonServer(t *testing.T) {
	profile := fmt.Sprintf("mcp_servers: {py: {command: %q, args: [%q], required: true}}",
		requiredEnv(t, "MCP_PYTHON"), absolute(t, "mcp/server.py"))
	w := newWorkspace(t, profile, modeltest.Turn{Text: "done"})
	inOrder(t, w.expect(0, "mcp", "list", "-o", "json"), `"protocol":"2026-07-28"`)

	// A float would lose the last digit of these numbers.
	sum := w.expect(0, "tools", "call", "mcp__py__add", `{"a": 9007199254740993, "b": 2}`, "--allow", "mcp__py")
	inOrder(t, sum, "9007199254740995")

	w.expect(0, "run", "/mcp__py__review main.go")
	inOrder(t, w.expect(0, "sessions", "export"), "Review main.go with care.")
}

func TestOfficialMCPClient(t *testing.T) {
	w := newWorkspace(t, "",
		shell("ls"), modeltest.Turn{Text: "Looked"},
		shell("rm profile.yaml"), modeltest.Turn{Text: "Could not"},
		shell("sleep 600"),
		modeltest.Turn{Text: "Yes"})
	client := exec.CommandContext(t.Context(), "node", "mcp/client.js", binary, "mcp", "serve", "-C", w.dir)
	client.Env = w.env

	inOrder(t, succeed(t, client),
		"tools run",
		`progress shell {"command":"ls"}`, "result false ok Looked",
		"result true blocked Could not",
		"result true error", "not the session of an earlier result",
		"cancelled",
		"result false ok Yes")
	inOrder(t, w.expect(0, "sessions", "list"), "interrupted")
}
