package temporal

import (
	"context"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/bamboo/bamboo/internal/trace"
)

// traceHeader carries the sender's span beside an order. A worker refuses an order with a field that it does not know,
// but ignores such a header.
const traceHeader = "bamboo.trace"

// traceHeaderKey is that of the header's payload in the context of a workflow or an activity.
type traceHeaderKey struct{}

// tracePropagator is a [workflow.ContextPropagator] that passes the header from the sender to the activity, unread.
type tracePropagator struct{}

func (tracePropagator) Inject(ctx context.Context, headers workflow.HeaderWriter) error {
	meta := trace.Meta(ctx)
	if meta == nil {
		return nil
	}
	payload, err := converter.GetDefaultDataConverter().ToPayload(meta)
	if err != nil {
		return err
	}
	headers.Set(traceHeader, payload)
	return nil
}

func (tracePropagator) ExtractToWorkflow(
	ctx workflow.Context, headers workflow.HeaderReader,
) (workflow.Context, error) {
	if payload, found := headers.Get(traceHeader); found {
		ctx = workflow.WithValue(ctx, traceHeaderKey{}, payload)
	}
	return ctx, nil
}

func (tracePropagator) InjectFromWorkflow(ctx workflow.Context, headers workflow.HeaderWriter) error {
	if payload, found := ctx.Value(traceHeaderKey{}).(*common.Payload); found {
		headers.Set(traceHeader, payload)
	}
	return nil
}

func (tracePropagator) Extract(ctx context.Context, headers workflow.HeaderReader) (context.Context, error) {
	if payload, found := headers.Get(traceHeader); found {
		ctx = context.WithValue(ctx, traceHeaderKey{}, payload)
	}
	return ctx, nil
}

// withSendersSpan makes the span that came with an activity, if one did, the parent of the work in ctx.
func withSendersSpan(ctx, activityCtx context.Context) context.Context {
	payload, found := activityCtx.Value(traceHeaderKey{}).(*common.Payload)
	if !found {
		return ctx
	}
	var meta map[string]any
	if err := converter.GetDefaultDataConverter().FromPayload(payload, &meta); err != nil {
		return ctx // A malformed parent is ignored, here as anywhere.
	}
	return trace.WithParentFromMeta(ctx, meta)
}
