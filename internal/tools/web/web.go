// Package web is the tool that makes HTTP requests.
package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/idna"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const maxRedirects = 10

var methods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

// Web makes the requests of one agent.
type Web struct {
	Endpoints map[string]Endpoint
	Timeout   time.Duration
	// MaxBytes is the most that is read of a response, after decompression.
	MaxBytes int
	Network  Network
}

type args struct {
	URL      string            `json:"url,omitempty"`
	Endpoint string            `json:"endpoint,omitempty" jsonschema:"A named endpoint, in place of url"`
	Path     string            `json:"path,omitempty" jsonschema:"Added to the endpoint's URL"`
	Method   string            `json:"method,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	Body     string            `json:"body,omitempty"`
}

// request is a call that has been checked.
type request struct {
	method string
	url    *url.URL
	header http.Header
	body   string
}

// Tool returns http_request.
func (w *Web) Tool() tools.Tool {
	var description strings.Builder
	description.WriteString("Make an HTTP request; HTML comes back as Markdown. A new host needs the user's approval.")
	for _, name := range slices.Sorted(maps.Keys(w.Endpoints)) {
		fmt.Fprintf(&description, " Endpoint %s: %s.", name, strings.Join(w.Endpoints[name].methods(), ", "))
	}
	return tools.Typed("http_request", description.String(), w.prepare)
}

func (w *Web) prepare(a args) (*tools.Action, error) {
	r := request{method: strings.ToUpper(a.Method), header: http.Header{"User-Agent": {"bamboo"}}, body: a.Body}
	if json.Valid([]byte(a.Body)) {
		r.header.Set("Content-Type", "application/json")
	}
	for name, value := range a.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || strings.EqualFold(name, "Host") {
			return nil, fmt.Errorf("the header %q cannot be sent; a header is one line, and Host comes from the URL", name)
		}
		r.header.Set(name, value)
	}
	switch {
	case (a.URL == "") == (a.Endpoint == ""), a.URL != "" && a.Path != "":
		return nil, errors.New("give either url, or endpoint with an optional path")
	case r.method != "" && !slices.Contains(methods, r.method):
		return nil, fmt.Errorf("unknown method %q; use one of: %s", a.Method, strings.Join(methods, ", "))
	case a.Endpoint != "":
		return w.prepareEndpoint(a, r)
	}
	r.method = cmp.Or(r.method, http.MethodGet)
	return w.prepareURL(a.URL, r, func(_ context.Context, res *response, page *url.URL) (tools.Result, error) {
		return res.result(page), nil
	})
}

// Fetch prepares a GET on behalf of another tool, which is given the body if it comes whole.
func (w *Web) Fetch(address string, use func(ctx context.Context, contentType string, body []byte) (tools.Result, error)) (*tools.Action, error) {
	r := request{method: http.MethodGet, header: http.Header{"User-Agent": {"bamboo"}}}
	return w.prepareURL(address, r, func(ctx context.Context, res *response, page *url.URL) (tools.Result, error) {
		if res.code/100 != 2 {
			return tools.Result{}, fmt.Errorf("%s answers HTTP %d %s", page.Redacted(), res.code, http.StatusText(res.code))
		} else if res.cut != nil {
			return tools.Result{}, fmt.Errorf("%s: %w", page.Redacted(), res.cut)
		}
		return use(ctx, res.header.Get("Content-Type"), res.body)
	})
}

// consumer makes a result of the response that came from a page.
type consumer func(ctx context.Context, res *response, page *url.URL) (tools.Result, error)

func (w *Web) prepareURL(address string, r request, consume consumer) (action *tools.Action, err error) {
	if r.url, err = url.Parse(strings.TrimSpace(address)); err != nil {
		return nil, fmt.Errorf("the url is malformed: %w", errors.Unwrap(err))
	}
	if action, err = r.action(); err == nil {
		action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
			return w.follow(ctx, r, permit, consume)
		}
	}
	return action, err
}

// action describes the request to the gate, with its host in the one spelling that will be dialled.
func (r request) action() (*tools.Action, error) {
	port := map[string]string{"http": "80", "https": "443"}[r.url.Scheme]
	host := strings.ToLower(r.url.Hostname())
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	if host = strings.TrimSuffix(host, "."); port == "" || host == "" {
		return nil, fmt.Errorf("%q is not an http:// or https:// address", text.Clip(r.url.String(), 200))
	}
	return &tools.Action{
		Host: net.JoinHostPort(host, cmp.Or(strings.TrimLeft(r.url.Port(), "0"), port)), Writes: r.writes(),
		Preview: func() (string, error) { return strings.TrimSpace(r.method + " " + r.url.String() + "\n" + r.body), nil },
	}, nil
}

func (r request) writes() bool { return r.method != http.MethodGet && r.method != http.MethodHead }

// follow sends r and then each redirect that the gate allows.
func (w *Web) follow(ctx context.Context, r request, permit tools.Permit, consume consumer) (tools.Result, error) {
	for range maxRedirects + 1 {
		res, err := w.send(ctx, r, permit.NamedHost)
		if action, _ := r.action(); errors.Is(err, errPrivate) { // so that the gate records a denial
			action.Private = true
			if _, denied := permit.Extend(ctx, action); denied != nil {
				return tools.Result{}, denied
			}
		}
		if err != nil {
			return tools.Result{}, fmt.Errorf("%s %s failed: %w", r.method, r.url.Redacted(), err)
		}
		target, err := r.url.Parse(res.header.Get("Location"))
		if res.code/100 != 3 || res.header.Get("Location") == "" || err != nil {
			return consume(ctx, res, r.url)
		}
		r = r.redirected(res.code, target)
		action, err := r.action()
		if err == nil {
			permit, err = permit.Extend(ctx, action)
		}
		if err != nil {
			return tools.Result{}, fmt.Errorf("the server redirects to %s: %w", target.Redacted(), err)
		}
	}
	return tools.Result{}, fmt.Errorf("stopped after %d redirects, at %s", maxRedirects, r.url.Redacted())
}

// redirected does as browsers do, except that no header of the model's goes to another origin.
func (r request) redirected(code int, target *url.URL) request {
	header := r.header.Clone()
	if target.Host != r.url.Host || target.Scheme != r.url.Scheme {
		maps.DeleteFunc(header, func(name string, _ []string) bool { return name != "User-Agent" && name != "Content-Type" })
	}
	if code != http.StatusTemporaryRedirect && code != http.StatusPermanentRedirect && r.writes() {
		header.Del("Content-Type")
		return request{http.MethodGet, target, header, ""}
	}
	return request{r.method, target, header, r.body}
}
