// Package web is the tool that makes HTTP requests.
package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/tools"
)

const maxRedirects = 10

var knownMethods = []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}

// Web makes the requests of one agent.
type Web struct {
	Endpoints map[string]Endpoint
	Timeout   time.Duration
	// MaxBytes is the most that is read of a response, after decompression.
	MaxBytes int
	Network  egress.Network
	// OwnServers may be nil.
	OwnServers OwnServers
}

// OwnServers are the servers that the agent's commands have started, by their ports on localhost.
type OwnServers interface {
	IsOwnServer(port int) bool
	DialOwnServer(ctx context.Context, port int) (net.Conn, error)
}

type args struct {
	URL      string            `json:"url,omitempty"`
	Endpoint string            `json:"endpoint,omitempty" jsonschema:"A named endpoint, in place of url"`
	Path     string            `json:"path,omitempty" jsonschema:"Added to the endpoint's URL"`
	Method   string            `json:"method,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	Body     string            `json:"body,omitempty"`
}

// consumer makes a result of the response that came from a page.
type consumer func(ctx context.Context, res *response, page *url.URL) (tools.Result, error)

// Tool returns http_request.
func (w *Web) Tool() tools.Tool {
	var description strings.Builder
	description.WriteString("Make an HTTP request; HTML comes back as Markdown. A new host needs approval.")
	for _, name := range w.endpointNames() {
		fmt.Fprintf(&description, " Endpoint %s: %s.", name, strings.Join(w.Endpoints[name].methods(), ", "))
	}
	return tools.Typed("http_request", description.String(), w.prepare)
}

func (w *Web) prepare(a args) (*tools.Action, error) {
	header, err := requestHeader(a)
	if err != nil {
		return nil, err
	}

	byURL := a.URL != "" && a.Endpoint == "" && a.Path == ""
	byEndpoint := a.URL == "" && a.Endpoint != ""
	if !byURL && !byEndpoint {
		return nil, errors.New("give either url, or endpoint with an optional path")
	}

	method := strings.ToUpper(a.Method)
	if method != "" && !slices.Contains(knownMethods, method) {
		return nil, fmt.Errorf("unknown method %q; use one of: %s", a.Method, strings.Join(knownMethods, ", "))
	}

	req := request{method: method, header: header, body: a.Body}
	if byEndpoint {
		return w.prepareEndpoint(a, req)
	}
	req.method = cmp.Or(req.method, http.MethodGet)
	return w.prepareURL(a.URL, req, func(_ context.Context, res *response, page *url.URL) (tools.Result, error) {
		return res.result(page), nil
	})
}

func defaultHeader() http.Header { return http.Header{"User-Agent": {"bamboo"}} }

// requestHeader returns the header for a call: the defaults, overridden by what the model gave.
func requestHeader(a args) (http.Header, error) {
	header := defaultHeader()
	if json.Valid([]byte(a.Body)) {
		header.Set("Content-Type", "application/json")
	}
	for name, value := range a.Headers {
		wellFormed := httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
		if !wellFormed || strings.EqualFold(name, "Host") {
			return nil, fmt.Errorf(
				"the header %q cannot be sent; a header is one line, and Host comes from the URL", name)
		}
		header.Set(name, value)
	}
	return header, nil
}

// BodyUser makes a result of a page's body.
type BodyUser func(ctx context.Context, contentType string, body []byte) (tools.Result, error)

// Fetch prepares a GET on behalf of another tool, which is given the body if it comes whole.
func (w *Web) Fetch(address string, use BodyUser) (*tools.Action, error) {
	req := request{method: http.MethodGet, header: defaultHeader()}
	return w.prepareURL(address, req, func(ctx context.Context, res *response, page *url.URL) (tools.Result, error) {
		if !res.isSuccess() {
			err := fmt.Errorf("%s answers HTTP %d %s", page.Redacted(), res.code, http.StatusText(res.code))
			return tools.Result{}, err
		}
		if res.bodyErr != nil {
			return tools.Result{}, fmt.Errorf("%s: %w", page.Redacted(), res.bodyErr)
		}
		return use(ctx, res.header.Get("Content-Type"), res.body)
	})
}

func (w *Web) prepareURL(address string, req request, consume consumer) (*tools.Action, error) {
	target, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return nil, fmt.Errorf("the url is malformed: %w", errors.Unwrap(err))
	}
	req = w.aim(req, target)

	action, err := req.action()
	if err != nil {
		return nil, err
	}
	action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		res, page, err := w.follow(ctx, req, permit)
		if err != nil {
			return tools.Result{}, err
		}
		return consume(ctx, res, page)
	}
	return action, nil
}

// aim returns the request with its address, and with the means to tell whether that is one of the run's own servers.
func (w *Web) aim(req request, target *url.URL) request {
	req.url = target
	address, _ := egress.AddressOf(target)
	port, isLocal := egress.LoopbackPort(address)
	if isLocal && w.OwnServers != nil {
		req.localPort = port
		req.toOwnServer = sync.OnceValue(func() bool { return w.OwnServers.IsOwnServer(port) })
	}
	return req
}

// follow sends a request and then each redirect that the gate allows. It returns the last response
// and the address that it came from.
func (w *Web) follow(ctx context.Context, req request, permit tools.Permit) (*response, *url.URL, error) {
	for range maxRedirects + 1 {
		res, err := w.send(ctx, req, permit.NamedHost)
		if errors.Is(err, errPrivate) {
			if denial := reportPrivate(ctx, req, permit); denial != nil {
				return nil, nil, denial
			}
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%s %s failed: %w", req.method, req.url.Redacted(), err)
		}

		target, isRedirect := res.redirectTarget(req.url)
		if !isRedirect {
			return res, req.url, nil
		}
		req = w.aim(req.redirected(res.code, target), target)
		permit, err = extendPermit(ctx, req, permit)
		if err != nil {
			return nil, nil, fmt.Errorf("the server redirects to %s: %w", target.Redacted(), err)
		}
	}
	return nil, nil, fmt.Errorf("stopped after %d redirects, at %s", maxRedirects, req.url.Redacted())
}

// extendPermit puts a further request to the gate.
func extendPermit(ctx context.Context, req request, permit tools.Permit) (tools.Permit, error) {
	action, err := req.action()
	if err != nil {
		return tools.Permit{}, err
	}
	return permit.Extend(ctx, action)
}

// reportPrivate tells the gate that a request's host has a private address, so that it records a
// denial. It returns that denial.
func reportPrivate(ctx context.Context, req request, permit tools.Permit) error {
	action, err := req.action()
	if err != nil {
		return err
	}
	action.Private = true
	_, err = permit.Extend(ctx, action)
	return err
}
