package ui

import (
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
)

// This file is what a [Printer] and a [Tracker] do differently in a CI job, whose log is read while it grows, cannot
// be redrawn, and is searched for commands by the service that runs the job.

// countInterval is the least time between two lines that count a batch's rows.
const countInterval = 10 * time.Second

// ciLog is a printer's state in a CI job. Its zero value is that of a printer anywhere else.
type ciLog struct {
	active bool
	// takesProgress is false if the log shares a pipe or a file with the output. A script may then be parsing both,
	// as after 2>&1, and nothing is added to what it would get outside CI.
	takesProgress bool
	// unfinished is the start of a line, held back because a command could be split between two writes.
	unfinished strings.Builder
}

// AdaptToCI makes the printer suit a job's log, if the environment says that this is one. The files are those behind
// Out and Log, and color is as for [NewStream].
func (p *Printer) AdaptToCI(stdout, stderr *os.File, color string) {
	if !inCI() {
		return
	}
	p.ci.active = true
	p.ci.takesProgress = IsTerminal(stderr) || !isSameFile(stdout, stderr)

	// Some services give a job a terminal, and store all that is drawn on it.
	if p.Format == FormatJSON {
		p.Log.Live = false
		p.Log.Color = wantsColor(color, false)
	}
}

func inCI() bool {
	switch strings.ToLower(os.Getenv("CI")) {
	case "", "0", "false":
		return false
	default:
		return true
	}
}

func isSameFile(a, b *os.File) bool {
	first, err := a.Stat()
	if err != nil {
		return false
	}
	second, err := b.Stat()
	if err != nil {
		return false
	}
	return os.SameFile(first, second)
}

// logsBesideJSON reports whether progress goes to a job's log while the output waits for the result.
func (p *Printer) logsBesideJSON() bool {
	return p.ci.takesProgress && p.Format == FormatJSON
}

// showStart logs the start of a run, and of a call that may take minutes. A terminal's spinner would show those.
func (p *Printer) showStart(e event.Event) {
	var title string
	switch body := e.Body.(type) {
	case event.RunStart:
		title = "started with " + text.OneLine(body.Model)
	case event.ToolStart:
		if !mayTakeMinutes(body.Name) {
			return
		}
		title = CallTitle(body.Name, body.Input)
	default:
		return
	}

	lines := []string{ansi.Truncate("→ "+title, p.Log.Width()-1, "…")}
	if e.Caller != "" {
		lines = p.Log.withAgentName(e.Agent, lines)
	}
	p.line(lines[0])
}

func mayTakeMinutes(tool string) bool {
	return tool == "shell" || tool == "code_exec" || tool == "agent" || strings.HasPrefix(tool, "mcp__")
}

// logCount gives a batch the line that keeps count on a terminal, since its rows succeed in silence.
func (t *Tracker) logCount() {
	if !t.ci.takesProgress || !t.OnlyFailures || t.Quiet || t.Log.Live {
		return
	}
	hasEnded := t.counts.OK+t.counts.Failed > 0
	if hasEnded && time.Since(t.countLogged) >= countInterval {
		t.countLogged = time.Now()
		t.line(t.countLine())
	}
}

// take adds content to the log, and returns the lines that it finishes, with no command left in them.
func (c *ciLog) take(content string) string {
	end := strings.LastIndexByte(content, '\n') + 1
	if end == 0 {
		c.unfinished.WriteString(content)
		return ""
	}
	lines := c.unfinished.String() + content[:end]
	c.unfinished.Reset()
	c.unfinished.WriteString(content[end:])

	lines = commandAtStart().ReplaceAllString(lines, "$1 :")
	return commandAnywhere().ReplaceAllString(lines, "$1 $2")
}

// commandAtStart matches GitHub's ::name::, which may be indented. Both patterns pass over invisible characters, as a
// runner's comparison of strings may.
var commandAtStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^([\pZ\pC]*:)\p{Cf}*:`)
})

// commandAnywhere matches GitHub's older ##[name], Azure's ##vso[name] and TeamCity's ##teamcity[name].
var commandAnywhere = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(#\p{Cf}*#)([\w\p{Cf}]*\[)`)
})
