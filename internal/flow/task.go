// Package flow runs many tasks: the steps of a graph, or the rows of a batch. It decides what runs when,
// and keeps the record; an [Engine] does each task, here or elsewhere.
package flow

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

// MaxJobs is the most tasks that run at once.
const MaxJobs = 256

// The origins of tasks.
const (
	originFlow  = "flow"
	originBatch = "batch"
)

// Task is a prompt for an agent, or a shell line. It crosses between machines as JSON.
type Task struct {
	// Run identifies the flow's or the batch's run, and Name the task within it.
	Run  string `json:"run"`
	Name string `json:"name"`
	// Origin is flow or batch.
	Origin string `json:"origin"`
	// Job is the name of the flow's or the batch's file, under which its spending is reported.
	Job string `json:"job,omitempty"`

	Agent  string     `json:"agent,omitempty"`
	Prompt string     `json:"prompt,omitempty"`
	Attach []llm.Part `json:"attach,omitempty"`
	// Peers are the steps that it can exchange messages with.
	Peers []string `json:"peers,omitempty"`

	// Command refers to its values as the variables in Env.
	Command string   `json:"command,omitempty"`
	Env     []string `json:"env,omitempty"`
	// Strict has the command stop at its first failure, also within a pipe.
	Strict bool `json:"strict,omitempty"`
	// Variables are a step's `env`, for its command or for those of its agent.
	Variables map[string]string `json:"variables,omitempty"`

	Cwd      string          `json:"cwd,omitempty"`
	Worktree bool            `json:"worktree,omitempty"`
	Verify   string          `json:"verify,omitempty"`
	Schema   json.RawMessage `json:"schema,omitempty"`
	Timeout  time.Duration   `json:"timeout,omitempty"`

	// row is set for a batch's task, and paused for one that is to go on where it paused.
	row    *rowPlace
	paused *pausedTask
	// retried counts the tries that have failed.
	retried int
	// question is what an approval step asks. No engine gets such a task.
	question string
	// gated is a digest of the steps that follow an approval step.
	gated string
	// round tells apart the runs of a step that has to be repeated whenever one before it has been.
	round int
	// successes counts the times that a step's task has been ok in its run, whatever it then was.
	successes int
}

// EarlierSuccesses tells a task that has been changed, and changed back, from the one that was done at first.
func (t *Task) EarlierSuccesses() int { return t.successes }

// hasStalled reports whether a task that was to go on has failed before it could, and so is as paused as before.
func (t *Task) hasStalled(outcome Outcome) bool { return t.paused != nil && outcome.Session == "" }

// rowPlace says which row a task is for.
type rowPlace struct {
	id   json.RawMessage
	line int
}

// digest changes with whatever bears on the task's result, so that an old result is kept only for the same task.
func (t *Task) digest() string {
	parts := []any{t.Agent, t.Prompt, t.Attach, t.Command, t.Env, t.Cwd, t.Worktree, t.Verify, t.Schema}

	// A task that uses none of these keeps the digest that earlier releases have stored for it.
	if t.Strict || len(t.Variables) > 0 || t.question != "" || t.round > 0 {
		parts = append(parts, t.Strict, t.Variables, t.question, t.round)
	}
	if t.gated != "" {
		parts = append(parts, t.gated)
	}
	return digest(parts...)
}

func digest(parts ...any) string { return fmt.Sprintf("%.16x", sha256.Sum256(llm.JSON(parts))) }

// Outcome is how a task ended.
type Outcome struct {
	*event.Result
	// Patch is what it changed in its worktree. One that is not UTF-8 is in RawPatch instead.
	Patch    *string `json:"patch,omitempty"`
	RawPatch []byte  `json:"patch_base64,omitempty"`
	// Command is nil unless the task's command has been started.
	Command *CommandOutcome `json:"command,omitempty"`
}

// CommandOutcome is what a command leaves besides its standard output.
type CommandOutcome struct {
	Stderr string `json:"stderr"`
	// ExitCode is nil if it had to be stopped.
	ExitCode *int `json:"exit_code"`
}

// Failed is the outcome of a task that could not be done.
func Failed(err error) Outcome { return Outcome{Result: event.NewResult(err)} }

// OK reports whether the task succeeded.
func (o Outcome) OK() bool { return o.Status == event.StatusOK }

// Paused reports whether the task waits for an approval.
func (o Outcome) Paused() bool { return o.Status == event.StatusPaused }

// Engine does tasks, several at once, and charges them to the run's budget.
type Engine interface {
	// Check reports why no task like this one could succeed, before any is started.
	Check(ctx context.Context, like *Task) error
	// Do returns soon after ctx ends.
	Do(ctx context.Context, t *Task) Outcome
	Close()
}

// Keeper is an [Engine] whose tasks outlive the process that has started them.
type Keeper interface {
	// StillHas reports whether Do would collect an earlier attempt at the task, and not begin it again.
	StillHas(ctx context.Context, t *Task) bool
}

// Progress is how far a run has come.
type Progress struct {
	// Total is zero if it is not known. Kept counts what an earlier run had done.
	Total   int
	Kept    int
	OK      int
	Failed  int
	Paused  int
	Skipped int
	Running int
}

// Observer is told how a run is going, one call at a time.
type Observer interface {
	Progress(Progress)
	Finished(name string, o Outcome)
}
