package provider

import (
	"context"
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/bamboo/bamboo/internal/keystore"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/chat"
	"github.com/bamboo/bamboo/internal/profile"
)

// trialTokens is the cap of the reply with which a key is tried, and the least that every protocol accepts.
const trialTokens = 16

// ErrUntested reports that there is no way to try a provider's key without naming a model.
var ErrUntested = errors.New("it does not list its models")

// takeLogin lets a stored login stand in for a key that is not set. Its address counts only with it, and only if
// nothing else has moved the provider.
func (p *Provider) takeLogin(logins map[string]keystore.Login) {
	login, found := logins[p.Name]
	if !found || login.Variable != p.APIKeyEnv || p.OtherKey() != "" {
		return
	}
	p.login = login
	if !p.movedURL {
		p.SetBaseURL(login.BaseURL)
	}
}

// OtherKey names the command or the variable that is used in place of a stored key, if there is one.
func (p *Provider) OtherKey() string {
	switch {
	case p.APIKeyCommand != "":
		return "providers." + p.Name + ".api_key_command"
	case strings.TrimSpace(os.Getenv(p.APIKeyEnv)) != "":
		return p.APIKeyEnv
	default:
		return ""
	}
}

// KeyVariable is the variable that a stored key stands in for.
func (p *Provider) KeyVariable() string {
	if p.displacedVariable != "" && !p.namedKeyVariable {
		return p.displacedVariable
	}
	return p.APIKeyEnv
}

// TakesKey reports whether a key means anything to the provider. Vertex has only Google's own credentials.
func (p *Provider) TakesKey() bool {
	_, isVertex := p.cloud.(vertex)
	return !isVertex && (p.APIKeyEnv != "" || !p.Local)
}

// LacksAddress reports whether the provider cannot be reached until it is given an address.
func (p *Provider) LacksAddress() bool {
	_, isAzure := p.cloud.(azure)
	return p.BaseURL == "" && (p.cloud == nil || isAzure)
}

// OtherAddress is the provider's address, unless that is its usual one.
func (p *Provider) OtherAddress() profile.URL {
	if !p.movedURL {
		return ""
	}
	return p.BaseURL
}

// withoutStrayLogin keeps the key of one gateway from another. A vendor's key goes wherever its variable would.
func (p *Provider) withoutStrayLogin() *Provider {
	storedFor, err := url.Parse(p.login.BaseURL)
	if p.login.BaseURL == "" || err == nil && storedFor.Hostname() == p.host() {
		return p
	}
	without := *p
	without.login = keystore.Login{}
	return &without
}

// WithKey returns the provider with a key that beats all others. An empty one sends none.
func (p *Provider) WithKey(key string) *Provider {
	trial := *p
	trial.APIKeyCommand = ""
	trial.APIKeyEnv = ""
	trial.login = keystore.Login{Key: key}
	return &trial
}

// TryKey has the provider check its key, and returns the models that it lists. That costs nothing, except where there
// is no list: then the model, unless it is empty, is asked for a few tokens.
func (r Resolver) TryKey(ctx context.Context, p *Provider, id string) ([]ServedModel, error) {
	if p.Dialect == string(chat.OpenRouter) { // Its list is open to all.
		s, err := r.newServer(ctx, p, "")
		if err != nil {
			return nil, err
		}
		if err := s.fetchJSON(ctx, "key", nil, listTimeout, &struct{}{}); err != nil && !isNotFound(err) {
			return nil, err
		}
	}

	served, err := r.List(ctx, p)
	if !isNotFound(err) {
		return served, err
	}
	if id == "" {
		return nil, ErrUntested
	}

	model, err := r.newModel(ctx, p, id, 0)
	if err != nil {
		return nil, err
	}
	defer model.Disconnect()
	request := &llm.Request{
		Messages:  []*llm.Message{llm.Say(llm.User, "Say OK.")},
		MaxTokens: trialTokens,
		Options:   llm.Options{Cache: llm.CacheNone},
	}
	_, err = model.Client.Stream(ctx, request, func(llm.Delta) {})
	return nil, err
}

func isNotFound(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && failure.Fault == llm.FaultNotFound
}
