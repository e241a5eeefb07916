package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/trace"
)

const (
	// maxEventSize leaves room for the copy of a result that keepExact adds, with its quotes escaped.
	maxEventSize = 3 * maxMessageSize
	// maxAuthAttempts allows a request with the saved token, with a refreshed one, and after a new login.
	maxAuthAttempts = 3
)

// dial connects by Streamable HTTP, and falls back on SSE if the server refuses that. A server of type sse is tried
// by SSE alone.
func (s *Server) dial(ctx context.Context) (*connection, error) {
	address, err := url.Parse(string(s.URL))
	if err != nil {
		return nil, err
	}
	transport := &httpTransport{server: s, address: address, account: &account{server: s}}
	if s.Type == "sse" {
		return s.dialSSE(ctx, transport)
	}

	conn, streamableErr := s.dialStreamable(ctx, transport)
	if streamableErr == nil || !transport.maySpeakOnlySSE() {
		return conn, streamableErr
	}
	conn, err = s.dialSSE(ctx, transport)
	if err != nil {
		return nil, fmt.Errorf("%w; check its url", streamableErr)
	}
	return conn, nil
}

func (s *Server) dialStreamable(ctx context.Context, transport *httpTransport) (*connection, error) {
	streamable := &sdk.StreamableClientTransport{
		Endpoint:     transport.address.String(),
		HTTPClient:   &http.Client{Transport: transport},
		MaxEventSize: maxEventSize,
	}
	conn := &connection{}
	if err := conn.greet(ctx, s.newClient(), streamable, newestRevision); err != nil {
		return nil, err
	}
	return conn, nil
}

func (s *Server) dialSSE(ctx context.Context, transport *httpTransport) (*connection, error) {
	sse := &sdk.SSEClientTransport{
		Endpoint:     transport.address.String(),
		HTTPClient:   &http.Client{Transport: transport},
		MaxEventSize: maxEventSize,
	}
	conn := &connection{}
	if err := conn.greet(ctx, s.newClient(), detachedTransport{sse}, handshakeRevision); err != nil {
		return nil, err
	}
	return conn, nil
}

// detachedTransport keeps the stream of an SSE connection open past the deadline for connecting.
type detachedTransport struct {
	sdk.Transport
}

func (t detachedTransport) Connect(ctx context.Context) (sdk.Connection, error) {
	// The end of ctx cancels the stream only until this function returns.
	stream, cancelStream := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, cancelStream)
	defer detach()

	return t.Transport.Connect(stream)
}

// httpTransport sends the HTTP requests of one server.
type httpTransport struct {
	server     *Server
	address    *url.URL
	account    *account
	lastStatus atomic.Int32
}

// maySpeakOnlySSE reports whether the last response was what a server that knows only SSE gives to Streamable HTTP.
func (t *httpTransport) maySpeakOnlySSE() bool {
	switch t.lastStatus.Load() {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed:
		return true
	default:
		return false
	}
}

// RoundTrip adds the server's headers and token, which go to no other origin.
func (t *httpTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != t.address.Scheme || req.URL.Host != t.address.Host {
		return nil, fmt.Errorf("it leads to %s://%s, another origin; if that is right, make it the url",
			req.URL.Scheme, req.URL.Host)
	}

	res, err := t.sendAuthorized(req)
	if err != nil {
		return nil, err
	}
	if res.StatusCode >= http.StatusOK && res.StatusCode < http.StatusMultipleChoices {
		markAccepted(req.Context())
	}
	if err := keepExactBody(res); err != nil {
		return nil, err
	}
	return res, nil
}

// sendAuthorized sends a request, and sends it again for as long as the account can meet the server's challenges.
func (t *httpTransport) sendAuthorized(req *http.Request) (*http.Response, error) {
	for attempt := 1; ; attempt++ {
		token, err := t.account.token(req.Context())
		if err != nil {
			return nil, err
		}
		res, err := t.sendOnce(req, token)
		if err != nil {
			return nil, err
		}
		t.lastStatus.Store(int32(res.StatusCode))
		if !isChallenge(res) {
			return res, nil
		}

		// A DELETE only ends the session, which is not worth a refresh or a login.
		if attempt == maxAuthAttempts || req.Method == http.MethodDelete {
			refused := &LoginError{Server: t.server.Name, Why: "it refuses the token"}
			return nil, errors.Join(refused, res.Body.Close())
		}
		if err := t.account.handleChallenge(req, res, token); err != nil {
			return nil, err
		}
	}
}

// sendOnce sends a copy of a request. An Authorization header in the server's settings wins over the token.
func (t *httpTransport) sendOnce(original *http.Request, token string) (*http.Response, error) {
	req := original.Clone(original.Context())
	if req.GetBody != nil {
		body, err := req.GetBody()
		if err != nil {
			return nil, err
		}
		req.Body = body
	}

	trace.AddHeaders(req)
	for name, value := range t.server.Headers {
		req.Header.Set(name, string(value))
	}
	if token != "" && req.Header.Get("Authorization") == "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	return http.DefaultTransport.RoundTrip(req)
}

// isChallenge reports whether a response asks for a token, or for a better one.
func isChallenge(res *http.Response) bool {
	switch res.StatusCode {
	case http.StatusUnauthorized:
		return true
	case http.StatusForbidden:
		return strings.Contains(res.Header.Get("WWW-Authenticate"), "insufficient_scope")
	default:
		return false
	}
}

type acceptedKey struct{}

// watchAcceptance returns a context for a request, and a flag that is set once a remote server has taken it up.
func watchAcceptance(ctx context.Context) (context.Context, *atomic.Bool) {
	accepted := new(atomic.Bool)
	return context.WithValue(ctx, acceptedKey{}, accepted), accepted
}

func markAccepted(ctx context.Context) {
	if accepted, ok := ctx.Value(acceptedKey{}).(*atomic.Bool); ok {
		accepted.Store(true)
	}
}
