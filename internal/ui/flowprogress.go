package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/screen"
	"github.com/bamboo/bamboo/internal/text"
)

// This file is the part of a [Tracker] that follows the steps of a flow.

const (
	// shownErrorLines is how much of a command's standard error is shown, unless the log is verbose.
	shownErrorLines = 10
	// maxShownMessage bounds a message, and a line of output, in bytes.
	maxShownMessage = 500
)

var reasonsToBeginAgain = map[string]string{
	flow.AgainCutOff:  "it was under way when the run was killed",
	flow.AgainFailed:  "it had failed or was stopped",
	flow.AgainChanged: "it has changed, or a step before it has run again",
}

// runningTask is a task of a flow that has started and not ended.
type runningTask struct {
	name string
	// try is empty during the first.
	try string
}

// followStep takes note of an event, and reports whether that is one of a step.
func (t *Tracker) followStep(e event.Event) bool {
	isThisTask := func(task runningTask) bool { return task.name == e.Agent }
	var lines []string

	switch body := e.Body.(type) {
	case event.StepStart:
		t.running = append(t.running, runningTask{name: e.Agent})
		lines = t.describeStart(e.Agent, body)
	case event.StepRetry:
		try := fmt.Sprintf("try %d of %d", body.Attempt, body.Attempts)
		if index := slices.IndexFunc(t.running, isThisTask); index >= 0 {
			t.running[index].try = try
		}
		delay := time.Duration(body.DelayMS) * time.Millisecond
		lines = []string{t.stepLine(Accent, "↻", e.Agent, fmt.Sprintf("%s in %s, after: %s", try, delay, body.Reason))}
	case event.StepEnd:
		t.running = slices.DeleteFunc(t.running, isThisTask)
		if body.Status == flow.StepSkipped && body.Index == nil {
			lines = []string{t.stepLine(Dim, "-", e.Agent, "skipped: "+body.Message)}
		}
	default:
		return false
	}

	if !t.Quiet {
		t.lines(lines)
	}
	return true
}

// describeStart has nothing to say on a terminal, where the line that keeps count names what is running.
func (t *Tracker) describeStart(name string, start event.StepStart) []string {
	if start.Again != "" {
		return []string{t.stepLine(Accent, "↻", name, "begins again, since "+reasonsToBeginAgain[start.Again])}
	}
	if t.Log.Live {
		return nil
	}
	return []string{t.stepLine(Dim, "→", name, "started")}
}

func (t *Tracker) stepLine(style Style, mark, name, note string) string {
	return t.Log.Paint(style, mark+" ") + t.Log.Paint(Bold, text.OneLine(name)) + " " + inBrief(note)
}

func inBrief(message string) string {
	return text.Clip(text.OneLine(message), maxShownMessage)
}

func (t *Tracker) lines(lines []string) {
	for _, line := range lines {
		t.line(line)
	}
}

// runningNames lists the tasks under way, those that are being tried again first.
func (t *Tracker) runningNames() string {
	var retrying, others []string
	for _, task := range t.running {
		if task.try == "" {
			others = append(others, task.name)
		} else {
			retrying = append(retrying, task.name+" ("+task.try+")")
		}
	}
	return strings.Join(append(retrying, others...), ", ")
}

// showCommandOutput shows the end of what a command has written to its standard error, unless its line has said all
// that. A verbose log has both of its outputs.
func (t *Tracker) showCommandOutput(outcome flow.Outcome) {
	if outcome.Command == nil {
		return
	}
	stderr := outcome.Command.Stderr
	switch {
	case t.Verbose:
		t.lines(t.Log.Quote(outcome.Text, 0))
		t.lines(t.Log.Quote(stderr, 0))
	case !strings.Contains(inBrief(outcome.Message), stderr):
		t.lines(t.Log.Quote(stderr, shownErrorLines))
	}
}

// Quote sets off what a command has printed. With a limit, it keeps only so many lines from the end.
func (s Stream) Quote(output string, limit int) []string {
	output = strings.TrimRight(screen.Render(output), "\n")
	if strings.TrimSpace(output) == "" {
		return nil
	}

	lines := strings.Split(output, "\n")
	var quoted []string
	if hidden := len(lines) - limit; limit > 0 && hidden > 0 {
		note := fmt.Sprintf("  │ (%s before these; `bamboo flow show -v` has all)", text.Count(hidden, "line"))
		quoted = append(quoted, s.Paint(Dim, note))
		lines = lines[hidden:]
	}
	for _, line := range lines {
		if limit > 0 {
			line = text.Clip(line, maxShownMessage)
		}
		quoted = append(quoted, s.Paint(Dim, "  │ ")+text.Printable(line))
	}
	return quoted
}
