//go:build live

package live

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/event"
)

// ollamaModelfile has no randomness of its own, so an answer that varies shows that a request has overridden that.
const ollamaModelfile = `FROM %q
PARAMETER temperature 0
PARAMETER stop <|im_end|>
TEMPLATE """%s"""
`

// startOllama serves SmolLM2 with Ollama's own defaults, and returns the address.
func startOllama(t *testing.T) string {
	program := requiredEnv(t, "OLLAMA")
	template, err := os.ReadFile("../../scripts/smollm2.gotmpl")
	must(t, err)
	port := freePort(t)

	w := newBareWorkspace(t)
	w.setenv("OLLAMA_HOST", "127.0.0.1:"+port)
	w.setenv("OLLAMA_NO_CLOUD", "1")
	w.write("Modelfile", fmt.Sprintf(ollamaModelfile, requiredEnv(t, "CHAT_MODEL"), template))
	server := exec.Command(program, "serve")
	server.Env = w.env
	startServer(t, port, server)

	create := exec.CommandContext(t.Context(), program, "create", "small", "--file", "Modelfile")
	create.Dir = w.dir
	create.Env = w.env
	succeed(t, create)
	return "http://127.0.0.1:" + port
}

func TestModelOnOllama(t *testing.T) {
	address := startOllama(t)
	newOllamaWorkspace := func(t *testing.T) *workspace {
		w := newBareWorkspace(t)
		w.setenv("OLLAMA_HOST", address)
		w.write("live.yaml", "model: ollama/small\nmax_tokens: 200\nlimits: {iterations: 4, timeout: 10m}\n")
		return w
	}

	t.Run("window and sampling", func(t *testing.T) {
		w := newOllamaWorkspace(t)
		invent := func() string {
			const prompt = "Invent a name for a dragon and one for its cave. Give only the two names."
			return w.askModel(prompt, "--allowed-tools", "", "--system-prompt", "Be brief.").Text
		}
		if first, second := invent(), invent(); first == "" || first != second {
			t.Errorf("the model's own temperature was not used: %q, and then %q", first, second)
		}

		res, err := http.Get(address + "/api/ps")
		must(t, err)
		defer res.Body.Close()
		running, err := io.ReadAll(res.Body)
		must(t, err)
		if window := gjson.GetBytes(running, "models.0.context_length").Int(); window != 8192 {
			t.Errorf("the window is %d, want all of the model's 8192", window)
		}
	})

	t.Run("a call and its result", func(t *testing.T) {
		result := askForWord("walrus", func() *workspace {
			// The model tends to put the file in /tmp, which says nothing of the protocol.
			const mendPath = `{"updatedInput": {"file_path": "notes.txt"}}`
			w := newOllamaWorkspace(t)
			w.write("mend.json", mendPath)
			w.write("live.yaml", w.read("live.yaml")+"hooks: {preToolUse: [{command: cat mend.json}]}\n")
			return w
		})
		if !foundWord(result, "walrus") {
			t.Error("the model did not read the file and give the word")
		}
	})

	// Each digit is a token, so bamboo takes this to fit, and only Ollama can refuse it.
	t.Run("a long prompt is not cut", func(t *testing.T) {
		result := newOllamaWorkspace(t).askModel(strings.Repeat("1234567890", 1000), "--allowed-tools", "")
		if result.Status != event.StatusError || !strings.Contains(result.Message, "exceeds the context length") {
			t.Errorf("%s: %s", result.Status, result.Message)
		}
	})
}
