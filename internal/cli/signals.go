package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
)

const (
	// shutdownTime is how long a run has to wind down after a signal. It needs that long only if
	// nobody is reading its output.
	shutdownTime = 10 * time.Second

	// signalsToExit is how many signals end the process at once. Two are too few, since wrappers such as npm and
	// timeout deliver each signal twice.
	signalsToExit = 3
)

// watchSignals cancels the run at the first signal, and exits at the third or when winding down takes too long.
// Signals stay caught after stop is called, so that a late one cannot change the exit code.
func watchSignals(cancel context.CancelCauseFunc, cleanUp *cleanUpAllowance) (stop func()) {
	signals := make(chan os.Signal, signalsToExit)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)

	// Under nohup, SIGHUP must stay ignored.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(signals, syscall.SIGHUP)
	}

	// With SIGPIPE caught, a write to a closed pipe is an ordinary error, and children are still stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	done := make(chan struct{})
	go func() {
		select {
		case <-done:
		case first := <-signals:
			number, _ := first.(syscall.Signal)
			echoEnds := time.Now().Add(flow.SignalEcho)
			cancel(&event.Stop{
				Reason:  event.ReasonSignal,
				Signal:  int(number),
				Message: "stopped by a signal (" + first.String() + ")",
			})
			if !awaitShutdown(done, signals, cleanUp, echoEnds) {
				os.Exit(128 + int(number))
			}
		}
	}()
	return func() { close(done) }
}

// awaitShutdown is called after the first signal. It reports whether the run is done before time runs out or
// the last signal comes. Any that is no echo of the first ends a flow's clean-up.
func awaitShutdown(done <-chan struct{}, signals <-chan os.Signal, cleanUp *cleanUpAllowance, echoEnds time.Time) bool {
	deadline := time.After(shutdownTime + cleanUp.extraTime())
	for range signalsToExit - 1 {
		select {
		case <-done:
			return true
		case <-deadline:
			return false
		case next := <-signals:
			if time.Now().After(echoEnds) {
				number, _ := next.(syscall.Signal)
				message := "stopped by a second signal"
				cleanUp.abort(&event.Stop{Reason: event.ReasonSignal, Signal: int(number), Message: message})
			}
		}
	}
	return false
}
