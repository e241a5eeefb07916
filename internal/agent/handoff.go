package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/tools"
)

// maxHandoffs is for one turn.
const maxHandoffs = 5

// handoff is one that the model has asked for. As an error it ends the steps of the role that is giving way,
// through whatever strategy is taking them.
type handoff struct {
	to     colleague
	reason string
}

func (*handoff) Error() string { return "the conversation is being handed over" }

type handoffArgs struct {
	Agent  string `json:"agent"`
	Reason string `json:"reason,omitempty"`
}

// handoffTool returns the tool by which a role passes the conversation on. A sub-agent has none.
func (a *Agent) handoffTool(r *role) (tools.Set, error) {
	names := r.config.Profile.Handoffs
	if len(names) == 0 || a.options.Parent != nil {
		return nil, nil
	}
	targets, err := a.loadRoster(r.config, names)
	if err != nil {
		return nil, fmt.Errorf("handoffs: %w", err)
	}

	description := "Pass this whole conversation to another agent, which carries on in your place. " +
		"The agents:" + targets.describe()
	return tools.Set{tools.Typed("handoff", description, func(args handoffArgs) (*tools.Action, error) {
		current, err := a.loadRoster(r.config, names) // The role may have another model by now.
		if err != nil {
			return nil, err
		}
		target, err := current.find(args.Agent)
		if err != nil {
			return nil, err
		}
		return &tools.Action{
			Subject:   args.Agent,
			EndsSteps: true,
			Run: func(_ context.Context, permit tools.Permit) (tools.Result, error) {
				if permit.Planning {
					return tools.Result{}, errors.New("not run: you are still planning")
				}
				if !r.handoff.CompareAndSwap(nil, &handoff{to: target, reason: args.Reason}) {
					return tools.Result{}, errors.New("not run: this reply has handed the conversation over already")
				}
				return tools.Textf("You are now %s, and carry on from here.", args.Agent)
			},
		}, nil
	})}, nil
}

// takeHandoff returns the handoff that the last reply asked for, if it did.
func (a *Agent) takeHandoff() error {
	if requested := a.role.handoff.Swap(nil); requested != nil {
		return requested
	}
	return nil
}

// followHandoffs runs work, and again for each role that it hands the conversation to.
func (a *Agent) followHandoffs(ctx context.Context, work func(context.Context) error) error {
	for {
		err := work(a.spans.inRole(ctx))
		requested, ok := errors.AsType[*handoff](err)
		if !ok {
			return err
		}
		if err := a.handOver(ctx, requested); err != nil {
			return err
		}
	}
}

// handOver gives the conversation to another role, with that one's prompt and tools.
func (a *Agent) handOver(ctx context.Context, requested *handoff) error {
	from := a.role.config.Name
	to := requested.to.config
	if err := a.turn.noteHandoff(from, to.Name); err != nil {
		return err
	}
	next, err := a.newConnectedRole(ctx, to)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		// The cause is not wrapped: a model has been called, so this is no longer a usage error.
		return errors.New("cannot hand over to " + to.Name + ": " + err.Error())
	}
	if err := a.reachRequired(ctx, next); err != nil {
		next.toolbox.Close()
		return err
	}

	a.swapRole(next)
	a.traceHandoff(ctx)
	a.turn.steps.Loop = next.loop
	a.turn.steps.Pausing = a.pausing()
	a.history.ChangePrompt(next.introduce())
	a.session.holder = append(a.session.holder, requested.to.written)
	if to == a.first {
		a.session.holder = nil
	}

	a.emit(event.Handoff{From: from, To: to.Name, Reason: requested.reason})
	return a.session.journal.Append(
		journal.Record{
			Type:          journal.TypeHandoff,
			Circumstances: journal.Circumstances{Agent: to.Name, Model: next.model().Name},
			Holder:        a.session.holder,
		},
		a.promptRecord(),
		journal.Record{Type: journal.TypeStrip},
	)
}

// noteHandoff ends a turn that is handed round in a circle, or too often.
func (t *turn) noteHandoff(from, to string) error {
	t.handedOnBy = append(t.handedOnBy, from)
	route := strings.Join(t.handedOnBy, " → ") + " → " + to
	if slices.Contains(t.handedOnBy, to) {
		return &event.Stop{Reason: event.ReasonLoop, Message: "stopped because the handoffs go in a circle: " + route}
	}
	if len(t.handedOnBy) > maxHandoffs {
		return &event.Stop{
			Reason:  event.ReasonLoop,
			Message: fmt.Sprintf("stopped at the limit of %d handoffs: %s", maxHandoffs, route),
		}
	}
	return nil
}

// findHolder follows a session's handoffs from the configuration that it began with. It returns nil
// if that no longer leads to the holder.
func findHolder(first *config.Config, handoffs []string) *config.Config {
	holder := first
	for _, name := range handoffs {
		next, err := colleagueOf(first, holder, name)
		if err != nil {
			return nil
		}
		holder = next
	}
	return holder
}
