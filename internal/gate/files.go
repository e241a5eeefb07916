package gate

import (
	"bytes"
	"context"
	"fmt"

	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/tools"
)

// admitAsSent lets the guards of the tool that has forwarded a call object to it. They cannot allow it.
func (g *Gate) admitAsSent(ctx context.Context, pending *pendingCall, action *tools.Action) error {
	if pending.sent.Name == "" {
		return nil
	}
	action.SentTo = pending.sent.Name
	outcome := g.Hooks.FireForObjections(ctx, g.hookInput(hooks.PreToolUse, pending.sent), pending.preHooks)
	if err := pending.notePreHooks(outcome); err != nil {
		return err
	}
	if _, blocked := g.screenAs(pending.sent.Name, pending.sent); blocked != nil {
		return pending.halt(blocked)
	}
	return nil
}

// admitFiles takes each of an action's files past the preToolUse hooks and the input guardrails.
func (g *Gate) admitFiles(ctx context.Context, pending *pendingCall, action *tools.Action) error {
	outcome := g.fireForFiles(ctx, g.hookInput(hooks.PreToolUse, pending.call), action.Files, pending.preHooks)
	if err := pending.notePreHooks(outcome); err != nil {
		return err
	}
	return g.screenFiles(pending, action)
}

// fireForFiles shows each of an action's files to the hooks that were written for a call on one, and adds to the
// outcome for the whole call.
func (g *Gate) fireForFiles(
	ctx context.Context, input hooks.Input, changed []tools.File, outcome hooks.Outcome,
) hooks.Outcome {
	var files [][]llm.Call
	for _, file := range changed {
		// A hook that comes after a change expects the file to be there, as a formatter does.
		if !file.Removed || input.Event != hooks.PostToolUse {
			files = append(files, file.Calls)
		}
	}
	if len(files) == 0 {
		return outcome
	}
	return g.Hooks.FireForFiles(ctx, input, files, outcome)
}

// screenFiles shows the input guardrails each file's path and text by themselves. A pattern that is tied to the start
// of a line, or spans several, would not match them in a patch.
func (g *Gate) screenFiles(pending *pendingCall, action *tools.Action) error {
	for _, file := range action.Files {
		for _, call := range file.Calls {
			screened, blocked := g.screenAs(call.Name, call)
			if blocked != nil {
				return pending.halt(blocked)
			}
			if !bytes.Equal(screened.Input, call.Input) {
				return fmt.Errorf("not run: a guardrail rewrites part of this, which cannot be done to a patch; use %s",
					call.Name)
			}
		}
	}
	return nil
}
