package trace

import (
	"context"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/tracetest"
)

const ids = "0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331"

func TestWhichParentsAreWellFormed(t *testing.T) {
	cases := map[string]bool{
		"00-" + ids + "-01":                  true,
		" 00-" + ids + "-03\n":               true,
		"01-" + ids + "-01-more":             true,
		"00-" + ids + "-01-more":             false,
		"ff-" + ids + "-01":                  false,
		"00-" + ids + "-1":                   false,
		"00-" + ids:                          false,
		"00-" + strings.ToUpper(ids) + "-01": false,
		"00-00000000000000000000000000000000-b7ad6b7169203331-01": false,
		"00-0af7651916cd43dd8448eb211c80319c-0000000000000000-01": false,
		"": false,
	}
	for traceparent, want := range cases {
		if got := parseParent(traceparent, "").IsValid(); got != want {
			t.Errorf("%q: got %t", traceparent, got)
		}
	}
}

func TestAStateThatCouldNotBeSentIsDropped(t *testing.T) {
	for _, state := range []string{"a=1\r\nHost: other", "a=\xff", "a=" + strings.Repeat("1", maxState)} {
		if parent := parseParent("00-"+ids+"-01", state); !parent.IsValid() || parent.State != "" {
			t.Errorf("%q: got %+v", state, parent)
		}
	}
}

func startTracer(t *testing.T) (context.Context, *Tracer, *tracetest.Collector) {
	collector := tracetest.Start(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	t.Setenv(parentVariable, "")
	tracer := NewTracer(func(warning string) { t.Error(warning) })
	t.Cleanup(tracer.Close)
	return WithTracer(t.Context(), tracer), tracer, collector
}

func TestRunsShareATracerAndNothingElse(t *testing.T) {
	ctx, tracer, collector := startTracer(t)
	hooked := WithRemoteParent(ctx, "00-"+ids+"-01", "")

	_, joined := Start(Enable(hooked, true), "joined", "")
	_, untraced := Start(Enable(hooked, false), "untraced", "")
	_, own := Start(Enable(ctx, true), "own", "")
	Start(WithSpan(ctx, own), "stuck", "")
	joined.End("")
	untraced.End("")
	own.End("")
	tracer.Close()

	collector.ExpectTree("joined", "own", "  stuck !abandoned")
	spans := collector.Spans()
	if !strings.HasPrefix(ids, spans[0].TraceID().String()) || spans[1].TraceID() == spans[0].TraceID() {
		t.Errorf("the traces are %s and %s", spans[0].TraceID(), spans[1].TraceID())
	}
}

func TestALongHistoryKeepsItsNewestMessages(t *testing.T) {
	t.Setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "SPAN_ONLY")
	ctx, tracer, collector := startTracer(t)
	var history []*llm.Message
	for i := range 100 {
		history = append(history, llm.Say(llm.User, strings.Repeat("x", 50_000)+strconv.Itoa(i)))
	}

	_, span := StartAgent(Enable(ctx, true), Agent{Name: "a", Hide: strings.Clone})
	span.SetInput(history...)
	tracer.Close()

	messages := collector.Spans()[0].Get("gen_ai.input.messages")
	texts := gjson.Get(messages, "#.parts.0.content").Array()
	if len(messages) > maxMessages || len(texts) != 7 || !strings.HasSuffix(texts[6].Str, "x99") {
		t.Errorf("got %d messages in %d bytes", len(texts), len(messages))
	}
}

func BenchmarkARequestThatIsNotTraced(b *testing.B) {
	ctx := WithTracer(b.Context(), NewTracer(nil))
	model := &llm.Model{Name: "provider/id"}
	request := &llm.Request{}
	b.ReportAllocs()
	for b.Loop() {
		ctx, span := StartChat(ctx, model, request, Filter{})
		span.SetUsage(llm.Usage{}, nil)
		span.EndChat(ctx, nil)
	}
}
