package loop

import "context"

// Strategy decides how the steps of a turn follow one another. The user's request is the last
// message of the turn's history, and the turn's Answer is the outcome.
type Strategy func(context.Context, *Turn) error

// ReAct lets the model act until it answers.
func ReAct(ctx context.Context, t *Turn) error { return t.Run(ctx) }

// Plan has the model investigate and write a plan while it can change nothing, then carry it out.
// The tools on offer are the same in both passes, which keeps the cache; the gate enforces the rule.
func Plan(ctx context.Context, t *Turn) error {
	if len(t.History.Tools) == 0 {
		return t.Run(ctx)
	}
	if t.Continued && !t.Planning {
		return t.Run(ctx)
	}
	if !t.Continued {
		const instruction = "Plan first. Investigate without changing anything, " +
			"then reply with a short numbered plan and no tool call."
		if err := t.Tell(instruction); err != nil {
			return err
		}
	}
	t.Planning = true
	err := t.Run(ctx)
	t.Planning = false
	if err != nil {
		return err
	}
	if err := t.Tell("Now carry out the plan. You may change things."); err != nil {
		return err
	}
	return t.Run(ctx)
}

// StrategyNamed returns the strategy that a profile names.
func StrategyNamed(name string) Strategy {
	if name == "plan" {
		return Plan
	}
	return ReAct
}
