// Package hooks lets commands and Go code watch a run, and block or change what it does.
package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// Event is a moment in a run.
type Event string

// The events.
const (
	PreRun        Event = "preRun"
	PreIteration  Event = "preIteration"
	PreModel      Event = "preModel"
	PostModel     Event = "postModel"
	PreToolUse    Event = "preToolUse"
	PostToolUse   Event = "postToolUse"
	PostIteration Event = "postIteration"
	PreCompact    Event = "preCompact"
	PostCompact   Event = "postCompact"
	Decide        Event = "decide"
	PostRun       Event = "postRun"
	OnError       Event = "onError"
)

// Two more moments, which only hooks written for Claude Code are told of.
const (
	Asking  Event = "asking" // a call needs an approval
	Closing Event = "closing"
)

// Events lists those that a profile can name.
var Events = []Event{PreRun, PreIteration, PreModel, PostModel, PreToolUse, PostToolUse, PostIteration, PreCompact, PostCompact, Decide, PostRun, OnError}

// ParseEvent reads an event's name in any letter case.
func ParseEvent(name string) (Event, error) {
	var names []string
	for _, e := range Events {
		if strings.EqualFold(name, string(e)) {
			return e, nil
		}
		names = append(names, string(e))
	}
	return "", fmt.Errorf("unknown hook event %q; %s", name, text.Suggest(name, names))
}

// guards is true of events whose hooks stand in the way of something, and so must not fail unnoticed.
func (e Event) guards() bool { return strings.HasPrefix(string(e), "pre") || e == Decide }

