package llm

import (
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
	// staleWithin is how soon a kept connection fails if the server had already closed it.
	staleWithin = time.Second
	// maxRejectedBody is how many bytes of an unwanted response are read. A part is enough to show.
	maxRejectedBody = 64e3
)

// Endpoint is a model server and the way to reach it. As the HTTP client of every protocol it
// gives them all the same idle limit, size limit and errors.
type Endpoint struct {
	BaseURL string
	Idle    time.Duration // the longest silence, before or during a response
	// Transport adds the credentials. It may fail with an [*Error].
	Transport http.RoundTripper
}

// Do sends req. Any status but success is returned as an [*Error]. Redirects are not followed,
// since the key would follow them.
func (e *Endpoint) Do(req *http.Request) (*http.Response, error) {
	watch := startWatchdog(req.Context(), e.Idle)
	req = req.WithContext(watch.ctx)

	res, err := e.send(req)
	if err != nil {
		defer watch.stop()
		return nil, watch.explain(connectionError(req.URL, err))
	}
	res.Body = &watchedBody{source: res.Body, watch: watch}

	if res.StatusCode/100 != 2 || hasMediaType(res, "text/html") {
		return nil, responseError(res)
	}
	return res, nil
}

// send makes the request a second time if it fails at once on a kept connection. Servers such as
// llama.cpp close theirs without notice, and net/http repeats no POST by itself.
func (e *Endpoint) send(req *http.Request) (*http.Response, error) {
	var reused atomic.Bool
	traced := httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn: func(conn httptrace.GotConnInfo) { reused.Store(conn.Reused) },
	})

	started := time.Now()
	res, err := e.Transport.RoundTrip(req.WithContext(traced))
	if err == nil {
		return res, nil
	}
	wasStale := reused.Load() && time.Since(started) <= staleWithin
	if !wasStale || req.GetBody == nil {
		return nil, err
	}

	again := *req
	again.Body, err = req.GetBody()
	if err != nil {
		return nil, err
	}
	return e.Transport.RoundTrip(&again)
}

// StreamClient returns an HTTP client for protocols that are always answered with an event stream.
// It sends the given body in place of the one that a vendor's SDK has made.
func (e *Endpoint) StreamClient(body Body) StreamClient {
	return StreamClient{endpoint: e, body: body}
}

// StreamClient is an [Endpoint] that treats a plain JSON answer as a failure.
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
		return nil, responseError(res)
	}

	res.Body = readCloser{
		Reader: io.MultiReader(res.Body, strings.NewReader("\n\n")),
		Closer: res.Body,
	}
	return res, nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

// IsJSON reports whether res is one JSON document rather than a stream.
func IsJSON(res *http.Response) bool {
	return hasMediaType(res, "application/json")
}

func hasMediaType(res *http.Response, mediaType string) bool {
	return strings.HasPrefix(strings.ToLower(res.Header.Get("Content-Type")), mediaType)
}

// responseError consumes a response that is not what was asked for, and describes it.
func responseError(res *http.Response) *Error {
	defer res.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(res.Body, maxRejectedBody))

	switch res.StatusCode / 100 {
	case 2:
		// The words of a web page mean nothing, whatever they are.
		failure := Classify(0, res.Header, body)
		if failure.Fault == FaultOther || !IsJSON(res) {
			excerpt := text.Clip(failure.Message, 300)
			return &Error{
				Message:   "the answer is not a model's event stream; check the base URL: " + excerpt,
				Retryable: len(body) == 0,
			}
		}
		return failure
	case 3:
		return &Error{
			Status:  res.StatusCode,
			Message: "redirected to " + res.Header.Get("Location") + "; use that as the base URL",
		}
	default:
		return Classify(res.StatusCode, res.Header, body)
	}
}

// connectionError describes a request that got no response at all.
func connectionError(address *url.URL, err error) *Error {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure
	}

	message := fmt.Sprintf("request to %s failed: %v", address.Host, err)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		message += "; if the server uses a private CA, set the provider's ca_file"
		return &Error{Fault: FaultCertificate, Message: message}
	}
	if netErr, ok := errors.AsType[*net.OpError](err); ok && netErr.Op == "dial" {
		return &Error{
			Fault:     FaultUnreachable,
			Message:   fmt.Sprintf("cannot connect to %s: %v", address.Host, netErr.Err),
			Retryable: true,
		}
	}
	return &Error{Message: message, Retryable: true}
}
