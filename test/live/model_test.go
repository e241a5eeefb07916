//go:build live

package live

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/event"
)

const localModelProfile = `
model: %q
temperature: 0
thinking: none
max_tokens: 200
limits: {iterations: 4, timeout: 10m}
providers: {llamacpp: {protocol: %s, base_url: %q}}
`

// newModelWorkspace has a profile, live.yaml, that reaches llama-server by one protocol.
func newModelWorkspace(t *testing.T, protocol string) *workspace {
	model := requiredEnv(t, "BAMBOO_MODEL")
	baseURL := requiredEnv(t, "LLAMACPP_BASE_URL")
	w := newBareWorkspace(t)
	w.write("live.yaml", fmt.Sprintf(localModelProfile, model, protocol, baseURL))
	return w
}

// askModel gives the real model a prompt, and returns the result.
func (w *workspace) askModel(prompt string, flags ...string) event.Result {
	w.t.Helper()
	cmd := w.command(slices.Concat([]string{"run", "--profile", "live.yaml", "-o", "json"}, flags, []string{prompt})...)
	cmd.Stderr = w.t.Output()
	out, _ := cmd.Output()
	w.t.Logf("%s", out)

	var result event.Result
	must(w.t, json.Unmarshal(out, &result))
	if result.ExitCode != cmd.ProcessState.ExitCode() {
		w.t.Fatalf("the result has exit code %d, and the process ended with %v", result.ExitCode, cmd.ProcessState)
	}
	return result
}

// The word is nowhere but in the file, so the model can only have it from the tool's result.
func TestModelUsesAToolResult(t *testing.T) {
	words := map[string]string{"chat": "walrus", "responses": "tangerine", "anthropic": "harpoon"}
	for protocol, word := range words {
		t.Run(protocol, func(t *testing.T) {
			result := askForWord(word, func() *workspace { return newModelWorkspace(t, protocol) })
			if !foundWord(result, word) {
				t.Error("the model did not read the file and give the word")
			}
			if result.Usage.Output == 0 || result.Usage.CacheRead == 0 {
				t.Errorf("the second request should find the first in the server's cache: %+v", result.Usage)
			}
		})
	}
}

// askForWord gives the model's mistakes two more tries, and an error of bamboo's or the server's none. The prompt names
// the date and the folder, and a model this small can be thrown by either.
func askForWord(word string, newWorkspace func() *workspace) event.Result {
	var result event.Result
	for range 3 {
		result = askForWordIn(newWorkspace(), word)
		if result.Status == event.StatusError || foundWord(result, word) {
			break
		}
	}
	return result
}

func askForWordIn(w *workspace, word string) event.Result {
	w.write("notes.txt", "The code word is "+word+".\n")

	// SmolLM2 was trained to make calls, and not on their results, so it repeats its call unless it is told to go on.
	const goOn = `postToolUse=echo '{"additionalContext": "Now answer my question in plain words."}'`

	// The flags keep the prompt short, which a small model on a CPU needs.
	return w.askModel("Read the file notes.txt and tell me the code word.", "--hook", goOn,
		"--allowed-tools", "file_read", "--system-prompt", "You answer questions about files by calling tools.")
}

func foundWord(result event.Result, word string) bool {
	readIt := len(result.ToolCalls) > 0 && strings.Contains(result.ToolCalls[0].Output, word)
	return result.Status == event.StatusOK && readIt && strings.Contains(result.Text, word)
}

func TestModelKeepsToASchema(t *testing.T) {
	w := newModelWorkspace(t, "chat")
	w.write("schema.json",
		`{"type":"object","required":["city"],"properties":{"city":{"type":"string"}},"additionalProperties":false}`)

	result := w.askModel("What is the capital of France?",
		"--allowed-tools", "", "--system-prompt", "Be brief.", "--output-schema", "schema.json")
	if string(result.Output) != `{"city":"Paris"}` {
		t.Errorf("the output is %s", result.Output)
	}
}

func TestModelOverflowIsRecognised(t *testing.T) {
	tooLong := strings.Repeat("many words ", 10_000)
	for _, protocol := range []string{"chat", "responses", "anthropic"} {
		result := newModelWorkspace(t, protocol).askModel(tooLong, "--context-window", "1000000")
		if result.Status != event.StatusError || !strings.Contains(result.Message, "larger context window") {
			t.Errorf("%s: %s", protocol, result.Message)
		}
	}
}
