package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/secret"
)

// cloud is a provider that serves several vendors' models, each on its vendor's protocol and at a path of its own.
type cloud interface {
	// route gives a copy of the provider, whose protocol is settled, the address and key headers for that protocol.
	route(p *Provider, id string) error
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

// routedTo returns the provider as it serves one model, which may be like a known one. The provider itself is not
// changed.
func (p *Provider) routedTo(id, like string) (*Provider, error) {
	if p.cloud == nil {
		return p, nil
	}
	routed := *p
	if routed.Protocol == "" {
		routed.Protocol = p.protocolFor(cmp.Or(like, id))
	}
	return &routed, p.cloud.route(&routed, id)
}

// signsRequests reports whether a cloud's own credentials are used, which is so unless the user has named others.
func (p *Provider) signsRequests() bool {
	isAuthorization := func(name string) bool { return strings.EqualFold(name, "Authorization") }
	hasOwnHeader := slices.ContainsFunc(slices.Collect(maps.Keys(p.Headers)), isAuthorization)
	return p.cloud != nil && !p.HasKey() && !p.namedKeyVariable && !hasOwnHeader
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
	case isVertex, strings.HasPrefix(plain, "gpt-oss"), strings.Contains(plain, "embed"), p.namesDeployment():
		return protocolChat
	case known.Provider == "openai", strings.HasPrefix(plain, "gpt-"), isAzure && !isKnown:
		return protocolResponses
	default:
		return protocolChat
	}
}

// usePath gives the address a path if it has none, or has one that starts with a prefix of the cloud's own. People
// paste the address of one model, and a fallback may need another. Any other path is a gateway's, and stays.
func (p *Provider) usePath(path string, ownPrefixes ...string) {
	address, err := url.Parse(string(p.BaseURL))
	if err != nil {
		return // The caller reports a bad address.
	}
	isOwn := func(prefix string) bool { return strings.HasPrefix(address.Path+"/", prefix+"/") }
	if address.Path == "" || slices.ContainsFunc(ownPrefixes, isOwn) {
		address.Path = path
	}
	p.SetBaseURL(address.String())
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
