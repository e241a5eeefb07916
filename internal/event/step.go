package event

import "encoding/json"

// Step names what an event of a flow is about.
type Step struct {
	Run string `json:"run"`
	ID  string `json:"step"`
	// Index is nil unless the event is about one item of a for_each.
	Index *int `json:"index,omitempty"`
}

// StepStart reports that a step of a flow, or one of its items, has begun.
type StepStart struct {
	Step
	// Kind is run, prompt or approval.
	Kind string `json:"kind"`
	// Command is as the flow has it, without its values.
	Command string `json:"command,omitempty"`
	// Again says what became of an earlier process's attempt, if this one begins the task anew.
	Again string `json:"again,omitempty"`
}

// StepRetry reports a try that has failed, and announces the next.
type StepRetry struct {
	Step
	StepOutput
	// Attempt is the number of the next try, of Attempts in all.
	Attempt  int    `json:"attempt"`
	Attempts int    `json:"attempts"`
	DelayMS  int64  `json:"delay_ms"`
	Reason   string `json:"reason"`
}

// StepEnd reports how a step or an item has ended. No [StepStart] comes before that of one which did not run.
type StepEnd struct {
	Step
	StepOutput
	Status     string          `json:"status"`
	Message    string          `json:"message,omitempty"`
	Output     json.RawMessage `json:"output,omitempty"`
	DurationMS int64           `json:"duration_ms"`
	// Kept is true if the result is that of an earlier process.
	Kept bool `json:"kept,omitempty"`
}

// StepOutput is what one try has printed or answered.
type StepOutput struct {
	Text   string `json:"text"`
	Stderr string `json:"stderr,omitempty"`
	// ExitCode is nil unless a command has ended by itself.
	ExitCode *int `json:"exit_code,omitempty"`
}

func (StepStart) Type() string { return "step_start" }
func (StepRetry) Type() string { return "step_retry" }
func (StepEnd) Type() string   { return "step_end" }
