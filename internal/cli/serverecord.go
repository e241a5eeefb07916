package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/text"
)

// serveOrigin marks the sessions of jobs that are prompts.
const serveOrigin = "serve"

// servedRun is what an invocation has besides its flags when it does a run of `bamboo serve`: the bounds that the file
// sets, and the record to keep. Its methods do nothing on nil, which is what any other invocation has.
type servedRun struct {
	link      approval.Served
	record    *schedule.Run
	bounds    schedule.Bounds
	allowance *schedule.Allowance
	// secrets are the values of the file's secrets, which only the server has. Any process has their variables' names.
	secrets []string

	rows firstRows
	// result is nil until the command has printed its outcome.
	result *event.Result
}

func newServedRun(file string, bounds schedule.Bounds, record *schedule.Run) *servedRun {
	return &servedRun{
		link:      approval.Served{File: file, Job: record.Job, Run: record.ID},
		record:    record,
		bounds:    bounds,
		allowance: &schedule.Allowance{Store: schedule.OpenServed(file), MaxCost: bounds.DailyCostUSD},
	}
}

// guard keeps the file's own secrets and settings from the run.
func (r *servedRun) guard(f *profileFlags) {
	if r != nil {
		f.protect = r.bounds.Protect
		f.secretVariables = r.bounds.SecretVariables
		f.secrets = r.secrets
	}
}

// apply ties the agents that get these options to the run.
func (r *servedRun) apply(options *agent.Options) {
	if r != nil {
		options.Job = r.link.Job
		options.Launch.Served = &r.link
	}
}

func (r *servedRun) daily() loop.Daily {
	if r == nil {
		return nil
	}
	return r.allowance
}

// applyToOne is apply for a run that is one agent.
func (r *servedRun) applyToOne(options *agent.Options) {
	if r == nil {
		return
	}
	r.apply(options)
	options.Origin = serveOrigin
	options.Budget = &loop.Budget{Daily: r.allowance}

	show := options.Events
	options.Events = func(e event.Event) {
		if start, ok := e.Body.(event.RunStart); ok && r.record.Session == "" {
			_ = r.record.Begin(start.Session) // If the disk is at fault, recording the end will say so.
		}
		show(e)
	}
}

// beginFlow is called before the flow's engine starts. One that asks no model can run whatever has been spent.
func (r *servedRun) beginFlow(graph *flow.Flow, id string) {
	if r == nil {
		return
	}
	if !graph.HasPrompts() {
		r.allowance.MaxCost = 0
	}
	_ = r.record.BeginFlow(id) // If the disk is at fault, recording the end will say so.
}

func (r *servedRun) end(result *event.Result) {
	if r != nil {
		r.result = result
	}
}

// endBatch takes the counts, and any rows that have no file to go to, for the answer.
func (r *servedRun) endBatch(report *flow.BatchReport) {
	if r == nil {
		return
	}
	done := text.Count(report.OK, "row")
	lines := []string{fmt.Sprintf("%s ok, %d failed, %d kept from earlier runs", done, report.Failed, report.Kept)}
	for line := range bytes.Lines(r.rows.kept) {
		var row printedRow
		if json.Unmarshal(line, &row) == nil {
			lines = append(lines, row.String())
		}
	}
	r.result = report.AsResult(strings.Join(lines, "\n"))
}

// printedRow is what people want to hear of a line of a batch's results.
type printedRow struct {
	ID      json.RawMessage `json:"id"`
	Status  event.Status    `json:"status"`
	Text    string          `json:"text"`
	Message string          `json:"message"`
}

func (r printedRow) String() string {
	id := strings.Trim(string(r.ID), `"`)
	if r.Status == event.StatusOK {
		return fmt.Sprintf("%s: %s", id, r.Text)
	}
	return fmt.Sprintf("%s (%s): %s", id, r.Status, r.Message)
}

// rowsTo returns the writer for the results of a batch that has no --out. The run keeps the first of them too.
func (r *servedRun) rowsTo(output io.Writer) io.Writer {
	if r == nil {
		return output
	}
	return io.MultiWriter(output, &r.rows)
}

// firstRows keeps the start of what is written to it.
type firstRows struct{ kept []byte }

func (f *firstRows) Write(p []byte) (int, error) {
	const maxKept = 200_000
	if len(f.kept) < maxKept {
		f.kept = append(f.kept, p...)
	}
	return len(p), nil
}

// outcome returns how the run has ended, given what its command returned.
func (r *servedRun) outcome(ctx context.Context, err error) *event.Result {
	if r.result != nil {
		return r.result
	}
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	return event.NewResult(err)
}
