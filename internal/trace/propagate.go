package trace

import (
	"context"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/otlp"
)

// This file carries a span between processes, in the form of W3C Trace Context.

const (
	parentVariable = "TRACEPARENT"
	stateVariable  = "TRACESTATE"
	parentField    = "traceparent"
	stateField     = "tracestate"

	sampledFlag = 0x01
	// maxState is the most bytes of a tracestate that are passed on. A longer one is dropped.
	maxState = 512
)

// WithRemoteParent returns a context whose runs, if they are traced, are children of a span of another process.
// It turns no tracing on. If traceparent is empty or malformed, it returns ctx.
func WithRemoteParent(ctx context.Context, traceparent, tracestate string) context.Context {
	parent := parseParent(traceparent, tracestate)
	if !parent.IsValid() {
		return ctx
	}
	s := scopeOf(ctx)
	s.current = parent
	s.span = nil
	return s.in(ctx)
}

// WithParentFromMeta is [WithRemoteParent] for the _meta of an MCP request.
func WithParentFromMeta(ctx context.Context, meta map[string]any) context.Context {
	traceparent, _ := meta[parentField].(string)
	tracestate, _ := meta[stateField].(string)
	return WithRemoteParent(ctx, traceparent, tracestate)
}

// current returns the context's span as another process takes it. Both are empty unless the work is traced.
func current(ctx context.Context) (traceparent, tracestate string) {
	s := scopeOf(ctx)
	if !s.isEnabled || !s.current.IsValid() {
		return "", ""
	}
	return formatParent(s.current), s.current.State
}

// TraceParent returns the span as another process takes it, or "" for a nil span.
func (s *Span) TraceParent() string {
	if s == nil {
		return ""
	}
	return formatParent(s.id)
}

// Environ returns a command's environment with the context's span in place of any other. It does not change env.
func Environ(ctx context.Context, env []string) []string {
	traceparent, tracestate := current(ctx)
	if traceparent == "" {
		return env
	}
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == parentVariable || name == stateVariable
	})
	env = append(env, parentVariable+"="+traceparent)
	if tracestate != "" {
		env = append(env, stateVariable+"="+tracestate)
	}
	return env
}

// AddHeaders names the span of a request's context in its headers.
func AddHeaders(request *http.Request) {
	traceparent, tracestate := current(request.Context())
	if traceparent != "" {
		request.Header.Set(parentField, traceparent)
	}
	if tracestate != "" {
		request.Header.Set(stateField, tracestate)
	}
}

// Meta returns the _meta that names the context's span in an MCP request, or nil.
func Meta(ctx context.Context) map[string]any {
	traceparent, tracestate := current(ctx)
	if traceparent == "" {
		return nil
	}
	meta := map[string]any{parentField: traceparent}
	if tracestate != "" {
		meta[stateField] = tracestate
	}
	return meta
}

func formatParent(span otlp.Context) string {
	flags := 0
	if span.Sampled {
		flags = sampledFlag
	}
	return fmt.Sprintf("00-%x-%x-%02x", span.TraceID, span.SpanID, flags)
}

// parseParent returns the zero value if traceparent is malformed. A later version than 00 may have further fields.
func parseParent(traceparent, tracestate string) otlp.Context {
	fields := strings.SplitN(strings.TrimSpace(traceparent), "-", 5)
	if len(fields) < 4 || fields[0] == "ff" || fields[0] == "00" && len(fields) > 4 {
		return otlp.Context{}
	}

	var parent otlp.Context
	var version, flags [1]byte
	isWellFormed := decodeHex(version[:], fields[0]) &&
		decodeHex(parent.TraceID[:], fields[1]) &&
		decodeHex(parent.SpanID[:], fields[2]) &&
		decodeHex(flags[:], fields[3])
	if !isWellFormed || !parent.IsValid() {
		return otlp.Context{}
	}
	parent.Sampled = flags[0]&sampledFlag != 0

	// Any other character could make a request to the model's server invalid.
	isUnprintable := func(r rune) bool { return r < ' ' || r > '~' }
	tracestate = strings.TrimSpace(tracestate)
	if len(tracestate) <= maxState && !strings.ContainsFunc(tracestate, isUnprintable) {
		parent.State = tracestate
	}
	return parent
}

// decodeHex reports whether the digits are in lower case, and fill the bytes exactly.
func decodeHex(into []byte, digits string) bool {
	if len(digits) != hex.EncodedLen(len(into)) || digits != strings.ToLower(digits) {
		return false
	}
	_, err := hex.Decode(into, []byte(digits))
	return err == nil
}
