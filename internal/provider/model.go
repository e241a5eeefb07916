package provider

import (
	"cmp"
	"context"
	"fmt"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/anthropic"
	"github.com/bamboo/bamboo/internal/llm/chat"
	"github.com/bamboo/bamboo/internal/llm/responses"
	"github.com/bamboo/bamboo/internal/profile"
)

// newModel returns a provider's model, ready to be asked. The server is asked for the model's limits
// only if nothing else gives its context window.
func (r Resolver) newModel(ctx context.Context, p *Provider, id string) (*llm.Model, error) {
	s, err := r.newServer(ctx, p)
	if err != nil {
		return nil, err
	}

	info := r.Describe(p, id)
	if info.Assumed && r.Profile.ContextWindow == 0 {
		reported := s.limits(ctx, id)
		if reported.ContextWindow > 0 {
			setContextWindow(&info, reported.ContextWindow)
		}
		if reported.MaxOutput > 0 {
			info.MaxOutput = reported.MaxOutput
		}
	}

	return &llm.Model{
		Name:       p.Name + "/" + id,
		Client:     p.newClient(s.endpoint, id, info.Reasoning),
		Advice:     p.advice(),
		Disconnect: s.disconnect,
		Lessons:    &llm.Lessons{},
		Info:       info,
	}, nil
}

// newClient returns a client that speaks the provider's protocol to one of its models.
func (p *Provider) newClient(endpoint *llm.Endpoint, id string, reasoning llm.Reasoning) llm.Client {
	origin := p.Protocol + ":" + p.Name + "/" + id // journals store this with each reply

	switch p.Protocol {
	case protocolMessages:
		return anthropic.New(endpoint, origin, id, reasoning)
	case protocolResponses:
		return responses.New(endpoint, origin, id, reasoning)
	default:
		dialect := chat.Dialect(p.Dialect)
		if dialect == "" && p.host() == "api.openai.com" {
			dialect = chat.OpenAI
		}
		return chat.New(endpoint, origin, id, dialect)
	}
}

// Describe returns what the table and the profile say of a model, without asking its server.
func (r Resolver) Describe(p *Provider, id string) llm.Info {
	info := builtInInfo(p, id)
	info.Truncates = p.Dialect == string(chat.Ollama)
	info.ReportsCost = p.Dialect == string(chat.OpenRouter)

	settings := r.Profile.Models[p.Name+"/"+id]
	if settings.ContextWindow > 0 {
		setContextWindow(&info, settings.ContextWindow)
	}
	info.MaxOutput = cmp.Or(settings.MaxOutput, info.MaxOutput)
	info.TextOnly = settings.Images != nil && !*settings.Images
	if settings.Price != nil {
		info.Price = priceFromProfile(settings.Price)
		info.OwnPrice = true
	}
	return info
}

// builtInInfo returns what bamboo knows or assumes of a model when this provider serves it.
func builtInInfo(p *Provider, id string) llm.Info {
	if p.Local {
		info := assume(p, id)
		info.Price = &llm.Price{}
		return info
	}

	known, ok := lookUp(id)
	if !ok {
		return assume(p, id)
	}
	if known.Provider != p.Name {
		known.Price = nil // a reseller sets its own
	}
	return known.Info
}

// setContextWindow records a window that is known, and not assumed.
func setContextWindow(info *llm.Info, tokens int) {
	info.ContextWindow = tokens
	info.Assumed = false
}

// priceFromProfile converts a profile's price list. The cache costs as much as input unless it says otherwise.
func priceFromProfile(given *profile.Price) *llm.Price {
	price := &llm.Price{
		Input:      given.Input,
		Output:     given.Output,
		CacheRead:  given.Input,
		CacheWrite: given.Input,
	}
	if given.CacheRead != nil {
		price.CacheRead = *given.CacheRead
	}
	if given.CacheWrite != nil {
		price.CacheWrite = *given.CacheWrite
	}
	return price
}

// advice says what a user of this provider can do about each fault.
func (p *Provider) advice() map[llm.Fault]string {
	checkKey := "check the key in " + cmp.Or(p.APIKeyEnv, "providers."+p.Name+".api_key_env")
	if p.APIKeyCommand != "" {
		checkKey = "check the key that providers." + p.Name + ".api_key_command prints"
	}
	checkID := fmt.Sprintf("check the model's id (`bamboo models %s` lists them) and the base URL %s",
		p.Name, p.BaseURL)

	return map[llm.Fault]string{
		llm.FaultAuth:        checkKey,
		llm.FaultQuota:       "add credit or raise the spend limit, or use another model",
		llm.FaultRateLimit:   "try again later, or set --fallback-model",
		llm.FaultNotFound:    checkID,
		llm.FaultUnreachable: fmt.Sprintf("check that the server at %s is running and reachable", p.BaseURL),
		llm.FaultOverflow:    "send less, or use a model with a larger context window",
	}
}
