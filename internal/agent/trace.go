package agent

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools/shell"
	"github.com/bamboo/bamboo/internal/trace"
)

// turnSpans are those of the latest turn, and are nil unless that is traced. They are atomic because a turn that has
// been abandoned may wake at any moment.
type turnSpans struct {
	whole atomic.Pointer[trace.Span]
	// handedTo is that of the role which has taken the turn over, if one has.
	handedTo atomic.Pointer[trace.Span]
}

// inTurn returns a context whose work is part of the turn as a whole.
func (s *turnSpans) inTurn(ctx context.Context) context.Context {
	return trace.WithSpan(ctx, s.whole.Load())
}

// inRole returns a context whose work is that of the role which holds the turn.
func (s *turnSpans) inRole(ctx context.Context) context.Context {
	return trace.WithSpan(ctx, s.handedTo.Load())
}

// traced is [Agent.watched] within the turn's span, which lasts over all the steps of a turn that is taken in steps.
func (a *Agent) traced(ctx context.Context, work func(context.Context) (*event.Result, error)) (*event.Result, error) {
	if !a.Stepping() && !a.watch.isAbandoned() {
		a.startTurnSpan(ctx)
	}
	ctx = a.spans.inTurn(ctx)

	result, err := a.watched(ctx, func() (*event.Result, error) { return work(ctx) })
	if result != nil {
		a.spans.handedTo.Swap(nil).EndWith(result)
		a.spans.whole.Load().EndTurn(result)
	}
	return result, err
}

func (a *Agent) startTurnSpan(ctx context.Context) {
	described := a.describeRole()
	if len(a.session.holder) == 0 {
		described.Name = cmp.Or(a.options.TracedAs, described.Name)
	}
	_, span := trace.StartAgent(trace.Enable(ctx, a.first.IsTraced()), described)
	if paused := a.options.Paused; paused != nil {
		span.LinkTo(paused.TraceParent)
	}
	a.spans.whole.Store(span)
}

// traceHandoff gives the role that has just taken over a span of its own, within the turn's.
func (a *Agent) traceHandoff(ctx context.Context) {
	_, span := trace.StartAgent(a.spans.inTurn(ctx), a.describeRole())
	a.spans.handedTo.Swap(span).End("")
}

func (a *Agent) describeRole() trace.Agent {
	return trace.Agent{
		Name:    a.role.config.Name,
		Session: a.session.id,
		Model:   a.role.model().Name,
		Origin:  a.options.Origin,
		Job:     a.options.Job,
		Hide:    a.traceFilter(a.role).Hide,
	}
}

// traceFilter keeps from a collector what a role's guardrails and hooks may yet block or rewrite. A request's span ends
// before they have seen its reply.
func (a *Agent) traceFilter(r *role) trace.Filter {
	guards := r.toolbox.Gate
	filter := trace.Filter{
		Hide:           guards.Hide,
		OmitsArguments: len(guards.Guardrails) > 0,
		OmitsReply:     r.hooks().HasDecidingHook(hooks.PostModel) || r.hooks().HasDecidingHook(hooks.Decide),
	}
	if a.options.Parent != nil {
		// What a sub-agent says becomes the output of its parent's call, whose guardrails it has too.
		filter.Hide = func(content string) string {
			redacted, err := guards.Redact("agent", content)
			if err != nil {
				return secret.Mask
			}
			return redacted
		}
	}
	return filter
}

// traceFailedStart gives a span to a run that has not come as far as a turn.
func traceFailedStart(ctx context.Context, c *config.Config, options Options, err error) {
	_, span := trace.StartAgent(trace.Enable(ctx, c.IsTraced()), trace.Agent{
		Name:   cmp.Or(options.TracedAs, c.Name),
		Model:  c.Profile.Model,
		Origin: options.Origin,
		Job:    options.Job,
	})
	span.EndWith(event.NewResult(err))
}

// runCheck runs the verify command within a span of its own.
func (a *Agent) runCheck(ctx context.Context, line string, confined bool) (shell.Exit, error) {
	ctx, span := trace.Start(ctx, "verify", "")
	exit, err := a.role.toolbox.RunCheck(ctx, line, confined)
	switch {
	case ctx.Err() != nil:
		span.End("interrupted")
	case err != nil:
		span.End(trace.ErrorType(event.NewResult(err)))
	case exit.OK():
		span.SetInt("process.exit.code", exit.Code)
		span.End("")
	default:
		span.SetInt("process.exit.code", exit.Code)
		span.End("exit_code")
	}
	return exit, err
}
