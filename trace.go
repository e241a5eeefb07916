package bamboo

import (
	"context"
	"log"

	"github.com/bamboo/bamboo/internal/trace"
)

// WithTelemetry sends OpenTelemetry traces to where the OTEL_* variables say. A warning that they could not be sent
// goes to the standard logger, since it may come when nobody is reading events.
func WithTelemetry() Option { return Set("telemetry", "true") }

// ContextWithTraceParent returns a context whose runs, if they are traced, are children of a span of your own. The
// values are those of the W3C headers, and tracestate may be empty. A malformed traceparent is ignored.
func ContextWithTraceParent(ctx context.Context, traceparent, tracestate string) context.Context {
	return trace.WithRemoteParent(ctx, traceparent, tracestate)
}

func newTracer() *trace.Tracer {
	return trace.NewTracer(func(warning string) { log.Print("bamboo: ", warning) })
}
