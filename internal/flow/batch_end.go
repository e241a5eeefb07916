package flow

import (
	"context"
	"errors"
	"fmt"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// BatchReport is the outcome of a batch.
type BatchReport struct {
	Summary
	OK     int `json:"ok"`
	Failed int `json:"failed"`
	Paused int `json:"paused"`
	// Kept counts the rows that an earlier run had done.
	Kept int `json:"kept"`
	// KeptEarlier counts the failed rows for which the results still have an ok line of an earlier run.
	KeptEarlier int `json:"kept_earlier,omitempty"`
	// Limited is true if the batch stopped at its limit of rows, and so may have more to do.
	Limited bool `json:"limited,omitempty"`
	// BeganAgain lists the first rows that an earlier run had begun too, and BeganAgainUnlisted counts the rest.
	BeganAgain         []Repeat `json:"began_again,omitempty"`
	BeganAgainUnlisted int      `json:"began_again_unlisted,omitempty"`
}

// Fail adds a failure that came after the last row. It sets the exit code unless an earlier one has.
func (r *BatchReport) Fail(err error) {
	if r.ExitCode != 0 {
		r.Message += "; and " + err.Error()
		return
	}
	r.Status = event.StatusError
	r.ExitCode = event.ExitError
	r.Message = err.Error()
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
	if r.readAll && r.Pauses != nil && !r.Pauses.goingOn {
		r.Pauses.withdrawUnclaimed()
	}
	if err := r.saveLedger(); err != nil {
		return err
	}

	tookAll := r.readAll || r.limited
	if tookAll && r.progress.Failed == 0 && r.progress.Paused == 0 {
		return unlessStop(context.Cause(ctx))
	}
	if err := r.Budget.Check(ctx); err != nil {
		return err
	}
	if r.faults.shared != nil && !r.readAll {
		return r.faults.shared
	}
	if r.progress.Paused > 0 {
		return stopForPauses("row", r.progress)
	}
	if !tookAll {
		return errors.New("the batch was stopped before its last row; run it again to do the rest")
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
