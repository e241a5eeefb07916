package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/proc"
)

// ErrNoSuchEvent reports an event of Claude Code's that never happens here.
var ErrNoSuchEvent = errors.New("bamboo has no such event")

// claudeEvent is Claude Code's name for an event.
type claudeEvent string

const (
	claudePreToolUse         claudeEvent = "PreToolUse"
	claudePostToolUse        claudeEvent = "PostToolUse"
	claudePostToolUseFailure claudeEvent = "PostToolUseFailure"
	claudePermissionRequest  claudeEvent = "PermissionRequest"
	claudeNotification       claudeEvent = "Notification"
	claudeUserPromptSubmit   claudeEvent = "UserPromptSubmit"
	claudeSessionStart       claudeEvent = "SessionStart"
	claudeSessionEnd         claudeEvent = "SessionEnd"
	claudeStop               claudeEvent = "Stop"
	claudeSubagentStop       claudeEvent = "SubagentStop"
	claudePreCompact         claudeEvent = "PreCompact"
)

// ownEvents gives, for each of Claude Code's events, those of bamboo's at which it can occur.
var ownEvents = map[claudeEvent][]Event{
	claudePreToolUse:         {PreToolUse},
	claudePostToolUse:        {PostToolUse},
	claudePostToolUseFailure: {PostToolUse},
	claudePermissionRequest:  {Asking},
	claudeNotification:       {Asking},
	claudeUserPromptSubmit:   {PreRun},
	claudeSessionStart:       {PreRun, PostCompact},
	claudeSessionEnd:         {Closing},
	claudeStop:               {Decide},
	claudeSubagentStop:       {Decide},
	claudePreCompact:         {PreCompact},
}

// defaultTimeout is the time limit for a command that names none.
func (e claudeEvent) defaultTimeout() time.Duration {
	switch e {
	case claudeUserPromptSubmit:
		return 30 * time.Second
	case claudeSessionEnd:
		return 1500 * time.Millisecond
	default:
		return 10 * time.Minute
	}
}

// canBlock reports whether the event has anything for a hook to object to.
func (e claudeEvent) canBlock() bool {
	return e != claudeSessionStart && e != claudeSessionEnd && e != claudeNotification
}

// Claude is a [Hook] that runs a command written for Claude Code. The command sees that agent's events,
// tools and fields, and its exit code means what it does there.
type Claude struct {
	Command
	// Transcript is the path of the session's journal.
	Transcript string
	// Resumed is true if the session is an earlier one that has been continued.
	Resumed bool
	// Async starts the command, and neither waits for it nor heeds it.
	Async bool
	// Applies, if set, narrows the hook to some calls.
	Applies func(llm.Call) bool

	event   claudeEvent
	matches matcher
	// sessionStarted keeps SessionStart from being reported again at each later prompt.
	sessionStarted atomic.Bool
}

// NewClaude returns a hook for one of Claude Code's events, still without its command.
func NewClaude(event, matcher string) (*Claude, error) {
	if _, ok := ownEvents[claudeEvent(event)]; !ok {
		return nil, ErrNoSuchEvent
	}
	matches, err := compileMatcher(matcher)
	return &Claude{event: claudeEvent(event), matches: matches}, err
}

// Entries returns what to register. A crash lets the run go on, as it does in Claude Code.
func (c *Claude) Entries(name string) []Entry {
	var entries []Entry
	for _, event := range ownEvents[c.event] {
		entries = append(entries, Entry{
			Hook:     c,
			Name:     name,
			Event:    event,
			FailOpen: true,
		})
	}
	return entries
}

// Handle implements [Hook].
func (c *Claude) Handle(ctx context.Context, in *Input) (Output, error) {
	translated, applies := c.translate(in)
	if !applies {
		return Output{}, nil
	}
	// A changed script is not a crash of the script's own, so it blocks instead of failing open.
	if err := c.CheckPinned(); err != nil {
		return c.takeEffect(in, Output{Decision: Block, Reason: err.Error()})
	}

	input := llm.JSON(translated)
	timeout := c.event.defaultTimeout()
	if c.Async {
		go func() {
			_, _ = c.run(context.WithoutCancel(ctx), input, timeout)
		}()
		return Output{}, nil
	}

	result, err := c.run(ctx, input, timeout)
	if err != nil {
		return Output{}, err
	}
	if c.event == claudePermissionRequest {
		return parsePermission(result.Stdout)
	}
	out, err := claudeAnswer(in.Event, result)
	if err != nil {
		return Output{}, err
	}
	return c.takeEffect(in, out)
}

