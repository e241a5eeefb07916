package flow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow/rows"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// BatchReport is the outcome of a batch.
type BatchReport struct {
	Summary
	OK     int `json:"ok"`
	Failed int `json:"failed"`
	// Kept counts the rows that an earlier run had done.
	Kept int `json:"kept"`
}

// batchRun is a batch under way. Only the goroutine in [Runner.RunBatch] touches it.
type batchRun struct {
	*Runner
	results *Results

	incoming  <-chan *rowTask // nil once no more rows are to be taken
	finished  chan *rowTask
	withoutID []*rowTask // bad rows, which wait for an id that no good row has
	readAll   bool
	progress  Progress
}

// RunBatch does each row that the results do not have yet, and closes the results.
func (r *Runner) RunBatch(ctx context.Context, b *Batch, reader *rows.Reader, results *Results) *BatchReport {
	started := time.Now()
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
		results:  results,
		incoming: incoming,
		finished: make(chan *rowTask),
		progress: Progress{Total: b.Total},
	}
	for run.incoming != nil || run.progress.Running > 0 {
		if err := run.handleNext(ctx); err != nil {
			cancel(err)
		}
		r.Observer.Progress(run.progress)
	}

	err := run.end(ctx)
	return &BatchReport{
		Summary: r.summarise("batch_result", started, err),
		OK:      run.progress.OK,
		Failed:  run.progress.Failed,
		Kept:    run.progress.Kept,
	}
}

// sendRows sends a task for each row, until the rows or ctx end.
func (b *Batch) sendRows(ctx context.Context, reader *rows.Reader, tasks chan<- *rowTask) error {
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
		return r.finish(task)
	case <-cancelled:
		r.incoming = nil
		return nil
	}
}

// admit starts a row's task, unless the row is bad, an earlier run has done it, or the budget has run out.
func (r *batchRun) admit(ctx context.Context, task *rowTask) error {
	if task.id == nil {
		r.withoutID = append(r.withoutID, task)
		return nil
	}
	if owner, taken := r.results.claim(task.Name, task.line); taken {
		task.err = fmt.Errorf("line %d has the id %s already", owner, task.id)
		r.withoutID = append(r.withoutID, task)
		return nil
	}
	if task.err != nil {
		return r.finish(task)
	}
	if hash, ok := r.results.lastSuccess(task.Name); ok && hash == task.hash {
		r.progress.Kept++
		return nil
	}
	if r.Budget.Check(ctx) != nil {
		r.incoming = nil
		return nil
	}

	r.progress.Running++
	go func() {
		task.outcome = r.Engine.Do(ctx, &task.Task)
		r.finished <- task
	}()
	return nil
}

// finish counts a row that has been done or is bad, and writes its result.
func (r *batchRun) finish(task *rowTask) error {
	if task.err != nil {
		task.outcome = Failed(event.UsageError{Err: fmt.Errorf("line %d: %w", task.line, task.err)})
	}
	if task.outcome.OK() {
		r.progress.OK++
	} else {
		r.progress.Failed++
	}
	r.Observer.Finished(task.Name, task.outcome)

	// A slip in the row or the template must not erase a result that was paid for.
	_, succeededBefore := r.results.lastSuccess(task.Name)
	if task.err != nil && succeededBefore {
		return nil
	}
	return r.results.write(task)
}

// end writes the last results and closes them, and returns the error with which the batch ends, or nil.
func (r *batchRun) end(ctx context.Context) error {
	writeErr := r.finishRowsWithoutID()
	r.Observer.Progress(r.progress)

	closeErr := r.results.Close(r.readAll)
	if writeErr != nil {
		return writeErr
	}
	if closeErr != nil {
		return closeErr
	}

	if r.readAll && r.progress.Failed == 0 {
		return unlessStop(context.Cause(ctx))
	}
	if err := r.Budget.Check(ctx); err != nil {
		return err
	}
	return fmt.Errorf("%s failed", text.Count(r.progress.Failed, "row"))
}

// finishRowsWithoutID gives each such row its line number as an id, or "line N" if that is taken. Every row is
// counted even if some cannot be written, and the first error is returned.
func (r *batchRun) finishRowsWithoutID() error {
	var firstErr error
	for _, task := range r.withoutID {
		task.setID(llm.JSON(task.line))
		for !r.results.isFree(task.Name) {
			task.setID(llm.JSON("line " + task.Name))
		}
		r.results.claim(task.Name, task.line)

		err := r.finish(task)
		if firstErr == nil {
			firstErr = err
		}
	}
	return firstErr
}
