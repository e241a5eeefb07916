package provider

import (
	"context"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/chat"
)

// leastOllamaWindow is asked for where Ollama would give less, as it does on most machines. A larger one would not
// fit beside the model in a laptop's memory.
const leastOllamaWindow = 32_768

// ollamaModel is what Ollama's own interface says of a model.
type ollamaModel struct {
	Facts map[string]any `json:"model_info"`
	// RemoteHost is set if the model runs in Ollama's cloud, always with its whole window.
	RemoteHost   string   `json:"remote_host"`
	Capabilities []string `json:"capabilities"`
}

// connectOllama gives a model a client for Ollama's own interface, and reports whether the server has that.
func (s *server) connectOllama(ctx context.Context, model *llm.Model, id string) bool {
	if s.provider.Protocol != protocolChat || s.provider.Dialect != string(chat.Ollama) {
		return false
	}
	shown, isOllama := s.showOllamaModel(ctx, id)
	if !isOllama {
		return false
	}

	wanted := model.ContextWindow
	if model.Assumed {
		wanted = 0
	}
	setContextWindow(&model.Info, s.ollamaWindowFor(ctx, id, shown, wanted))
	// Ollama would drop an image without a word.
	model.TextOnly = model.TextOnly || len(shown.Capabilities) > 0 && !slices.Contains(shown.Capabilities, "vision")
	model.Client = chat.NewOllama(s.endpoint, "ollama:"+model.Name, id, model.ContextWindow)
	return true
}

// showOllamaModel reports false if the server has only the compatible interface, as many proxies do.
func (s *server) showOllamaModel(ctx context.Context, id string) (ollamaModel, bool) {
	var shown ollamaModel
	err := s.fetchJSON(ctx, "../api/show", llm.JSON(map[string]string{"model": id}), showTimeout, &shown)
	return shown, err == nil && (shown.Facts != nil || shown.RemoteHost != "")
}

// isInOllamasCloud reports whether a model that a local Ollama lists runs on another machine.
func isInOllamasCloud(id string) bool {
	return strings.HasSuffix(id, ":cloud") || strings.HasSuffix(id, "-cloud")
}

// trainedWindow is the most that the model can use, or zero if that is not known.
func (m ollamaModel) trainedWindow() int {
	architecture, _ := m.Facts["general.architecture"].(string)
	tokens, _ := m.Facts[architecture+".context_length"].(float64)
	return int(tokens)
}

// ollamaWindowFor returns the window to ask for. Wanted is the user's choice, or zero.
func (s *server) ollamaWindowFor(ctx context.Context, id string, shown ollamaModel, wanted int) int {
	trained := shown.trainedWindow()
	getsAll := trained > 0 && (trained <= leastOllamaWindow || shown.RemoteHost != "" || isInOllamasCloud(id))
	if wanted == 0 && getsAll {
		return trained
	}
	if wanted == 0 {
		wanted = max(s.runningOllamaWindow(ctx, id), leastOllamaWindow)
	}
	if trained > 0 {
		return min(wanted, trained)
	}
	return wanted
}

// runningOllamaWindow returns the window with which Ollama runs a model unasked, or zero if it does not say.
// The window depends on the machine and is known only once the model is loaded, so a model that is
// not running is loaded and looked for once more.
func (s *server) runningOllamaWindow(ctx context.Context, id string) int {
	for range 2 {
		var running struct {
			Models []struct {
				Name   string `json:"name"`
				Window int    `json:"context_length"`
			} `json:"models"`
		}
		err := s.fetchJSON(ctx, "../api/ps", nil, listTimeout, &running)
		if err != nil || running.Models == nil { // Ollama itself sends a list, even an empty one
			return 0
		}
		for _, model := range running.Models {
			if strings.TrimSuffix(model.Name, ":latest") == strings.TrimSuffix(id, ":latest") {
				return model.Window
			}
		}

		// A request with no prompt only loads the model.
		load := llm.JSON(map[string]string{"model": id})
		if err := s.fetchJSON(ctx, "../api/generate", load, loadTimeout, &struct{}{}); err != nil {
			return 0
		}
	}
	return 0
}
