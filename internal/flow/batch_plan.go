package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/bamboo/bamboo/internal/flow/rows"
)

// PlannedRow is a row that a run would start, or would fail as bad.
type PlannedRow struct {
	// ID is null if a bad row has none of its own.
	ID     json.RawMessage `json:"id"`
	Line   int             `json:"line"`
	Prompt string          `json:"prompt"`
	Cwd    string          `json:"cwd,omitempty"`
	Verify string          `json:"verify,omitempty"`
	// Again is empty unless an earlier run had begun the row.
	Again RepeatReason `json:"again,omitempty"`
	// Error is why the row is bad.
	Error string `json:"error,omitempty"`
}

// Plan counts what a run would do.
type Plan struct {
	ToSend int
	Bad    int
	Kept   int
	// Paused counts the rows that wait for an approval, and would not start anew.
	Paused int
	// Limited is true if there may be more rows than the limit has let through.
	Limited bool
}

// Plan shows each row that a run into these results would start or fail, and starts none.
func (b *Batch) Plan(source rows.Source, results *Results, show func(PlannedRow) error) (Plan, error) {
	var plan Plan
	for taken := 0; ; taken++ {
		if b.Limit > 0 && plan.ToSend == b.Limit {
			plan.Limited = taken != b.Total
			return plan, nil
		}
		row, err := source.Next()
		if errors.Is(err, io.EOF) {
			return plan, nil
		}
		if err != nil {
			return plan, fmt.Errorf("cannot read the rows: %w", err)
		}

		task := b.newRowTask(row)
		planned := PlannedRow{Line: task.line}
		if task.takeID(results) {
			planned.ID = task.id
		}
		switch {
		case task.err != nil:
			plan.Bad++
			planned.Error = task.err.Error()
		case b.isDone(task, results):
			plan.Kept++
			continue
		case results.isPaused(task.Name) && results.entries[task.Name].hash == task.hash:
			plan.Paused++
			continue
		default:
			plan.ToSend++
			planned.Prompt = task.Prompt
			planned.Cwd = task.Cwd
			planned.Verify = task.Verify
			planned.Again = results.whyAgain(task)
		}
		if err := show(planned); err != nil {
			return plan, err
		}
	}
}
