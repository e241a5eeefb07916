package cli

import (
	"context"
	"sync"

	"github.com/bamboo/bamboo/internal/trace"
)

// traces is the tracer that all the runs of the process share. The zero value is ready for [traces.begin].
type traces struct {
	tracer *trace.Tracer
	print  func(warning string)

	mu sync.Mutex
	// While isHolding is true, warnings wait in held for the end of the command.
	isHolding bool
	held      []string
}

// begin returns a context in which runs can be traced. Nothing is read or started until one is.
func (t *traces) begin(ctx context.Context, print func(warning string)) context.Context {
	t.print = print
	t.tracer = trace.NewTracer(t.warn)
	return trace.WithTracer(ctx, t.tracer)
}

// holdWarnings is for a command that draws on the terminal, where a line from elsewhere would be drawn over.
func (t *traces) holdWarnings() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.isHolding = true
}

func (t *traces) warn(message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.isHolding {
		t.held = append(t.held, message)
		return
	}
	t.print(message)
}

// end sends the last spans. It is the only place where a command waits for the collector.
func (t *traces) end() {
	t.tracer.Close()

	t.mu.Lock()
	defer t.mu.Unlock()
	for _, message := range t.held {
		t.print(message)
	}
}
