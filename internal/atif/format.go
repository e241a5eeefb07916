// Package atif exports a session in the Agent Trajectory Interchange Format, which Harbor and its viewers read.
package atif

import (
	"encoding/json"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
)

// The format refuses keys that it does not know, so whatever is bamboo's own goes under "extra".
const schemaVersion = "ATIF-v1.8"

// Trajectory is one session.
type Trajectory struct {
	SchemaVersion string          `json:"schema_version"`
	SessionID     string          `json:"session_id"`
	TrajectoryID  string          `json:"trajectory_id"`
	Agent         agent           `json:"agent"`
	Steps         []*step         `json:"steps"`
	Notes         string          `json:"notes,omitempty"`
	FinalMetrics  finalMetrics    `json:"final_metrics"`
	SubAgents     []*Trajectory   `json:"subagent_trajectories,omitempty"`
	Extra         trajectoryExtra `json:"extra"`
}

type trajectoryExtra struct {
	Turns []*turn `json:"turns"`
}

type turn struct {
	// Status is "unfinished" if the turn was killed or is under way.
	Status     event.Status `json:"status"`
	StopReason event.Reason `json:"stop_reason,omitempty"`
	Undone     bool         `json:"undone,omitempty"`
}

type agent struct {
	Name    string           `json:"name"`
	Version string           `json:"version"`
	Model   string           `json:"model_name,omitempty"`
	Tools   []toolDefinition `json:"tool_definitions,omitempty"`
}

type toolDefinition struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// The sources of a step.
const (
	fromSystem = "system"
	fromUser   = "user"
	fromAgent  = "agent"
)

type step struct {
	ID          int         `json:"step_id"`
	Time        time.Time   `json:"timestamp,omitzero"`
	Source      string      `json:"source"`
	Model       string      `json:"model_name,omitempty"`
	Message     content     `json:"message"`
	Reasoning   string      `json:"reasoning_content,omitempty"`
	Calls       []*call     `json:"tool_calls,omitempty"`
	Observation observation `json:"observation,omitzero"`
	Metrics     *metrics    `json:"metrics,omitempty"`
	Requests    int         `json:"llm_call_count,omitempty"`
	Extra       stepExtra   `json:"extra,omitzero"`
}

type stepExtra struct {
	Turn  int    `json:"turn,omitempty"`
	Agent string `json:"agent,omitempty"`
	// Kind marks the steps that are not plain messages.
	Kind string `json:"kind,omitempty"`
}

type call struct {
	ID        string          `json:"tool_call_id"`
	Name      string          `json:"function_name"`
	Arguments json.RawMessage `json:"arguments"`
	Extra     callExtra       `json:"extra,omitzero"`
}

type callExtra struct {
	// Malformed is what the model wrote, if that was not a JSON object.
	Malformed string `json:"malformed,omitempty"`
	// RanWith is set if the call ran with other arguments, as when a hook has rewritten them.
	RanWith json.RawMessage `json:"ran_with,omitempty"`
}

type observation struct {
	Results []*result `json:"results"`
}

type result struct {
	CallID    string      `json:"source_call_id,omitempty"`
	Content   content     `json:"content,omitempty"`
	SubAgents []reference `json:"subagent_trajectory_ref,omitempty"`
	Extra     resultExtra `json:"extra,omitzero"`

	// ended is zero if the call has no result.
	ended time.Time
}

type resultExtra struct {
	event.Ruling
	IsError     bool `json:"is_error,omitempty"`
	Interrupted bool `json:"interrupted,omitempty"`
	// Open is set if the call has no result, and says how far it got.
	Open string `json:"open,omitempty"`
}

type reference struct {
	TrajectoryID string `json:"trajectory_id"`
	SessionID    string `json:"session_id"`
}

type metrics struct {
	// PromptTokens includes those read from the cache and written to it.
	PromptTokens     int          `json:"prompt_tokens"`
	CompletionTokens int          `json:"completion_tokens"`
	CachedTokens     int          `json:"cached_tokens"`
	CostUSD          *float64     `json:"cost_usd,omitempty"`
	Extra            metricsExtra `json:"extra,omitzero"`
}

type metricsExtra struct {
	CacheWriteTokens int `json:"cache_write_tokens,omitempty"`
}

func metricsOf(spent journal.Spend) *metrics {
	return &metrics{
		PromptTokens:     spent.Usage.Prompt(),
		CompletionTokens: spent.Usage.Output,
		CachedTokens:     spent.Usage.CacheRead,
		CostUSD:          spent.CostUSD(),
		Extra:            metricsExtra{CacheWriteTokens: spent.Usage.CacheWrite},
	}
}

type finalMetrics struct {
	PromptTokens     int          `json:"total_prompt_tokens"`
	CompletionTokens int          `json:"total_completion_tokens"`
	CachedTokens     int          `json:"total_cached_tokens"`
	CostUSD          *float64     `json:"total_cost_usd,omitempty"`
	Steps            int          `json:"total_steps"`
	Extra            metricsExtra `json:"extra,omitzero"`
}
