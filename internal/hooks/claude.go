package hooks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
)

// ErrNoSuchEvent reports an event of Claude Code's that never happens here.
var ErrNoSuchEvent = errors.New("bamboo has no such event")

// claudeEvents gives, for each of Claude Code's events, those of bamboo's at which it can occur.
var claudeEvents = map[string][]Event{
	"PreToolUse": {PreToolUse}, "PostToolUse": {PostToolUse}, "PostToolUseFailure": {PostToolUse}, "PermissionRequest": {Asking},
	"Notification": {Asking}, "UserPromptSubmit": {PreRun}, "SessionStart": {PreRun, PostCompact}, "SessionEnd": {Closing},
	"Stop": {Decide}, "SubagentStop": {Decide}, "PreCompact": {PreCompact},
}

// Claude is a [Hook] that runs a command written for Claude Code, which sees that agent's events,
// tools and fields, and whose exit code means what it does there.
type Claude struct {
	Command
	// Transcript is the path of the session's journal.
	Transcript string
	Resumed    bool
	// Async starts the command, and neither waits for it nor heeds it.
	Async bool
	// Applies, if set, narrows the hook to some calls.
	Applies func(llm.Call) bool

	event   string
	matches func(string) bool
	started atomic.Bool
}

// NewClaude returns a hook for one of Claude Code's events, still without its command.
func NewClaude(event, matcher string) (*Claude, error) {
	if claudeEvents[event] == nil {
		return nil, ErrNoSuchEvent
	}
	matches, err := compileMatcher(matcher)
	return &Claude{event: event, matches: matches}, err
}

// Entries returns what to register. A crash lets the run go on, as it does in Claude Code.
func (c *Claude) Entries(name string) (all []Entry) {
	for _, event := range claudeEvents[c.event] {
		all = append(all, Entry{Hook: c, Name: name, Event: event, FailOpen: true})
	}
	return all
}

