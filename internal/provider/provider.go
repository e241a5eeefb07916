// Package provider turns a name such as anthropic/claude-sonnet-5-6 into a model that can be
// asked: it knows the providers, their keys and addresses, and the limits and prices of models.
package provider

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm/anthropic"
	"github.com/bamboo/bamboo/internal/profile"
)

// The wire protocols.
const (
	protocolMessages  = "anthropic"
	protocolResponses = "responses"
	protocolChat      = "chat"
)

// Provider is a model server.
type Provider struct {
	Name string
	profile.Provider
	// DefaultModel is used when this provider is picked for having a key.
	DefaultModel string
	// KeyOptional is true of servers that may be run without a key.
	KeyOptional bool
	// Local is true of servers that people run themselves, which cost nothing.
	Local bool

	urlVariable string
	movedURL    bool // BaseURL is not the built-in one
}

// presets are the built-in providers, in the order in which one is picked.
func presets() []Provider {
	at := func(protocol, dialect string, address profile.URL, key string) profile.Provider {
		return profile.Provider{Protocol: protocol, Dialect: dialect, BaseURL: address, APIKeyEnv: key}
	}
	return []Provider{
		{Name: "anthropic", DefaultModel: "claude-sonnet-5-6", urlVariable: "ANTHROPIC_BASE_URL",
			Provider: at(protocolMessages, "", anthropic.DefaultURL, "ANTHROPIC_API_KEY")},
		{Name: "openai", DefaultModel: "gpt-6.2-sol", urlVariable: "OPENAI_BASE_URL",
			Provider: at(protocolResponses, "openai", "https://api.openai.com/v1", "OPENAI_API_KEY")},
		{Name: "openrouter", DefaultModel: "openrouter/auto",
			Provider: at(protocolChat, "openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY")},
		{Name: "deepseek", DefaultModel: "deepseek-flash",
			Provider: at(protocolChat, "deepseek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY")},
		{Name: "gemini", DefaultModel: "gemini-3.8-flash",
			Provider: at(protocolChat, "gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY")},
		{Name: "ollama", Local: true, KeyOptional: true, urlVariable: "OLLAMA_HOST",
			Provider: at(protocolChat, "ollama", "http://127.0.0.1:11434/v1", "")},
		{Name: "llamacpp", Local: true, KeyOptional: true, urlVariable: "LLAMACPP_BASE_URL",
			Provider: at(protocolChat, "llamacpp", "http://127.0.0.1:8080/v1", "LLAMA_API_KEY")},
		{Name: "compat", KeyOptional: true, Provider: at(protocolChat, "", "", "BAMBOO_API_KEY")},
	}
}

// All returns the built-in providers as the profile and the environment adjust them, then the profile's own.
func All(p *profile.Profile) []Provider {
	all := presets()
	for _, name := range slices.Sorted(maps.Keys(p.Providers)) {
		i := slices.IndexFunc(all, func(known Provider) bool { return known.Name == name })
		if i < 0 {
			i = len(all)
			all = append(all, Provider{Name: name, KeyOptional: true, Provider: profile.Provider{Protocol: protocolChat}})
		}
		all[i].adjust(p.Providers[name])
	}
	for i := range all {
		all[i].Move(os.Getenv(all[i].urlVariable))
	}
	return all
}

func (p *Provider) adjust(with profile.Provider) {
	p.Protocol, p.Dialect = cmp.Or(with.Protocol, p.Protocol), cmp.Or(with.Dialect, p.Dialect)
	p.APIKeyEnv, p.APIKeyCommand = cmp.Or(with.APIKeyEnv, p.APIKeyEnv), with.APIKeyCommand
	p.Headers, p.CAFile = with.Headers, with.CAFile
	p.KeyOptional = with.APIKeyEnv == "" && (p.KeyOptional || len(with.Headers) > 0)
	p.Move(string(with.BaseURL))
}

// Move points the provider at another address, forgiving the usual slips about /v1.
func (p *Provider) Move(address string) {
	if address = strings.TrimRight(strings.TrimSpace(address), "/"); address == "" {
		return
	}
	if p.Name == "ollama" && !strings.Contains(address, "://") { // OLLAMA_HOST is HOST[:PORT]
		if _, _, err := net.SplitHostPort(address); err != nil {
			address += ":11434"
		}
		address = "http://" + address
	}
	if p.Protocol == protocolMessages {
		address = strings.TrimSuffix(address, "/v1")
	} else if u, err := url.Parse(address); err == nil && u.Path == "" && u.RawQuery == "" && p.Local {
		address += "/v1"
	}
	p.BaseURL, p.movedURL = profile.URL(address), true
}

// HasKey reports whether a key is configured, without running a command for it.
func (p *Provider) HasKey() bool {
	return p.APIKeyCommand != "" || strings.TrimSpace(os.Getenv(p.APIKeyEnv)) != ""
}

func (p *Provider) host() string {
	u, err := url.Parse(string(p.BaseURL))
	if err != nil {
		return ""
	}
	return u.Hostname()
}

// onThisMachine is true of servers that may be slow and small.
func (p *Provider) onThisMachine() bool {
	ip, err := netip.ParseAddr(p.host())
	return p.Local || p.host() == "localhost" || err == nil && ip.IsLoopback()
}

// KeyVariables lists the environment variables that hold providers' keys.
func KeyVariables(p *profile.Profile) []string {
	names := []string{"ANTHROPIC_AUTH_TOKEN", "OPENAI_ADMIN_KEY"} // unused here, and no less secret
	for _, provider := range append(presets(), All(p)...) {
		if provider.APIKeyEnv != "" {
			names = append(names, provider.APIKeyEnv)
		}
	}
	return names
}
