package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// maxGiveUpReason is how much of a reason the result keeps, in bytes.
const maxGiveUpReason = 10_000

type giveUpArgs struct {
	Reason string `json:"reason" jsonschema:"What stands in the way, what you tried, and what state you leave"`
}

// giveUpTool returns the tool by which a role ends its turn as failed. It is nil where a person reads each answer,
// and where a Go program has a tool of its own by that name.
func (a *Agent) giveUpTool(r *role) *tools.Tool {
	if a.options.Conversational || slices.Contains(a.options.Extensions.Tools.Names(), tools.GiveUp) {
		return nil
	}
	const description = "End the task as failed, because it cannot be done. " +
		"Bad news, or finding nothing, is an answer and no failure."
	return new(tools.Typed(tools.GiveUp, description, func(args giveUpArgs) (*tools.Action, error) {
		// A blank reason is taken too. If it were sent back, the model might answer in words, and so succeed.
		reason := cmp.Or(strings.TrimSpace(args.Reason), "the agent gave up, and gave no reason")
		return &tools.Action{
			EndsSteps: true,
			Run: func(context.Context, tools.Permit) (tools.Result, error) {
				r.giveUpReason.CompareAndSwap(nil, &reason)
				return tools.Textf("The task has ended as failed.")
			},
		}, nil
	}))
}

// takeGiveUp returns the error that ends the turn if the last reply gave up. The reason is then the turn's answer.
func (a *Agent) takeGiveUp() error {
	given := a.role.giveUpReason.Swap(nil)
	if given == nil {
		return nil
	}
	// A missing approval is the likely cause, and the agent's reason will not name the flag that grants it.
	if lacking := a.turn.checkApprovals(); lacking != nil {
		a.Warn(lacking.Error())
	}

	reason := text.Abridge(a.role.toolbox.Gate.Hide(*given), maxGiveUpReason)
	a.turn.steps.Answer = reason
	return &event.Stop{Reason: event.ReasonGaveUp, Message: reason}
}
