package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/watchdog"
)

// timeLimit ends the process whose command is stuck past --timeout. An agent abandons a stuck turn by itself, so this
// is for all that goes on around one.
type timeLimit struct {
	started time.Time
	// armed gets the context that has the deadline.
	armed chan context.Context

	mu sync.Mutex
	// cancel is nil until the limit is armed.
	cancel context.CancelFunc
	// standIn prints what the command would have, given the reason why it cannot. If it is nil, a bare result does.
	standIn func(cause error)
	// settled is nil until the command, or its stand-in, has begun to print its outcome.
	settled *exitCode
}

func newTimeLimit() *timeLimit {
	return &timeLimit{started: time.Now(), armed: make(chan context.Context, 1)}
}

// limitTime gives the command a time limit, counted from the start of the process, and sees to it that the process
// ends soon after that, whatever is stuck. Zero is no limit, and only the first limit counts.
func (a *app) limitTime(ctx context.Context, limit time.Duration) context.Context {
	ctx, isFirst := a.limitOutput(ctx, limit)
	if isFirst {
		a.timeLimit.armed <- ctx
	}
	return ctx
}

// limitOutput is the part of [app.limitTime] that abandons output which is not read. It reports whether the limit
// is the one that counts.
func (a *app) limitOutput(ctx context.Context, limit time.Duration) (context.Context, bool) {
	t := a.timeLimit
	t.mu.Lock()
	defer t.mu.Unlock()
	if limit == 0 || t.cancel != nil {
		return ctx, false
	}

	ctx, t.cancel = loop.WithTimeoutSince(ctx, t.started, limit)
	a.stdout.Limit(ctx)
	a.stderr.Limit(ctx)
	return ctx, true
}

// flaggedTimeout returns what --timeout or its variable says, which is known before any file is read.
func flaggedTimeout(overrides []profile.Override) time.Duration {
	flagged, _ := profile.FromOverrides(overrides) // Loading the profile will report a bad value.
	return max(time.Duration(flagged.Limits.Timeout), 0)
}

// loadInTime is [load] for a command that is one run. It returns a context with the run's time limit.
func (a *app) loadInTime(
	ctx context.Context, source config.Source, sink event.Sink,
) (context.Context, *config.Config, error) {
	ctx = a.limitTime(ctx, flaggedTimeout(source.Overrides))
	c, err := watchdog.Do(ctx, source.Load)
	if err != nil {
		return nil, nil, err
	}
	ctx = a.limitTime(ctx, time.Duration(c.Profile.Limits.Timeout))
	sendWarnings(c, sink)
	return ctx, c, nil
}

// countFrom has the limit count from an earlier time, for a run that has used some of it already.
func (t *timeLimit) countFrom(begun time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.started = begun
}

// ifStuck says what to print in the command's place from now on.
func (t *timeLimit) ifStuck(standIn func(cause error)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.standIn = standIn
}

// settle fixes the exit code, and reports whether it is the first to. Only then may the caller print an outcome.
func (t *timeLimit) settle(code exitCode) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.settled != nil {
		return false
	}
	t.settled = &code
	return true
}

// withinTimeLimit runs a command and returns its exit code, or abandons it once the time to exit is over.
func (a *app) withinTimeLimit(command func() exitCode) exitCode {
	var code exitCode
	ended := make(chan struct{})
	job := watchdog.Start(func() {
		defer close(ended)
		code = command()
	})

	ctx := context.Background()
	select {
	case <-ended:
	case ctx = <-a.timeLimit.armed:
	}
	// A flow asks for time to clean up only once it has been read, so that is looked up after the first wait.
	hasEnded := job.Wait(ctx, watchdog.ExitTime) || job.Wait(ctx, watchdog.ExitTime+a.cleanUp.extraTime())
	if !hasEnded {
		return a.reportUnread(a.abandonCommand(watchdog.Abandoned(ctx)))
	}
	return a.reportUnread(code)
}

// abandonCommand prints an outcome for a command that is stuck, unless that has printed its own.
func (a *app) abandonCommand(cause error) exitCode {
	proc.StopAll()
	result := event.NewResult(cause)
	t := a.timeLimit
	isFirst := t.settle(exitCode(result.ExitCode))

	t.mu.Lock()
	standIn := t.standIn
	code := *t.settled
	t.mu.Unlock()

	switch {
	case isFirst && standIn != nil:
		standIn(cause)
	case isFirst:
		a.ui().Print(event.Event{Agent: "bamboo", Body: result})
	}
	a.stdout.Shut()
	return code
}

// reportUnread returns the exit code of a command that ended with code. An outcome that could not be printed within
// the time limit is a timeout.
func (a *app) reportUnread(code exitCode) exitCode {
	err := a.stdout.Err()
	if !errors.Is(err, watchdog.ErrUnread) {
		return code
	}
	result := event.NewResult(fmt.Errorf("cannot write the output: %w", err))
	a.ui().Note("bamboo: " + result.Message)
	return exitCode(result.ExitCode)
}
