package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/toolbox"
	"github.com/bamboo/bamboo/internal/undo"
)

func (a *app) policyCommand() *cobra.Command {
	check := a.policyCheckCommand()
	return group("policy", "Test permission rules", check.Example, check)
}

// checkedCall is the output of `policy check`.
type checkedCall struct {
	// Decision is allow, ask or deny.
	Decision  string `json:"decision"`
	Rule      string `json:"rule"`
	Source    string `json:"source"`
	AllowFlag string `json:"allow_flag"`
	// Detail says more about a built-in rule, such as which file would be lost.
	Detail string `json:"detail,omitempty"`
}

func (c checkedCall) String() string {
	plain := c.Decision + " " + c.Rule
	if c.Source != "" {
		plain += " (" + c.Source + ")"
	}
	if c.Detail != "" {
		plain += "\n" + c.Detail
	}
	if c.AllowFlag != "" {
		plain += "\nto lift this: " + c.AllowFlag
	}
	return plain
}

func (a *app) policyCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check NAME [JSON]",
		Short: "Say whether a call would be allowed, asked about or denied, and by which rule",
		Long:  "Print allow, ask or deny, then the rule that decided. Nothing is run, hooks included.",
		Example: `  bamboo policy check shell '{"command": "git push"}'
  bamboo policy check file_read '{"file_path": ".env"}' --deny 'read(.env)' -o json`,
		Args: cobra.RangeArgs(1, 2),
	}
	noSession := cmd.Flags().Bool("no-session", false, "answer for a run that saves nothing, and so cannot be undone")
	return a.withToolbox(cmd, func(ctx context.Context, box *toolbox.Toolbox, args []string) error {
		if !*noSession {
			box.Gate.Undo = undo.Forecast(ctx, box.Config.Workspace)
		}
		return a.checkPolicy(box, args)
	})
}

func (a *app) checkPolicy(box *toolbox.Toolbox, args []string) error {
	call, err := parseCall(box, args)
	if err != nil {
		return err
	}
	decision, err := box.Gate.JudgeMeant(call)
	if err != nil {
		return usage(err)
	}

	checked := checkedCall{
		Decision:  decision.Verdict.String(),
		Rule:      decision.Rule,
		Source:    decision.Source,
		AllowFlag: decision.Flag,
		Detail:    decision.Detail,
	}
	return a.report(checked, checked.String())
}
