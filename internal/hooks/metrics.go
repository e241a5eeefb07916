package hooks

import (
	"context"
	"maps"
	"sync"

	"github.com/bamboo/bamboo/internal/event"
)

// Metrics is the [Hook] that counts what runs do. It is safe for concurrent use.
type Metrics struct {
	mu    sync.Mutex
	stats event.Stats
}

func (*Metrics) onlyWatches() {}

// Handle implements [Hook].
func (m *Metrics) Handle(_ context.Context, in *Input) (Output, error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	switch in.Event {
	case PreRun:
		if in.Iteration == 0 { // A later one is for a message that joins the turn.
			m.stats.Runs++
		}
	case OnError:
		m.stats.Errors++
	case PostModel:
		m.countReply(in)
	case PostToolUse:
		m.countCall(in)
	}
	return Output{}, nil
}

func (m *Metrics) countReply(in *Input) {
	m.stats.Model = m.stats.Model.With(*in.DurationMS, false)
	m.stats.Usage = m.stats.Usage.Plus(*in.Usage)
	if in.Usage.CacheRead > 0 {
		m.stats.CacheHits++
	}
}

func (m *Metrics) countCall(in *Input) {
	if m.stats.Tools == nil {
		m.stats.Tools = map[string]event.Latency{}
	}
	latency := m.stats.Tools[in.ToolName]
	m.stats.Tools[in.ToolName] = latency.With(*in.DurationMS, *in.IsError)
}

// Stats returns a copy of the counts so far. Its Tools is never nil.
func (m *Metrics) Stats() *event.Stats {
	m.mu.Lock()
	defer m.mu.Unlock()

	stats := m.stats
	stats.Tools = map[string]event.Latency{}
	maps.Copy(stats.Tools, m.stats.Tools)
	return &stats
}
