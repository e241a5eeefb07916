package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Entry is a hook and when it runs.
type Entry struct {
	Hook  Hook
	Name  string
	Event Event
	// Matcher selects tools: a list of names, or else a regular expression. Empty or * selects all.
	Matcher string
	// FailOpen lets the run go on when a hook that guards something crashes.
	FailOpen bool

	matches matcher
}

// MatchesAny reports whether the matcher selects one of the tools, or may select an MCP server's.
func (e Entry) MatchesAny(tools []string) bool {
	matches, err := compileMatcher(e.Matcher)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(tools, matches) || strings.Contains(e.Matcher, "mcp_")
}

// selects reports whether the entry is for the input's tool. Every entry is for an input with no tool.
func (e Entry) selects(in *Input) bool {
	if in.ToolName == "" || e.matches(in.ToolName) {
		return true
	}
	return in.ToolAlias != "" && e.matches(in.ToolAlias)
}

func (e Entry) isWatcher() bool {
	_, ok := e.Hook.(watcher)
	return ok
}

// label names the hook in messages.
func (e Entry) label() string {
	return fmt.Sprintf("%s hook `%s`", e.Event, e.Name)
}

// handle calls the hook, and turns a panic into an error.
func (e Entry) handle(ctx context.Context, in *Input) (out Output, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return e.Hook.Handle(ctx, in)
}

// Set is the hooks of a run. Add them all before firing any.
type Set struct {
	Run  Run
	Warn func(string)
	// Hide, if set, masks secrets in what hooks say.
	Hide func(string) string
	// BeginCommand, if set, is told of each command hook that runs in the course of a turn, and end when it is over.
	BeginCommand func() (end func())

	entries map[Event][]Entry
}

// Add registers a hook, after those that are there.
func (s *Set) Add(entry Entry) error {
	matches, err := compileMatcher(entry.Matcher)
	if err != nil {
		return err
	}
	entry.matches = matches
	s.register(entry)
	return nil
}

// Watch registers a hook for every event.
func (s *Set) Watch(name string, hook Hook) {
	for _, event := range profileEvents {
		s.register(Entry{
			Hook:     hook,
			Name:     name,
			Event:    event,
			FailOpen: true,
			matches:  matchAll,
		})
	}
}

func (s *Set) register(entry Entry) {
	if s.entries == nil {
		s.entries = map[Event][]Entry{}
	}
	s.entries[entry.Event] = append(s.entries[entry.Event], entry)
}

// Inherit starts the set with the hooks of the agent that has delegated to this one.
func (s *Set) Inherit(caller *Set) {
	s.Run.Caller = caller.Run.Agent
	s.entries = map[Event][]Entry{}
	for event, entries := range caller.entries {
		s.entries[event] = slices.Clip(entries) // What this set adds must not reach the caller's.
	}
}

// HasDecidingHook reports whether the event has any hook that is more than a watcher.
func (s *Set) HasDecidingHook(event Event) bool {
	return slices.ContainsFunc(s.entries[event], func(e Entry) bool { return !e.isWatcher() })
}

// MayDecide reports whether any hook that is more than a watcher might answer for a call.
func (s *Set) MayDecide(in Input) bool {
	return slices.ContainsFunc(s.entries[in.Event], func(e Entry) bool {
		if claude, isClaude := e.Hook.(*Claude); isClaude {
			return claude.mayAnswerFor(&in)
		}
		return !e.isWatcher() && e.selects(&in)
	})
}

// Fire runs the event's hooks in order. Each sees the changes of those before, and once one has
// objected, only watchers still run.
func (s *Set) Fire(ctx context.Context, in Input) Outcome {
	in.Run = s.Run

	var outcome Outcome
	for _, entry := range s.entries[in.Event] {
		if outcome.Blocked() && !entry.isWatcher() {
			continue
		}
		if !entry.selects(&in) {
			continue
		}

		out := s.ask(ctx, entry, &in)
		outcome.merge(entry, out)
		in.applyRewrites(out)
	}
	return outcome
}