type claudeInput struct {
	Event      string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Cwd        string `json:"cwd"`
	Mode       string `json:"permission_mode"`
	AgentID    string `json:"agent_id,omitempty"`
	AgentType  string `json:"agent_type,omitempty"`

	ToolName     string          `json:"tool_name,omitempty"`
	ToolInput    json.RawMessage `json:"tool_input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	ToolResponse json.RawMessage `json:"tool_response,omitempty"`
	DurationMS   *int64          `json:"duration_ms,omitempty"`
	Error        string          `json:"error,omitempty"`

	Prompt           string  `json:"prompt,omitempty"`
	StopHookActive   *bool   `json:"stop_hook_active,omitempty"`
	LastMessage      *string `json:"last_assistant_message,omitempty"`
	Source           string  `json:"source,omitempty"`
	Reason           string  `json:"reason,omitempty"`
	Trigger          string  `json:"trigger,omitempty"`
	Message          string  `json:"message,omitempty"`
	NotificationType string  `json:"notification_type,omitempty"`
}

var claudeModes = map[string]string{"read-only": "plan", "ask": "default", "auto": "acceptEdits", "full": "bypassPermissions"}

// translate returns what the command is to be told, and whether the event is one for it.
func (c *Claude) translate(in *Input) (_ claudeInput, applies bool) {
	out, helper := claudeInput{Event: c.event, Session: in.Session, Transcript: c.Transcript, Cwd: in.Cwd, Mode: claudeModes[in.Mode]}, in.Caller != ""
	if helper {
		out.AgentID, out.AgentType = in.Agent, in.Agent
	}
	switch c.event {
	case "UserPromptSubmit":
		out.Prompt = in.Prompt
		return out, !helper
	case "SessionStart":
		out.Source = map[bool]string{false: "startup", true: "resume"}[c.Resumed]
		if in.Event == PostCompact {
			out.Source = "compact"
		}
		return out, !helper && (!c.started.Swap(true) || in.Event == PostCompact) && c.matches(out.Source)
	case "SessionEnd":
		out.Reason = "other"
		return out, !helper && c.matches(out.Reason)
	case "Stop", "SubagentStop":
		out.StopHookActive, out.LastMessage = new(in.Revision > 0), in.Text
		return out, c.event == "Stop" && !helper || c.event == "SubagentStop" && helper && c.matches(in.Agent)
	case "PreCompact":
		out.Trigger = strings.Replace(in.Trigger, "overflow", "auto", 1)
		return out, c.matches(out.Trigger)
	case "Notification":
		out.NotificationType, out.Message = "permission_prompt", "bamboo needs your permission to use "+in.ToolName
		return out, in.Attended && c.matches(out.NotificationType)
	}
	out.ToolUseID, out.DurationMS = in.ToolUseID, in.DurationMS
	out.ToolName, out.ToolInput = claudeCall(cmp.Or(in.ToolAlias, in.ToolName), in.ToolInput, in.Cwd)
	switch {
	case in.Event != PostToolUse:
	case *in.IsError != (c.event == "PostToolUseFailure"):
		return out, false
	case *in.IsError:
		out.Error = *in.ToolResponse
	default:
		out.ToolResponse = claudeResponse(out.ToolName, out.ToolInput, *in.ToolResponse)
	}
	return out, (c.matches(out.ToolName) || c.matches(in.ToolName)) && (c.Applies == nil || c.Applies(llm.Call{Name: in.ToolName, Input: in.ToolInput}))
}

// Handle implements [Hook].
func (c *Claude) Handle(ctx context.Context, in *Input) (Output, error) {
	told, applies := c.translate(in)
	if !applies {
		return Output{}, nil
	}
	if err := c.unchanged(); err != nil { // no crash of the script's own, so it does not fail open
		return c.verdict(in, Output{Decision: Block, Reason: err.Error()})
	}
	usual := cmp.Or(map[string]time.Duration{"UserPromptSubmit": 30 * time.Second, "SessionEnd": 1500 * time.Millisecond}[c.event], 10*time.Minute)
	input := llm.JSON(told)
	if c.Async {
		go func() { _, _ = c.run(context.WithoutCancel(ctx), input, usual) }()
		return Output{}, nil
	}
	ran, err := c.run(ctx, input, usual)
	if err != nil {
		return Output{}, err
	}
	out, malformed := parseOutput(ran.Stdout)
	switch {
	case c.event == "PermissionRequest":
		return permission(ran.Stdout), nil
	case ran.Code == exitBlock:
		out.Decision, out.Reason = max(Block, out.Decision), cmp.Or(ran.Stderr, out.Reason)
	case malformed != nil && ran.Code != 0:
		return Output{}, fmt.Errorf("exit code %d: %s", ran.Code, ran.Stderr)
	case malformed != nil && (in.Event == PreRun || in.Event == PostCompact):
		out.Context = said(ran.Stdout)
	}
	return c.verdict(in, out)
}

// verdict gives an answer the effect that it has in Claude Code.
func (c *Claude) verdict(in *Input, out Output) (_ Output, err error) {
	if out.Input != nil && in.Event == PreToolUse {
		if out.Input, err = ownInput(in.ToolName, in.ToolInput, out.Input); err != nil {
			return Output{Decision: Block, Reason: err.Error()}, nil
		}
	}
	switch {
	case out.Decision == Halt && in.Event == Decide: // it asks that the agent stop, which it is doing
		out.Decision = Proceed
	case out.Decision != Block:
	case in.Event == PostToolUse: // the call has run, so the model is only told
		out.Decision, out.Context = Proceed, strings.TrimSpace(out.Context+"\nA hook objects: "+out.Reason)
	case c.event == "SessionStart", c.event == "SessionEnd", c.event == "Notification":
		return Output{}, errors.New(out.Reason)
	}
	return out, nil
}

func permission(stdout string) Output {
	var r struct {
		HookSpecificOutput struct {
			Decision struct {
				Behavior, Message string
				UpdatedInput      json.RawMessage
			}
		}
	}
	_ = json.Unmarshal([]byte(stdout), &r) // anything else is no answer
	switch d := r.HookSpecificOutput.Decision; {
	case d.Behavior == "deny":
		return Output{Decision: Block, Reason: said(d.Message)}
	case d.Behavior == "allow" && !given(d.UpdatedInput): // it is too late to change the call
		return Output{Decision: Allow}
	}
	return Output{}
}
