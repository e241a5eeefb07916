package event

import "github.com/bamboo/bamboo/internal/llm"

// Stats are the metrics of one or more runs.
type Stats struct {
	Runs   int                `json:"runs"`
	Errors int                `json:"errors"` // runs that ended in one
	Model  Latency            `json:"model"`
	Tools  map[string]Latency `json:"tools"`
	Usage  llm.Usage          `json:"usage"`
	// CacheHits is the number of replies for which some of the prompt came from the cache.
	CacheHits int `json:"cache_hits"`
}

// Latency counts and times calls.
type Latency struct {
	Calls   int   `json:"calls"`
	Errors  int   `json:"errors"`
	TotalMS int64 `json:"total_ms"`
	MaxMS   int64 `json:"max_ms"`
}

// With adds one call.
func (l Latency) With(ms int64, failed bool) Latency {
	if failed {
		l.Errors++
	}
	l.Calls++
	l.TotalMS += ms
	l.MaxMS = max(l.MaxMS, ms)
	return l
}
