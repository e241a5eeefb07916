package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/trace"
	"github.com/bamboo/bamboo/internal/ui"
)

// mcpOrigin marks the sessions that were started for an MCP client.
const mcpOrigin = "mcp"

func (a *app) mcpServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Offer this agent as an MCP tool, on standard input and output",
		Long:    "Offer a profile's agent as the tool `run`. Nobody can be asked, so what needs an approval is denied.",
		Example: "  bamboo mcp serve --profile reviewer",
		Args:    cobra.NoArgs,
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.serveMCP(cmd.Context(), f)
	}
	return cmd
}

func (a *app) serveMCP(ctx context.Context, f *profileFlags) error {
	// Standard output belongs to the protocol. In the other formats an error would be printed there.
	a.output = ui.FormatText

	c, err := a.loadCheckedProfile(f)
	if err != nil {
		return err
	}
	shared := agent.NewShared(c.Workspace)
	defer shared.Close()

	run := func(call context.Context, task mcp.Task, sink event.Sink) *event.Result {
		// A task descends from the command's context, so that it ends with a signal's cause. The client's
		// cancelling of its call counts as an interrupt.
		taskCtx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		stopWatching := context.AfterFunc(call, func() { cancel(event.ErrInterrupted) })
		defer stopWatching()

		return runMCPTask(trace.WithParentFromMeta(taskCtx, task.Meta), c, shared, task, sink)
	}
	return mcp.Serve(ctx, os.Stdin, a.ui().Out, c.Profile.Description, run)
}

func runMCPTask(
	ctx context.Context,
	c *config.Config,
	shared *agent.Shared,
	task mcp.Task,
	sink event.Sink,
) *event.Result {
	// A client must not read the user's own sessions by resuming them.
	if task.Session != "" && journal.Describe(task.Session).Origin != mcpOrigin {
		return event.NewResult(usage(fmt.Errorf("%q is not the session of an earlier result", task.Session)))
	}

	options := agent.Options{
		Events: sink,
		Resume: task.Session,
		Origin: mcpOrigin,
		Shared: shared,
	}
	return agent.Once(ctx, c, options, compose.Message(task.Prompt))
}
