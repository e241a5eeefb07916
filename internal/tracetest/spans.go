package tracetest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/ptrace"
)

// Span is a span as the collector has decoded it.
type Span struct{ ptrace.Span }

// Get returns an attribute as text, or "" if the span lacks it.
func (s Span) Get(key string) string {
	value, found := s.Attributes().Get(key)
	if !found {
		return ""
	}
	return value.AsString()
}

// TraceParent is how another process would be told of the span.
func (s Span) TraceParent() string { return fmt.Sprintf("00-%s-%s-01", s.TraceID(), s.SpanID()) }

// Spans returns all the spans so far, in the order of their starts.
func (c *Collector) Spans() []Span {
	var spans []Span
	for _, request := range c.Requests() {
		for _, resource := range request.Traces.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					spans = append(spans, Span{span})
				}
			}
		}
	}
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(a.StartTimestamp(), b.StartTimestamp()) })
	return spans
}

// Named returns the spans that have a name, in the order of their starts. There must be one at least.
func (c *Collector) Named(name string) []Span {
	c.t.Helper()
	spans := slices.DeleteFunc(c.Spans(), func(span Span) bool { return span.Name() != name })
	if len(spans) == 0 {
		c.t.Fatalf("there is no span %q in:\n%s", name, c.tree())
	}
	return spans
}

// ExpectTree checks the names of all spans, each indented by two spaces under its parent, and followed by "!" and its
// error.type if it has an error status.
func (c *Collector) ExpectTree(lines ...string) {
	c.t.Helper()
	want := strings.Join(lines, "\n") + "\n"
	if got := c.tree(); got != want {
		c.t.Errorf("the spans are:\n%swant:\n%s", got, want)
	}
}

func (c *Collector) tree() string {
	spans := c.Spans()
	var tree strings.Builder
	var draw func(span Span, indent string)
	draw = func(span Span, indent string) {
		tree.WriteString(indent + span.Name())
		if span.Status().Code() == ptrace.StatusCodeError {
			tree.WriteString(" !" + span.Get("error.type"))
		}
		tree.WriteString("\n")
		for _, other := range spans {
			if other.isChildOf(span) {
				draw(other, indent+"  ")
			}
		}
	}

	for _, span := range spans {
		if !slices.ContainsFunc(spans, span.isChildOf) {
			draw(span, "")
		}
	}
	return tree.String()
}

func (s Span) isChildOf(other Span) bool {
	return s.TraceID() == other.TraceID() && s.ParentSpanID() == other.SpanID()
}
