package repl

import (
	"context"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/ui"
)

const planAccepted = "The plan is accepted, and plan mode is over. Carry it out."

// togglePlanning reports false during a turn, which keeps the mode that it began in.
func (c *conversation) togglePlanning() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.steerable {
		return false
	}
	c.state.planning = !c.state.planning
	return true
}

// plan switches the mode or, given a request, asks for a plan of that.
func (c *conversation) plan(ctx context.Context, line string) error {
	c.update(func() { c.state.planning = !c.state.planning || line != "" })
	switch {
	case line != "":
		return c.send(ctx, line)
	case c.status().planning:
		c.tell(ui.Dim, "plan mode is on: nothing is changed until you accept a plan")
	default:
		c.tell(ui.Dim, "plan mode is off")
	}
	return nil
}

// offerPlan asks about the last answer, and returns what the model is to be told, if anything.
func (c *conversation) offerPlan(ctx context.Context) (*llm.Message, error) {
	question := ui.Question{Text: "Accept this plan?", Yes: "carry it out", No: "stay in plan mode"}
	answer := c.screen.ask(ctx, question)
	if answer.Allow {
		c.update(func() { c.state.planning = false })
		c.tell(ui.Green, "plan accepted")
		return compose.Message(planAccepted), nil
	}
	if isCommand(answer.Reason) {
		c.queue.push(answer.Reason)
	}
	if answer.Reason == "" || isCommand(answer.Reason) {
		c.tell(ui.Dim, "plan not accepted; still in plan mode")
		return nil, nil
	}

	c.screen.echo(answer.Reason)
	objection, err := c.newRequest(answer.Reason, nil)
	c.showNotes(objection)
	return objection.message, err
}
