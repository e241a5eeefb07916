package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/bamboo/bamboo/internal/keystore"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
)

// ErrNoModel reports that no model was named and none could be found.
var ErrNoModel = errors.New(`no model is set up. Do one of these:
  run bamboo login
  export ANTHROPIC_API_KEY=...   (or OPENAI_, OPENROUTER_, DEEPSEEK_ or GEMINI_API_KEY)
  start Ollama or llama.cpp's llama-server on this machine
  pass -m compat/ID --base-url URL for any OpenAI-compatible server`)

// Resolver finds the models of a profile. Its errors are all faults of configuration.
type Resolver struct {
	Profile *profile.Profile
	// BaseURL replaces the address of the named model's provider.
	BaseURL string
	// Previous is the model of a resumed session. It is used if the profile names none and its
	// provider is still set up.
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
	p.SetBaseURL(r.BaseURL)

	primary, err := r.newModel(ctx, &p, id, r.Profile.ContextWindow)
	if err != nil {
		return nil, err
	}
	if r.Profile.FallbackModel == "" {
		return []*llm.Model{primary}, nil
	}

	fallback, err := r.fallback(ctx, p)
	if err != nil {
		return nil, fmt.Errorf("the fallback model cannot be used: %w", err)
	}
	return []*llm.Model{primary, fallback}, nil
}

// fallback returns the profile's fallback model, given the provider of its first model.
func (r Resolver) fallback(ctx context.Context, primary Provider) (*llm.Model, error) {
	p, id, err := r.Parse(r.Profile.FallbackModel)
	if err != nil {
		return nil, err
	}

	// A fallback from the same provider follows BaseURL too, unless the provider was given an address
	// of its own. Otherwise a key that is meant for a gateway would go to the vendor.
	if p.Name == primary.Name && !p.movedURL {
		p = primary
	}
	return r.newModel(ctx, &p, id, 0)
}

// pick returns the name of the model to use. In order of preference, that is the profile's, the
// resumed session's, the default of the first provider with a key, or one on a local server.
func (r Resolver) pick(ctx context.Context) (string, error) {
	if r.Profile.Model != "" {
		return r.Profile.Model, nil
	}
	if r.canUsePrevious() {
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
		served, _ := r.List(ctx, &p) // a failure is expected, since most machines run no such server
		for _, model := range served {
			if !strings.Contains(model.ID, "embed") && !isInOllamasCloud(model.ID) {
				return p.Name + "/" + model.ID, nil
			}
		}
	}
	if _, err := keystore.All(); err != nil {
		return "", err
	}
	return "", ErrNoModel
}

// canUsePrevious reports whether the resumed session's provider still has an address and any key it needs.
func (r Resolver) canUsePrevious() bool {
	p, id, err := r.Parse(r.Previous)
	if err != nil {
		return false
	}
	if p.cloud != nil { // Only its own library could tell whether there are credentials.
		p.SetBaseURL(r.BaseURL)
		_, err := p.routedTo(id, "")
		return err == nil
	}
	hasAddress := p.BaseURL != "" || r.BaseURL != ""
	return hasAddress && (p.HasKey() || p.KeyOptional)
}

// Provider finds a provider by name.
func (r Resolver) Provider(name string) (Provider, error) {
	var names []string
	for _, p := range All(r.Profile) {
		if p.Name == name && r.namesGateway(&p) {
			p = ownProvider(name)
			p.apply(r.Profile.Providers[name])
			logins, _ := keystore.All() // A fault of the file is reported if a key is missed.
			p.takeLogin(logins)
		}
		if p.Name == name {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Provider{}, fmt.Errorf("unknown provider %q; %s", name, text.Suggest(name, names))
}

// namesGateway reports whether a cloud's name stands for a provider of the profile's own, whose address is BaseURL.
func (r Resolver) namesGateway(p *Provider) bool {
	_, inProfile := r.Profile.Providers[p.Name]
	isMoved := strings.HasPrefix(cmp.Or(r.Profile.Model, r.Previous), p.Name+"/")
	hasPath := !endsAtHost(strings.TrimRight(r.BaseURL, "/"))
	return p.cloud != nil && inProfile && isMoved && hasPath && os.Getenv(p.cloudVariable) == ""
}

// Parse splits PROVIDER/ID and finds the provider.
func (r Resolver) Parse(name string) (Provider, string, error) {
	providerName, id, _ := strings.Cut(strings.TrimSpace(name), "/")
	if id == "" {
		return Provider{}, "", malformedName(name)
	}
	p, err := r.Provider(providerName)
	return p, id, err
}

func malformedName(name string) error {
	example := "anthropic/claude-sonnet-5-6"
	if known, ok := lookUp(name); ok {
		example = known.Provider + "/" + name
	}
	return fmt.Errorf("model %q is not of the form PROVIDER/ID, like %s; `bamboo models` lists some", name, example)
}
