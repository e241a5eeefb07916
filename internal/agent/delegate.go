package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/tools"
)

// maxDepth is how many sub-agents may be nested.
const maxDepth = 3

// Task is work for a sub-agent.
type Task struct {
	Config     *config.Config
	Extensions Extensions
	Prompt     string
	// OnlyLook lets the sub-agent change nothing, whatever rule would allow it, as its parent is planning.
	OnlyLook bool
	// callID is set if the task is all that a call does. That call can be dispatched again, so the sub-agent can pause.
	callID string
}

// Delegate runs another agent in a fresh conversation, under this one's rights, guards, budget and undo.
// If a guard halts the sub-agent, or something that it requires has failed, the error ends this one's turn too.
func (a *Agent) Delegate(ctx context.Context, task Task) (tools.Result, error) {
	if a.depth() >= maxDepth {
		return tools.Result{}, fmt.Errorf("agents are nested %d deep already; do this yourself", maxDepth)
	}
	helper := task.Config
	if task.OnlyLook {
		mode := profile.Override{Key: "permissions.mode", Values: []string{string(policy.ReadOnly)}}
		readOnly, err := helper.With(mode)
		if err != nil {
			return tools.Result{}, err
		}
		helper = readOnly
	}

	options := Options{
		Events:     a.forwardFrom(task.callID),
		Live:       a.options.Live,
		Approver:   a.options.Approver,
		OmitCalls:  true,
		Origin:     journal.OriginAgent,
		NoSession:  a.options.NoSession,
		Within:     a.role.toolbox.Rights.ForSubAgent(),
		Parent:     a,
		Shared:     a.shared,
		Budget:     a.budget,
		Extensions: task.Extensions,
		onlyLooks:  task.OnlyLook,
	}
	if task.callID != "" && a.turn != nil {
		options.PausesWithParent = a.turn.steps.Pausing != nil
		options.Paused = a.turn.pausedSubAgent(task.callID)
	}
	if options.Paused != nil {
		options.Resume = options.Paused.Session
	}

	result, err := once(ctx, helper, options, compose.Message(task.Prompt))
	if paused, ok := errors.AsType[*pausedTurn](err); ok {
		return tools.Result{}, &gate.SubAgentPause{Turn: paused.turn}
	}
	if options.Paused != nil && result.Session == "" { // It has not started, so its answers still stand.
		a.Warn(fmt.Sprintf("%s cannot go on: %s", helper.Name, result.Message))
		return tools.Result{}, &gate.SubAgentPause{Turn: options.Paused}
	}
	switch {
	case err == nil:
		return tools.Result{Text: result.Text}, nil
	case haltedByGuard(err), lacksDependency(err):
		return tools.Result{}, err
	case result.StopReason == event.ReasonGaveUp:
		return tools.Result{Text: fmt.Sprintf("[%s gave up: %s]", helper.Name, result.Message), IsError: true}, nil
	}
	report := fmt.Sprintf("%s\n[%s did not finish: %s]", result.Text, helper.Name, result.Message)
	return tools.Result{Text: strings.TrimSpace(report), IsError: true}, nil
}

// haltedByGuard reports whether a hook or a guardrail has ended the run. An answer that failed its checks is
// only the sub-agent's failure, which its parent may yet make good.
func haltedByGuard(err error) bool {
	if _, rejected := errors.AsType[*rejection](err); rejected {
		return false
	}
	stop, stopped := errors.AsType[*event.Stop](err)
	return stopped && stop.ByGuard()
}

// depth is the number of agents that this one works for.
func (a *Agent) depth() int {
	if a.options.Parent == nil {
		return 0
	}
	return a.options.Parent.depth() + 1
}

type delegateArgs struct {
	Agent  string `json:"agent"`
	Prompt string `json:"prompt" jsonschema:"The whole task; the agent sees nothing of this conversation"`
}

// agentTool returns the tool by which a role gives a task to one of its sub-agents, if it has any.
func (a *Agent) agentTool(r *role) (tools.Set, error) {
	if a.depth() >= maxDepth {
		return nil, nil
	}
	helpers, err := a.loadHelpers(r.config)
	if err != nil || len(helpers) == 0 {
		return nil, err
	}
	// Hooks and guardrails need not be named here, since they come with the parent.
	extensions := Extensions{Stages: a.options.Extensions.Stages, Model: a.options.Extensions.Model}

	description := "Give a task to another agent and get its answer. " +
		"Several calls in one reply run at once. The agents:" + helpers.describe()
	return tools.Set{tools.Typed("agent", description, func(args delegateArgs) (*tools.Action, error) {
		current, err := a.loadHelpers(r.config) // The role may have another model by now.
		if err != nil {
			return nil, err
		}
		helper, err := current.find(args.Agent)
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(args.Prompt) == "" {
			return nil, errors.New("the prompt is empty")
		}
		return &tools.Action{
			Subject: args.Agent,
			Preview: func() (string, error) { return args.Prompt, nil },
			Run: func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
				return a.Delegate(ctx, Task{
					Config:     helper.config,
					Extensions: extensions,
					Prompt:     args.Prompt,
					OnlyLook:   permit.Planning,
					callID:     permit.CallID,
				})
			},
		}, nil
	})}, nil
}

type callerKey struct{}

func withCaller(ctx context.Context, a *Agent) context.Context {
	return context.WithValue(ctx, callerKey{}, a)
}

// Caller returns the agent in whose turn a tool, a hook or a strategy has been called, or nil.
func Caller(ctx context.Context) *Agent {
	a, _ := ctx.Value(callerKey{}).(*Agent)
	return a
}
