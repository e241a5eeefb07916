package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/bamboo/bamboo/internal/event"
)

// shutdownTime is how long a run has to wind down after a signal. It needs that long only if
// nobody is reading its output.
const shutdownTime = 10 * time.Second

// watchSignals cancels the run at the first signal, and exits at the third or when winding down
// takes too long. (Wrappers such as npm and timeout deliver each signal twice.)
func watchSignals(cancel context.CancelCauseFunc) (stop func()) {
	signals, done := make(chan os.Signal, 3), make(chan struct{})
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // a closed pipe is an error, so children are still stopped
	go func() {
		var code int
		var deadline <-chan time.Time
		for count := range cap(signals) {
			select {
			case <-done:
				return
			case <-deadline:
				os.Exit(code)
			case s := <-signals:
				if number, ok := s.(syscall.Signal); ok && count == 0 {
					code, deadline = 128+int(number), time.After(shutdownTime)
					cancel(&event.Stop{Reason: event.ReasonSignal, Signal: int(number), Message: "stopped by a signal (" + s.String() + ")"})
				}
			}
		}
		os.Exit(code)
	}()
	return func() { close(done) } // signals stay caught, so that a late one cannot change the exit code
}
