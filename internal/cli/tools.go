package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/toolbox"
	"github.com/bamboo/bamboo/internal/trace"
	"github.com/bamboo/bamboo/internal/undo"
)

func (a *app) toolsCommand() *cobra.Command {
	listCmd := a.toolsListCommand()
	callCmd := a.toolsCallCommand()
	example := listCmd.Example + "\n" + callCmd.Example
	return group("tools", "List and try an agent's tools, with no model", example, listCmd, callCmd)
}

func (a *app) toolsListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the tools that a profile offers",
		Example: `  bamboo tools list --profile reviewer
  bamboo tools list -o json | jq '.[].schema'`,
		Args: cobra.NoArgs,
	}
	return a.withToolbox(cmd, a.listTools)
}

func (a *app) listTools(_ context.Context, box *toolbox.Toolbox, _ []string) error {
	return list(a, box.Gate.Tools.Specs(), "", toolCells)
}

func toolCells(tool llm.ToolSpec) []string {
	firstSentence, _, _ := strings.Cut(tool.Description, ". ")
	return []string{tool.Name, strings.TrimSuffix(firstSentence, ".")}
}

func (a *app) toolsCallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "call NAME [JSON]",
		Short: "Make one call, as a model would, and print its output",
		Long: `Make one call, as a model would, and print its output. The exit code is 1 if the call failed,
and 4 if a rule, hook or guardrail denied it.`,
		Example: `  bamboo tools call file_search '{"pattern": "func main", "glob": "*.go"}'
  bamboo tools call shell '{"command": "go version"}' -o json`,
		Args: cobra.RangeArgs(1, 2),
	}
	return a.withToolbox(cmd, a.callTool)
}

func (a *app) callTool(ctx context.Context, box *toolbox.Toolbox, args []string) error {
	call, err := parseCall(box, args)
	if err != nil {
		return err
	}
	box.Gate.Undo = undo.WithoutSnapshot()
	result := box.Gate.Call(trace.Enable(ctx, box.Config.IsTraced()), call).End
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}

	if err := a.report(result, result.Output); err != nil {
		return err
	}
	if !result.IsError {
		return nil
	}
	if result.AllowFlag != "" {
		a.ui().Warn("to allow this call, pass " + result.AllowFlag)
	}
	if result.Denied() {
		return exitCode(event.ExitBlocked)
	}
	return exitCode(event.ExitError)
}

// parseCall reads NAME [JSON] from a command line. The toolbox must have a tool of that name.
func parseCall(box *toolbox.Toolbox, args []string) (llm.Call, error) {
	call := llm.NewCall("call", args[0], optionalArg(args, 1))
	if text.TooDeep([]byte(call.Malformed)) {
		return llm.Call{}, usage(fmt.Errorf("cannot use the JSON: %w", text.ErrTooDeep))
	}
	meant, unclear := box.Gate.Normalize(call)
	if meant.Malformed != "" && unclear == nil {
		given := text.Clip(call.Malformed, 100)
		err := fmt.Errorf(`the arguments must be one JSON object, like '{"command": "ls"}', not %s`, given)
		return llm.Call{}, usage(err)
	}
	if _, err := box.Gate.Tools.Find(meant.Name); err != nil {
		return llm.Call{}, usage(cmp.Or(unclear, err))
	}
	return call, nil
}

// toolboxFunc is the run function of a command that uses a profile's tools without a model.
type toolboxFunc func(ctx context.Context, box *toolbox.Toolbox, args []string) error

// withToolbox gives cmd the profile flags, and has it call run with the profile's tools.
func (a *app) withToolbox(cmd *cobra.Command, run toolboxFunc) *cobra.Command {
	return a.withAdjustedToolbox(cmd, nil, run)
}

// withAdjustedToolbox is [app.withToolbox] with a change to the profile, which adjust makes as it is loaded.
func (a *app) withAdjustedToolbox(cmd *cobra.Command, adjust func(*profile.Profile), run toolboxFunc) *cobra.Command {
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		source := f.source()
		source.Adjust = adjust
		return a.runWithToolbox(cmd.Context(), source, args, run)
	}
	return cmd
}

// runWithToolbox opens the toolbox of a profile, and calls run within the profile's time limit.
func (a *app) runWithToolbox(ctx context.Context, source config.Source, args []string, run toolboxFunc) error {
	ctx, c, err := a.loadInTime(ctx, source, a.warnings)
	if err != nil {
		return err
	}
	box, closeBox, err := agent.OpenToolbox(c, agent.Options{Events: a.warnings, Approver: a.approver()})
	if err != nil {
		return err
	}
	defer closeBox()

	// A command that names a tool does so first, and needs no MCP server but that tool's.
	toolName := optionalArg(args, 0)
	if err := box.StartServers(ctx, toolName); err != nil {
		return err
	}
	return run(ctx, box, args)
}
