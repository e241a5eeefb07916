package hooks

import (
	"context"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
)

// FireForFiles follows [Set.Fire] for a call that changes several files, and adds to its outcome. Each file is given
// as calls of other tools that would make its change. A hook is shown the first of these that it is for.
//
// An objection to any file stands for the call, but a hook allows the call only by allowing every file.
func (s *Set) FireForFiles(ctx context.Context, in Input, files [][]llm.Call, outcome Outcome) Outcome {
	in.Run = s.Run
	in.applyRewrites(outcome.Output)

	for _, entry := range s.entries[in.Event] {
		if entry.isWatcher() {
			continue
		}
		allowed := 0
		for _, calls := range files {
			i := slices.IndexFunc(calls, entry.isFor)
			if i < 0 || outcome.Blocked() {
				continue
			}
			out := s.askAs(ctx, entry, in, calls[i], calls[i].Name)
			if out.Decision == Allow {
				allowed++
			}
			if out.Decision == Allow && allowed < len(files) {
				out.Decision = Proceed
			}
			if strings.Contains(outcome.Context, out.Context) {
				out.Context = ""
			}
			outcome.merge(entry, out)
			in.applyRewrites(out)
		}
	}
	return outcome
}

// FireForObjections shows a call that has been forwarded to the hooks of the tool that it was sent to, and adds to the
// outcome for the call that it became. They can block that or raise a question, but not allow it.
func (s *Set) FireForObjections(ctx context.Context, in Input, outcome Outcome) Outcome {
	in.Run = s.Run
	sent := llm.Call{Name: in.ToolName, Input: in.ToolInput}
	for _, entry := range s.entries[in.Event] {
		if entry.isWatcher() || !entry.isFor(sent) || outcome.Blocked() {
			continue
		}
		out := s.askAs(ctx, entry, in, sent, "a file tool")
		if out.Decision == Allow {
			out.Decision = Proceed
		}
		if strings.Contains(outcome.Context, out.Context) {
			out.Context = ""
		}
		outcome.merge(entry, out)
	}
	return outcome
}

// askAs asks a hook about a patch in the form of another call. If the hook rewrites that, the model is told what to
// use instead.
func (s *Set) askAs(ctx context.Context, entry Entry, in Input, call llm.Call, instead string) Output {
	in.ToolName = call.Name
	in.ToolAlias = ""
	in.ToolInput = call.Input
	out := s.ask(ctx, entry, &in)

	// There is no way back from the rewritten call to the patch, and it must not run as it was.
	if out.Input != nil && in.Event == PreToolUse && out.Decision < Block {
		out.Decision = Block
		out.Reason = "it rewrites the change, which cannot be done to a patch; use " + instead
	}
	out.Input = nil
	return out
}

// isFor reports whether the entry's matcher selects a call's tool, also by Claude Code's name for it.
func (e Entry) isFor(call llm.Call) bool {
	claude, ok := e.Hook.(*Claude)
	if !ok {
		return e.matches(call.Name)
	}
	isNotification := claude.event == claudeNotification // A person is told once, of the call as a whole.
	return !isNotification && (claude.matches(call.Name) || claude.matches(claudeTools[call.Name].name))
}
