package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/chat"
)

const (
	listTimeout = 3 * time.Second
	loadTimeout = 2 * time.Minute
)

// Served is a model that a server lists. A limit that it does not report is zero.
type Served struct {
	ID            string
	ContextWindow int
	MaxOutput     int
}

// List asks a provider which models it serves.
func (r Resolver) List(ctx context.Context, p *Provider) ([]Served, error) {
	endpoint, err := r.endpoint(ctx, p)
	if err != nil {
		return nil, err
	}
	return list(ctx, p, endpoint)
}

func list(ctx context.Context, p *Provider, endpoint *llm.Endpoint) ([]Served, error) {
	var page struct {
		Data []struct {
			ID         string `json:"id"`
			Anthropic  int    `json:"max_input_tokens"`
			MaxTokens  int    `json:"max_tokens"`
			VLLM       int    `json:"max_model_len"`
			OpenRouter int    `json:"context_length"`
			LlamaCpp   struct {
				Window int `json:"n_ctx"`
			} `json:"meta"`
			Top struct {
				MaxTokens int `json:"max_completion_tokens"`
			} `json:"top_provider"`
		} `json:"data"`
	}
	path := "models"
	if p.Protocol == protocolMessages {
		path = "v1/models"
	}
	if err := fetch(ctx, p, endpoint, path, nil, listTimeout, &page); err != nil {
		return nil, err
	}
	var served []Served
	for _, m := range page.Data {
		served = append(served, Served{m.ID, cmp.Or(m.Anthropic, m.VLLM, m.OpenRouter, m.LlamaCpp.Window), cmp.Or(m.MaxTokens, m.Top.MaxTokens)})
	}
	return served, nil
}

// askLimits replaces assumed limits with those that the server reports. A server that does not
// answer is no error here: the request that follows will say why.
func askLimits(ctx context.Context, p *Provider, endpoint *llm.Endpoint, id string, info *llm.Info) {
	var found Served
	if p.Dialect == string(chat.Ollama) {
		found.ContextWindow = ollamaWindow(ctx, p, endpoint, id)
	} else if served, _ := list(ctx, p, endpoint); len(served) == 1 { // a server of one model takes any name
		found = served[0]
	} else if i := slices.IndexFunc(served, func(m Served) bool { return m.ID == id }); i >= 0 {
		found = served[i]
	}
	if found.ContextWindow > 0 {
		info.ContextWindow, info.Assumed = found.ContextWindow, false
	}
	if found.MaxOutput > 0 {
		info.MaxOutput = found.MaxOutput
	}
}

// ollamaWindow returns the window with which Ollama runs a model, which depends on the machine and
// is known only once the model is loaded.
func ollamaWindow(ctx context.Context, p *Provider, endpoint *llm.Endpoint, id string) int {
	for range 2 {
		var running struct {
			Models *[]struct {
				Name   string `json:"name"`
				Window int    `json:"context_length"`
			} `json:"models"`
		}
		if fetch(ctx, p, endpoint, "../api/ps", nil, listTimeout, &running) != nil || running.Models == nil {
			return 0
		}
		for _, m := range *running.Models {
			if strings.TrimSuffix(m.Name, ":latest") == strings.TrimSuffix(id, ":latest") {
				return m.Window
			}
		}
		load := llm.JSON(map[string]string{"model": id})
		if fetch(ctx, p, endpoint, "../api/generate", load, loadTimeout, &struct{}{}) != nil {
			return 0
		}
	}
	return 0
}

// fetch gets JSON from a path relative to the base URL; with a body, it posts.
func fetch(ctx context.Context, p *Provider, endpoint *llm.Endpoint, path string, body []byte, limit time.Duration, into any) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, &llm.Error{Message: fmt.Sprintf("%s did not answer in %s", p.BaseURL, limit), Retryable: true})
	defer cancel()
	res, err := p.request(ctx, endpoint, path, body)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if err := json.NewDecoder(res.Body).Decode(into); err != nil {
		return &llm.Error{Message: fmt.Sprintf("%s is not a model server: %v", p.BaseURL, err)}
	}
	return nil
}
