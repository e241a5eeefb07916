package ui

import (
	"fmt"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
)

const maxDetailLines = 40 // of a diff or an output under a call's line

// Describe returns the lines that tell a person of an event, if it is one that has any.
// Those of an agent that works for another start with its name.
func (s Stream) Describe(e event.Event, verbose bool) []string {
	lines := s.describe(e.Body, verbose)
	if e.Caller != "" && len(lines) > 0 {
		lines[0] = s.Paint(Dim, text.OneLine(e.Agent)+" › ") + lines[0]
	}
	return lines
}

func (s Stream) describe(body event.Body, verbose bool) []string {
	switch e := body.(type) {
	case event.Handoff:
		return []string{s.Paint(Accent, "→ ") + text.OneLine(e.From+" hands over to "+e.To)}
	case event.ToolEnd:
		return s.toolLines(e, verbose)
	case event.Verify:
		return s.toolLines(event.ToolEnd{ToolCall: event.ToolCall{Name: "verify", Output: e.Output, IsError: !e.Passed, DurationMS: e.DurationMS}}, verbose)
	case event.Compact:
		return []string{s.Paint(Dim, fmt.Sprintf("compacted from %s to %s tokens (%s)", Tokens(e.TokensBefore), Tokens(e.TokensAfter), strings.Join(e.Stages, ", ")))}
	case event.Retry:
		return []string{s.Paint(Accent, "retrying in "+elapsed(time.Duration(e.DelayMS)*time.Millisecond)+": ") + text.OneLine(e.Reason)}
	case event.Warning:
		return []string{s.Paint(Accent, "warning: ") + text.Printable(e.Message)}
	}
	return nil
}

func (s Stream) toolLines(e event.ToolEnd, verbose bool) []string {
	mark, took := s.Paint(Green, "✓"), " "+elapsed(time.Duration(e.DurationMS)*time.Millisecond)
	if e.IsError {
		mark = s.Paint(Red, "✗")
	}
	title := strings.TrimSpace(mark + " " + s.Paint(Bold, text.OneLine(e.Name)) + " " + Subject(e.Input))
	lines := []string{ansi.Truncate(title, s.Width()-len(took)-1, "…") + s.Paint(Dim, took)}

	var detail []string
	switch output := strings.Split(strings.TrimRight(text.Printable(e.Output), "\n"), "\n"); {
	case e.Diff != "" && (s.Terminal || s.Color || verbose):
		detail = s.Diff(e.Diff)
		detail = detail[min(len(detail), 2):] // the title names the file
	case verbose:
		detail = output
	case e.IsError && strings.HasPrefix(output[len(output)-1], "["): // a command's closing note
		detail = output[max(len(output)-3, 0):]
	case e.IsError:
		detail = output[:1]
	}
	for i, line := range detail {
		if i == maxDetailLines {
			return append(lines, s.Paint(Dim, fmt.Sprintf("  … %s more", text.Count(len(detail)-i, "line"))))
		}
		lines = append(lines, "  "+ansi.Truncate(strings.ReplaceAll(line, "\t", "    "), 3*s.Width(), "…"))
	}
	return lines
}

// Question shows in full what a call that needs approval would do.
func (s Stream) Question(r event.PermissionRequest) []string {
	shown := strings.Split(text.Printable(r.Preview), "\n")
	if r.Preview == "" {
		shown = []string{Subject(r.Input)}
	} else if r.IsDiff {
		shown = s.Diff(r.Preview)
	}
	lines := []string{s.Paint(Accent, "? ") + s.Paint(Bold, r.Name) + " needs your approval", s.Paint(Dim, "  "+text.OneLine(r.Reason))}
	for _, line := range shown {
		lines = append(lines, "  "+line)
	}
	return lines
}
