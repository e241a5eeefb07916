package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/text"
)

// maxMessage is the most bytes that are kept of a hook's reason or context.
const maxMessage = 10_000

// reply is what a command may print: bamboo's own form, or Claude Code's.
type reply struct {
	Decision      string
	Reason        string
	Continue      *bool
	StopReason    string
	SystemMessage string
	rewrites

	HookSpecificOutput struct {
		PermissionDecision       string
		PermissionDecisionReason string
		UpdatedToolOutput        json.RawMessage
		UpdatedMCPToolOutput     json.RawMessage
		rewrites
	}
}

// rewrites are the keys that may stand at the top of a reply or under hookSpecificOutput.
type rewrites struct {
	UpdatedInput      json.RawMessage
	UpdatedOutput     json.RawMessage
	AdditionalContext string
}

// parseOutput reads what a command printed, which must be one JSON object.
func parseOutput(stdout string) (Output, error) {
	var r reply
	err := json.Unmarshal([]byte(stdout), &r)
	if err != nil || !strings.HasPrefix(stdout, "{") {
		const advice = "print nothing or one JSON object, and send the rest to stderr"
		return Output{}, fmt.Errorf("it printed %q; %s", text.Clip(stdout, 200), advice)
	}
	if err := checkKeys(stdout); err != nil {
		return Output{}, err
	}
	decision, err := r.decision()
	if err != nil {
		return Output{}, err
	}

	specific := r.HookSpecificOutput
	out := Output{
		Decision: decision,
		Reason:   tidyMessage(cmp.Or(specific.PermissionDecisionReason, r.Reason, r.StopReason)),
		Context:  tidyMessage(cmp.Or(specific.AdditionalContext, r.AdditionalContext)),
		Notice:   tidyMessage(r.SystemMessage),
	}
	for _, response := range []json.RawMessage{specific.UpdatedMCPToolOutput, specific.UpdatedToolOutput} {
		if isGiven(response) {
			out.Output = new(fromClaudeResponse(gjson.ParseBytes(response)))
		}
	}
	r.applyTo(&out)
	specific.applyTo(&out)
	return out, nil
}

// checkKeys refuses a key that looks like a slip for one that carries a decision. To ignore it, as
// other unknown keys are ignored, would let through what the hook meant to block.
func checkKeys(object string) error {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(object), &fields); err != nil {
		return err
	}
	for key := range fields {
		meant, near := text.Nearest(key, []string{"decision", "hookSpecificOutput"})
		if near && !strings.EqualFold(key, meant) {
			return fmt.Errorf("it printed the unknown key %q; did you mean %q?", key, meant)
		}
	}
	return nil
}

// decision returns the greatest of the decisions in the reply.
func (r reply) decision() (Decision, error) {
	general, err := parseDecision(r.Decision)
	if err != nil {
		return Proceed, err
	}
	specific, err := parseDecision(r.HookSpecificOutput.PermissionDecision)
	if err != nil {
		return Proceed, err
	}

	if r.Continue != nil && !*r.Continue {
		return Halt, nil
	}
	return max(general, specific), nil
}

func parseDecision(word string) (Decision, error) {
	switch strings.ToLower(word) {
	case "", "accept", "continue":
		return Proceed, nil
	case "allow", "approve":
		return Allow, nil
	case "ask", "defer":
		return Ask, nil
	case "block", "deny", "revise":
		return Block, nil
	case "discard":
		return Halt, nil
	default:
		const advice = "use allow, ask or block, or for decide accept, revise or discard"
		return Proceed, fmt.Errorf("unknown decision %q; %s", word, advice)
	}
}

// applyTo sets the input and output that the reply gives, in place of any that out already has.
func (r rewrites) applyTo(out *Output) {
	if isGiven(r.UpdatedInput) {
		out.Input = r.UpdatedInput
	}
	if isGiven(r.UpdatedOutput) {
		var updated string
		if err := json.Unmarshal(r.UpdatedOutput, &updated); err != nil {
			updated = string(r.UpdatedOutput) // It is a structured answer, which stays JSON.
		}
		out.Output = &updated
	}
}

// isGiven reports whether a key is present and not null.
func isGiven(value json.RawMessage) bool {
	return value != nil && string(value) != "null"
}

// tidyMessage makes what a hook said valid text of a bounded size.
func tidyMessage(s string) string {
	return text.Abridge(text.Valid(strings.TrimSpace(s)), maxMessage)
}
