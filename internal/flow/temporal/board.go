package temporal

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"

	"github.com/bamboo/bamboo/internal/flow"
)

const (
	postSignal = "post"
	sinceQuery = "since"
	// boardLifetime ends a board whose run was killed.
	boardLifetime = 7 * 24 * time.Hour
)

// board is a [flow.Board] in a workflow, which the first message starts. Reading is a query, and adds nothing to its history.
type board struct {
	client client.Client
	queue  string
}

func boardID(run string) string { return "bamboo/" + run + "/messages" }

func (b board) Post(ctx context.Context, run string, m flow.Message) error {
	_, err := b.client.SignalWithStartWorkflow(ctx, boardID(run), postSignal, m, client.StartWorkflowOptions{TaskQueue: b.queue, WorkflowExecutionTimeout: boardLifetime}, boardWorkflow)
	return err
}

func (b board) Since(ctx context.Context, run string, seen int) (messages []flow.Message, err error) {
	answer, err := b.client.QueryWorkflow(ctx, boardID(run), "", sinceQuery, seen)
	if _, none := errors.AsType[*serviceerror.NotFound](err); none {
		return nil, nil
	} else if err == nil {
		err = answer.Get(&messages)
	}
	return messages, err
}

func keepBoard(ctx workflow.Context) error {
	var messages []flow.Message
	err := workflow.SetQueryHandler(ctx, sinceQuery, func(seen int) ([]flow.Message, error) { return messages[min(seen, len(messages)):], nil })
	for posts := workflow.GetSignalChannel(ctx, postSignal); err == nil; {
		var m flow.Message
		if posts.Receive(ctx, &m); len(messages) < flow.MaxMessages {
			messages = append(messages, m)
		}
	}
	return err
}
