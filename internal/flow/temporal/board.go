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

// board is a [flow.Board] in a workflow, which the first message starts. Reading is a query, and adds nothing
// to the workflow's history.
type board struct {
	client client.Client
	queue  string
}

func boardID(run string) string { return "bamboo/" + run + "/messages" }

func (b board) Post(ctx context.Context, run string, message flow.Message) error {
	options := client.StartWorkflowOptions{TaskQueue: b.queue, WorkflowExecutionTimeout: boardLifetime}
	_, err := b.client.SignalWithStartWorkflow(ctx, boardID(run), postSignal, message, options, boardWorkflow)
	return err
}

func (b board) Since(ctx context.Context, run string, seen int) ([]flow.Message, error) {
	answer, err := b.client.QueryWorkflow(ctx, boardID(run), "", sinceQuery, seen)
	if _, nothingPosted := errors.AsType[*serviceerror.NotFound](err); nothingPosted {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	var messages []flow.Message
	if err := answer.Get(&messages); err != nil {
		return nil, err
	}
	return messages, nil
}

// keepBoard is the workflow of a board. It runs until it is terminated, or its lifetime is over.
func keepBoard(ctx workflow.Context) error {
	var messages []flow.Message
	since := func(seen int) ([]flow.Message, error) {
		return messages[min(seen, len(messages)):], nil
	}
	if err := workflow.SetQueryHandler(ctx, sinceQuery, since); err != nil {
		return err
	}

	posts := workflow.GetSignalChannel(ctx, postSignal)
	for {
		var message flow.Message
		posts.Receive(ctx, &message)
		if len(messages) < flow.MaxMessages {
			messages = append(messages, message)
		}
	}
}
