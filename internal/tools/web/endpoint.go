package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
)

// minTokenLength is the length from which a segment of a path is taken for a token, even without a digit.
const minTokenLength = 16

// Endpoint is an address that the model knows only by name.
type Endpoint struct {
	URL     string
	Methods []string // the first is the default; none means GET
	Headers map[string]string
	// Required is true if its failure ends the run.
	Required bool
}

func (e Endpoint) methods() []string {
	if len(e.Methods) == 0 {
		return []string{http.MethodGet}
	}
	return e.Methods
}

func (w *Web) endpointNames() []string { return slices.Sorted(maps.Keys(w.Endpoints)) }

func (w *Web) prepareEndpoint(a args, req request) (*tools.Action, error) {
	endpoint, known := w.Endpoints[a.Endpoint]
	if !known {
		return nil, fmt.Errorf("there is no endpoint %q; the endpoints are %q", a.Endpoint, w.endpointNames())
	}

	allowed := endpoint.methods()
	req.method = cmp.Or(req.method, allowed[0])
	if !slices.Contains(allowed, req.method) {
		return nil, fmt.Errorf("endpoint %s allows only %s", a.Endpoint, strings.Join(allowed, ", "))
	}

	target, err := endpoint.urlFor(a.Path)
	if err != nil {
		return nil, err
	}
	req.url = target
	for name, value := range endpoint.Headers {
		req.header.Set(name, value)
	}

	preview := func() (string, error) {
		return req.method + " " + a.Endpoint + " " + a.Path + "\n" + a.Body, nil
	}
	run := func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
		// The user chose the address, so it may be private. Redirects are not followed, since the
		// secrets would go with them.
		const allowPrivate = true
		res, err := w.send(ctx, req, allowPrivate)
		if cause := outage(res, err); cause != nil && endpoint.Required && ctx.Err() == nil {
			return tools.Result{}, tools.Unavailable(tools.Endpoint, a.Endpoint, cause)
		}
		if err != nil {
			return tools.Result{}, fmt.Errorf("endpoint %s failed: %s", a.Endpoint, withoutAddress(err))
		}
		res.header.Del("Location")
		res.showsAllHeaders = false // They may give away the address or a session.
		result := res.result(nil)
		result.Text = endpoint.hide(result.Text)
		return result, nil
	}
	return &tools.Action{
		Endpoint: a.Endpoint,
		Writes:   req.writes(),
		Preview:  preview,
		Bindings: func() []string { return []string{endpoint.URL} },
		Run:      run,
	}, nil
}

// urlFor adds a model's path and query to the endpoint's URL, of which the model can change nothing.
func (e Endpoint) urlFor(path string) (*url.URL, error) {
	target, err := url.Parse(e.URL)
	if err != nil {
		return nil, errors.New("the endpoint's URL is malformed")
	}
	extra, ok := parseSubpath(path)
	if !ok {
		return nil, errors.New("path must be a path below the endpoint, with no .. in it")
	}

	if extra.Path != "/" {
		target = target.JoinPath(extra.EscapedPath())
	}
	extraQuery := extra.Query()
	for name := range target.Query() {
		extraQuery.Del(name)
	}
	target.RawQuery = strings.Trim(target.RawQuery+"&"+extraQuery.Encode(), "&")
	return target, nil
}

// parseSubpath parses a path with an optional query. It reports false for one that could lead out of
// the endpoint, and for a whole URL.
func parseSubpath(path string) (*url.URL, bool) {
	parsed, err := url.Parse("/" + strings.TrimLeft(path, "/"))
	if err != nil {
		return nil, false
	}
	mayClimb := strings.Contains(parsed.Path, "..") || strings.Contains(parsed.Path, `\`)
	isWholeURL := strings.Contains(path, "://") && !strings.Contains(path, "?") // A query may hold a URL.
	return parsed, !mayClimb && !isWholeURL
}

// hide masks what a server may echo of the endpoint's address and headers.
func (e Endpoint) hide(response string) string {
	var secrets secret.Set
	secrets.Add(e.URL)
	if address, err := url.Parse(e.URL); err == nil {
		for _, part := range secretParts(address) {
			secrets.Add(part)
		}
	}
	secrets.AddPrivateHeaders(e.Headers)
	return secrets.Hide(response)
}

// secretParts lists the parts of an endpoint's address that must not be shown, even on their own.
func secretParts(address *url.URL) []string {
	password, _ := address.User.Password()
	parts := []string{address.Host, address.RawQuery, password}
	for _, values := range address.Query() {
		parts = append(parts, values...)
	}
	for segment := range strings.SplitSeq(address.Path, "/") {
		looksLikeToken := len(segment) >= minTokenLength || strings.ContainsAny(segment, "0123456789")
		if looksLikeToken {
			parts = append(parts, segment)
		}
	}
	return parts
}

// withoutAddress says how a request failed, but not where it went.
func withoutAddress(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host was not found"
	}
	if timeout, ok := errors.AsType[timeoutError](err); ok {
		return timeout.Error()
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate is not valid here"
	}
	return "the connection failed"
}
