// Package tracetest is a collector for tests. It reads what it is sent with the decoders of OpenTelemetry's own
// collector, which only tests may link.
package tracetest

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Collector keeps the requests that it is sent. One that it cannot decode fails the test.
type Collector struct {
	*httptest.Server
	t testing.TB

	mu       sync.Mutex
	requests []Request
}

// Request is one export.
type Request struct {
	Path   string
	Header http.Header
	// Body is no longer compressed.
	Body   []byte
	Traces ptrace.Traces
}

// New returns a collector that has not been started. It is closed when the test ends.
func New(t testing.TB) *Collector {
	c := &Collector{t: t}
	c.Server = httptest.NewUnstartedServer(c)
	t.Cleanup(c.Close)
	return c
}

// Start returns a collector that listens for plain HTTP.
func Start(t testing.TB) *Collector {
	c := New(t)
	c.Start()
	return c
}

// ServeHTTP implements [http.Handler].
func (c *Collector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, err := decode(r)
	if err != nil {
		c.t.Errorf("the collector cannot read a request: %v", err)
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests = append(c.requests, request)
}

func decode(r *http.Request) (Request, error) {
	request := Request{Path: r.URL.Path, Header: r.Header}
	var err error
	var body io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return request, err
		}
	}
	if request.Body, err = io.ReadAll(body); err != nil {
		return request, err
	}

	switch contentType := r.Header.Get("Content-Type"); contentType {
	case "application/x-protobuf":
		request.Traces, err = new(ptrace.ProtoUnmarshaler).UnmarshalTraces(request.Body)
	case "application/json":
		request.Traces, err = new(ptrace.JSONUnmarshaler).UnmarshalTraces(request.Body)
	default:
		err = fmt.Errorf("the content type is %q", contentType)
	}
	return request, err
}

// Requests returns the exports so far.
func (c *Collector) Requests() []Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

// Sent returns the bodies of all requests, for a test to search.
func (c *Collector) Sent() string {
	var sent []byte
	for _, request := range c.Requests() {
		sent = append(sent, request.Body...)
	}
	return string(sent)
}
