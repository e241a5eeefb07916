package otlp

import (
	"slices"
	"sync"
)

const (
	maxQueuedSpans = 8192
	maxQueuedBytes = 16e6
	maxBatchSpans  = 512
	maxBatchBytes  = 2e6
)

// queue holds the encoded spans that wait to be sent. The zero value is empty and ready for concurrent use.
type queue struct {
	mu    sync.Mutex
	spans [][]byte
	bytes int
	// dropped counts the spans that have made room for later ones since the last batch was taken.
	dropped int
}

// add drops the oldest spans if there is no room. The newest are worth more, since a span ends after its children.
func (q *queue) add(span []byte) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.spans = append(q.spans, span)
	q.bytes += len(span)
	for len(q.spans) > maxQueuedSpans || q.bytes > maxQueuedBytes {
		q.removeOldest(1)
		q.dropped++
	}
}

func (q *queue) hasFullBatch() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.spans) >= maxBatchSpans || q.bytes >= maxBatchBytes
}

// take returns the oldest spans that fit in one request, and how many have been dropped since the last call.
func (q *queue) take() (batch [][]byte, dropped int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	count := 0
	size := 0
	for _, span := range q.spans {
		size += len(span)
		if count == maxBatchSpans || count > 0 && size > maxBatchBytes {
			break
		}
		count++
	}
	batch = slices.Clone(q.spans[:count])
	q.removeOldest(count)

	dropped = q.dropped
	q.dropped = 0
	return batch, dropped
}

func (q *queue) removeOldest(count int) {
	for _, span := range q.spans[:count] {
		q.bytes -= len(span)
	}
	clear(q.spans[:count]) // The array would otherwise keep them alive.
	q.spans = q.spans[count:]
}
