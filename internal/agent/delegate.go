package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/tools"
)

const maxDepth = 3

type delegateArgs struct {
	Agent  string `json:"agent"`
	Prompt string `json:"prompt" jsonschema:"The whole task; the agent sees nothing of this conversation"`
}

// agentTool returns the tool by which the agent gives a task to one of its profile's.
func (b *Toolbox) agentTool() (tools.Set, error) {
	if len(b.Profile.Agents) == 0 || b.depth >= maxDepth {
		return nil, nil
	}
	helpers, listed, err := b.roster(slices.Sorted(maps.Keys(b.Profile.Agents)))
	description := "Give a task to another agent and get its answer. Several calls in one reply run at once. The agents:" + listed
	return tools.Set{tools.Typed("agent", description, func(a delegateArgs) (*tools.Action, error) {
		helper, err := pick(helpers, a.Agent)
		if err == nil && strings.TrimSpace(a.Prompt) == "" {
			err = errors.New("the prompt is empty")
		}
		return &tools.Action{Subject: a.Agent, Preview: func() (string, error) { return a.Prompt, nil }, Run: func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
			c := *helper
			c.Extensions = Extensions{Stages: b.Stages, Model: b.Model} // hooks and guardrails come with the caller
			return b.Delegate(ctx, c, a.Prompt, permit.Planning)
		}}, err
	})}, err
}

// Delegate runs another agent in a fresh conversation, under this one's rights, hooks, budget and undo.
func (b *Toolbox) Delegate(ctx context.Context, c Config, prompt string, onlyLook bool) (_ tools.Result, err error) {
	if b.depth >= maxDepth {
		return tools.Result{}, fmt.Errorf("agents are nested %d deep already; do this yourself", maxDepth)
	}
	if onlyLook || b.Profile.Permissions.Mode == "read-only" {
		if c.Profile, err = c.Profile.With(profile.Override{Key: "permissions.mode", Values: []string{"read-only"}}); err != nil {
			return tools.Result{}, err
		}
	}
	c.caller, c.depth, c.ceiling = b, b.depth+1, &ceiling{b.gate.Policy, b.spec, b.offers}
	c.Workspace, c.Shared, c.Budget, c.Approver, c.NoSession = b.Workspace, b.shared, b.budget, b.Approver, b.NoSession
	c.Origin, c.Resume, c.Inbox, c.Schema, c.SlashCommands, c.OmitCalls, c.first = "agent", "", nil, nil, false, true, nil
	c.Events = func(e event.Event) {
		if _, opens := e.Body.(event.RunStart); !opens { // a reader would take it for the start of its own turn
			e.Caller = cmp.Or(e.Caller, b.Name)
			b.send(e)
		}
	}
	r := c.Once(ctx, Say(prompt))
	if r.Status != event.StatusOK {
		return tools.Result{Text: strings.TrimSpace(fmt.Sprintf("%s\n[%s did not finish: %s]", r.Text, c.Name, r.Message)), IsError: true}, nil
	}
	return tools.Result{Text: r.Text}, nil
}

type callerKey struct{}

// Caller returns the agent whose turn a tool or a hook has been called in, or nil.
func Caller(ctx context.Context) *Agent {
	a, _ := ctx.Value(callerKey{}).(*Agent)
	return a
}
