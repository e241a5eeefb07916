package agent

import (
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
)

// planInstruction holds for its own request only, so nothing has to be taken back when the mode is left.
const planInstruction = "(Plan mode, for this request: look at whatever you need, and change nothing. " +
	"Calls that could change something are refused. End with a short numbered plan, which the user will accept or not.)"

// SetPlanning says whether the turns from now on may only look. Their answers are plans, which only hooks judge.
func (a *Agent) SetPlanning(planning bool) { a.planning = planning }

// onlyLooks reports whether all of a turn is planning, its own or its parent's.
func (a *Agent) onlyLooks() bool { return a.planning || a.options.onlyLooks }

func (a *Agent) notePlanning(request *llm.Message) {
	if a.planning {
		request.AddText(planInstruction)
	}
}

// strategy is the role's, unless that might go on from a plan by itself.
func (a *Agent) strategy() loop.Strategy {
	if a.onlyLooks() {
		return loop.ReAct
	}
	return a.role.strategy
}
