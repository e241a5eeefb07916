package gate

import (
	"context"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// Notice makes output that the model has not asked for, such as that of a job which has ended, fit to send to it.
// The output meets all that the result of the call that would read it meets: masking, the postToolUse hooks and the
// output guardrails. An error ends the turn.
func (g *Gate) Notice(ctx context.Context, call llm.Call, result tools.Result) (string, error) {
	pending := &pendingCall{call: call, action: &tools.Action{}}
	g.findSecretsAfter(pending.action, result)
	result.Text = g.Hide(text.Valid(result.Text))

	result, err := g.firePostHooks(ctx, pending, result)
	if pending.stop != nil {
		return "", pending.stop
	}
	if err != nil {
		result = failed(err)
	}
	redacted, err := g.Redact(call.Name, result.Text)
	return g.explainMask(redacted), err
}
