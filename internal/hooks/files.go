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
			out := s.handleFile(ctx, entry, in, calls[i])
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

func (s *Set) handleFile(ctx context.Context, entry Entry, in Input, call llm.Call) Output {
	in.ToolName = call.Name
	in.ToolAlias = ""
	in.ToolInput = call.Input
	out := s.ask(ctx, entry, &in)

	// There is no way back from the rewritten call to the patch, and it must not run as it was.
	if out.Input != nil && in.Event == PreToolUse && out.Decision < Block {
		out.Decision = Block
		out.Reason = "it rewrites the change, which cannot be done to a patch; use " + call.Name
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
