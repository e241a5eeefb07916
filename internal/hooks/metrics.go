package hooks

import (
	"context"
	"maps"
	"sync"

	"github.com/bamboo/bamboo/internal/event"
)

// Metrics is the [Hook] that counts what runs do.
type Metrics struct {
	mu    sync.Mutex
	stats event.Stats
}

func (*Metrics) watches() {}

// Handle implements [Hook].
func (m *Metrics) Handle(_ context.Context, in *Input) (Output, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch s := &m.stats; in.Event {
	case PreRun:
		s.Runs++
	case OnError:
		s.Errors++
	case PostModel:
		s.Model = s.Model.With(*in.DurationMS, false)
		s.Usage = s.Usage.Plus(*in.Usage)
		s.CacheHits += min(in.Usage.CacheRead, 1)
	case PostToolUse:
		if s.Tools == nil {
			s.Tools = map[string]event.Latency{}
		}
		s.Tools[in.ToolName] = s.Tools[in.ToolName].With(*in.DurationMS, *in.IsError)
	default:
	}
	return Output{}, nil
}

// Stats returns the counts so far.
func (m *Metrics) Stats() *event.Stats {
	m.mu.Lock()
	defer m.mu.Unlock()
	stats := m.stats
	stats.Tools = map[string]event.Latency{}
	maps.Copy(stats.Tools, m.stats.Tools)
	return &stats
}