// announce leaves out the hooks that wait for a person, and those that come after a turn.
func (s *Set) announce(entry Entry) (end func()) {
	_, isCommand := entry.Hook.(*Command)
	claude, isClaude := entry.Hook.(*Claude)
	isAwaited := isCommand || isClaude && !claude.Async
	isInTurn := !slices.Contains([]Event{Asking, OnPause, OnError, PostRun, Closing}, entry.Event)
	if s.BeginCommand == nil || !isAwaited || !isInTurn {
		return func() {}
	}
	return s.BeginCommand()
}

// ask returns one hook's answer, with secrets masked.
func (s *Set) ask(ctx context.Context, entry Entry, in *Input) Output {
	end := s.announce(entry)
	out, err := entry.handle(ctx, in)
	end()
	if err != nil {
		out = s.answerForFailure(ctx, entry, err)
	}
	out.Reason = s.hide(out.Reason)
	out.Context = s.hide(out.Context)
	out.Feedback = s.hide(out.Feedback)
	if out.Notice != "" {
		s.Warn(fmt.Sprintf("the %s says: %s", entry.label(), s.hide(out.Notice)))
	}
	return out
}

func (s *Set) hide(said string) string {
	if s.Hide == nil || said == "" {
		return said
	}
	return s.Hide(said)
}

// answerForFailure returns what stands in for the answer of a hook that has failed. A guard fails
// closed, and any other hook is only warned about.
func (s *Set) answerForFailure(ctx context.Context, entry Entry, err error) Output {
	if entry.Event.isGuard() && !entry.FailOpen {
		decision := Block
		if entry.Event == Decide {
			decision = Halt // Revising the answer cannot mend a hook.
		}
		return Output{Decision: decision, Reason: "it failed: " + err.Error()}
	}

	if ctx.Err() == nil {
		s.Warn(fmt.Sprintf("the %s failed: %s", entry.label(), s.hide(err.Error())))
	}
	return Output{}
}

// applyRewrites makes one hook's changes to the input that the next hook is given.
func (in *Input) applyRewrites(out Output) {
	isCall := in.ToolName != ""

	if out.Input != nil {
		in.Prompt = rewrittenPrompt(out.Input, in.Prompt)
		if isCall {
			in.ToolInput = out.Input
		}
	}

	if out.Output != nil {
		if isCall {
			in.ToolResponse = out.Output
		} else {
			in.Text = out.Output
		}
	}
}

// Outcome is the joint answer of an event's hooks.
type Outcome struct {
	Output
	// By names the hook whose decision stands.
	By string
}

// Blocked reports whether a hook objected.
func (o Outcome) Blocked() bool {
	return o.Decision >= Block
}

// Prompt returns the prompt as the hooks rewrote it.
func (o Outcome) Prompt(original string) string {
	return rewrittenPrompt(o.Input, original)
}

// merge adds one hook's answer: the greatest decision stands, context accumulates, and the last rewrite wins.
func (o *Outcome) merge(entry Entry, out Output) {
	if out.Decision > o.Decision {
		o.Decision = out.Decision
		o.Reason = cmp.Or(out.Reason, "no reason given")
		o.By = entry.label()
	}
	o.Context = strings.TrimSpace(o.Context + "\n" + out.Context)
	o.Feedback = strings.TrimSpace(o.Feedback + "\n" + out.Feedback)
	if out.Input != nil {
		o.Input = out.Input
	}
	if out.Output != nil {
		o.Output.Output = out.Output
	}
}

// rewrittenPrompt reads a prompt from {"prompt": ...} or a bare string. With neither, or a blank one,
// the original stands.
func rewrittenPrompt(rewrite json.RawMessage, original string) string {
	var updated struct {
		Prompt string
	}
	if err := json.Unmarshal(rewrite, &updated); err != nil {
		_ = json.Unmarshal(rewrite, &updated.Prompt)
	}
	return cmp.Or(strings.TrimSpace(updated.Prompt), original)
}
