//go:build linux

package released

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// workspace is a folder to run bamboo in, with a home and a scripted model of its own.
type workspace struct {
	t        *testing.T
	program  string
	dir      string
	env      []string
	modelURL string

	mu       sync.Mutex
	turns    []modeltest.Turn
	requests []*modeltest.Request
}

func newWorkspace(t *testing.T) *workspace {
	w := &workspace{t: t, program: "bamboo", dir: t.TempDir()}
	server := modeltest.Start(w.nextTurn)
	t.Cleanup(server.Close)

	w.modelURL = server.URL
	w.env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + t.TempDir(),
		"GORACE=atexit_sleep_ms=0",
		"GIT_CONFIG_NOSYSTEM=1",
		"BROWSER=true",
		"ANTHROPIC_API_KEY=anthropic-test-key",
		"ANTHROPIC_BASE_URL=" + server.URL,
		"OPENAI_BASE_URL=" + server.URL + "/v1",
		"OLLAMA_HOST=" + server.URL + "/none",
		"LLAMACPP_BASE_URL=" + server.URL + "/none",
	}
	return w
}

// script has the model give these replies, and "Done" after them. It forgets the requests so far.
func (w *workspace) script(turns ...modeltest.Turn) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.turns = turns
	w.requests = nil
}

func (w *workspace) nextTurn(request *modeltest.Request) (modeltest.Turn, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.requests = append(w.requests, request)
	if len(w.requests) > len(w.turns) {
		return modeltest.Turn{Text: "Done"}, nil
	}
	return w.turns[len(w.requests)-1], nil
}

// lastRequest returns an empty request if the model has had none since the last script.
func (w *workspace) lastRequest() *modeltest.Request {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.requests) == 0 {
		return &modeltest.Request{}
	}
	return w.requests[len(w.requests)-1]
}

func (w *workspace) write(name, content string) {
	w.t.Helper()
	path := filepath.Join(w.dir, name)
	must(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(w.t, os.WriteFile(path, []byte(content), 0o600))
}

// read returns nothing for a file that is missing, so that the facts which depend on it are reported as gone.
func (w *workspace) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(w.dir, name))
	return string(content)
}

// commit makes the workspace a git repository with one commit.
func (w *workspace) commit() {
	w.t.Helper()
	const script = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm first"
	cmd := exec.CommandContext(w.t.Context(), "sh", "-c", script)
	cmd.Dir = w.dir
	cmd.Env = w.env
	must(w.t, cmd.Run())
}

func (w *workspace) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(w.t.Context(), w.program, args...)
	cmd.Dir = w.dir
	cmd.Env = w.env
	return cmd
}

// output is how a command ended.
type output struct {
	stdout   string
	stderr   string
	exitCode int
}

// get returns a value from the JSON on standard output.
func (o output) get(path string) gjson.Result {
	return gjson.Get(o.stdout, path)
}

// run runs bamboo. Any exit code will do, since it is a fact like any other.
func (w *workspace) run(args ...string) output {
	w.t.Helper()
	return w.runWith(nil, args...)
}

// runWith runs bamboo with further variables.
func (w *workspace) runWith(variables []string, args ...string) output {
	w.t.Helper()
	var stdout, stderr strings.Builder
	cmd := w.command(args...)
	cmd.Env = append(cmd.Environ(), variables...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr

	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(w.t, err)
	}
	if err != nil && testing.Verbose() {
		w.t.Logf("bamboo %q: %v: %.300s", args, err, &stderr)
	}
	return output{stdout: stdout.String(), stderr: stderr.String(), exitCode: cmd.ProcessState.ExitCode()}
}

// call is a reply that calls one tool.
func call(tool, args string) modeltest.Turn {
	return modeltest.Turn{Calls: []modeltest.Call{{Name: tool, Args: args}}}
}

func shell(command string) modeltest.Turn {
	return call("shell", `{"command":`+strconv.Quote(command)+`}`)
}

// failure is a response with an HTTP status, which may be retried at once.
func failure(status int) modeltest.Turn {
	return modeltest.Turn{Status: status, Headers: map[string]string{"retry-after-ms": "1"}}
}

// overflowing is a conversation that has to be compacted before it can end.
func overflowing() []modeltest.Turn {
	return []modeltest.Turn{
		shell("echo one"),
		shell("echo two"),
		{Status: http.StatusBadRequest, Body: `{"error": {"message": "prompt is too long"}}`},
		{Text: "The summary"},
	}
}

// startMCPServer returns the URL of a server that lists a prompt, a resource and a tool with the description.
func startMCPServer(t *testing.T, description string) string {
	server := mcp.NewServer(&mcp.Implementation{Name: "remote"}, nil)
	noArguments := map[string]any{"type": "object"}
	server.AddTool(&mcp.Tool{Name: "ping", Description: description, InputSchema: noArguments}, nil)
	server.AddPrompt(&mcp.Prompt{Name: "greet"}, nil)
	server.AddResource(&mcp.Resource{Name: "first", URI: "mem://first"}, nil)

	listener := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(listener.Close)
	return listener.URL
}
