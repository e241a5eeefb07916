package provider

import (
	"cmp"
	"context"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/chat"
)

const (
	listTimeout = 3 * time.Second
	showTimeout = 15 * time.Second
	loadTimeout = 2 * time.Minute
)

// ServedModel is a model that a server lists. A limit that it does not report is zero.
type ServedModel struct {
	ID            string
	ContextWindow int
	MaxOutput     int
}

// List asks a provider which models it serves.
func (r Resolver) List(ctx context.Context, p *Provider) ([]ServedModel, error) {
	if p.cloud != nil {
		return nil, &llm.Error{Fault: llm.FaultNotFound, Message: p.Name + " does not list its models; see its console"}
	}
	s, err := r.newServer(ctx, p, "")
	if err != nil {
		return nil, err
	}
	return s.list(ctx)
}

// listedModel is an entry in a list of models. Each kind of server has its own names for the limits.
type listedModel struct {
	ID               string `json:"id"`
	AnthropicWindow  int    `json:"max_input_tokens"`
	AnthropicOutput  int    `json:"max_tokens"`
	VLLMWindow       int    `json:"max_model_len"`
	OpenRouterWindow int    `json:"context_length"`
	OpenRouter       struct {
		Output int `json:"max_completion_tokens"`
	} `json:"top_provider"`
	LlamaCpp struct {
		Window int `json:"n_ctx"`
	} `json:"meta"`
}

func (s *server) list(ctx context.Context) ([]ServedModel, error) {
	path := "models"
	if s.provider.Protocol == protocolMessages {
		path = "v1/models"
	}
	var page struct {
		Data []listedModel `json:"data"`
	}
	if err := s.fetchJSON(ctx, path, nil, listTimeout, &page); err != nil {
		return nil, err
	}

	var served []ServedModel
	for _, m := range page.Data {
		served = append(served, ServedModel{
			ID:            m.ID,
			ContextWindow: cmp.Or(m.AnthropicWindow, m.VLLMWindow, m.OpenRouterWindow, m.LlamaCpp.Window),
			MaxOutput:     cmp.Or(m.AnthropicOutput, m.OpenRouter.Output),
		})
	}
	return served, nil
}

// limits returns the limits that the server reports for a model, which are zero if it reports none.
// A server that does not answer is no error here: the request that follows will say why.
func (s *server) limits(ctx context.Context, id string) ServedModel {
	if s.provider.Dialect == string(chat.Ollama) {
		return ServedModel{ID: id, ContextWindow: s.runningOllamaWindow(ctx, id)}
	}

	served, err := s.list(ctx)
	if err != nil {
		return ServedModel{}
	}
	if len(served) == 1 { // a server of one model takes any name
		return served[0]
	}
	for _, model := range served {
		if model.ID == id {
			return model
		}
	}
	return ServedModel{}
}
