package hooks

import (
	"cmp"
	"encoding/json"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

// claudeInput is what a command written for Claude Code is told.
type claudeInput struct {
	Event      claudeEvent `json:"hook_event_name"`
	Session    string      `json:"session_id"`
	Transcript string      `json:"transcript_path"`
	Cwd        string      `json:"cwd"`
	Mode       string      `json:"permission_mode"`
	AgentID    string      `json:"agent_id,omitempty"`
	AgentType  string      `json:"agent_type,omitempty"`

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

// claudeModes gives Claude Code's name for each of bamboo's permission modes.
var claudeModes = map[string]string{
	"read-only": "plan",
	"ask":       "default",
	"auto":      "acceptEdits",
	"full":      "bypassPermissions",
}

// translate returns what the command is to be told, and whether the event is one for it.
func (c *Claude) translate(in *Input) (claudeInput, bool) {
	out := claudeInput{
		Event:      c.event,
		Session:    in.Session,
		Transcript: c.Transcript,
		Cwd:        in.Cwd,
		Mode:       claudeModes[in.Mode],
	}
	isSubagent := in.Caller != ""
	if isSubagent {
		out.AgentID = in.Agent
		out.AgentType = in.Agent
	}

	switch c.event {
	case claudeUserPromptSubmit:
		out.Prompt = in.Prompt
		return out, !isSubagent

	case claudeSessionStart:
		if isSubagent {
			return out, false
		}
		out.Source = c.sessionSource(in.Event)
		alreadyStarted := c.sessionStarted.Swap(true)
		if alreadyStarted && in.Event != PostCompact {
			return out, false
		}
		return out, c.matches(out.Source)

	case claudeSessionEnd:
		out.Reason = "other"
		return out, !isSubagent && c.matches(out.Reason)

	case claudeStop, claudeSubagentStop:
		out.StopHookActive = new(in.Revision > 0)
		out.LastMessage = in.Text
		if c.event == claudeStop {
			return out, !isSubagent
		}
		return out, isSubagent && c.matches(in.Agent)

	case claudePreCompact:
		out.Trigger = in.Trigger
		if in.Trigger == event.TriggerOverflow {
			out.Trigger = "auto" // Claude Code knows only auto and manual.
		}
		return out, c.matches(out.Trigger)

	case claudeNotification:
		out.NotificationType = "permission_prompt"
		out.Message = "bamboo needs your permission to use " + in.ToolName
		return out, in.Attended && c.matches(out.NotificationType)

	default:
		return c.translateCall(in, out)
	}
}

// sessionSource says why a session is starting.
func (c *Claude) sessionSource(event Event) string {
	switch {
	case event == PostCompact:
		return "compact"
	case c.Resumed:
		return "resume"
	default:
		return "startup"
	}
}

// translateCall is [Claude.translate] for the events about a call. It adds to the common fields in out.
func (c *Claude) translateCall(in *Input, out claudeInput) (claudeInput, bool) {
	out.ToolName, out.ToolInput = toClaudeCall(cmp.Or(in.ToolAlias, in.ToolName), in.ToolInput, in.Cwd)
	out.ToolUseID = in.ToolUseID
	out.DurationMS = in.DurationMS

	if in.Event == PostToolUse {
		// Claude Code has one event for the calls that fail, and another for the rest.
		failed := *in.IsError
		wantsFailures := c.event == claudePostToolUseFailure
		if failed != wantsFailures {
			return out, false
		}
		if failed {
			out.Error = *in.ToolResponse
		} else {
			out.ToolResponse = toClaudeResponse(out.ToolName, out.ToolInput, *in.ToolResponse)
		}
	}

	if !c.matches(out.ToolName) && !c.matches(in.ToolName) {
		return out, false
	}
	return out, c.Applies == nil || c.Applies(llm.Call{Name: in.ToolName, Input: in.ToolInput})
}
