package flow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow/rows"
)

// batchRun is a batch under way. Only the goroutine in [Runner.RunBatch] touches it.
type batchRun struct {
	*Runner
	batch   *Batch
	results *Results

	incoming  <-chan *rowTask // nil once no more rows are to be taken
	finished  chan *rowTask
	answered  []*pausedTask // rows that are to go on where they paused
	withoutID []*rowTask    // bad rows, which wait for an id that no good row has
	readAll   bool
	progress  Progress

	started int // how many rows of the input have been started
	limited bool
	repeats repeats
	faults  faultWatch

	keptEarlier int
}

// RunBatch does each row that the results do not have yet, and closes the results.
func (r *Runner) RunBatch(ctx context.Context, b *Batch, reader rows.Source, results *Results) *BatchReport {
	started := r.begun()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	b.Common.Run = results.Run
	b.Common.Origin = originBatch

	// Rows are read in the background, since a pipe may keep the reader waiting.
	incoming := make(chan *rowTask)
	go func() {
		defer close(incoming)
		if err := b.sendRows(ctx, reader, incoming); err != nil {
			cancel(err)
		}
	}()

	run := &batchRun{
		Runner:   r,
		batch:    b,
		results:  results,
		incoming: incoming,
		finished: make(chan *rowTask),
		progress: Progress{Total: b.Total},
	}
	run.fitTotalToLimit()
	return run.work(ctx, cancel, started)
}

// GoOnWithBatch does the paused rows that have their answers, and closes the results. It needs no input.
func (r *Runner) GoOnWithBatch(ctx context.Context, results *Results) *BatchReport {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	results.keepOrder()
	ledger := r.Pauses.ledger
	run := &batchRun{
		Runner:   r,
		batch:    &Batch{},
		results:  results,
		finished: make(chan *rowTask),
		readAll:  ledger.ReadAll,
		progress: Progress{Kept: ledger.OKRows, Failed: ledger.FailedRows, Paused: len(r.Pauses.tasks)},
	}
	return run.work(ctx, cancel, r.begun())
}

// work takes rows until there are no more, and then those whose answers have come meanwhile.
func (r *batchRun) work(ctx context.Context, cancel context.CancelCauseFunc, started time.Time) *BatchReport {
	ctx, span := r.startWorkflowSpan(ctx, originBatch, r.batch.Common.Job, r.results.Run)
	for r.incoming != nil || r.progress.Running > 0 || r.findAnswered(ctx) {
		r.startAnswered(ctx)
		if err := r.handleNext(ctx); err != nil {
			cancel(err)
		}
		r.Observer.Progress(r.progress)
	}

	err := r.end(ctx)
	summary := r.summarise("batch_result", started, err)
	endWorkflowSpan(span, summary)
	return &BatchReport{
		Summary: summary,
		OK:      r.progress.OK,
		Failed:  r.progress.Failed,
		Paused:  r.progress.Paused,
		Kept:    r.progress.Kept,
		Limited: r.limited,

		KeptEarlier:        r.keptEarlier,
		BeganAgain:         r.repeats.listed,
		BeganAgainUnlisted: r.repeats.unlisted,
	}
}

// findAnswered reports whether any paused row can now go on.
func (r *batchRun) findAnswered(ctx context.Context) bool {
	if r.progress.Paused == 0 || r.faults.shared != nil || r.Budget.Check(ctx) != nil {
		return false
	}
	r.answered = slices.DeleteFunc(r.Pauses.answered(), func(paused *pausedTask) bool {
		return !r.Pauses.goingOn && !paused.isClaimed // It has left the input.
	})
	return len(r.answered) > 0
}

// startAnswered goes on with as many of the rows that have their answers as there are jobs for. Each looks to the
// budget itself, before it does anything.
func (r *batchRun) startAnswered(ctx context.Context) {
	for len(r.answered) > 0 && r.progress.Running < r.Jobs {
		paused := r.answered[0]
		r.answered = r.answered[1:]
		mark := paused.mark

		task := &rowTask{Task: mark.Task, line: mark.Line, id: mark.RowID, hash: mark.Hash}
		task.paused = paused
		r.results.claim(task.Name, task.line) // It has its id already, unless that has no result yet.
		r.progress.Paused--
		r.start(ctx, task)
		if r.Budget.Check(ctx) != nil {
			r.answered = nil
		}
	}
}

// sendRows sends a task for each row, until the rows or ctx end.
func (b *Batch) sendRows(ctx context.Context, reader rows.Source, tasks chan<- *rowTask) error {
	for {
		row, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("cannot read the rows: %w", err)
		}

		select {
		case tasks <- b.newRowTask(row):
		case <-ctx.Done():
			return nil
		}
	}
}

