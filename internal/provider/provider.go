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

	"github.com/bamboo/bamboo/internal/keystore"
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

	// These name environment variables, if the provider has them: one that overrides BaseURL, one for when that of
	// the key is empty, and one with further headers.
	urlVariable     string
	tokenVariable   string
	headersVariable string

	movedURL         bool // BaseURL is not the built-in one
	namedKeyVariable bool // neither is APIKeyEnv
	// displacedVariable is what APIKeyEnv was before tokenVariable took its place, if it has.
	displacedVariable string
	// login is empty unless it is in use.
	login keystore.Login

	// cloud is nil for a provider with one protocol and one address. It fills in the rest for each model.
	cloud cloud
	// cloudVariable is set by those who mean the cloud itself, and not a gateway of the same name.
	cloudVariable string
	takesKeyIn    []keyHeader
	region        string
}

// All returns the built-in providers as the profile, the environment and logins adjust them, then the profile's own.
func All(p *profile.Profile) []Provider {
	all := configured(p)
	logins, _ := keystore.All() // A fault of the file is reported if a key is missed.
	for i := range all {
		all[i].takeLogin(logins)
	}
	return all
}

// configured is [All] without the logins.
func configured(p *profile.Profile) []Provider {
	all := presets()
	for i := range all {
		all[i].takeOtherCredentials()
	}
	for _, name := range slices.Sorted(maps.Keys(p.Providers)) {
		i := slices.IndexFunc(all, func(known Provider) bool { return known.Name == name })
		switch {
		case i < 0:
			i = len(all)
			all = append(all, ownProvider(name))
		case all[i].cloud != nil && p.Providers[name].BaseURL != "":
			all[i] = ownProvider(name) // People have long given their gateways the names of clouds.
		}
		all[i].apply(p.Providers[name])
	}

	for i := range all {
		all[i].SetBaseURL(os.Getenv(all[i].urlVariable))
	}
	return all
}

// ownProvider is what a provider that only a profile defines starts from.
func ownProvider(name string) Provider {
	return Provider{Name: name, KeyOptional: true, Provider: profile.Provider{Protocol: protocolChat}}
}

// takeOtherCredentials lets a token, or headers, stand in for a key that is not set.
func (p *Provider) takeOtherCredentials() {
	if !p.HasKey() && strings.TrimSpace(os.Getenv(p.tokenVariable)) != "" {
		p.displacedVariable = p.APIKeyEnv
		p.APIKeyEnv = p.tokenVariable
	}
	if os.Getenv(p.headersVariable) != "" {
		p.KeyOptional = true
	}
}

// apply lays a profile's settings over the provider.
func (p *Provider) apply(settings profile.Provider) {
	p.Protocol = cmp.Or(settings.Protocol, p.Protocol)
	p.Dialect = cmp.Or(settings.Dialect, p.Dialect)
	p.APIKeyEnv = cmp.Or(settings.APIKeyEnv, p.APIKeyEnv)
	p.APIKeyCommand = settings.APIKeyCommand
	p.Headers = settings.Headers
	p.CAFile = settings.CAFile

	switch {
	case settings.APIKeyEnv != "":
		p.KeyOptional = false
		p.namedKeyVariable = true
	case len(settings.Headers) > 0: // one of them may be the credential
		p.KeyOptional = true
	}

	p.SetBaseURL(string(settings.BaseURL))
}

// SetBaseURL points the provider at another address, unless that is blank. It forgives the usual slips:
// /v1 after the address of a Messages server, and no /v1 after that of a local one.
func (p *Provider) SetBaseURL(address string) {
	address, query, hasQuery := strings.Cut(strings.TrimSpace(address), "?")
	address = strings.TrimRight(address, "/")
	if address == "" {
		return
	}
	if p.Name == "ollama" && !strings.Contains(address, "://") {
		address = ollamaURL(address)
	}

	switch {
	case p.Protocol == protocolMessages:
		address = strings.TrimSuffix(address, "/v1")
	case p.Local && endsAtHost(address):
		address += "/v1"
	}
	if hasQuery {
		address += "?" + query
	}
	p.BaseURL = profile.URL(address)
	p.movedURL = true
}

// ollamaURL turns HOST[:PORT], which is the form of OLLAMA_HOST, into a URL.
func ollamaURL(host string) string {
	if _, _, err := net.SplitHostPort(host); err != nil {
		host += ":11434"
	}
	return "http://" + host
}

// endsAtHost reports whether address is a URL with no path.
func endsAtHost(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Path == ""
}

// HasKey reports whether a key is configured, without running a command for it.
func (p *Provider) HasKey() bool {
	return p.OtherKey() != "" || p.login.HasKey()
}

func (p *Provider) host() string {
	parsed, err := url.Parse(string(p.BaseURL))
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}

// onThisMachine reports whether the server is self-hosted or on loopback, and so may be slow and small.
func (p *Provider) onThisMachine() bool {
	host := p.host()
	if p.Local || host == "localhost" {
		return true
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback()
}

// KeyVariables lists the environment variables that hold providers' keys.
func KeyVariables(p *profile.Profile) []string {
	// These are secret even if bamboo does not use them.
	names := []string{anthropicTokenVariable, anthropicHeadersVariable, "OPENAI_ADMIN_KEY"}

	// A preset's own variable counts even if the profile names another.
	for _, provider := range append(presets(), configured(p)...) {
		if provider.APIKeyEnv != "" {
			names = append(names, provider.APIKeyEnv)
		}
	}
	return names
}
