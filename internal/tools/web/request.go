package web

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/idna"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// request is a call that has been checked.
type request struct {
	method string
	url    *url.URL
	header http.Header
	body   string
}

func (r request) writes() bool { return r.method != http.MethodGet && r.method != http.MethodHead }

// action describes the request to the gate.
func (r request) action() (*tools.Action, error) {
	host, ok := canonicalHost(r.url)
	if !ok {
		return nil, fmt.Errorf("%q is not an http:// or https:// address", text.Clip(r.url.String(), 200))
	}
	preview := func() (string, error) {
		return strings.TrimSpace(r.method + " " + r.url.String() + "\n" + r.body), nil
	}
	return &tools.Action{Host: host, Writes: r.writes(), Preview: preview}, nil
}

// canonicalHost returns HOST:PORT in the one spelling that will be dialled, so that no other spelling
// gets past a rule. It reports false for an address that is not HTTP or has no host.
func canonicalHost(address *url.URL) (string, bool) {
	var port string
	switch address.Scheme {
	case "http":
		port = "80"
	case "https":
		port = "443"
	default:
		return "", false
	}
	if given := strings.TrimLeft(address.Port(), "0"); given != "" {
		port = given
	}

	host := strings.ToLower(address.Hostname())
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	host = strings.TrimSuffix(host, ".")
	if host == "" {
		return "", false
	}
	return net.JoinHostPort(host, port), true
}

// redirected returns the request that follows a redirect. It does as browsers do, except that no
// header of the model's goes to another origin.
func (r request) redirected(code int, target *url.URL) request {
	next := request{
		method: r.method,
		url:    target,
		header: r.header.Clone(),
		body:   r.body,
	}

	sameOrigin := target.Host == r.url.Host && target.Scheme == r.url.Scheme
	if !sameOrigin {
		maps.DeleteFunc(next.header, func(name string, _ []string) bool {
			return name != "User-Agent" && name != "Content-Type"
		})
	}

	keepsMethod := code == http.StatusTemporaryRedirect || code == http.StatusPermanentRedirect
	if r.writes() && !keepsMethod {
		next.method = http.MethodGet
		next.body = ""
		next.header.Del("Content-Type")
	}
	return next
}

func (r request) httpRequest(ctx context.Context) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, r.method, r.url.String(), strings.NewReader(r.body))
	if err != nil {
		return nil, err
	}

	req.Header = r.header.Clone()
	// The transport decompresses a response only if it has set this header itself.
	req.Header.Del("Accept-Encoding")
	if password, ok := r.url.User.Password(); ok {
		req.SetBasicAuth(r.url.User.Username(), password)
	}
	return req, nil
}
