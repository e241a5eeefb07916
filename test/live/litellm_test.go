//go:build live

package live

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// liteLLMConfig names each model after the protocol that the proxy speaks to it.
const liteLLMConfig = `
model_list:
  - model_name: messages
    litellm_params: {model: anthropic/claude-sonnet-5-5, api_base: "%[1]s", api_key: upstream}
  - model_name: responses
    litellm_params: {model: openai/responses/gpt-6-luna, api_base: "%[1]s/v1", api_key: upstream}
  - model_name: chat
    litellm_params: {model: custom_openai/scripted, api_base: "%[1]s/v1", api_key: upstream}
litellm_settings: {telemetry: false, num_retries: 0}
router_settings: {num_retries: 0, disable_cooldowns: true}
general_settings: {master_key: sk-proxy-key}
`

// liteLLM is the real proxy, in front of a scripted server.
type liteLLM struct {
	url string

	mu     sync.Mutex
	script *modeltest.Script
}

func startLiteLLM(t *testing.T) *liteLLM {
	proxy := &liteLLM{}
	upstream := modeltest.Start(func(request *modeltest.Request) (modeltest.Turn, error) {
		proxy.mu.Lock()
		defer proxy.mu.Unlock()
		return proxy.script.Next(request)
	})
	upstream.Lenient.Store(true)
	t.Cleanup(upstream.Close)

	w := newBareWorkspace(t)
	w.write("config.yaml", fmt.Sprintf(liteLLMConfig, upstream.URL))
	port := freePort(t)
	program := filepath.Join(requiredEnv(t, "LITELLM_VENV"), "bin", "litellm")
	cmd := exec.Command(program, "--config", "config.yaml", "--telemetry", "False",
		"--host", "127.0.0.1", "--port", port)
	cmd.Dir = w.dir

	// It is told to fetch nothing, and whatever it would fetch all the same goes to the scripted server, as a proxy.
	cmd.Env = append(cmd.Env, w.env...)
	cmd.Env = append(cmd.Env, "LITELLM_LOCAL_MODEL_COST_MAP=True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True",
		"HTTP_PROXY="+upstream.URL, "HTTPS_PROXY="+upstream.URL, "NO_PROXY=127.0.0.1")
	startServer(t, port, cmd)
	proxy.url = "http://127.0.0.1:" + port
	return proxy
}

// run has bamboo speak one protocol to the proxy, which speaks another to a server that gives these replies.
func (p *liteLLM) run(t *testing.T, front, back string, turns ...modeltest.Turn) (event.Result, []*modeltest.Request) {
	script := &modeltest.Script{Turns: turns}
	p.mu.Lock()
	p.script = script
	p.mu.Unlock()

	w := newBareWorkspace(t)
	w.setenv("PROXY_KEY", "sk-proxy-key")
	w.write("a.txt", "first words")
	w.write("b.txt", "第二")
	const profile = "providers: {proxy: {protocol: %s, base_url: %s/v1, api_key_env: PROXY_KEY}}\n" +
		"model: proxy/%s\nlimits: {retries: 1}\n"
	w.write("p.yaml", fmt.Sprintf(profile, front, p.url, back))

	cmd := w.command("run", "--profile", "p.yaml", "-o", "json", "Read both.")
	cmd.Stderr = t.Output()
	out, _ := cmd.Output()
	var result event.Result
	must(t, json.Unmarshal(out, &result))
	return result, script.Requests()
}

func TestThroughLiteLLM(t *testing.T) {
	proxy := startLiteLLM(t)
	readBoth := modeltest.Turn{Text: "I will read them.", Thinking: "Two files.", Calls: []modeltest.Call{
		{Name: "file_read", Args: `{"file_path": "a.txt"}`},
		{Name: "file_read", Args: `{"file_path": "b.txt"}`},
	}}
	done := modeltest.Turn{Text: "Done.", Input: 2000, Output: 50}
	busy := modeltest.Turn{Status: http.StatusTooManyRequests}
	broke := modeltest.Turn{
		Status: http.StatusBadRequest,
		Body:   `{"type":"error","error":{"type":"invalid_request_error","message":"Your credit balance is too low"}}`,
	}

	for _, front := range []string{"anthropic", "responses", "chat"} {
		for _, back := range modeltest.Protocols {
			t.Run(front+" to "+string(back), func(t *testing.T) {
				result, requests := proxy.run(t, front, string(back), readBoth, busy, done)
				if result.Status != event.StatusOK || result.Text != "Done." || len(result.ToolCalls) != 2 {
					t.Fatalf("the result is %+v", result)
				}
				last := requests[len(requests)-1]
				inOrder(t, last.String(), "You are bamboo", "Read both.", "I will read them.", "first words", "第二")
				if last.Protocol != back || result.Usage.Output < 50 {
					t.Errorf("the proxy spoke %s, and reported %+v", last.Protocol, result.Usage)
				}

				result, _ = proxy.run(t, front, string(back), broke)
				if result.Status != event.StatusError || !strings.Contains(result.Message, "add credit") {
					t.Errorf("a lack of credit gives %s: %s", result.Status, result.Message)
				}
			})
		}
	}
}
