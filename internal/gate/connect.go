package gate

import (
	"context"
	"errors"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
)

// CanAsk reports whether a person or a hook is there to answer a question.
func (g *Gate) CanAsk() bool { return g.Approver != nil || g.Hooks.HasDecidingHook(hooks.Asking) }

// AskAboutConnection puts the question that a running command has raised by reaching for a host.
// It returns an error that gives the reason, unless the connection is approved.
func (g *Gate) AskAboutConnection(ctx context.Context, question event.PermissionRequest) error {
	g.QuestionLock.Lock()
	defer g.QuestionLock.Unlock()

	answer := Approval{Unanswered: true}
	if ctx.Err() == nil {
		question.Preview = g.Secrets.Hide(question.Preview)
		g.Emit(question)
		answer = g.answer(ctx, question, nil)
	}
	switch {
	case answer.Unanswered || ctx.Err() != nil:
		return errors.New(question.Reason)
	case !answer.Allow:
		return rejectedByUser(answer.Reason)
	}

	if answer.Always && len(question.Always) > 0 {
		g.Remember(question.Always)
	}
	return nil
}
