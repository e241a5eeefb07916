package agent

import (
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/compact"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/rights"
	"github.com/bamboo/bamboo/internal/schema"
	"github.com/bamboo/bamboo/internal/tools"
)

// Options is what a front end, or another agent, asks of an agent. It holds for the whole conversation,
// whoever that is handed to. Only Events is required.
type Options struct {
	Events event.Sink
	// Approver is nil if there is nobody to ask.
	Approver gate.Approver
	// Inbox carries what the user says during a turn.
	Inbox *loop.Inbox

	// Conversational is true if a person reads each answer as it comes. The agent then has no give_up tool.
	Conversational bool
	// Live is true if somebody follows the events as they come, and so wants those that only show progress.
	Live bool
	// SlashCommands has a request that starts with /name expanded. It is for a person's own words, not for data.
	SlashCommands bool
	// Schema is what the answer must fit.
	Schema *schema.Schema
	// Stats adds metrics to each result.
	Stats bool
	// OmitCalls leaves the list of calls out of results, which is all of a run that grows without bound.
	OmitCalls bool

	// Resume is the id of a saved session to continue. It keeps its system prompt, unless NewPrompt is set.
	Resume    string
	NewPrompt bool
	// Origin marks the session as one that no person started, which --continue passes over.
	Origin string
	// Job names the cron job, flow or batch that the session belongs to, if any.
	Job string
	// TracedAs, if set, is the agent's name in traces, for one whose own name comes from data.
	TracedAs string
	// NoSession saves nothing, and so leaves nothing to resume or undo.
	NoSession bool

	// Launch is how the run was started. Without it no later process could go on, and so nothing pauses.
	Launch *approval.Launch
	// Paused is the turn of the resumed session to go on with, in place of a new one.
	Paused *approval.Turn
	// PausesWithParent takes the place of Launch for a sub-agent whose parent can pause with it.
	PausesWithParent bool

	// Within is a ceiling on the rights that the configuration asks for.
	Within *rights.Rights
	// Parent is the agent that this one does a task for. Its guards bind this one, and its undo covers it.
	Parent *Agent
	// Shared is what a larger run has in common. Its owner closes it.
	Shared *Shared
	// Budget is that of a larger run, which is charged for all that this agent spends.
	Budget *loop.Budget

	Extensions Extensions
	// ModelIsRecording is true if the model in Extensions only plays replies back, and so cannot judge a goal.
	ModelIsRecording bool

	// onlyLooks is true of a sub-agent whose parent is planning.
	onlyLooks bool
	// judgesBy is set for the judge of Parent's work, to its model and then any fallback.
	judgesBy []*llm.Model
}

// Extensions are the parts of an agent that are written in Go. Each adds to the profile's, or replaces it
// if there can be only one.
type Extensions struct {
	Tools      tools.Set
	Hooks      []hooks.Entry
	Guardrails tools.Guardrails
	Strategy   loop.Strategy
	// Stages of compaction come before the standard ones.
	Stages []compact.Stage
	Model  *llm.Model
}
