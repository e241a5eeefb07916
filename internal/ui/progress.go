package ui

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
)

// maxRememberedWarnings bounds the memory of a long batch whose rows each have a different warning.
const maxRememberedWarnings = 1000

// Tracker shows a flow or a batch: a line for each task that ends and, on a terminal, one that keeps count.
// It is a [flow.Observer].
type Tracker struct {
	*Printer
	Budget *loop.Budget
	// OnlyFailures leaves out the lines of tasks that succeed.
	OnlyFailures bool

	started time.Time
	counts  flow.Progress
	warned  map[string]bool
	running []runningTask // of a flow, in the order in which they started
	// countLogged is when a job's log last got the line that keeps count.
	countLogged time.Time
}

// Event is the sink of the tasks' agents, and of a flow's steps. Of all that agents say,
// only a verbose log shows more than warnings.
func (t *Tracker) Event(e event.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()

	if t.Format == FormatStreamJSON {
		t.write(&t.Out, string(e.JSON())+"\n")
	}
	if warning, ok := e.Body.(event.Warning); ok {
		t.warnOnce(e.Agent, warning.Message)
		return
	}
	if t.followStep(e) {
		return
	}
	if t.Verbose {
		t.lines(t.Log.withAgentName(e.Agent, t.Log.describe(e.Body, false)))
	}
}

// warnOnce leaves out a warning that has been shown, since every row may have the same one.
func (t *Tracker) warnOnce(agent, message string) {
	if t.warned == nil || len(t.warned) > maxRememberedWarnings {
		t.warned = map[string]bool{}
	}
	if t.warned[message] {
		return
	}
	t.warned[message] = true
	t.warn(agent + ": " + message)
}

// Progress implements [flow.Observer].
func (t *Tracker) Progress(counts flow.Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()

	t.counts = counts
	if t.started.IsZero() && !t.Quiet {
		t.started = time.Now()
		t.spinner.label = t.countLine
		t.startSpinner()
	}
	t.logCount()
}

func (t *Tracker) countLine() string {
	counts := t.counts
	done := counts.Kept + counts.OK + counts.Failed + counts.Paused + counts.Skipped

	var parts []string
	if counts.Total > 0 {
		parts = append(parts, fmt.Sprintf("%d/%d done", done, counts.Total))
	} else {
		parts = append(parts, fmt.Sprintf("%d done", done))
	}
	if counts.Failed > 0 {
		parts = append(parts, fmt.Sprintf("%d failed", counts.Failed))
	}
	_, cost := t.Budget.Spent()
	parts = append(parts, fmt.Sprintf("%d running", counts.Running), Cost(cost))

	// Tasks that were kept or skipped took no time, so they say nothing of the pace.
	worked := counts.OK + counts.Failed
	if worked > 0 && counts.Total > done {
		perTask := time.Since(t.started) / time.Duration(worked)
		left := perTask * time.Duration(counts.Total-done)
		parts = append(parts, fmt.Sprintf("about %s left", left.Round(time.Second)))
	}
	if len(t.running) > 0 {
		parts = append(parts, t.runningNames())
	}
	return strings.Join(parts, partSeparator)
}

// Finished implements [flow.Observer].
func (t *Tracker) Finished(name string, outcome flow.Outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()

	if t.Quiet {
		return
	}
	title := t.Log.Paint(Bold, text.OneLine(name)) + t.Log.Paint(Dim, " "+milliseconds(outcome.DurationMS))
	switch {
	case outcome.Paused():
		t.line(t.Log.Paint(Accent, "? ") + title + " " + inBrief(outcome.Message))
	case !outcome.OK():
		t.line(t.Log.Paint(Red, "✗ ") + title + " " + inBrief(outcome.Message))
	case t.Verbose || !t.OnlyFailures:
		t.line(t.Log.Paint(Green, "✓ ") + title)
	}
	t.showCommandOutput(outcome)
}

// NoteUnlessQuiet writes a line to the log, unless that is to be quiet.
func (t *Tracker) NoteUnlessQuiet(line string) {
	if !t.Quiet {
		t.Note(line)
	}
}

// Write sends results to the output, without disturbing the line that keeps count.
func (t *Tracker) Write(results []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	t.eraseSpinner()
	_, err := io.WriteString(t.Out, t.Out.Safe(string(results)))
	return len(results), err
}

// Close takes away the line that keeps count, and says how the run ended.
func (t *Tracker) Close(summary flow.Summary) {
	t.mu.Lock()
	t.stopSpinner()
	if summary.Message != "" {
		t.line(t.Log.Paint(Red, "bamboo: ") + text.Printable(summary.Message))
	}
	counts := t.counts
	t.mu.Unlock()

	tally := fmt.Sprintf("%d ok, %d failed, %d skipped, %d done before",
		counts.OK, counts.Failed, counts.Skipped, counts.Kept)
	if counts.Paused > 0 {
		tally += fmt.Sprintf(", %d paused", counts.Paused)
	}
	parts := []string{tally, tokensInAndOut(summary.Usage), Cost(summary.CostUSD), milliseconds(summary.DurationMS)}
	t.NoteUnlessQuiet(strings.Join(parts, partSeparator))
}

// Counts returns the latest progress.
func (t *Tracker) Counts() flow.Progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counts
}
