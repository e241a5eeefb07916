package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/anthropic"
	"github.com/bamboo/bamboo/internal/llm/chat"
	"github.com/bamboo/bamboo/internal/llm/responses"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
)

// ErrNoModel reports that no model was named and none could be found.
var ErrNoModel = errors.New(`no model is set up. Do one of these:
  export ANTHROPIC_API_KEY=...   (or OPENAI_, OPENROUTER_, DEEPSEEK_ or GEMINI_API_KEY)
  start Ollama or llama.cpp's llama-server on this machine
  pass -m compat/ID --base-url URL for any OpenAI-compatible server`)

// Resolver finds the models of a profile. Its errors are all faults of configuration.
type Resolver struct {
	Profile *profile.Profile
	// BaseURL replaces the address of the named model's provider.
	BaseURL string
	// Previous is the model of a resumed session, which is used if none is named and it can be.
	Previous string
	// Secrets learns each key that is fetched.
	Secrets *secret.Set
}

// Models returns the profile's model, then its fallback if it has one.
func (r Resolver) Models(ctx context.Context) ([]*llm.Model, error) {
	name, err := r.pick(ctx)
	if err != nil {
		return nil, err
	}
	p, id, err := r.Parse(name)
	if err != nil {
		return nil, err
	}
	p.Move(r.BaseURL)
	main, err := r.connect(ctx, &p, id)
	if err != nil {
		return nil, err
	}
	if window := r.Profile.ContextWindow; window > 0 {
		main.ContextWindow, main.Assumed = window, false
	}
	if r.Profile.FallbackModel == "" {
		return []*llm.Model{main}, nil
	}
	q, id, err := r.Parse(r.Profile.FallbackModel)
	if err != nil {
		return nil, fmt.Errorf("the fallback: %w", err)
	}
	if q.Name == p.Name && !q.movedURL {
		q = p // a key meant for a gateway must not go to the vendor
	}
	fallback, err := r.connect(ctx, &q, id)
	if err != nil {
		return nil, fmt.Errorf("the fallback: %w", err)
	}
	return []*llm.Model{main, fallback}, nil
}

// pick returns the model named, else that of the first provider with a key, else a local server's.
func (r Resolver) pick(ctx context.Context) (string, error) {
	if r.Profile.Model != "" {
		return r.Profile.Model, nil
	}
	if p, _, err := r.Parse(r.Previous); err == nil && (p.HasKey() || p.KeyOptional) && (p.BaseURL != "" || r.BaseURL != "") {
		return r.Previous, nil
	}
	if r.BaseURL != "" {
		return "", errors.New("--base-url needs a model, so that no key goes to the wrong server; add -m compat/ID")
	}
	all := All(r.Profile)
	for _, p := range all {
		if p.DefaultModel != "" && p.HasKey() {
			return p.Name + "/" + p.DefaultModel, nil
		}
	}
	for _, p := range all {
		if !p.Local {
			continue
		}
		served, _ := r.List(ctx, &p) // most machines run neither
		for _, m := range served {
			if !strings.Contains(m.ID, "embed") {
				return p.Name + "/" + m.ID, nil
			}
		}
	}
	return "", ErrNoModel
}

// Provider finds a provider by name.
func (r Resolver) Provider(name string) (Provider, error) {
	var names []string
	for _, p := range All(r.Profile) {
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Provider{}, fmt.Errorf("unknown provider %q; %s", name, text.Suggest(name, names))
}

// Parse splits PROVIDER/ID and finds the provider.
func (r Resolver) Parse(name string) (Provider, string, error) {
	if providerName, id, _ := strings.Cut(strings.TrimSpace(name), "/"); id != "" {
		p, err := r.Provider(providerName)
		return p, id, err
	}
	example := "anthropic/claude-sonnet-5-6"
	if known, ok := lookUp(name); ok {
		example = known.Provider + "/" + name
	}
	return Provider{}, "", fmt.Errorf("model %q is not of the form PROVIDER/ID, like %s; `bamboo models` lists some", name, example)
}

func (r Resolver) connect(ctx context.Context, p *Provider, id string) (*llm.Model, error) {
	endpoint, err := r.endpoint(ctx, p)
	if err != nil {
		return nil, err
	}
	m := &llm.Model{Name: p.Name + "/" + id, Info: r.Describe(p, id)}
	if m.Assumed && r.Profile.ContextWindow == 0 {
		askLimits(ctx, p, endpoint, id, &m.Info)
	}
	m.Advice, m.Disconnect = p.advice(), (&http.Client{Transport: endpoint.Transport}).CloseIdleConnections
	switch origin := p.Protocol + ":" + m.Name; p.Protocol {
	case protocolMessages:
		m.Client = anthropic.New(endpoint, origin, id, m.Reasoning)
	case protocolResponses:
		m.Client = responses.New(endpoint, origin, id, m.Reasoning)
	default:
		if p.Dialect == "" && p.host() == "api.openai.com" {
			p.Dialect = string(chat.OpenAI)
		}
		m.Client = chat.New(endpoint, origin, id, chat.Dialect(p.Dialect))
	}
	return m, nil
}

// Describe returns what the table and the profile say of a model, without asking its server.
func (r Resolver) Describe(p *Provider, id string) llm.Info {
	known, ok := lookUp(id)
	info := known.Info
	switch {
	case !ok || p.Local:
		info = assume(p, id)
	case known.Provider != p.Name:
		info.Price = nil // a reseller sets its own
	}
	if p.Local {
		info.Price = &llm.Price{}
	}
	info.Truncates = p.Dialect == string(chat.Ollama)
	own := r.Profile.Models[p.Name+"/"+id]
	if own.ContextWindow > 0 {
		info.ContextWindow, info.Assumed = own.ContextWindow, false
	}
	info.MaxOutput = cmp.Or(own.MaxOutput, info.MaxOutput)
	info.TextOnly = own.Images != nil && !*own.Images
	if price := own.Price; price != nil {
		info.Price = &llm.Price{
			Input: price.Input, Output: price.Output,
			CacheRead: *cmp.Or(price.CacheRead, &price.Input), CacheWrite: *cmp.Or(price.CacheWrite, &price.Input),
		}
	}
	return info
}

// advice says what a user of this provider can do about each fault.
func (p *Provider) advice() map[llm.Fault]string {
	key := "check the key in " + cmp.Or(p.APIKeyEnv, "providers."+p.Name+".api_key_env")
	if p.APIKeyCommand != "" {
		key = "check the key that providers." + p.Name + ".api_key_command prints"
	}
	return map[llm.Fault]string{
		llm.FaultAuth:        key,
		llm.FaultQuota:       "add credit or raise the spend limit, or use another model",
		llm.FaultRateLimit:   "try again later, or set --fallback-model",
		llm.FaultNotFound:    fmt.Sprintf("check the model's id (`bamboo models %s` lists them) and the base URL %s", p.Name, p.BaseURL),
		llm.FaultUnreachable: fmt.Sprintf("check that the server at %s is running and reachable", p.BaseURL),
		llm.FaultOverflow:    "send less, or use a model with a larger context window",
	}
}