// mayAnswerFor goes by the matcher alone, since the call has yet to end.
func (c *Claude) mayAnswerFor(in *Input) bool {
	name, _ := toClaudeCall(in.ToolName, in.ToolInput, in.Cwd)
	return !c.Async && (c.matches(name) || c.matches(in.ToolName))
}

// claudeAnswer reads a command's exit code and output as Claude Code does.
func claudeAnswer(event Event, result proc.Captured) (Output, error) {
	out, err := parseOutput(result.Stdout)
	printedReply := err == nil
	takesPlainText := event == PreRun || event == PostCompact

	switch {
	case result.Code == exitBlock:
		out.Decision = max(Block, out.Decision)
		out.Reason = cmp.Or(result.Stderr, out.Reason)
		return out, nil
	case printedReply:
		return out, nil
	case result.Code != 0:
		return Output{}, fmt.Errorf("exit code %d: %s", result.Code, result.Stderr)
	case takesPlainText && !isMeantAsReply(result.Stdout):
		// At a prompt or the start of a session, plain text is context for the model.
		return Output{Context: tidyMessage(result.Stdout)}, nil
	case isMeantAsReply(result.Stdout):
		return Output{}, errUnreadable
	default:
		return Output{}, nil
	}
}

// errUnreadable quotes nothing, since the answer may hold the very secret that the hook was to hide.
var errUnreadable = errors.New("its answer cannot be read, and is ignored; print one JSON object in Claude Code's " +
	"form, and send the rest to stderr")

// isMeantAsReply reports whether output that cannot be read was more than a log.
func isMeantAsReply(stdout string) bool {
	return regexp.MustCompile(`(?ms)^\s*\{.*"(hookSpecificOutput|decision|continue)"\s*:`).MatchString(stdout)
}

// takeEffect gives an answer the effect that it has in Claude Code.
func (c *Claude) takeEffect(in *Input, out Output) (Output, error) {
	if out.Input != nil && in.Event == PreToolUse {
		input, err := fromClaudeInput(in.ToolName, in.ToolInput, out.Input)
		if err != nil {
			return Output{Decision: Block, Reason: err.Error()}, nil
		}
		out.Input = input
	}

	switch {
	case out.Decision == Halt && in.Event == Decide:
		// The hook asks the agent to stop, which it is doing already.
		out.Decision = Proceed
	case out.Decision == Proceed && in.Event == Decide && out.Context != "":
		out.Feedback = out.Context
		out.Context = ""
	case out.Decision == Block && in.Event == PostToolUse:
		// The call has run, so the model is only told.
		out.Decision = Proceed
		out.Context = strings.TrimSpace(out.Context + "\nA hook objects: " + out.Reason)
	case out.Decision == Block && !c.event.canBlock():
		return Output{}, errors.New(out.Reason)
	}
	return out, nil
}

// parsePermission reads the answer to a PermissionRequest.
func parsePermission(stdout string) (Output, error) {
	var printed struct {
		HookSpecificOutput struct {
			Decision struct {
				Behavior     string
				Message      string
				UpdatedInput json.RawMessage
			}
		}
	}
	err := json.Unmarshal([]byte(stdout), &printed)
	decision := printed.HookSpecificOutput.Decision

	if decision.Behavior == "deny" {
		return Output{Decision: Block, Reason: tidyMessage(decision.Message)}, nil
	}
	if err != nil && isMeantAsReply(stdout) {
		return Output{}, errUnreadable
	}
	// It is too late to change the call, so an approval of a changed one does not count.
	if decision.Behavior == "allow" && !isGiven(decision.UpdatedInput) {
		return Output{Decision: Allow}, nil
	}
	return Output{}, nil
}
