package web

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// request is a call that has been checked.
type request struct {
	method string
	url    *url.URL
	header http.Header
	body   string

	// These are set if the host is localhost.
	localPort   int
	toOwnServer func() bool
}

func (r request) writes() bool { return r.method != http.MethodGet && r.method != http.MethodHead }

// action describes the request to the gate.
func (r request) action() (*tools.Action, error) {
	host, ok := egress.AddressOf(r.url)
	if !ok {
		return nil, fmt.Errorf("%q is not an http:// or https:// address", text.Clip(r.url.String(), 200))
	}
	preview := func() (string, error) {
		return strings.TrimSpace(r.method + " " + r.url.String() + "\n" + r.body), nil
	}
	return &tools.Action{
		Host:        host,
		ToOwnServer: r.toOwnServer,
		Writes:      r.writes(),
		Preview:     preview,
	}, nil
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
