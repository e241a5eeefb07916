package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

// acceptedKey holds, in a request's context, the *atomic.Bool to set once the server has taken it up.
type acceptedKey struct{}

// dial connects by Streamable HTTP or, if the server refuses that and no type was given, by SSE.
func (s *Server) dial(ctx context.Context) (*link, error) {
	address, err := url.Parse(string(s.URL))
	if err != nil {
		return nil, err
	}
	r := &remote{server: s, address: address, account: &account{server: s}}
	client := &http.Client{Transport: r}
	if s.Type != "sse" {
		var l *link
		l, err = greet(ctx, &link{}, s.client(), &sdk.StreamableClientTransport{Endpoint: address.String(), HTTPClient: client, MaxEventSize: 3 * maxMessage}, "")
		if status := r.status.Load(); err == nil || status != http.StatusBadRequest && status != http.StatusNotFound && status != http.StatusMethodNotAllowed {
			return l, err
		}
	}
	l, oldErr := greet(ctx, &link{}, s.client(), lasting{&sdk.SSEClientTransport{Endpoint: address.String(), HTTPClient: client, MaxEventSize: 3 * maxMessage}}, lastHandshake)
	if oldErr != nil && err != nil {
		return nil, fmt.Errorf("%w; check its url", err)
	}
	return l, oldErr
}

// lasting keeps the stream of an SSE connection open past the deadline for connecting.
type lasting struct{ sdk.Transport }

func (t lasting) Connect(ctx context.Context) (sdk.Connection, error) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	return t.Transport.Connect(life)
}

// remote is the HTTP transport of one server.
type remote struct {
	server  *Server
	address *url.URL
	account *account
	status  atomic.Int32 // of the last response
}

// RoundTrip adds the server's headers and token, which go to no other origin.
func (r *remote) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != r.address.Scheme || req.URL.Host != r.address.Host {
		return nil, fmt.Errorf("it leads to %s://%s, another origin; if that is right, make it the url", req.URL.Scheme, req.URL.Host)
	}
	const maxAttempts = 3 // with the saved token, a refreshed one, and a new login
	for attempt := 1; ; attempt++ {
		token, err := r.account.token(req.Context())
		if err != nil {
			return nil, err
		}
		res, err := r.send(req, token)
		if err != nil {
			return nil, err
		}
		r.status.Store(int32(res.StatusCode))
		if !challenges(res) {
			if accepted, ok := req.Context().Value(acceptedKey{}).(*atomic.Bool); ok && res.StatusCode/100 == 2 {
				accepted.Store(true)
			}
			if err := keepExactBody(res); err != nil {
				return nil, err
			}
			return res, nil
		}
		if attempt == maxAttempts || req.Method == http.MethodDelete {
			return nil, errors.Join(&LoginError{r.server.Name, "it refuses the token"}, res.Body.Close())
		}
		if err := r.account.handleChallenge(req, res, token); err != nil {
			return nil, err
		}
	}
}

func (r *remote) send(req *http.Request, token string) (_ *http.Response, err error) {
	if req = req.Clone(req.Context()); req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	for name, value := range r.server.Headers {
		req.Header.Set(name, string(value))
	}
	if token != "" && req.Header.Get("Authorization") == "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return http.DefaultTransport.RoundTrip(req)
}

func challenges(res *http.Response) bool {
	return res.StatusCode == http.StatusUnauthorized ||
		res.StatusCode == http.StatusForbidden && strings.Contains(res.Header.Get("WWW-Authenticate"), "insufficient_scope")
}

func keepExactBody(res *http.Response) error {
	if !llm.IsJSON(res) {
		res.Body = mapLines(res.Body, func(line []byte) []byte {
			if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
				return append([]byte("data:"), keepExact(data)...)
			}
			return line
		})
		return nil
	}
	defer res.Body.Close()
	body, err := paths.ReadAll(res.Body, maxMessage)
	res.Body = io.NopCloser(bytes.NewReader(keepExact(body)))
	return err
}
