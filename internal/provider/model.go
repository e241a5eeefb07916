package provider

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/anthropic"
	"github.com/bamboo/bamboo/internal/llm/chat"
	"github.com/bamboo/bamboo/internal/llm/responses"
	"github.com/bamboo/bamboo/internal/profile"
)

// newModel returns a provider's model, ready to be asked. Window, unless it is zero, beats all that is known of the
// model's context window.
func (r Resolver) newModel(ctx context.Context, p *Provider, id string, window int) (*llm.Model, error) {
	like := r.like(p, id)
	if _, known := lookUp(like); like != "" && !known {
		return nil, fmt.Errorf("models.%s/%s.like is %q, which is not among those that `bamboo models` lists",
			p.Name, id, like)
	}
	s, err := r.newServer(ctx, p, id)
	if err != nil {
		return nil, err
	}
	p = s.provider

	model := &llm.Model{
		Name:       p.Name + "/" + id,
		BaseURL:    s.endpoint.BaseURL,
		Advice:     p.advice(),
		Disconnect: s.disconnect,
		Lessons:    &llm.Lessons{},
		Info:       r.Describe(p, id),
	}
	if window > 0 {
		setContextWindow(&model.Info, window)
	}
	if s.connectOllama(ctx, model, id) {
		return model, nil
	}

	// The server is asked for the model's limits only if nothing else gives its context window.
	if model.Assumed && p.cloud == nil {
		reported := s.limits(ctx, id)
		if reported.ContextWindow > 0 {
			setContextWindow(&model.Info, reported.ContextWindow)
		}
		if reported.MaxOutput > 0 {
			model.MaxOutput = reported.MaxOutput
		}
	}
	model.Client = p.newClient(s.endpoint, id, model.Reasoning)
	return model, nil
}

// newClient returns a client that speaks the provider's protocol to one of its models.
func (p *Provider) newClient(endpoint *llm.Endpoint, id string, reasoning llm.Reasoning) llm.Client {
	origin := p.Protocol + ":" + p.Name + "/" + id // journals store this with each reply
	_, onVertex := p.cloud.(vertex)

	switch {
	case p.Protocol == protocolMessages && onVertex:
		return anthropic.NewOnVertex(endpoint, origin, id, reasoning)
	case p.Protocol == protocolMessages:
		return anthropic.New(endpoint, origin, id, reasoning)
	case p.Protocol == protocolResponses:
		return responses.New(endpoint, origin, id, reasoning)
	case onVertex:
		return chat.New(endpoint, origin, vertexChatID(id), chat.Dialect(p.Dialect))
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
	if known, ok := lookUp(r.like(p, id)); ok {
		info = known.Info
		if _, regional := plainID(id); regional {
			info.Price = info.Price.Times(regionalSurcharge)
		}
	}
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

// like returns the id of the model that the profile says this one is, or "".
func (r Resolver) like(p *Provider, id string) string {
	like := r.Profile.Models[p.Name+"/"+id].Like
	return like[strings.LastIndex(like, "/")+1:]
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
	if known.Provider != p.Name && p.cloud == nil {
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
	if p.login.HasKey() {
		checkKey = "the stored key is refused; run `bamboo login " + p.Name + "` with another"
	}
	if p.signsRequests() {
		checkKey = "check that your credentials for " + p.Name + " may use this model"
	}
	checkID := fmt.Sprintf("check the model's id (`bamboo models %s` lists them) and the base URL %s",
		p.Name, p.BaseURL)
	if p.cloud != nil {
		checkID = fmt.Sprintf("check the model's id, and that it is offered at %s", p.BaseURL)
	}

	return map[llm.Fault]string{
		llm.FaultAuth:        checkKey,
		llm.FaultQuota:       "add credit or raise the spend limit, or use another model",
		llm.FaultRateLimit:   "try again later, or set --fallback-model",
		llm.FaultNotFound:    checkID,
		llm.FaultUnreachable: fmt.Sprintf("check that the server at %s is running and reachable", p.BaseURL),
		llm.FaultOverflow:    "send less, or use a model with a larger context window",
	}
}
