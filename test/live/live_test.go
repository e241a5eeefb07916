//go:build live

// Package live tests the built binary against a real model, editor client and terminal. `make test-live`
// sets them up; without them these tests fail.
package live

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/event"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "bamboo-live")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "bamboo")
	if out, err := exec.Command("go", "build", "-o", dir, "../../cmd/...").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

// workspace is a folder whose profile reaches llama-server by one protocol.
type workspace struct {
	t         *testing.T
	dir, home string
}

func newWorkspace(t *testing.T, protocol string) workspace {
	address := os.Getenv("LLAMACPP_BASE_URL")
	if address == "" {
		t.Fatal("there is no model server; run `make test-live`")
	}
	w := workspace{t, t.TempDir(), t.TempDir()}
	w.write("live.yaml", fmt.Sprintf(`{model: %q, temperature: 0, thinking: none, max_tokens: 200, limits: {iterations: 4, timeout: 10m},
providers: {llamacpp: {protocol: %s, base_url: %q}}}`, os.Getenv("BAMBOO_MODEL"), protocol, address))
	return w
}

func (w workspace) write(name, content string) {
	if err := os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o600); err != nil {
		w.t.Fatal(err)
	}
}

func (w workspace) run(args ...string) (result event.Result) {
	w.t.Helper()
	cmd := exec.CommandContext(w.t.Context(), binary, append([]string{"run", "--profile", "live.yaml", "-o", "json"}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = w.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.home}, w.t.Output()
	out, _ := cmd.Output()
	w.t.Logf("%s", out)
	if err := json.Unmarshal(out, &result); err != nil || result.ExitCode != cmd.ProcessState.ExitCode() {
		w.t.Fatalf("%v; %v", err, cmd.ProcessState)
	}
	return result
}

// brief keeps the prompt short, which a small model on a CPU needs.
var brief = []string{"--allowed-tools", "file_read", "--system-prompt", "You answer questions about files by calling tools."}

// The word is nowhere but in the file, so the model can only have it from the tool's result.
func TestModelUsesAToolResult(t *testing.T) {
	for protocol, word := range map[string]string{"chat": "walrus", "responses": "tangerine", "anthropic": "harpoon"} {
		t.Run(protocol, func(t *testing.T) {
			var r event.Result
			used := func() bool {
				return r.Status == "ok" && len(r.ToolCalls) > 0 && strings.Contains(r.ToolCalls[0].Output, word) && strings.Contains(r.Text, word)
			}
			// The prompt names the date and the folder, and a model this small can be thrown by either.
			// Its mistakes get two more tries; an error of bamboo's or the server's gets none.
			for try := 0; try < 3 && !used() && r.Status != "error"; try++ {
				w := newWorkspace(t, protocol)
				w.write("notes.txt", "The code word is "+word+".\n")
				r = w.run(append(brief, "Read the file notes.txt and tell me the code word.")...)
			}
			if !used() {
				t.Error("the model did not read the file and give the word")
			}
			if r.Usage.Output == 0 || r.Usage.CacheRead == 0 {
				t.Errorf("the second request should find the first in the server's cache: %+v", r.Usage)
			}
		})
	}
}

func TestAnswerFitsASchema(t *testing.T) {
	w := newWorkspace(t, "chat")
	w.write("schema.json", `{"type":"object","required":["city"],"properties":{"city":{"type":"string"}},"additionalProperties":false}`)
	r := w.run("--allowed-tools", "", "--system-prompt", "Be brief.", "--output-schema", "schema.json", "What is the capital of France?")
	if string(r.Output) != `{"city":"Paris"}` {
		t.Errorf("the output is %s", r.Output)
	}
}

func TestOverflowIsRecognised(t *testing.T) {
	for _, protocol := range []string{"chat", "responses", "anthropic"} {
		r := newWorkspace(t, protocol).run("--context-window", "1000000", strings.Repeat("many words ", 10_000))
		if r.Status != "error" || !strings.Contains(r.Message, "larger context window") {
			t.Errorf("%s: %s", protocol, r.Message)
		}
	}
}
