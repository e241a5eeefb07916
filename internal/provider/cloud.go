package provider

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
)

// cloud is a provider that serves several vendors' models, each on its vendor's protocol and at a path of its own.
type cloud interface {
	// route gives a copy of the provider, whose protocol is settled, the address and key headers for that protocol.
	route(p *Provider) error
	// newSigner returns the cloud's own credentials, for a provider that has no key. It may return nil.
	newSigner(p *Provider, transport http.RoundTripper, secrets *secret.Set) signer
}

// signer proves who is asking with credentials that it fetches, and renews before they expire.
type signer interface {
	// check fetches the credentials, so that their lack is reported before any work starts.
	check(ctx context.Context) error
	// sign is given a request that is otherwise complete.
	sign(req *http.Request) error
	// forget drops credentials that the server has refused.
	forget()
}

// routedTo returns the provider as it serves one model. The provider itself is not changed.
func (p *Provider) routedTo(model string) (*Provider, error) {
	if p.cloud == nil {
		return p, nil
	}
	routed := *p
	if routed.Protocol == "" {
		routed.Protocol = p.protocolFor(model)
	}
	return &routed, p.cloud.route(&routed)
}

// protocolFor returns the protocol on which a cloud serves a model.
func (p *Provider) protocolFor(model string) string {
	plain, _ := plainID(model)
	known, isKnown := lookUp(model)
	_, isAzure := p.cloud.(azure)
	_, isVertex := p.cloud.(vertex)

	switch {
	case strings.Contains(plain, "claude"):
		return protocolMessages
	case isVertex, strings.HasPrefix(plain, "gpt-oss"), strings.Contains(string(p.BaseURL), "/deployments/"):
		return protocolChat
	case known.Provider == "openai", strings.HasPrefix(plain, "gpt-"), isAzure && !isKnown:
		return protocolResponses
	default:
		return protocolChat
	}
}

// completeURL gives the address a path, unless the user has given it one other than those in replaceable.
func (p *Provider) completeURL(path string, replaceable ...string) {
	address, query, _ := strings.Cut(string(p.BaseURL), "?")
	for _, suffix := range replaceable {
		if origin := strings.TrimSuffix(address, suffix); endsAtHost(origin) {
			address = origin
		}
	}
	if endsAtHost(address) {
		address += path
	}
	if query != "" {
		address += "?" + query
	}
	p.SetBaseURL(address)
}

// nameFrom returns the first of the variables that is set. It is to be part of a URL, so it must be a plain name.
func nameFrom(variables ...string) (string, error) {
	for _, variable := range variables {
		name := strings.TrimSpace(os.Getenv(variable))
		if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
			return "", fmt.Errorf("%s is %q, and may hold only small letters, digits and hyphens", variable, name)
		}
		if name != "" {
			return name, nil
		}
	}
	return "", nil
}

// azure is Azure OpenAI and Foundry. It takes a key, or an Entra token from the provider's command.
type azure struct{}

func (azure) route(p *Provider) error {
	if p.BaseURL == "" {
		return fmt.Errorf("provider azure has no address; set %s to https://RESOURCE.openai.azure.com", p.urlVariable)
	}

	ownHeader := keyHeader{name: "Api-Key"}
	path := "/openai/v1"
	if p.Protocol == protocolMessages {
		ownHeader = apiKeyHeader
		path = "/anthropic"
		p.BaseURL = profile.URL(strings.Replace(string(p.BaseURL), ".openai.azure.com", ".services.ai.azure.com", 1))
	}
	if p.Protocol != protocolMessages && strings.Contains(string(p.BaseURL), "api-version=2") {
		p.completeURL("/openai") // A dated version has paths without v1.
	} else {
		p.completeURL(path, "/openai/v1", "/openai", "/anthropic")
	}

	p.takesKeyIn = []keyHeader{ownHeader, bearerHeader}
	if p.APIKeyCommand != "" {
		p.takesKeyIn = []keyHeader{bearerHeader, ownHeader}
	}
	return nil
}

func (azure) newSigner(*Provider, http.RoundTripper, *secret.Set) signer { return nil }
