package otlp

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	// sendInterval is how long a span waits for others to fill its batch.
	sendInterval = time.Second
	// closeTime leaves a busy machine a margin within the two seconds by which a collector may delay an exit.
	closeTime = 1600 * time.Millisecond
)

// Exporter sends spans in the background, so that nothing but [Exporter.Close] ever waits for the collector.
type Exporter struct {
	collector *collector
	source    Source
	report    func(error)
	queue     queue

	// ctx is that of every request, and ends when the time to close is over.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	isFull  chan struct{}
	closing chan struct{}
	sending sync.WaitGroup
}

// Start returns an exporter to the collector that the OTEL_EXPORTER_OTLP_* variables name. Report is told of each loss
// of spans, from any goroutine. Close the exporter when done.
func Start(source Source, report func(error)) (*Exporter, error) {
	collector, err := readCollector()
	if err != nil {
		return nil, err
	}
	e := &Exporter{
		collector: collector,
		source:    source,
		report:    report,
		isFull:    make(chan struct{}, 1),
		closing:   make(chan struct{}),
	}
	e.ctx, e.cancel = context.WithCancelCause(context.Background())
	e.sending.Go(e.sendUntilClosing)
	return e, nil
}

// Add queues a span.
func (e *Exporter) Add(span *Span) {
	e.queue.add(e.collector.encoding.span(span))
	e.wakeIfFull()
}

func (e *Exporter) wakeIfFull() {
	if !e.queue.hasFullBatch() {
		return
	}
	select {
	case e.isFull <- struct{}{}:
	default: // The sender has been told already.
	}
}

func (e *Exporter) sendUntilClosing() {
	ticker := time.NewTicker(sendInterval)
	defer ticker.Stop()
	for {
		select {
		case <-e.closing:
			return
		case <-ticker.C:
		case <-e.isFull:
		}
		if batch := e.takeBatch(); len(batch) > 0 {
			e.send(batch)
		}
		e.wakeIfFull()
	}
}

func (e *Exporter) takeBatch() [][]byte {
	batch, dropped := e.queue.take()
	if dropped > 0 {
		e.report(fmt.Errorf("the collector at %s is too slow, and the full queue has dropped %s; use a nearer one",
			e.collector.address.Host, text.Count(dropped, "span")))
	}
	return batch
}

func (e *Exporter) send(batch [][]byte) {
	if err := e.collector.send(e.ctx, e.source, batch); err != nil {
		e.report(fmt.Errorf("the collector at %s failed: %w", e.collector.address.Host, err))
	}
}

// Close sends what is left, and gives up in under two seconds. It must be called only once.
func (e *Exporter) Close() {
	deadline := time.AfterFunc(closeTime, func() { e.cancel(errors.New("no answer in time for the exit")) })
	defer deadline.Stop()
	close(e.closing)

	// The last batches go side by side, so a slow collector has the whole of the time for each.
	for {
		batch := e.takeBatch()
		if len(batch) == 0 {
			break
		}
		e.sending.Go(func() { e.send(batch) })
	}
	e.sending.Wait()
	e.cancel(nil)
	e.collector.transport.CloseIdleConnections()
}
