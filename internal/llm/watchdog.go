package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	// maxResponse is the most bytes of one response, stream framing included.
	maxResponse = 128_000_000
	// lifetimeInIdles is how many times the idle limit a whole response may take. It bounds one that
	// stays busy for ever, with keep-alives for instance.
	lifetimeInIdles = 24
	// A finished stream is read to its end, within these limits, so that its connection can be reused.
	drainTime  = 100 * time.Millisecond
	drainBytes = 4096
)

// watchdog cancels a request when the server falls silent.
type watchdog struct {
	ctx      context.Context // the request must be made with this
	cancel   context.CancelCauseFunc
	timer    *time.Timer // cancels ctx when it fires
	idle     time.Duration
	deadline time.Time // for the whole response
}

// startWatchdog starts to count the server's silence. The caller must stop it.
func startWatchdog(parent context.Context, idle time.Duration) *watchdog {
	ctx, cancel := context.WithCancelCause(parent)
	timer := time.AfterFunc(idle, func() {
		cancel(&Error{
			Message:   fmt.Sprintf("the server sent nothing for %s (--idle-timeout)", idle),
			Retryable: true,
		})
	})
	return &watchdog{
		ctx:      ctx,
		cancel:   cancel,
		timer:    timer,
		idle:     idle,
		deadline: time.Now().Add(lifetimeInIdles * idle),
	}
}

// explain returns the reason why the request was cancelled, if it was, and otherwise err.
func (w *watchdog) explain(err error) error {
	if cause := context.Cause(w.ctx); cause != nil {
		return cause
	}
	return err
}

func (w *watchdog) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// watchedBody is a response body that fails when the server falls silent or will not stop.
// Closing it stops its watchdog.
type watchedBody struct {
	source    io.ReadCloser
	watch     *watchdog
	bytesRead int
}

func (b *watchedBody) Read(p []byte) (int, error) {
	if b.bytesRead > maxResponse || time.Now().After(b.watch.deadline) {
		message := fmt.Sprintf("the reply was cut off because it was larger than %s or took longer than %s",
			text.Size(maxResponse), lifetimeInIdles*b.watch.idle)
		return 0, &Error{Message: message}
	}

	// The timer runs only during the read, since time spent by a slow consumer is not the server's silence.
	b.watch.timer.Reset(b.watch.idle)
	n, err := b.source.Read(p)
	b.watch.timer.Stop()

	b.bytesRead += n
	if err != nil && !errors.Is(err, io.EOF) {
		return n, b.watch.explain(err)
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.watch.stop()

	b.watch.timer.Reset(drainTime)
	_, _ = io.CopyN(io.Discard, b.source, drainBytes) // a failure costs only the connection
	return b.source.Close()
}
