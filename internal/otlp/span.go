// Package otlp sends finished spans to an OpenTelemetry collector over HTTP, as protobuf or as JSON.
//
// It is written by hand because the official exporter links gRPC and generated protobuf, whose init functions would
// run at every start, with or without traces. The tests in cmd/bamboo read its output with the collector's decoders.
package otlp

import "time"

// Context identifies a span, in this process or another.
type Context struct {
	TraceID [16]byte
	SpanID  [8]byte
	Sampled bool
	// State is the W3C tracestate, which is passed on unread.
	State string
}

// IsValid reports whether the context names a span. The zero value names none.
func (c Context) IsValid() bool { return c.TraceID != [16]byte{} && c.SpanID != [8]byte{} }

// Kind says whether a span is work of the process's own, or a request to another.
type Kind int

// The kinds, by their numbers in the protocol.
const (
	Internal Kind = 1
	Client   Kind = 3
)

// statusError is the protocol's code for a span that has failed.
const statusError = 2

// Span is a piece of work that has ended. Its strings must be valid UTF-8.
type Span struct {
	Context Context
	// Parent is not valid for the root of a trace.
	Parent Context
	// Link, if it is valid, is an earlier span whose work this one goes on with.
	Link       Context
	Name       string
	Kind       Kind
	Start      time.Time
	End        time.Time
	Attributes []Attribute
	// Failure is the message of an error status. If it is empty the status is unset.
	Failure string
}

// Attribute is a fact about a span or a resource. Value is a string, an int, a float64 or a []string.
type Attribute struct {
	Key   string
	Value any
}

// Source says what makes the spans.
type Source struct {
	// Resource describes the process.
	Resource []Attribute
	// Name and Version are those of the instrumentation, and SchemaURL names the conventions that it follows.
	Name      string
	Version   string
	SchemaURL string
}

// encoding is one of the protocol's two forms. Each span is encoded as it ends, so the queue knows its own size.
type encoding interface {
	contentType() string
	span(*Span) []byte
	// request wraps encoded spans in an ExportTraceServiceRequest.
	request(source Source, spans [][]byte) []byte
	// rejected reads from an ExportTraceServiceResponse how many spans the collector did not take.
	rejected(response []byte) int
}
