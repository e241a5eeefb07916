package trace

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/otlp"
	"github.com/bamboo/bamboo/internal/text"
)

// maxValue is the most bytes in a span's name, or in an attribute that is not content.
const maxValue = 256

// Span is work under way. It is safe for concurrent use, and a nil Span records nothing.
type Span struct {
	tracer *Tracer
	id     otlp.Context
	// conversation is the id of the session that the work belongs to, if any.
	conversation string
	// filter is zero unless the span is to have content.
	filter Filter

	mu       sync.Mutex
	record   otlp.Span
	hasEnded bool
}

// Start begins a span for an operation, named after that and its subject, which may be empty. Neither may come from a
// prompt or an output.
func Start(ctx context.Context, operation, subject string) (context.Context, *Span) {
	return start(ctx, otlp.Internal, operation, subject)
}

func start(ctx context.Context, kind otlp.Kind, operation, subject string) (context.Context, *Span) {
	parent := scopeOf(ctx)
	if !parent.isEnabled {
		return ctx, nil
	}

	id := parent.current
	if !id.IsValid() {
		id = otlp.Context{Sampled: true}
		rand.Read(id.TraceID[:])
	}
	rand.Read(id.SpanID[:])

	span := &Span{
		tracer: parent.tracer,
		id:     id,
		record: otlp.Span{
			Context: id,
			Parent:  parent.current,
			Name:    clip(strings.TrimSpace(operation + " " + subject)),
			Kind:    kind,
			Start:   time.Now(),
		},
	}
	if parent.span != nil {
		span.conversation = parent.span.conversation
	}
	span.SetString("gen_ai.operation.name", operation)
	span.tracer.noteStart(span)
	return WithSpan(ctx, span), span
}

// WithSpan returns a context whose work is part of the span. For a nil span it returns ctx.
func WithSpan(ctx context.Context, span *Span) context.Context {
	if span == nil {
		return ctx
	}
	return scope{tracer: span.tracer, isEnabled: true, current: span.id, span: span}.in(ctx)
}

// SpanOf returns the span that a context's work is part of, or nil.
func SpanOf(ctx context.Context) *Span { return scopeOf(ctx).span }

// SetString adds an attribute, unless the value is empty. The value must not come from a prompt or an output.
func (s *Span) SetString(key, value string) {
	if s != nil && value != "" {
		s.set(key, clip(value))
	}
}

// SetInt adds an attribute.
func (s *Span) SetInt(key string, value int) {
	if s != nil {
		s.set(key, value)
	}
}

// set takes any value that an [otlp.Attribute] can hold. Each key may be set only once.
func (s *Span) set(key string, value any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.hasEnded {
		s.record.Attributes = append(s.record.Attributes, otlp.Attribute{Key: key, Value: value})
	}
}

func clip(value string) string { return text.Head(strings.ToValidUTF8(value, "\ufffd"), maxValue) }

// SetUsage adds what the work has spent. The cost is nil if it is not known.
func (s *Span) SetUsage(usage llm.Usage, costUSD *float64) {
	if s == nil {
		return
	}
	s.set("gen_ai.usage.input_tokens", usage.Prompt())
	s.set("gen_ai.usage.output_tokens", usage.Output)
	s.set("gen_ai.usage.cache_read.input_tokens", usage.CacheRead)
	s.set("gen_ai.usage.cache_creation.input_tokens", usage.CacheWrite)
	if costUSD != nil {
		s.set("bamboo.cost_usd", *costUSD)
	}
}

// LinkTo notes that the span goes on with the work of the one in a traceparent. A malformed one is ignored.
func (s *Span) LinkTo(traceparent string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.record.Link = parseParent(traceparent, "")
}

// End ends the span, as a failure unless errorType is empty. That is a word for the kind of failure, and never an
// error's message, which may quote anything. Only the first call counts.
func (s *Span) End(errorType string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasEnded {
		return
	}
	s.hasEnded = true

	s.record.End = time.Now()
	if s.record.End.UnixNano() < s.record.Start.UnixNano() { // The clock has been set back.
		s.record.End = s.record.Start
	}
	if errorType != "" {
		s.record.Failure = errorType
		s.record.Attributes = append(s.record.Attributes, otlp.Attribute{Key: "error.type", Value: errorType})
	}
	if s.id.Sampled {
		s.tracer.exporter.Add(&s.record)
	}
	s.record = otlp.Span{} // An idle agent keeps its last span, and need not keep that one's content.
	s.tracer.noteEnd(s)
}

// EndWith ends the span as a turn or a task has ended.
func (s *Span) EndWith(result *event.Result) {
	if s == nil {
		return
	}
	s.SetString("bamboo.status", string(result.Status))
	s.SetString("bamboo.stop_reason", string(result.StopReason))
	s.End(ErrorType(result))
}

// ErrorType returns the word for how a result has failed, or "" if it has not. A pause is no failure.
func ErrorType(result *event.Result) string {
	switch {
	case result.Status == event.StatusOK, result.Status == event.StatusPaused:
		return ""
	case result.Error != nil:
		return result.Error.Kind
	default:
		return string(result.StopReason)
	}
}
