package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/watchdog"
)

// lastMoment is how long after the time limit an agent that has been given up still waits for its journal and its
// processes. The caller then has time left to print the result.
const lastMoment = (watchdog.WindDownTime + watchdog.ExitTime) / 2

// watch is what lets a turn be abandoned when it is stuck past its time limit. The turn's goroutine may wake at any
// moment, so all that its result is then made from is kept here, under a lock.
type watch struct {
	// lifetime ends when the agent is given up, and with it the hooks that run at the end.
	lifetime context.Context
	giveUp   context.CancelFunc

	mu   sync.Mutex
	turn turnSoFar
	// windingDown is true once the turn has stopped its work, and so will fire its own last hooks.
	windingDown bool
	// abandoned is set for good. The agent then takes no more turns, and no event of its reaches the front end.
	abandoned bool
	// closing is nil unless the agent is being closed, or has been, in the background.
	closing *watchdog.Job
}

// turnSoFar is what is known of the turn under way.
type turnSoFar struct {
	started time.Time
	// usedBefore and costBefore are what earlier turns had spent.
	usedBefore llm.Usage
	costBefore *float64
	// journal is nil until the request is in it.
	journal   *journal.Writer
	workspace string

	model      string
	iterations int
	// answer is empty until the checks on it are over.
	answer string
}

func newWatch() *watch {
	w := &watch{}
	w.lifetime, w.giveUp = context.WithCancel(context.Background())
	return w
}

// observe returns a sink that notes how far the turn has come, and passes events on until it is abandoned.
func (w *watch) observe(sink event.Sink) event.Sink {
	return func(e event.Event) {
		if w.note(e) {
			sink(e)
		}
	}
}

// note reports whether the event is still wanted.
func (w *watch) note(e event.Event) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if e.Caller == "" {
		switch body := e.Body.(type) {
		case event.RunStart:
			w.turn.model = body.Model
		case event.Message:
			w.turn.iterations++
		}
	}
	return !w.abandoned
}

// noteRecorded is called when the turn has begun in a journal, which may be nil.
func (w *watch) noteRecorded(writer *journal.Writer, workspace string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.turn.journal = writer
	w.turn.workspace = workspace
}

// windDown is called when the turn's work is over. It returns a context for what remains, which outlasts a signal
// or the time limit, and ends if the agent is given up. Call release afterwards.
func (w *watch) windDown(ctx context.Context, answer string) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(w.lifetime, cancel)

	w.mu.Lock()
	defer w.mu.Unlock()
	w.windingDown = true
	w.turn.answer = answer
	if w.abandoned {
		cancel()
	}
	return ctx, func() {
		forget()
		cancel()
	}
}

// abandonUnlessWindingDown reports whether it has abandoned the turn.
func (w *watch) abandonUnlessWindingDown() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.abandoned = !w.windingDown
	return w.abandoned
}

func (w *watch) abandon() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.abandoned = true
}

func (w *watch) isAbandoned() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.abandoned
}

func (w *watch) soFar() turnSoFar {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.turn
}

// prepareInTime is [prepare], which it abandons at ctx's deadline.
func prepareInTime(ctx context.Context, c *config.Config, options Options) (*Agent, error) {
	return watchdog.Do(ctx, func() (*Agent, error) { return prepare(c, options) })
}

// startInTime is [Agent.start], which it abandons if that is stuck past ctx's deadline. It closes an agent that has
// not started.
func (a *Agent) startInTime(ctx context.Context) error {
	var err error
	starting := watchdog.Start(func() { err = a.start(ctx) })
	if !starting.Wait(ctx, watchdog.StopTime) {
		a.watch.abandon()
		go func() {
			starting.Wait(context.WithoutCancel(ctx), 0)
			a.Close()
		}()
		return context.Cause(ctx)
	}
	if err != nil {
		a.CloseInTime(ctx)
	}
	return err
}

