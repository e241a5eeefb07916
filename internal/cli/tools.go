package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/toolbox"
)

func (a *app) toolsCommand() *cobra.Command {
	listCmd := a.withToolbox(&cobra.Command{
		Use:     "list",
		Short:   "List the tools that a profile offers",
		Example: "  bamboo tools list --profile reviewer\n  bamboo tools list -o json | jq '.[].schema'",
		Args:    cobra.NoArgs,
	}, func(_ context.Context, box *toolbox.Toolbox, _ []string) error {
		return list(a, box.Gate.Tools.Specs(), "", func(t llm.ToolSpec) []string {
			sentence, _, _ := strings.Cut(t.Description, ". ")
			return []string{t.Name, strings.TrimSuffix(sentence, ".")}
		})
	})
	callCmd := a.withToolbox(&cobra.Command{
		Use:   "call NAME [JSON]",
		Short: "Make one call, as a model would, and print its output",
		Long:  "Make one call, as a model would, and print its output. The exit code is 1 if the call failed,\nand 4 if a rule, hook or guardrail denied it.",
		Example: `  bamboo tools call file_search '{"pattern": "func main", "glob": "*.go"}'
  bamboo tools call shell '{"command": "go version"}' -o json`,
		Args: cobra.RangeArgs(1, 2),
	}, a.callTool)
	return group("tools", "List and try an agent's tools, with no model", listCmd.Example+"\n"+callCmd.Example, listCmd, callCmd)
}

// withToolbox gives cmd the profile flags, and has it run with the profile's tools.
func (a *app) withToolbox(cmd *cobra.Command, run func(context.Context, *toolbox.Toolbox, []string) error) *cobra.Command {
	return a.withTools(cmd, nil, run)
}

func (a *app) withTools(cmd *cobra.Command, adjust func(*profile.Profile), run func(context.Context, *toolbox.Toolbox, []string) error) *cobra.Command {
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		source := f.source()
		source.Adjust = adjust
		c, err := load(source, a.warnings)
		if err != nil {
			return err
		}
		box, done, err := agent.OpenToolbox(c, agent.Options{Events: a.warnings, Approver: a.approver()})
		if err != nil {
			return err
		}
		defer done()
		ctx, cancel := loop.WithTimeout(cmd.Context(), box.Rights.Limits.Timeout)
		defer cancel()
		if err := box.StartServers(ctx, strings.Join(args[:min(len(args), 1)], "")); err != nil {
			return err
		}
		return run(ctx, box, args)
	}
	return cmd
}

// parseCall reads NAME [JSON] from a command line.
func parseCall(box *toolbox.Toolbox, args []string) (llm.Call, error) {
	call := llm.NewCall("call", args[0], strings.Join(args[1:], ""))
	if call.Malformed != "" {
		return call, usage(fmt.Errorf(`the arguments must be one JSON object, like '{"command": "ls"}', not %s`, text.Clip(call.Malformed, 100)))
	}
	_, err := box.Gate.Tools.Find(call.Name)
	return call, usage(err)
}

func (a *app) callTool(ctx context.Context, box *toolbox.Toolbox, args []string) error {
	call, err := parseCall(box, args)
	if err != nil {
		return err
	}
	made := box.Gate.Call(ctx, call).End
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := a.report(made, made.Output); err != nil || !made.IsError {
		return err
	}
	if made.AllowFlag != "" {
		a.ui().Warn("to allow this call, pass " + made.AllowFlag)
	}
	if made.Denied() {
		return exitCode(event.ExitBlocked)
	}
	return exitCode(event.ExitError)
}
