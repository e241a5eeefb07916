//go:build live

package live

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func absolute(t *testing.T, path string) string {
	path, err := filepath.Abs(path)
	must(t, err)
	return path
}

// session runs bamboo in one folder, with a profile.
type session struct {
	t   *testing.T
	dir string
	env []string
}

func newSession(t *testing.T, profile string, turns ...modeltest.Turn) session {
	s := session{t, t.TempDir(), scripted(t, turns...)}
	s.write("profile.yaml", profile)
	s.env = append(s.env, "BAMBOO_PROFILE="+filepath.Join(s.dir, "profile.yaml"))
	return s
}

func (s session) write(name, content string) {
	must(s.t, os.MkdirAll(filepath.Dir(filepath.Join(s.dir, name)), 0o700))
	must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
}

func (s session) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(s.t.Context(), binary, args...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

// expect returns all that a command prints, if it exits with the code.
func (s session) expect(code int, args ...string) string {
	s.t.Helper()
	cmd := s.command(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		s.t.Fatalf("%q: %v\n%s", args, cmd.ProcessState, out)
	}
	return string(out)
}

func freePort(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer l.Close()
	_, port, _ := net.SplitHostPort(l.Addr().String())
	return port
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// background runs a server until the test ends, and returns once its port is open.
func background(t *testing.T, port string, cmd *exec.Cmd) {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	cmd.Stdout, cmd.Stderr = log, log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_, _ = cmd.Wait(), log.Close()
		if said, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("%s:\n%s", cmd.Path, said[max(len(said)-3000, 0):])
		}
	})
	await(t, cmd.Path, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		return err == nil && conn.Close() == nil
	})
}

func TestServerEverything(t *testing.T) {
	program := absolute(t, "node_modules/.bin/mcp-server-everything")
	for transport, path := range map[string]string{"stdio": "", "streamableHttp": "/mcp", "sse": "/sse"} {
		t.Run(transport, func(t *testing.T) {
			server := fmt.Sprintf("{command: %q}", program)
			if path != "" {
				port, cmd := freePort(t), exec.Command(program, transport)
				cmd.Env, server = append(os.Environ(), "PORT="+port), fmt.Sprintf("{url: 'http://127.0.0.1:%s%s'}", port, path)
				background(t, port, cmd)
			}
			s := newSession(t, "{permissions: {allow: [mcp__all]}, mcp_servers: {all: "+server+"}}", modeltest.Turn{Calls: []modeltest.Call{
				{Name: "mcp__all__get-sum", Args: `{"a": 2, "b": 40}`},
				{Name: "mcp__all__get-tiny-image"},
				{Name: "mcp__all__get-structured-content", Args: `{"location": "Chicago"}`},
				{Name: "mcp__all__resources", Args: `{"uri": "demo://resource/dynamic/text/1"}`},
			}}, modeltest.Turn{Text: "done"})
			inOrder(t, s.expect(0, "mcp", "list"), "all (", "ok", "mcp__all__echo", "/mcp__all__args-prompt")
			out := s.expect(0, "run", "-o", "json", "/mcp__all__args-prompt Oslo")
			if inOrder(t, out, "is 42", "an image, which follows", `\"humidity\"`, "plaintext resource"); strings.Contains(out, `"is_error":true`) {
				t.Error(out)
			}
			inOrder(t, s.expect(0, "sessions", "export"), "weather in Oslo", "image/png")
		})
	}
}

func TestServerFilesystem(t *testing.T) {
	s := newSession(t, fmt.Sprintf("mcp_servers: {files: {command: %q, args: [.]}}", absolute(t, "node_modules/.bin/mcp-server-filesystem")))
	const write = `{"path": "note.txt", "content": "héllo 世界"}`
	s.expect(4, "tools", "call", "mcp__files__write_file", write)
	s.expect(0, "tools", "call", "mcp__files__write_file", write, "--allow", "mcp__files__write_file")
	if got := s.expect(0, "tools", "call", "mcp__files__read_text_file", `{"path": "note.txt"}`, "--allow", "mcp__files"); got != "héllo 世界\n" {
		t.Errorf("read %q", got)
	}
	inOrder(t, s.expect(1, "tools", "call", "mcp__files__read_text_file", `{"path": "../other"}`, "--allow", "mcp__files"), "Access denied")
}

func TestPythonServer(t *testing.T) {
	s := newSession(t, fmt.Sprintf("mcp_servers: {py: {command: %q, args: [%q], required: true}}", os.Getenv("MCP_PYTHON"), absolute(t, "mcp/server.py")), modeltest.Turn{Text: "done"})
	inOrder(t, s.expect(0, "mcp", "list", "-o", "json"), `"protocol":"2026-07-28"`)
	inOrder(t, s.expect(0, "tools", "call", "mcp__py__add", `{"a": 9007199254740993, "b": 2}`, "--allow", "mcp__py"), "9007199254740995")
	s.expect(0, "run", "/mcp__py__review main.go")
	inOrder(t, s.expect(0, "sessions", "export"), "Review main.go with care.")
}

func shell(command string) modeltest.Turn {
	return modeltest.Turn{Calls: []modeltest.Call{{Name: "shell", Args: fmt.Sprintf(`{"command": %q}`, command)}}}
}

func TestOfficialMCPClient(t *testing.T) {
	s := newSession(t, "", shell("ls"), modeltest.Turn{Text: "Looked"}, shell("rm profile.yaml"), modeltest.Turn{Text: "Could not"}, shell("sleep 600"), modeltest.Turn{Text: "Yes"})
	client := exec.CommandContext(t.Context(), "node", "mcp/client.js", binary, "mcp", "serve", "-C", s.dir)
	client.Env = s.env
	out, err := client.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	inOrder(t, string(out), "tools run", `progress shell {"command":"ls"}`, "result false ok Looked", "result true blocked Could not",
		"result true error", "not the session of an earlier result", "cancelled", "result false ok Yes")
	inOrder(t, s.expect(0, "sessions", "list"), "interrupted")
}

func TestConformance(t *testing.T) {
	client := filepath.Join(t.TempDir(), "client")
	if out, err := exec.Command("go", "build", "-tags", "live", "-o", client, "./mcp/conformance").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, revision := range []string{"2025-11-25", "2026-07-28"} {
		// One scenario times a reconnection to within milliseconds, which a busy machine can miss.
		var out []byte
		err := errors.ErrUnsupported
		for try := 0; try < 3 && err != nil && (try == 0 || strings.Contains(string(out), " sse-retry")); try++ {
			runner := exec.CommandContext(t.Context(), absolute(t, "node_modules/.bin/conformance"), "client", "--command", client, "--requirements", revision)
			runner.Dir, runner.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
			out, err = runner.CombinedOutput()
		}
		_, summary, _ := strings.Cut(string(out), "SUITE SUMMARY")
		if t.Logf("%s%s", revision, summary); err != nil || summary == "" {
			t.Errorf("%v\n%s", err, out)
		}
	}
}
