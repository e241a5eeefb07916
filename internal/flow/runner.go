package flow

import (
	"context"
	"errors"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
)

// summaryVersion is the format of a [Summary].
const summaryVersion = 1

// Runner is what a flow and a batch are run with.
type Runner struct {
	Engine Engine
	// Budget is the one that the engine charges.
	Budget *loop.Budget
	// Jobs is the most tasks that run at once.
	Jobs     int
	Observer Observer
	// Pauses is nil unless the engine's tasks can pause.
	Pauses *Pauses
	// Traced has the run send traces, to the tracer of its context.
	Traced bool

	// The rest is for flows, and each may be nil. Events is told of the steps, and of warnings about them.
	Events event.Sink
	Host   *Host
	// AbortCleanUp ends when even the clean-up steps are to stop.
	AbortCleanUp context.Context
}

// Summary is how a flow or a batch ended, in the terms of one agent's result.
type Summary struct {
	Type       string       `json:"type"`
	Version    int          `json:"version"`
	Status     event.Status `json:"status"`
	Message    string       `json:"message,omitempty"`
	ExitCode   int          `json:"exit_code"`
	CostUSD    *float64     `json:"cost_usd"`
	Usage      llm.Usage    `json:"usage"`
	DurationMS int64        `json:"duration_ms"`
	// Approvals are what its paused tasks wait for.
	Approvals []event.Approval `json:"approvals,omitempty"`

	stopReason event.Reason
}

// AsResult returns the summary as the result of one agent that has given this answer.
func (s Summary) AsResult(answer string) *event.Result {
	result := event.NewResult(nil)
	result.Status = s.Status
	result.StopReason = s.stopReason
	result.Message = s.Message
	result.Text = answer
	result.ExitCode = s.ExitCode
	result.CostUSD = s.CostUSD
	result.Usage = s.Usage
	result.DurationMS = s.DurationMS
	result.Approvals = s.Approvals
	return result
}

func (r *Runner) summarise(summaryType string, started time.Time, err error) Summary {
	result := event.NewResult(err)
	usage, cost := r.Budget.Spent()
	return Summary{
		Type:       summaryType,
		Version:    summaryVersion,
		Status:     result.Status,
		Message:    result.Message,
		ExitCode:   result.ExitCode,
		CostUSD:    cost,
		Usage:      usage,
		Approvals:  r.Pauses.unanswered(),
		DurationMS: time.Since(started).Milliseconds(),
		stopReason: result.StopReason,
	}
}

// begun is when a run starts to count its time from.
func (r *Runner) begun() time.Time {
	if r.Pauses == nil {
		return time.Now()
	}
	return r.Pauses.Begun()
}

// meter returns a function that tells what has been spent since now.
func (r *Runner) meter() func() spending {
	since := time.Now()
	usageBefore, costBefore := r.Budget.Spent()
	return func() spending {
		usage, cost := r.Budget.Spent()
		spent := spending{usage: usage.Minus(usageBefore), duration: time.Since(since)}
		if cost != nil && costBefore != nil {
			spent.costUSD = new(llm.RoundCost(*cost - *costBefore))
		}
		return spent
	}
}

// unlessStop drops an [event.Stop], such as a spent budget, which does not fail a run that has done all its work.
func unlessStop(err error) error {
	if _, isStop := errors.AsType[*event.Stop](err); isStop {
		return nil
	}
	return err
}
