package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
)

// The statuses of a step.
const (
	StepOK      = "ok"
	StepFailed  = "failed"
	StepSkipped = "skipped"
)

// StepResult is how a step ended, or one item of it.
type StepResult struct {
	Status  string          `json:"status"`
	Text    string          `json:"text"`
	Output  json.RawMessage `json:"output,omitempty"`
	Message string          `json:"message,omitempty"` // why it is not ok
	Session string          `json:"session,omitempty"`
	Items   []StepResult    `json:"items,omitempty"`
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
}

// Report is the outcome of a flow.
type Report struct {
	Summary
	Run   string                 `json:"run"`
	Steps map[string]*StepResult `json:"steps"`
	// Answer joins the texts of the steps that no other needs.
	Answer string `json:"text"`
}

// Runner is what a flow and a batch are run with.
type Runner struct {
	Engine Engine
	// Budget is the one that the engine charges.
	Budget   *loop.Budget
	Jobs     int
	Observer Observer
}

func (r *Runner) summarise(kind string, started time.Time, err error) Summary {
	ended := event.NewResult(err)
	usage, cost := r.Budget.Spent()
	return Summary{kind, 1, ended.Status, ended.Message, ended.ExitCode, cost, usage, time.Since(started).Milliseconds()}
}

// unit is a task of a step: its only one, or that of an item.
type unit struct {
	*Task
	step    *step
	result  *StepResult
	outcome Outcome
}

// run is a flow under way. Only the goroutine in [Runner.Run] touches it.
type run struct {
	*Runner
	flow     *Flow
	state    *State
	results  map[string]*StepResult // of the steps that have ended
	units    map[*step][]*unit      // of those that have begun
	queue    []*unit
	progress Progress
}

// Check reports why the flow's steps could not run on the engine.
func (r *Runner) Check(ctx context.Context, f *Flow) error {
	checked := map[[2]string]bool{}
	for _, s := range f.steps {
		like := &Task{Name: s.id, Agent: s.Agent, Command: s.Run.Text}
		if kind := [2]string{like.Agent, fmt.Sprint(like.Command == "")}; !checked[kind] {
			if checked[kind] = true; ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err := r.Engine.Check(ctx, like); err != nil {
				return s.fault(s.ID.Source, err)
			}
		}
	}
	return nil
}

// Run does the steps that the state does not have yet, each as soon as those that it needs are ok.
func (r *Runner) Run(ctx context.Context, f *Flow, state *State) *Report {
	started := time.Now()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	g := &run{Runner: r, flow: f, state: state, results: map[string]*StepResult{}, units: map[*step][]*unit{}, progress: Progress{Total: len(f.steps)}}
	for finished := make(chan *unit); ; {
		for g.advance() {
		}
		for ; len(g.queue) > 0 && g.progress.Running < r.Jobs && r.Budget.Check(ctx) == nil; g.queue = g.queue[1:] {
			u := g.queue[0]
			g.progress.Running++
			go func() {
				u.outcome = r.attempt(ctx, u)
				finished <- u
			}()
		}
		if r.Observer.Progress(g.progress); g.progress.Running == 0 {
			break
		}
		if err := g.finish(<-finished); err != nil {
			cancel(err)
		}
	}
	return g.report(started, r.Budget.Check(ctx))
}

// attempt does a task, and again after a pause for as long as it fails and has retries left.
func (r *Runner) attempt(ctx context.Context, u *unit) Outcome {
	for try := 0; ; try++ {
		o := r.Engine.Do(ctx, u.Task)
		if o.OK() || try == u.step.Retries || o.ExitCode == event.ExitUsage || r.Budget.Check(ctx) != nil {
			return o
		}
		if loop.Sleep(ctx, min(250*time.Millisecond<<min(try, 7), 30*time.Second)) != nil {
			return o
		}
	}
}

func (g *run) finish(u *unit) error {
	o := u.outcome
	g.progress.Running--
	g.Observer.Finished(u.Name, o)
	if u.result = (&StepResult{Status: StepOK, Text: o.Text, Output: o.Output, Message: o.Message, Session: o.Session}); !o.OK() {
		u.result.Status = StepFailed
		g.progress.Failed++
		return nil
	}
	g.progress.OK++
	return g.state.append(llm.JSON(doneTask{u.Name, u.digest(), *u.result}))
}

// advance ends the steps whose tasks have all ended and begins those that can be, and reports whether it did either.
func (g *run) advance() (moved bool) {
	for _, s := range g.flow.steps {
		units, begun := g.units[s]
		switch {
		case g.results[s.id] != nil:
			continue
		case begun && !slices.ContainsFunc(units, func(u *unit) bool { return u.result == nil }):
			g.results[s.id] = s.combine(units)
		case !begun && !slices.ContainsFunc(s.needs, func(needed *step) bool { return g.results[needed.id] == nil }):
			g.begin(s)
		default:
			continue
		}
		moved = true
	}
	return moved
}

func (g *run) begin(s *step) {
	if i := slices.IndexFunc(s.needs, func(needed *step) bool { return g.results[needed.id].Status != StepOK }); i >= 0 {
		g.skip(s, fmt.Sprintf("it needs %s, which is %s", s.needs[i].id, g.results[s.needs[i].id].Status))
		return
	}
	units, wanted, err := g.expand(s)
	switch {
	case err != nil:
		g.results[s.id] = &StepResult{Status: StepFailed, Message: err.Error()}
		g.progress.Failed++
		g.Observer.Finished(s.id, Failed(err))
	case !wanted:
		g.skip(s, "its `if` is false")
	default:
		g.units[s] = units
		g.progress.Total += len(units) - 1
		for _, u := range units {
			if earlier, ok := g.state.done[u.Name]; ok && earlier.Hash == u.digest() {
				u.result = &earlier.StepResult
				g.progress.Kept++
			} else {
				g.queue = append(g.queue, u)
			}
		}
	}
}

func (g *run) skip(s *step, why string) {
	g.results[s.id] = &StepResult{Status: StepSkipped, Message: why}
	g.progress.Skipped++
}

func (g *run) report(started time.Time, stopped error) *Report {
	var failed, answers []string
	for _, s := range g.flow.steps {
		if units := g.units[s]; g.results[s.id] == nil && slices.ContainsFunc(units, func(u *unit) bool { return u.result != nil }) {
			g.results[s.id] = s.combine(units)
		} else if g.results[s.id] == nil {
			g.results[s.id] = &StepResult{Status: StepSkipped, Message: "the run was stopped first"}
		}
		switch r := g.results[s.id]; {
		case r.Status == StepFailed:
			failed = append(failed, s.id)
		case r.Text != "" && !slices.ContainsFunc(g.flow.steps, func(other *step) bool {
			return other.ancestors[s] && g.results[other.id] != nil && g.results[other.id].Status == StepOK
		}):
			answers = append(answers, r.Text)
		}
	}
	var err error
	if _, onlyStopped := errors.AsType[*event.Stop](stopped); len(g.queue)+len(failed) > 0 || stopped != nil && !onlyStopped {
		err = cmp.Or(stopped, fmt.Errorf("failed: %s", strings.Join(failed, ", ")))
		answers = nil
	}
	return &Report{g.summarise("flow_result", started, err), g.state.ID, g.results, strings.Join(answers, "\n\n")}
}
