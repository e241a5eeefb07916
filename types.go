package bamboo

import (
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
)

// These are the types that the command prints as JSON, which docs/scripts.md describes. Any struct in this
// file may gain fields, so name the ones that you set.
type (
	// Result is how a turn ended: its Status, Text, ToolCalls, Usage, CostUSD and so on.
	Result = event.Result
	// FlowReport is how a flow ended: its Status, and Steps with the Status, Text and Output of each.
	FlowReport = flow.Report
	// Event has the name of an Agent, and a Body whose Type method names it.
	Event = event.Event
	// TextDelta is the body of an event with a piece of a reply, as Text.
	TextDelta = event.TextDelta
	// ToolStart is that of a call: its ID, Name and Input.
	ToolStart = event.ToolStart
	// ToolEnd also has its Output and IsError.
	ToolEnd = event.ToolEnd
	// PermissionRequest has a call's Name and Input, the Reason for asking, and a Preview.
	PermissionRequest = event.PermissionRequest
	// Goal is a judge's verdict: whether the goal is Met, and the Reason.
	Goal = event.Goal
	// StepStart is the body of an event about a step of a flow, which has its ID and Kind.
	StepStart = event.StepStart
	// StepRetry has the Attempt that is to come, and the Reason why the last has failed.
	StepRetry = event.StepRetry
	// StepEnd has the step's Status, Message, Text and Stderr.
	StepEnd = event.StepEnd
	// Warning has a Message.
	Warning = event.Warning
)

// A conversation, and a model of your own.
type (
	// Message has a Role, "user" or "assistant"; Parts, which its Text method joins; and Calls or Results.
	Message = llm.Message
	// Part is Text, or an Image.
	Part = llm.Part
	// Call has an ID, the Name of a tool, and its Input as a JSON object.
	Call = llm.Call
	// Client has one method: Stream(ctx, *Request, func(Delta)) (*Reply, error).
	Client = llm.Client
	// Request has the System prompt, the Tools and the Messages.
	Request = llm.Request
	// Delta is Text of a reply as it comes.
	Delta = llm.Delta
	// Reply has the model's Message, and its Usage.
	Reply = llm.Reply
	// Usage counts Input and Output tokens.
	Usage = llm.Usage
)

// Hooks, which docs/hooks.md describes.
type (
	// HookInput has the Event and what applies to it, such as ToolName and ToolInput.
	HookInput = hooks.Input
	// HookOutput has a Decision and its Reason, a new Input or Output, and Context for the model.
	HookOutput = hooks.Output
)

// The decisions of a hook, besides the zero value, which lets the run go on.
const (
	Allow = hooks.Allow // the call need not be asked about, unless a rule says so
	Ask   = hooks.Ask
	Block = hooks.Block // for an answer, this sends it back
	Halt  = hooks.Halt  // ends the run
)
