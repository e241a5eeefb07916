package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/tools"
)

const maxHops = 5 // in one turn

type handoffArgs struct {
	Agent  string `json:"agent"`
	Reason string `json:"reason,omitempty"`
}

// handoff is one that the model has asked for. As an error, it ends the steps of the agent that is giving way.
type handoff struct {
	to           *Config
	name, reason string // the name is as the profile writes it
}

func (*handoff) Error() string { return "the conversation is being handed over" }

// handoffTool returns the tool by which the agent passes the conversation on. One that works for another has none.
func (b *Toolbox) handoffTool() (tools.Set, error) {
	names := b.Profile.Handoffs
	if len(names) == 0 || b.caller != nil {
		return nil, nil
	}
	targets, listed, err := b.roster(names)
	if err != nil {
		err = fmt.Errorf("handoffs: %w", err)
	}
	description := "Pass this whole conversation to another agent, which carries on in your place. The agents:" + listed
	return tools.Set{tools.Typed("handoff", description, func(a handoffArgs) (*tools.Action, error) {
		to, err := pick(targets, a.Agent)
		return &tools.Action{Subject: a.Agent, Run: func(_ context.Context, permit tools.Permit) (tools.Result, error) {
			name := names[slices.IndexFunc(names, func(name string) bool { return nameOf(name) == a.Agent })]
			if permit.Planning {
				return tools.Result{}, errors.New("not run: you are still planning")
			} else if !b.handingOver.CompareAndSwap(nil, &handoff{to, name, a.Reason}) {
				return tools.Result{}, errors.New("not run: this reply has handed the conversation over already")
			}
			return tools.Textf("You are now %s, and carry on from here.", a.Agent)
		}}, err
	})}, err
}

// handingOn runs work, and again for each agent that it hands the conversation to.
func (t *turn) handingOn(ctx context.Context, work func() error) error {
	for {
		err := work()
		h, ok := errors.AsType[*handoff](err)
		if !ok {
			return err
		} else if err := t.handOver(ctx, h); err != nil {
			return err
		}
	}
}

func (t *turn) handOver(ctx context.Context, h *handoff) error {
	from := t.Name
	t.passed = append(t.passed, from)
	route := strings.Join(append(slices.Clone(t.passed), h.to.Name), " → ")
	if slices.Contains(t.passed, h.to.Name) {
		return &event.Stop{Reason: event.ReasonLoop, Message: "stopped because the handoffs go in a circle: " + route}
	} else if len(t.passed) > maxHops {
		return &event.Stop{Reason: event.ReasonLoop, Message: fmt.Sprintf("stopped at the limit of %d handoffs: %s", maxHops, route)}
	}
	if err := t.become(ctx, h.to, true); err != nil {
		return errors.New("cannot hand over to " + h.to.Name + ": " + err.Error()) // no longer a fault of usage: a model has been called
	}
	if t.holder = append(t.holder, h.name); t.first == nil {
		t.holder = nil
	}
	t.Loop, t.History.Measured, t.History.Counted = t.loop, 0, 0
	t.gate.Journal, t.gate.BeforeRun = t.journal, t.undo.beforeCall
	t.Emit(event.Handoff{From: from, To: t.Name, Reason: h.reason})
	err := t.journal.Append(
		journal.Record{Type: journal.TypeHandoff, Turn: journal.Turn{Agent: t.Name, Model: t.Model().Name}, Holder: t.holder},
		journal.Record{Type: journal.TypePrompt, System: t.History.System, Tools: t.History.Tools})
	return cmp.Or(err, t.History.StripReasoning())
}

// become turns the agent into another, with that one's prompt and tools if fresh is set.
func (a *Agent) become(ctx context.Context, to *Config, fresh bool) error {
	c := *to
	c.Events, c.Approver, c.Inbox = a.Events, a.Approver, a.Inbox
	next, err := newAgent(ctx, &c, a)
	if err != nil {
		return err
	}
	history := a.history
	if fresh {
		next.history = nil
	}
	next.offerTools()
	history.System, history.Tools = next.history.System, next.history.Tools
	a.closeOwn()
	a.Toolbox, a.loop, a.strategy = next.Toolbox, next.loop, next.strategy
	return nil
}

// findHolder gives a conversation that has been taken up again to the agent that last held it.
func (a *Agent) findHolder(ctx context.Context) error {
	c := a.Config
	for _, name := range a.holder {
		next, err := c.peer(name)
		if err != nil {
			a.warn(fmt.Sprintf("%s held this session, and this profile does not have it; its prompt is kept, with this profile's settings", name))
			a.Name, a.holder = nameOf(a.holder[len(a.holder)-1]), nil
			a.offerTools()
			return nil
		}
		c = next
	}
	return a.become(ctx, c, false)
}
