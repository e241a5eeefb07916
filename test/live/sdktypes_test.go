//go:build live

package live

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// vendorsProfile has each vendor's own protocol, with OpenAI's also over Chat.
const vendorsProfile = `
providers:
  anthropic: {base_url: "%[1]s"}
  openai: {base_url: "%[1]s/v1"}
  chat: {base_url: "%[1]s/v1", dialect: openai}
`

func TestRequestsFitTheVendorsTypes(t *testing.T) {
	models := map[modeltest.Protocol][]string{
		modeltest.Messages: {
			"anthropic/claude-sonnet-5-6", "anthropic/claude-sonnet-5-5", "anthropic/claude-haiku-4-5",
		},
		modeltest.Responses: {"openai/gpt-6.2-sol", "openai/gpt-6-luna"},
		modeltest.Chat:      {"chat/gpt-6-luna"},
	}
	for protocol, names := range models {
		t.Run(string(protocol), func(t *testing.T) {
			w := newBareWorkspace(t)
			var files []string
			for _, model := range names {
				for _, body := range recordRequests(t, model) {
					files = append(files, fmt.Sprintf("request%d.json", len(files)))
					w.write(files[len(files)-1], string(body))
				}
			}
			succeed(t, w.typeCheck(protocol, files...))

			w.write("wrong.json", `{"invented": 1, "max_tokens": "many"}`)
			out, _ := w.typeCheck(protocol, "wrong.json").CombinedOutput()
			inOrder(t, string(out), "has no invented")
		})
	}
}

func (w *workspace) typeCheck(protocol modeltest.Protocol, files ...string) *exec.Cmd {
	python := filepath.Join(requiredEnv(w.t, "LITELLM_VENV"), "bin", "python")
	args := append([]string{absolute(w.t, "sdktypes/check.py"), string(protocol)}, files...)
	cmd := exec.CommandContext(w.t.Context(), python, args...)
	cmd.Dir = w.dir
	return cmd
}

// recordRequests holds a conversation that uses all that a request can hold. It begins on another protocol, so that
// it has replies in both their own form and the neutral one.
func recordRequests(t *testing.T, model string) [][]byte {
	work := modeltest.Turn{Text: "I will look.", Calls: []modeltest.Call{
		{Name: "file_read", Args: `{"file_path": "dot.png"}`},
		{Name: "file_read", Args: `{"file_path": "missing"}`},
		{Name: "shell", Args: `{"command": "true"}`},
	}}
	thoughtful := work
	if filepath.Dir(model) != "chat" { // OpenAI's own Chat has no reasoning to send back.
		thoughtful.Thinking = "Hm."
	}
	done := modeltest.Turn{Text: "Done."}
	script := &modeltest.Script{Turns: []modeltest.Turn{work, done, thoughtful, done, work, done}}
	server := modeltest.Start(script.Next)
	defer server.Close()

	w := newBareWorkspace(t)
	w.setenv("ANTHROPIC_API_KEY", "scripted")
	w.setenv("OPENAI_API_KEY", "scripted")
	w.setenv("BAMBOO_PROFILE", filepath.Join(w.dir, "vendors.yaml"))
	w.write("vendors.yaml", fmt.Sprintf(vendorsProfile, server.URL)+"cache: 1h\n")
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	w.write("dot.png", picture.String())

	w.expect(0, "run", "-m", "compat/scripted", "--base-url", server.URL+"/v1", "Look.")
	w.expect(0, "run", "-c", "-m", model, "--thinking", "high", "--attach", "dot.png", "Again.")
	w.expect(3, "run", "-c", "-m", model, "--thinking", "none", "--max-iterations", "1", "Once more.")

	var bodies [][]byte
	for _, request := range script.Requests()[2:] {
		bodies = append(bodies, request.Body)
	}
	if len(bodies) != 4 {
		t.Fatalf("%d requests were recorded, want 4: %q", len(bodies), server.Violations())
	}
	return bodies
}