// watched does a turn, or a step of one, and returns what that returns. If it is stuck past ctx's deadline, the agent
// is abandoned and closed, and the result says how far the turn had come.
func (a *Agent) watched(ctx context.Context, work func() (*event.Result, error)) (*event.Result, error) {
	if a.watch.isAbandoned() {
		err := event.UsageError{Err: errors.New("an earlier turn was stuck at its time limit, and this conversation " +
			"was closed; resume its session to go on")}
		return event.NewResult(err), err
	}
	if a.turn == nil {
		a.beginWatch()
	}
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		return work()
	}

	var result *event.Result
	var err error
	job := watchdog.Start(func() { result, err = work() })
	if job.Wait(ctx, watchdog.StopTime) {
		return result, err
	}
	if a.watch.abandonUnlessWindingDown() {
		return a.endAbandoned(ctx, true)
	}
	if job.Wait(ctx, watchdog.WindDownTime) {
		return result, err
	}
	a.watch.abandon()
	return a.endAbandoned(ctx, false)
}

func (a *Agent) beginWatch() {
	used, cost := a.budget.Spent()
	a.watch.mu.Lock()
	defer a.watch.mu.Unlock()
	a.watch.turn = turnSoFar{started: time.Now(), usedBefore: used, costBefore: cost}
	a.watch.windingDown = false
}

// endAbandoned is [Agent.endTurn] for a turn that is stuck. What it needs may be stuck as well, so it waits only
// for as long as a wind-down may take.
func (a *Agent) endAbandoned(ctx context.Context, hooksAreDue bool) (*event.Result, error) {
	turn := a.watch.soFar()
	err := watchdog.Abandoned(ctx)
	result := a.resultSoFar(turn, err)
	reported := *result // The caller may change the result.

	recording := watchdog.Start(func() {
		_ = turn.journal.End(&reported, turn.workspace) // Without the record, the session resumes as after a kill.
		turn.journal.Close()
	})
	recording.Wait(ctx, lastMoment)

	if hooksAreDue {
		telling := watchdog.Start(func() { _ = a.fireEndHooks(a.spans.inTurn(a.watch.lifetime), &reported) })
		telling.Wait(ctx, watchdog.WindDownTime)
	}
	a.CloseInTime(ctx)
	return result, err
}

func (a *Agent) resultSoFar(turn turnSoFar, err error) *event.Result {
	result := event.NewResult(err)
	if turn.journal != nil || a.options.Resume != "" {
		result.Session = a.session.id
	}
	result.Model = turn.model
	result.Iterations = turn.iterations
	result.Text = turn.answer
	result.DurationMS = time.Since(turn.started).Milliseconds()

	used, cost := a.budget.Spent()
	result.Usage = used.Minus(turn.usedBefore)
	if cost != nil {
		result.CostUSD = new(llm.RoundCost(*cost - *turn.costBefore))
	}

	// The lock is taken if the front end is what is stuck.
	if a.events.mu.TryLock() {
		defer a.events.mu.Unlock()
		if tally := a.events.tally; tally != nil {
			unfinished := func(call event.ToolCall) bool { return call.Name == "" }
			result.ToolCalls = slices.DeleteFunc(slices.Clone(tally.calls), unfinished)
			result.Denied = slices.Clone(tally.denied)
		}
	}
	return result
}

// CloseInTime is [Agent.Close], but waits only until the time to wind down after ctx's deadline is over. It reports
// whether that was enough. If not, the closing goes on in the background.
func (a *Agent) CloseInTime(ctx context.Context) bool {
	if _, hasDeadline := ctx.Deadline(); !hasDeadline {
		a.Close()
		return true
	}

	a.watch.mu.Lock()
	if a.watch.closing == nil {
		a.watch.closing = watchdog.Start(a.release)
	}
	closing := a.watch.closing
	a.watch.mu.Unlock()

	inTime := closing.Wait(ctx, watchdog.WindDownTime)
	a.watch.giveUp()
	if inTime {
		return true
	}
	a.watch.abandon()
	closing.Wait(ctx, lastMoment)
	return false
}

// Finish closes the agent after its last turn. A result that is ok becomes a timeout if the closing is stuck.
func (a *Agent) Finish(ctx context.Context, last *event.Result) {
	if !a.CloseInTime(ctx) && last.Status == event.StatusOK {
		last.Fail(fmt.Errorf("%w. The turn had ended, but a hook or a server did not", context.Cause(ctx)))
	}
}

func (w *watch) closesInBackground() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.closing != nil
}
