// Package mcp speaks the Model Context Protocol: it turns servers' tools into bamboo's own, and
// offers an agent as a server.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/version"
)

const (
	defaultStartup = 30 * time.Second
	defaultCall    = 5 * time.Minute
	// discoverPatience is how long a program has to answer the stateless protocol's first request.
	// Some that know only the handshake ignore it.
	discoverPatience = 3 * time.Second
	lastHandshake    = "2025-11-25"
)

// Server is one configured server. It connects on first use, and again after a connection is lost.
// It is safe for concurrent use.
type Server struct {
	Name string
	profile.MCPServer
	Workspace string
	// Secrets learns the server's tokens, and is kept out of its environment.
	Secrets *secret.Set
	// Browse, if set, sends the user to a page to log in.
	Browse func(address string)

	mu      sync.Mutex // held while connecting
	current *link
	listing sync.Mutex
	catalog atomic.Pointer[Catalog] // nil until listed, and after a change notice
}

// link is one connection.
type link struct {
	*sdk.ClientSession
	process *process // nil for a remote server
	lost    atomic.Bool
}

func (l *link) close() {
	l.process.stop()
	if l.ClientSession != nil {
		_ = l.Close() // the server may well be gone
	}
}

// Close ends the connection, and the server's processes.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.current.close()
		s.current = nil
	}
}

func (s *Server) startup(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := cmp.Or(time.Duration(s.StartupTimeout), defaultStartup)
	if s.Browse != nil {
		limit = loginPatience
	}
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not answer in %s; if it is only slow, raise its startup_timeout", limit))
}

func (s *Server) connect(ctx context.Context) (*link, error) {
	if s.Fault != "" {
		return nil, errors.New(s.Fault)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		if !s.current.lost.Load() && !s.current.process.exited() {
			return s.current, nil
		}
		s.current.close()
		s.current = nil
	}
	ctx, cancel := s.startup(ctx)
	defer cancel()
	open := s.dial
	if s.URL == "" {
		open = s.launch
	}
	l, err := open(ctx)
	if err != nil {
		return nil, err
	}
	go func() {
		_ = l.Wait()
		l.lost.Store(true)
	}()
	s.current = l
	// The library copies arguments into headers only for tools that this connection has listed.
	if s.catalog.Load() != nil && s.URL != "" {
		_, _ = listTools(ctx, l)
	}
	return l, nil
}

// launch starts the program, and a second time if the first suggests another way of greeting it.
func (s *Server) launch(ctx context.Context) (*link, error) {
	var silent atomic.Bool
	impatient := s.client()
	impatient.AddSendingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method == "server/discover" {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, discoverPatience)
				defer func() { silent.Store(ctx.Err() != nil); cancel() }()
			}
			return next(ctx, method, req)
		}
	})
	attempt := func(client *sdk.Client, revision string) (*link, error) {
		p, err := s.start()
		if err != nil {
			return nil, err
		}
		return greet(ctx, &link{process: p}, client, p.transport(), revision)
	}
	l, err := attempt(impatient, "")
	switch {
	case err == nil || ctx.Err() != nil:
		return l, err
	case silent.Load(): // it may be stateless, and slow to start
		return attempt(s.client(), "")
	default: // it may have crashed on a request that it does not know
		return attempt(s.client(), lastHandshake)
	}
}

func greet(ctx context.Context, l *link, client *sdk.Client, transport sdk.Transport, revision string) (_ *link, err error) {
	l.ClientSession, err = unblocked(ctx, func() (*sdk.ClientSession, error) {
		session, err := client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
		if err == nil && ctx.Err() != nil {
			return nil, session.Close() // nobody is waiting any more
		}
		return session, err
	})
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		err = l.explain(ctx, err)
		l.close()
		return nil, err
	}
	return l, nil
}

func (s *Server) client() *sdk.Client {
	options := &sdk.ClientOptions{
		ToolListChangedHandler:   func(context.Context, *sdk.ToolListChangedRequest) { s.catalog.Store(nil) },
		PromptListChangedHandler: func(context.Context, *sdk.PromptListChangedRequest) { s.catalog.Store(nil) },
	}
	if s.Elicitation == "defaults" {
		options.ElicitationHandler = acceptDefaults
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "bamboo", Version: version.String()}, options)
	//nolint:staticcheck // roots are deprecated, and servers still take their folders from them
	client.AddRoots(&sdk.Root{Name: "workspace", URI: (&url.URL{Scheme: "file", Path: filepath.ToSlash(s.Workspace)}).String()})
	return client
}

// use makes a request within the server's time limit.
func use[R any](ctx context.Context, s *Server, request func(context.Context, *link) (R, error)) (result R, err error) {
	if _, err := s.connect(ctx); err != nil { // which has its own
		return result, err
	}
	limit := cmp.Or(time.Duration(s.Timeout), defaultCall)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it did not answer in %s, which is its timeout", limit))
	defer cancel()
	return send(ctx, s, request)
}

// send repeats a request only if the server says that it never took it up.
func send[R any](ctx context.Context, s *Server, request func(context.Context, *link) (R, error)) (result R, err error) {
	for first := true; ; first = false {
		l, err := s.connect(ctx)
		if err != nil {
			return result, err
		}
		var accepted atomic.Bool
		watched := context.WithValue(ctx, acceptedKey{}, &accepted)
		if result, err = unblocked(ctx, func() (R, error) { return request(watched, l) }); err == nil {
			return result, nil
		}
		forgotten := errors.Is(err, sdk.ErrSessionMissing)
		if forgotten || errors.Is(err, sdk.ErrConnectionClosed) {
			l.lost.Store(true)
		}
		if !forgotten || !first || accepted.Load() {
			return result, l.explain(ctx, err)
		}
	}
}

// unblocked returns when ctx ends, even if f is stuck writing to a server that has stopped reading.
func unblocked[R any](ctx context.Context, f func() (R, error)) (zero R, _ error) {
	var result R
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("its answer is malformed: %v", cause)
			}
		}()
		result, err = f()
	}()
	select {
	case <-done:
		return result, err
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}

// explain replaces the library's account of a failure with a better one, if there is one.
func (l *link) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return l.process.withLastWords(context.Cause(ctx))
	} else if login, ok := errors.AsType[*LoginError](err); ok {
		return login
	} else if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err // the address may hold a key
	}
	return l.process.explain(err)
}

// loggingIn reports whether a user is at hand to log in.
func (s *Server) loggingIn() bool {
	return s.Browse != nil
}
