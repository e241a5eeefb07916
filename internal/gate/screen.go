package gate

import (
	"cmp"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// Screen passes a call's arguments through the input guardrails. If one blocks it, the call comes back unchanged.
func (g *Gate) Screen(call llm.Call) (llm.Call, *event.Stop) {
	if len(g.Guardrails) == 0 {
		return call, nil
	}
	// Even a call that is unclear is stored.
	sent, _ := g.Normalize(call)
	meant, _ := g.Meant(call)
	screened, blocked := g.screenAs(meant.Name, call)
	if blocked == nil && sent.Name != meant.Name {
		screened, blocked = g.screenAs(sent.Name, screened)
	}
	if blocked != nil {
		return call, blocked
	}
	return screened, nil
}

func (g *Gate) screenAs(tool string, call llm.Call) (llm.Call, *event.Stop) {
	var blocked *event.Stop
	check := func(argument string) string {
		checked, err := g.Guardrails.Check(tool, tools.OnInput, argument)
		if err != nil && blocked == nil {
			blocked = guardrailStop(err)
		}
		return checked
	}

	screened := call
	screened.Input = text.MapJSON(call.Input, check)
	screened.Malformed = check(call.Malformed)
	if blocked != nil {
		return call, blocked
	}
	return screened, nil
}

// Hide masks secrets in a text that may come before the first call has searched for them, such as a hook's.
func (g *Gate) Hide(content string) string {
	g.Finder.Search()
	return g.Secrets.Hide(content)
}

// Redact masks secrets in a tool's output and applies the output guardrails. Its error ends the turn.
func (g *Gate) Redact(tool, output string) (string, error) {
	return g.redactOrFail(tool, output, g.Hide)
}

// RedactDeclared is [Gate.Redact] for a file whose own secrets the user has allowed to be read.
func (g *Gate) RedactDeclared(tool, output string) (string, error) {
	return g.redactOrFail(tool, output, g.Secrets.HideDeclared)
}

// RedactPatch is [Gate.Redact] for a patch that is to be applied. A found secret stays if the files had it before,
// since the patch would otherwise not fit them, or would put the mask in its place.
func (g *Gate) RedactPatch(tool, patch string) (string, error) {
	var before strings.Builder
	for line := range strings.Lines(patch) {
		if !strings.HasPrefix(line, "+") {
			before.WriteString(line)
		}
	}
	g.Finder.Refresh()
	hide := func(content string) string { return g.Secrets.HideUnlessIn(content, before.String()) }
	return g.redactOrFail(tool, patch, hide)
}

func (g *Gate) redactOrFail(tool, output string, hide hider) (string, error) {
	output, blocked := g.redact(tool, output, hide)
	if blocked != nil {
		return "", blocked
	}
	return output, nil
}

// Clean makes output that no tool returned, such as a check's, fit to show and to store.
func (g *Gate) Clean(tool, output string, limit int) (string, error) {
	result := tools.Result{Text: output}
	if blocked := g.redactResult(tool, &result, g.Hide); blocked != nil {
		return "", blocked
	}
	trimmed, _ := g.trim(result.Text, min(limit, g.MaxOutput))
	return trimmed, nil
}

func (g *Gate) redact(tool, output string, hide hider) (string, *event.Stop) {
	output, err := g.Guardrails.Check(tool, tools.OnOutput, hide(output))
	if err != nil {
		return "", guardrailStop(err)
	}
	return output, nil
}

// redactResult redacts every text of a result in place.
func (g *Gate) redactResult(tool string, result *tools.Result, hide hider) *event.Stop {
	texts := []*string{&result.Text, &result.Diff}
	for i := range result.After {
		texts = append(texts, &result.After[i].Text)
	}
	for _, content := range texts {
		if *content == "" {
			continue
		}
		redacted, blocked := g.redact(tool, text.Valid(*content), hide)
		if blocked != nil {
			return blocked
		}
		*content = redacted
	}

	if result.Data != nil {
		result.Data = text.MapJSON(result.Data, func(value string) string {
			redacted, _ := g.redact(tool, value, hide) // What a guardrail blocks comes back empty.
			return redacted
		})
	}
	return nil
}

// trim must come after redaction, since it stores the whole of what it cuts.
func (g *Gate) trim(output string, limit int) (string, *event.Cut) {
	return tools.Trim(cmp.Or(output, "[no output]"), limit, g.SpillDir)
}

func guardrailStop(err error) *event.Stop {
	return &event.Stop{Reason: event.ReasonGuardrail, Message: err.Error()}
}
