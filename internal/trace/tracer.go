// Package trace records the work of a run as spans, by OpenTelemetry's conventions for generative AI.
//
// All of its state travels in a [context.Context]. A process puts a [Tracer] there, a run that wants traces calls
// [Enable], and each Start function then makes a child of the context's span. In any other context they return a nil
// [*Span], whose methods do nothing.
package trace

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/otlp"
	"github.com/bamboo/bamboo/internal/version"
)

const (
	// schemaURL names the version of the conventions.
	schemaURL = "https://opentelemetry.io/schemas/1.41.0"
	// warningInterval gives a command one warning, and still lets a service tell of a later outage.
	warningInterval = time.Hour
)

// Tracer takes the spans of all the runs of a process to the collector. It reads and starts nothing until one of them
// calls [Enable].
type Tracer struct {
	warn func(message string)

	starting sync.Once
	// exporter is nil unless the tracer has started, and the variables let it send.
	exporter        *otlp.Exporter
	capturesContent bool

	mu          sync.Mutex
	open        map[*Span]bool
	lastWarning time.Time
	closing     sync.Once
}

// NewTracer returns a tracer that calls warn, from any goroutine, when spans are lost. Close it when done.
func NewTracer(warn func(message string)) *Tracer { return &Tracer{warn: warn} }

func (t *Tracer) start() {
	if otlp.IsDisabled() {
		return
	}
	resource, resourceErr := otlp.ReadResource("bamboo", version.String())
	source := otlp.Source{Resource: resource, Name: "bamboo", Version: version.String(), SchemaURL: schemaURL}
	exporter, err := otlp.Start(source, t.reportLoss)
	if err != nil {
		t.warn("no traces are sent: " + err.Error())
		return
	}
	if resourceErr != nil {
		t.warn("the traces lack some attributes: " + resourceErr.Error())
	}
	t.exporter = exporter
	t.capturesContent = isContentWanted()
	t.open = map[*Span]bool{}
}

func (t *Tracer) reportLoss(err error) {
	t.mu.Lock()
	isDue := t.lastWarning.IsZero() || time.Since(t.lastWarning) >= warningInterval
	if isDue {
		t.lastWarning = time.Now()
	}
	t.mu.Unlock()

	if isDue {
		t.warn("traces were lost: " + err.Error())
	}
}

func (t *Tracer) noteStart(span *Span) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open[span] = true
}

func (t *Tracer) noteEnd(span *Span) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.open, span)
}

// Close sends what is left, and waits under two seconds for the collector. It may be called again.
func (t *Tracer) Close() {
	t.starting.Do(func() {}) // Work that has been abandoned must not start it later.
	if t.exporter == nil {
		return
	}
	t.closing.Do(func() {
		t.endOpenSpans()
		t.exporter.Close()
	})
}

// endOpenSpans sends the spans of work that is stuck, without which their children would have no parent.
func (t *Tracer) endOpenSpans() {
	t.mu.Lock()
	open := slices.Collect(maps.Keys(t.open))
	t.mu.Unlock()

	for _, span := range open {
		span.End("abandoned")
	}
}

// scope is what a context knows of traces.
type scope struct {
	tracer    *Tracer
	isEnabled bool
	// current is the parent of the next span, if it is valid. Span is nil unless that is one of this process's.
	current otlp.Context
	span    *Span
}

type scopeKey struct{}

func scopeOf(ctx context.Context) scope {
	found, _ := ctx.Value(scopeKey{}).(scope)
	return found
}

func (s scope) in(ctx context.Context) context.Context { return context.WithValue(ctx, scopeKey{}, s) }

// WithTracer returns a context in which runs can be traced. One that is part of a traced run keeps that run's tracer.
func WithTracer(ctx context.Context, tracer *Tracer) context.Context {
	s := scopeOf(ctx)
	if s.isEnabled {
		return ctx
	}
	s.tracer = tracer
	return s.in(ctx)
}

// Enable returns a context whose work is traced if that is wanted, and otherwise ctx itself. The spans are children
// of the context's remote parent, or else of the one in the TRACEPARENT variable.
func Enable(ctx context.Context, isWanted bool) context.Context {
	if !isWanted {
		return ctx
	}
	s := scopeOf(ctx)
	if s.isEnabled || s.tracer == nil {
		return ctx
	}
	s.tracer.starting.Do(s.tracer.start)
	if s.tracer.exporter == nil {
		return ctx
	}

	s.isEnabled = true
	if !s.current.IsValid() {
		s.current = parseParent(os.Getenv(parentVariable), os.Getenv(stateVariable))
	}
	return s.in(ctx)
}

// IsEnabled reports whether the work of a context is traced.
func IsEnabled(ctx context.Context) bool { return scopeOf(ctx).isEnabled }