// Input is what a hook is told. Fields that do not apply to the event are empty.
type Input struct {
	Event Event `json:"hook_event_name"`
	Run
	Iteration int    `json:"iteration,omitempty"`
	Revision  int    `json:"revision,omitempty"` // how often the answer has gone back
	Attended  bool   `json:"-"`                  // there is a person to ask
	Prompt    string `json:"prompt,omitempty"`
	Model     string `json:"model,omitempty"`
	// Text is the model's reply or answer.
	Text  *string    `json:"text,omitempty"`
	Calls []llm.Call `json:"tool_calls,omitempty"`
	Usage *llm.Usage `json:"usage,omitempty"`

	ToolName     string          `json:"tool_name,omitempty"`
	ToolAlias    string          `json:"-"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	ToolInput    json.RawMessage `json:"tool_input,omitempty"`
	ToolResponse *string         `json:"tool_response,omitempty"`
	IsError      *bool           `json:"is_error,omitempty"`
	DurationMS   *int64          `json:"duration_ms,omitempty"`

	Trigger    string `json:"trigger,omitempty"` // of a compaction
	Tokens     int    `json:"tokens,omitempty"`  // in the conversation, around a compaction
	Status     string `json:"status,omitempty"`
	StopReason string `json:"stop_reason,omitempty"`
	Error      string `json:"error,omitempty"`
}

// Run is the part of the input that is the same for every event.
type Run struct {
	Session string `json:"session_id"`
	Cwd     string `json:"cwd"`
	Agent   string `json:"agent"`
	Mode    string `json:"permission_mode"`
	// Caller is the agent that has delegated to this one, if any has.
	Caller string `json:"caller,omitempty"`
}

// Decision is a hook's verdict. Of several, the greatest stands.
type Decision int

// The decisions.
const (
	Proceed Decision = iota
	Allow            // a call need not be asked about, unless a rule says so
	Ask              // a call must be asked about
	Block            // also "revise", for an answer
	Halt             // ends the run; also "discard", for an answer
)

// Output is a hook's answer. The zero value changes nothing.
type Output struct {
	Decision Decision
	Reason   string
	// Input replaces a call's arguments or, as {"prompt": ...}, the prompt.
	Input json.RawMessage
	// Output replaces a call's result, a reply's text or the answer.
	Output *string
	// Context is added to what the model is told next.
	Context string
}

// Hook handles events. It may be called for several calls at once.
type Hook interface {
	Handle(context.Context, *Input) (Output, error)
}

// Func adapts a function to [Hook].
type Func func(context.Context, *Input) (Output, error)

// Handle implements [Hook].
func (f Func) Handle(ctx context.Context, in *Input) (Output, error) { return f(ctx, in) }

// Entry is a hook and when it runs.
type Entry struct {
	Hook  Hook
	Name  string
	Event Event
	// Matcher selects tools: a list of names, or else a regular expression. Empty or * is all.
	Matcher string
	// FailOpen lets the run go on when a hook that guards something crashes.
	FailOpen bool

	matches func(string) bool
}

// Set is the hooks of a run. Add them all before firing any.
type Set struct {
	Run  Run
	Warn func(string)

	entries map[Event][]Entry
}

// Add registers a hook, after those that are there.
func (s *Set) Add(e Entry) (err error) {
	if e.matches, err = compileMatcher(e.Matcher); err == nil {
		s.add(e)
	}
	return err
}

// Inherit starts the set with the hooks of the agent that has delegated to this one.
func (s *Set) Inherit(caller *Set) {
	s.Run.Caller, s.entries = caller.Run.Agent, map[Event][]Entry{}
	for event, entries := range caller.entries {
		s.entries[event] = slices.Clip(entries)
	}
}

// MatchesAny reports whether the matcher selects one of the tools, or may select an MCP server's.
func (e Entry) MatchesAny(tools []string) bool {
	matches, err := compileMatcher(e.Matcher)
	return err == nil && (slices.ContainsFunc(tools, matches) || strings.Contains(e.Matcher, "mcp_"))
}

func compileMatcher(matcher string) (func(string) bool, error) {
	if matcher == "" || matcher == "*" {
		return func(string) bool { return true }, nil
	}
	if plain, _ := regexp.MatchString(`^[\w ,|-]*$`, matcher); plain {
		names := strings.FieldsFunc(matcher, func(r rune) bool { return strings.ContainsRune(" ,|", r) })
		return func(tool string) bool { return slices.Contains(names, tool) }, nil
	}
	re, err := regexp.Compile(matcher)
	if err != nil {
		return nil, fmt.Errorf("the matcher is neither a list of tools nor a regular expression: %w", err)
	}
	return re.MatchString, nil
}

// Watch registers a hook for every event.
func (s *Set) Watch(name string, hook Hook) {
	for _, event := range Events {
		s.add(Entry{Hook: hook, Name: name, Event: event, FailOpen: true, matches: func(string) bool { return true }})
	}
}

func (s *Set) add(e Entry) {
	if s.entries == nil {
		s.entries = map[Event][]Entry{}
	}
	s.entries[e.Event] = append(s.entries[e.Event], e)
}

// Judges reports whether the event has any hook that is more than a watcher.
func (s *Set) Judges(event Event) bool {
	return slices.ContainsFunc(s.entries[event], func(e Entry) bool {
		_, watches := e.Hook.(watcher)
		return !watches
	})
}

// Outcome is the joint answer of an event's hooks.
type Outcome struct {
	Output
	// By names the hook whose decision stands.
	By string
}

// Blocked reports whether a hook objected.
func (o Outcome) Blocked() bool { return o.Decision >= Block }

// Fire runs the event's hooks in order. Each sees the changes of those before, and once one has
// objected, only watchers still run.
func (s *Set) Fire(ctx context.Context, in Input) (all Outcome) {
	in.Run = s.Run
	for _, e := range s.entries[in.Event] {
		if _, watches := e.Hook.(watcher); all.Blocked() && !watches || in.ToolName != "" && !e.matches(in.ToolName) && !e.matches(cmp.Or(in.ToolAlias, in.ToolName)) {
			continue
		}
		out, err := e.handle(ctx, &in)
		switch {
		case err == nil:
		case in.Event.guards() && !e.FailOpen:
			out = Output{Decision: Block, Reason: "it failed: " + err.Error()}
			if in.Event == Decide { // revising the answer cannot mend a hook
				out.Decision = Halt
			}
		case ctx.Err() == nil:
			s.Warn(fmt.Sprintf("the %s hook `%s` failed: %v", in.Event, e.Name, err))
		}
		if out.Decision > all.Decision {
			all.Decision, all.Reason, all.By = out.Decision, cmp.Or(out.Reason, "no reason given"), fmt.Sprintf("%s hook `%s`", in.Event, e.Name)
		}
		all.Context = strings.TrimSpace(all.Context + "\n" + out.Context)
		all.rewrite(&in, out)
	}
	return all
}

func (o *Outcome) rewrite(in *Input, out Output) {
	if out.Input != nil {
		o.Input = out.Input
		if in.ToolName != "" {
			in.ToolInput = out.Input
		}
		in.Prompt = o.Prompt(in.Prompt)
	}
	if out.Output != nil {
		o.Output.Output = out.Output
		if in.ToolName != "" {
			in.ToolResponse = out.Output
		} else {
			in.Text = out.Output
		}
	}
}

// Prompt returns the prompt as the hooks rewrote it.
func (o Outcome) Prompt(was string) string {
	var updated struct{ Prompt string }
	if json.Unmarshal(o.Input, &updated) != nil {
		_ = json.Unmarshal(o.Input, &updated.Prompt) // a bare string, or nothing
	}
	return cmp.Or(strings.TrimSpace(updated.Prompt), was)
}

func (e Entry) handle(ctx context.Context, in *Input) (out Output, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if out, err = e.Hook.Handle(ctx, in); err != nil {
		out = Output{}
	}
	return out, err
}

// watcher marks the built-in hooks, which decide nothing and must miss nothing.
type watcher interface{ watches() }
