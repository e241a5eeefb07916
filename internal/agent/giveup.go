package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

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
	tool := tools.Typed[giveUpArgs](tools.GiveUp, description, nil)
	// If a call were sent back for its arguments, the model might answer in words, and so succeed.
	tool.TakesAnyArguments = true
	tool.Prepare = func(input json.RawMessage) (*tools.Action, error) {
		reason := reasonIn(input)
		return &tools.Action{
			EndsSteps: true,
			Run: func(context.Context, tools.Permit) (tools.Result, error) {
				r.giveUpReason.CompareAndSwap(nil, &reason)
				return tools.Textf("The task has ended as failed.")
			},
		}, nil
	}
	return &tool
}

// reasonIn returns the reason among the arguments of give_up, or else all of them.
func reasonIn(input json.RawMessage) string {
	given := gjson.GetBytes(input, "reason")
	reason := strings.TrimSpace(given.String())
	if !given.Exists() && string(input) != "{}" {
		reason = string(input)
	}
	return cmp.Or(reason, "the agent gave up, and gave no reason")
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
