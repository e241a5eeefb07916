package ui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/patch"
	"github.com/bamboo/bamboo/internal/text"
)

// UnknownDuration is the time of a call that is told again from a journal, which does not have it.
const UnknownDuration = -1

// Describe returns the lines that tell a person of an event, if it is one that has any. Those of an agent that
// works for another start with its name.
func (s Stream) Describe(e event.Event, verbose bool) []string {
	lines := s.describe(e.Body, verbose)
	if e.Caller == "" {
		return lines
	}
	return s.withAgentName(e.Agent, lines)
}

func (s Stream) withAgentName(agent string, lines []string) []string {
	if len(lines) > 0 {
		lines[0] = s.Paint(Dim, text.OneLine(agent)+" › ") + lines[0]
	}
	return lines
}

func (s Stream) describe(body event.Body, verbose bool) []string {
	switch e := body.(type) {
	case event.Handoff:
		return []string{s.Paint(Accent, "→ ") + text.OneLine(e.From+" hands over to "+e.To)}
	case event.ToolEnd:
		return s.describeCall(e, verbose)
	case event.Verify:
		asCall := event.ToolCall{
			Name:       "verify",
			Output:     e.Output,
			IsError:    !e.Passed,
			DurationMS: e.DurationMS,
		}
		return s.describeCall(event.ToolEnd{ToolCall: asCall}, verbose)
	case event.Goal:
		return s.describeVerdict(e)
	case event.Compact:
		line := fmt.Sprintf("compacted from %s to %s tokens (%s)",
			Tokens(e.TokensBefore), Tokens(e.TokensAfter), strings.Join(e.Stages, ", "))
		return []string{s.Paint(Dim, line)}
	case event.Retry:
		return []string{s.Paint(Accent, "retrying in "+milliseconds(e.DelayMS)+": ") + text.OneLine(e.Reason)}
	case event.ConnectionRefused:
		line := e.Host + " (" + e.Rule + ")"
		if e.AllowFlag != "" {
			line += "; to allow it, pass " + e.AllowFlag
		}
		return []string{s.Paint(Accent, "connection refused: ") + text.OneLine(line)}
	case event.Warning:
		return []string{s.Paint(Accent, "warning: ") + text.Printable(e.Message)}
	default:
		return nil
	}
}

// describeVerdict gives the reason only if the goal is met. Otherwise a warning or the result has it.
func (s Stream) describeVerdict(verdict event.Goal) []string {
	if !verdict.Met {
		return []string{s.Paint(Red, "✗") + " " + s.Paint(Bold, "goal")}
	}
	return []string{s.Paint(Green, "✓") + " " + s.Paint(Bold, "goal") + " " + text.OneLine(verdict.Reason)}
}

func (s Stream) describeCall(call event.ToolEnd, verbose bool) []string {
	if s.OpenKey != "" && call.Decision == event.Rejected {
		return s.callTitle(call) // The answer has just been printed.
	}
	return append(s.callTitle(call), s.callDetail(call, verbose)...)
}

// callTitle says how a call ended, what it was about, and how long it took. Only a command on a terminal gets more
// than one row.
func (s Stream) callTitle(call event.ToolEnd) []string {
	mark := s.Paint(Green, "✓")
	switch {
	case call.Decision == event.Paused:
		mark = s.Paint(Accent, "?")
	case call.IsError:
		mark = s.Paint(Red, "✗")
	}
	name := s.Paint(Bold, text.OneLine(call.Name))
	title := strings.TrimSpace(mark + " " + name + " " + Subject(call.Input))

	took := ""
	if call.DurationMS != UnknownDuration {
		took = " " + milliseconds(call.DurationMS)
	}
	if !s.Live || call.Name != "shell" {
		return []string{ansi.Truncate(title, s.Width()-len(took)-1, "…") + s.Paint(Dim, took)}
	}
	const hanging = "    "
	width := s.Width() - 1 - len(hanging)
	title = ansi.Truncate(title, maxRowsInDetail*width-len(took), "…") + s.Paint(Dim, took)
	return Indent(Wrap(title, width), "", hanging)
}

// CallTitle names a call and what it is about, on one printable line.
func CallTitle(tool string, input json.RawMessage) string {
	return strings.TrimSpace(text.OneLine(tool) + " " + Subject(input))
}

// subjectArgs are the arguments, of any tool, that say what a call is about.
type subjectArgs struct {
	Job      int
	Input    string
	Command  string
	File     string `json:"file_path"`
	URL      string
	Endpoint string
	Code     string
	Query    string
	Source   string
	Patch    string

	Agent  string
	Prompt string

	Pattern string
	Path    string
	Glob    string
}

// Subject says on one printable line what a call is about.
func Subject(input json.RawMessage) string {
	var args subjectArgs
	_ = json.Unmarshal(input, &args) // arguments of the wrong type are simply not shown
	if args.Job != 0 && args.Input != "" {
		return fmt.Sprintf("job %d %q", args.Job, text.Clip(args.Input, 1000))
	}
	if args.Job != 0 {
		return fmt.Sprintf("job %d", args.Job)
	}

	if files := patch.Paths(args.Patch); len(files) > 0 {
		args.File = strings.Join(files, ", ")
	}
	delegation := strings.TrimSpace(args.Agent + " " + args.Prompt)
	search := strings.TrimSpace(args.Pattern + " " + args.Path + " " + args.Glob)
	subject := cmp.Or(
		args.Command, args.File, args.URL, args.Endpoint, args.Code, args.Query, args.Source, delegation, search,
	)
	if subject == "" && string(input) != "{}" {
		subject = string(input)
	}
	return text.OneLine(text.Clip(subject, 1000))
}
