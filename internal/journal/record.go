// Package journal stores each session as one append-only file of JSON lines. Resuming, replaying,
// exporting and undoing all read that file and nothing else. docs/sessions.md describes the format.
package journal

import (
	"cmp"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

// Version is the format that this release writes, and the newest that it reads. Record types and
// fields that a reader can safely ignore may be added without changing it.
const Version = 1

// The types of record.
const (
	TypeSession = "session"
	TypePrompt  = "prompt"
	TypeTurn    = "turn"
	TypeMessage = "message"
	TypeUsage   = "usage"
	TypeCall    = "call"
	TypeResult  = "result"
	TypeStrip   = "strip"
	TypeCompact = "compact"
	TypeHandoff = "handoff"
	TypeFiles   = "files"
	TypeUndo    = "undo"
	TypeEnd     = "end"
	TypePause   = "pause"
	TypeResume  = "resume"
)

// Record is one line. Its type says which of the other fields it has.
type Record struct {
	Type string    `json:"type"`
	Time time.Time `json:"time"`

	Header
	Circumstances

	// prompt
	System string         `json:"system,omitempty"`
	Tools  []llm.ToolSpec `json:"tools,omitempty"`

	// message. Tokens is the size of the conversation before it, if known.
	Message *llm.Message `json:"message,omitempty"`
	Tokens  int          `json:"tokens,omitempty"`

	// call, as it is about to run
	Call *llm.Call `json:"call,omitempty"`

	// result
	Result *llm.Result `json:"result,omitempty"`
	After  []llm.Part  `json:"after,omitempty"`
	event.Ruling
	Interrupted bool       `json:"interrupted,omitempty"`
	Cut         *event.Cut `json:"cut,omitempty"`

	// pause: the ids of the last reply's calls that are left open
	Open []string `json:"open,omitempty"`

	// compact: the history from here on
	Messages []*llm.Message `json:"messages,omitempty"`

	// handoff: the names that lead from the profile to the agent that holds the conversation from here on
	Holder []string `json:"holder,omitempty"`

	// files and undo. The references name objects in the snapshot store.
	Before  string `json:"before,omitempty"`
	Change  string `json:"change,omitempty"`
	Partial string `json:"partial,omitempty"` // why only the file tools are covered
	Undone  int    `json:"undone,omitempty"`  // the number of a turn, from 1

	// end
	Status     event.Status `json:"status,omitempty"`
	StopReason event.Reason `json:"stop_reason,omitempty"`
	Totals     *Totals      `json:"totals,omitempty"`

	// usage, for one reply, and end, for the turn so far. An unknown cost is left out.
	Usage   *llm.Usage `json:"usage,omitempty"`
	CostUSD *float64   `json:"cost_usd,omitempty"`

	// usage. From is the session of the sub-agent that got the reply, and empty for the agent's own.
	Estimated bool   `json:"estimated,omitempty"`
	From      string `json:"from,omitempty"`
}

// Header is the first record's part.
type Header struct {
	Version int    `json:"version,omitempty"`
	ID      string `json:"id,omitempty"`
	Title   string `json:"title,omitempty"`
	// Origin is empty for a session that a person started, and otherwise says what did.
	Origin string `json:"origin,omitempty"`
	// Job names the cron job, flow or batch that the session belongs to, if any.
	Job string `json:"job,omitempty"`
	// ForkedFrom is the session whose first turns were copied into this one, if any.
	ForkedFrom string `json:"forked_from,omitempty"`
}

// Circumstances are those of a turn. The first record has those of the first.
type Circumstances struct {
	Cwd string `json:"cwd,omitempty"`
	// CopyOf is set if Cwd is in a temporary worktree, and is the folder that it stands for.
	CopyOf string `json:"copy_of,omitempty"`
	// Profile is the name or the absolute path of the one that was loaded, whichever agent holds the conversation.
	Profile string `json:"profile,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Model   string `json:"model,omitempty"`
	// MaxOutput is the size to which results were trimmed.
	MaxOutput int `json:"max_output,omitempty"`
	// Resumed is true if the tools started afresh here, as they do when a new process takes the session up.
	Resumed bool `json:"resumed,omitempty"`
	// Parent is the session that the turn was a task for. That journal records what the turn spends too.
	Parent string `json:"parent,omitempty"`
}

func (c Circumstances) lastingFolder() string { return cmp.Or(c.CopyOf, c.Cwd) }
