package ui

import (
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
)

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
}

// Event is the sink of the tasks' agents. Of all they say, only a verbose log shows more than warnings.
func (t *Tracker) Event(e event.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Format == FormatStreamJSON {
		t.write(&t.Out, string(e.JSON())+"\n")
	}
	if warning, ok := e.Body.(event.Warning); ok {
		if t.warned == nil || len(t.warned) > 1000 {
			t.warned = map[string]bool{}
		}
		if !t.warned[warning.Message] { // every row may have the same to say
			t.warned[warning.Message] = true
			t.warn(e.Agent + ": " + warning.Message)
		}
	} else if e.Caller = "run"; t.Verbose {
		for _, line := range t.Log.Describe(e, false) {
			t.line(line)
		}
	}
}

// Progress implements [flow.Observer].
func (t *Tracker) Progress(counts flow.Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts = counts; t.started.IsZero() && !t.Quiet {
		t.started, t.spinner.label = time.Now(), func() string { return t.status(time.Since(t.started)) }
		t.startSpinner()
	}
}

func (t *Tracker) status(age time.Duration) string {
	c := t.counts
	done := c.Kept + c.OK + c.Failed + c.Skipped
	parts := []string{fmt.Sprint(done, " done")}
	if c.Total > 0 {
		parts[0] = fmt.Sprintf("%d/%d done", done, c.Total)
	}
	if c.Failed > 0 {
		parts = append(parts, fmt.Sprint(c.Failed, " failed"))
	}
	_, cost := t.Budget.Spent()
	parts = append(parts, fmt.Sprint(c.Running, " running"), Cost(cost))
	if worked := c.OK + c.Failed; worked > 0 && c.Total > done {
		parts = append(parts, "about "+(age/time.Duration(worked)*time.Duration(c.Total-done)).Round(time.Second).String()+" left")
	}
	return strings.Join(parts, " · ")
}

// Finished implements [flow.Observer].
func (t *Tracker) Finished(name string, o flow.Outcome) {
	t.mu.Lock()
	defer t.mu.Unlock()
	title := t.Log.Paint(Bold, text.OneLine(name)) + t.Log.Paint(Dim, " "+elapsed(time.Duration(o.DurationMS)*time.Millisecond))
	switch {
	case t.Quiet:
	case !o.OK():
		t.line(t.Log.Paint(Red, "✗ ") + title + " " + text.Clip(text.OneLine(o.Message), 500))
	case t.Verbose || !t.OnlyFailures:
		t.line(t.Log.Paint(Green, "✓ ") + title)
	}
}

// Say writes a line to the log, unless that is to be quiet.
func (t *Tracker) Say(line string) {
	if !t.Quiet {
		t.Note(line)
	}
}

// Write sends results to the output, without disturbing the line that keeps count.
func (t *Tracker) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.eraseSpinner()
	_, err := fmt.Fprint(t.Out, t.Out.Safe(string(p)))
	return len(p), err
}

// Close takes that line away, and says how the run ended.
func (t *Tracker) Close(s flow.Summary) {
	t.mu.Lock()
	t.stopSpinner()
	if s.Message != "" {
		t.line(t.Log.Paint(Red, "bamboo: ") + text.Printable(s.Message))
	}
	c := t.counts
	t.mu.Unlock()
	t.Say(fmt.Sprintf("%d ok, %d failed, %d skipped, %d done before · tokens: %s in, %s out · %s · %s",
		c.OK, c.Failed, c.Skipped, c.Kept, Tokens(s.Usage.Prompt()), Tokens(s.Usage.Output), Cost(s.CostUSD), elapsed(time.Duration(s.DurationMS)*time.Millisecond)))
}
