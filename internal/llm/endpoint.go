package llm

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxResponse = 128e6 // bytes of one response, stream framing included
	// lifetimeInIdles bounds a response that stays busy for ever, with keep-alives for instance.
	lifetimeInIdles = 24
	// drainGrace is how long a finished stream may take to close, so its connection can be reused.
	drainGrace = 100 * time.Millisecond
	// staleWithin is how soon a kept connection fails if the server had already closed it.
	staleWithin = time.Second
)

// Endpoint is a model server and the way to reach it. As the HTTP client of every protocol it
// gives them all the same idle limit, size limit and errors.
type Endpoint struct {
	BaseURL   string
	Key       string
	Headers   map[string]string
	Idle      time.Duration // the longest silence, before or during a response
	Transport http.RoundTripper
}

// Do sends req. Any status but success is returned as an [*Error]. Redirects are not followed,
// since the key would follow them.
func (e *Endpoint) Do(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	body := &watchedBody{ctx: ctx, cancel: cancel, idle: e.Idle, deadline: time.Now().Add(lifetimeInIdles * e.Idle)}
	body.timer = time.AfterFunc(e.Idle, func() {
		cancel(&Error{Message: fmt.Sprintf("the server sent nothing for %s (--idle-timeout)", e.Idle), Retryable: true})
	})
	req = req.Clone(ctx)
	if user := req.URL.User; user != nil && req.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	for name, value := range e.Headers {
		req.Header.Set(name, value)
	}
	res, err := e.send(req)
	if err != nil {
		defer body.release()
		return nil, body.explain(connectionError(req.URL, err))
	}
	body.source, res.Body = res.Body, body
	if res.StatusCode/100 == 2 && !hasType(res, "text/html") {
		return res, nil
	}
	return nil, Reject(res)
}

// send makes the request a second time if it fails at once on a kept connection. Servers such as
// llama.cpp close theirs without notice, and net/http repeats no POST by itself.
func (e *Endpoint) send(req *http.Request) (*http.Response, error) {
	var kept atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(c httptrace.GotConnInfo) { kept.Store(c.Reused) }}
	started := time.Now()
	res, err := e.Transport.RoundTrip(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
	if err == nil || !kept.Load() || req.GetBody == nil || time.Since(started) > staleWithin {
		return res, err
	}
	again := *req
	if again.Body, err = req.GetBody(); err != nil {
		return nil, err
	}
	return e.Transport.RoundTrip(&again)
}

// Streams returns an HTTP client for protocols that are always answered with an event stream.
// It sends the given body in place of the one that a vendor's SDK has made.
func (e *Endpoint) Streams(body Body) StreamClient { return StreamClient{e, body} }

// StreamClient is an [Endpoint] that takes a plain JSON answer for the failure it is.
type StreamClient struct {
	endpoint *Endpoint
	body     Body
}

// Do is [Endpoint.Do]. It also ends the body with a blank line, without which the vendors'
// readers lose a last event.
func (c StreamClient) Do(req *http.Request) (*http.Response, error) {
	c.body.Fill(req)
	res, err := c.endpoint.Do(req)
	if err != nil {
		return nil, err
	}
	if IsJSON(res) {
		return nil, Reject(res)
	}
	res.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(res.Body, strings.NewReader("\n\n")), res.Body}
	return res, nil
}

// IsJSON reports whether res is one JSON document rather than a stream.
func IsJSON(res *http.Response) bool { return hasType(res, "application/json") }

func hasType(res *http.Response, mediaType string) bool {
	return strings.HasPrefix(strings.ToLower(res.Header.Get("Content-Type")), mediaType)
}

// Reject consumes a response that is not what was asked for, and describes it.
func Reject(res *http.Response) *Error {
	defer res.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(res.Body, 64e3)) // a part is enough to show
	switch res.StatusCode / 100 {
	case 2:
		e := Classify(0, res.Header, body)
		if e.Fault == FaultOther {
			e.Message = "the answer is not a model's event stream; check the base URL: " + text.Clip(e.Message, 300)
			e.Retryable = len(body) == 0
		}
		return e
	case 3:
		return &Error{Status: res.StatusCode, Message: "redirected to " + res.Header.Get("Location") + "; use that as the base URL"}
	default:
		return Classify(res.StatusCode, res.Header, body)
	}
}

func connectionError(to *url.URL, err error) *Error {
	e := &Error{Message: fmt.Sprintf("request to %s failed: %v", to.Host, err), Retryable: true}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		e.Message += "; if the server uses a private CA, set the provider's ca_file"
		e.Retryable = false
	} else if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		e.Fault, e.Message = FaultUnreachable, fmt.Sprintf("cannot connect to %s: %v", to.Host, op.Err)
	}
	return e
}

// watchedBody cancels its request when the server falls silent or will not stop.
type watchedBody struct {
	source   io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	idle     time.Duration
	deadline time.Time
	size     int
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.size > maxResponse || time.Now().After(b.deadline) {
		return 0, &Error{Message: fmt.Sprintf("the reply ran past %s or %s", text.Size(int(maxResponse)), lifetimeInIdles*b.idle)}
	}
	b.timer.Reset(b.idle)
	n, err := b.source.Read(p)
	b.timer.Stop() // time spent by a slow consumer is not the server's silence
	b.size += n
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.explain(err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.release()
	b.timer.Reset(drainGrace)
	_, _ = io.CopyN(io.Discard, b.source, 4096) // only for the sake of the connection
	return b.source.Close()
}

// explain prefers the reason for a cancellation to the error that it caused.
func (b *watchedBody) explain(err error) error {
	if cause := context.Cause(b.ctx); cause != nil {
		return cause
	}
	return err
}

func (b *watchedBody) release() {
	b.timer.Stop()
	b.cancel(nil)
}