// handleNext waits for a row to arrive, for one to finish, or for ctx to end, and deals with that. It fails only if
// a result cannot be written.
func (r *batchRun) handleNext(ctx context.Context) error {
	// A nil channel is never ready, so each of these is left nil while it is not to be waited for.
	var arrivals <-chan *rowTask
	if r.progress.Running < r.Jobs {
		arrivals = r.incoming
	}
	var cancelled <-chan struct{}
	if r.incoming != nil {
		cancelled = ctx.Done()
	}

	select {
	case task, open := <-arrivals:
		if open {
			return r.admit(ctx, task)
		}
		r.incoming = nil
		r.readAll = ctx.Err() == nil
		return nil
	case task := <-r.finished:
		r.progress.Running--
		r.watchForSharedFault(task)
		if err := r.finish(task); err != nil {
			return err
		}
		if err := r.Pauses.note(&task.Task, task.outcome); err != nil {
			return err
		}
		return r.saveLedger()
	case <-cancelled:
		r.incoming = nil
		return nil
	}
}

// watchForSharedFault starts no more rows once one has failed as they all would. Those under way may end.
func (r *batchRun) watchForSharedFault(task *rowTask) {
	r.faults.see(task.outcome, r.results.lastFailure(task.Name))
	if r.faults.shared != nil {
		r.incoming = nil
		r.answered = nil
	}
}

// admit starts a row's task, unless the row is bad, an earlier run has done it, or the budget has run out.
func (r *batchRun) admit(ctx context.Context, task *rowTask) error {
	defer r.fitTotalToLimit()

	if !task.takeID(r.results) {
		r.withoutID = append(r.withoutID, task)
		return nil
	}
	if task.err != nil {
		return r.finish(task)
	}
	if r.batch.isDone(task, r.results) {
		r.progress.Kept++
		return nil
	}
	task.paused = r.Pauses.find(task.Name, task.hash)
	if task.paused != nil && !task.paused.run.CanGoOn() {
		return r.keepPaused(task)
	}
	if r.Budget.Check(ctx) != nil {
		r.incoming = nil
		return nil
	}

	if task.paused == nil {
		r.repeats.add(task, r.results.whyAgain(task), r.batch.Warn)
	}
	if err := r.results.noteBegun(task.Name); err != nil {
		return err
	}
	r.start(ctx, task)
	r.countTowardLimit()
	return nil
}

// countTowardLimit takes no more rows once the limit has been started, unless they are known to be the last.
func (r *batchRun) countTowardLimit() {
	r.started++
	if r.started == r.batch.Limit && r.taken() != r.batch.Total {
		r.limited = true
		r.incoming = nil
	}
}

// taken counts the rows that have come from the input.
func (r *batchRun) taken() int {
	counts := r.progress
	return counts.Kept + counts.OK + counts.Failed + counts.Paused + counts.Running + len(r.withoutID)
}

// fitTotalToLimit leaves the rows beyond the limit out of the progress, and so out of the time that is left.
func (r *batchRun) fitTotalToLimit() {
	if r.batch.Limit > 0 {
		toStart := min(r.batch.Limit-r.started, r.batch.Total)
		r.progress.Total = min(r.batch.Total, r.taken()+toStart)
	}
}

// keepPaused counts a row that still waits for an answer. It keeps its line, which a kill may have left unwritten.
func (r *batchRun) keepPaused(task *rowTask) error {
	r.progress.Paused++
	if r.results.isPaused(task.Name) {
		return nil
	}
	task.outcome = task.paused.outcome()
	return r.results.write(task)
}

func (r *batchRun) start(ctx context.Context, task *rowTask) {
	task.row = &rowPlace{id: task.id, line: task.line}
	r.progress.Running++
	go func() {
		task.outcome = r.doRow(ctx, task)
		r.finished <- task
	}()
}

// finish counts a row that has been done or is bad, and writes its result.
func (r *batchRun) finish(task *rowTask) error {
	if task.err != nil {
		task.outcome = Failed(event.UsageError{Err: task.fault()})
	}
	switch {
	case task.outcome.OK():
		r.progress.OK++
	case task.outcome.Paused():
		r.progress.Paused++
	default:
		r.progress.Failed++
	}
	r.Observer.Finished(task.Name, task.outcome)

	if !r.keepsEarlier(task) {
		return r.results.write(task)
	}
	r.keptEarlier++
	if task.err != nil {
		return nil
	}
	return r.results.noteFailure(task)
}

// keepsEarlier reports whether a row's earlier ok result stays. That was paid for, so it gives way to a failure only
// if the failure is of another task, and has an answer to show.
func (r *batchRun) keepsEarlier(task *rowTask) bool {
	outcome := task.outcome
	if !r.results.isOK(task.Name) || outcome.OK() || outcome.Paused() {
		return false
	}
	wasCutShort := outcome.Status == event.StatusError || outcome.Status == event.StatusInterrupted
	hasPatch := len(outcome.RawPatch) > 0 || outcome.Patch != nil && *outcome.Patch != ""
	hasAnswer := outcome.Text != "" || hasPatch
	return r.results.hasSuccess(task) || wasCutShort || !hasAnswer
}

// saveLedger keeps the counts for the process that goes on with the paused rows.
func (r *batchRun) saveLedger() error {
	if r.Pauses == nil {
		return nil
	}
	r.Pauses.ledger.OKRows = r.progress.OK + r.progress.Kept
	r.Pauses.ledger.FailedRows = r.progress.Failed - r.Pauses.stalled
	r.Pauses.ledger.ReadAll = r.readAll || r.limited
	return r.Pauses.save(r.Budget)
}
