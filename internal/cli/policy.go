package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/toolbox"
)

func (a *app) policyCommand() *cobra.Command {
	check := a.withToolbox(&cobra.Command{
		Use:   "check NAME [JSON]",
		Short: "Say whether a call would be allowed, asked about or denied, and by which rule",
		Long:  "Print allow, ask or deny, then the rule that decided. Nothing is run, hooks included.",
		Example: `  bamboo policy check shell '{"command": "git push"}'
  bamboo policy check file_read '{"file_path": ".env"}' --deny 'read(.env)' -o json`,
		Args: cobra.RangeArgs(1, 2),
	}, a.checkPolicy)
	return group("policy", "Test permission rules", check.Example, check)
}

func (a *app) checkPolicy(_ context.Context, box *toolbox.Toolbox, args []string) error {
	call, err := parseCall(box, args)
	if err != nil {
		return err
	}
	d, err := box.Gate.Judge(call)
	if err != nil {
		return usage(err)
	}
	plain := d.Verdict.String() + " " + d.Rule
	if d.Source != "" {
		plain += " (" + d.Source + ")"
	}
	if d.Flag != "" {
		plain += "\nto lift this: " + d.Flag
	}
	return a.report(struct {
		Decision  string `json:"decision"`
		Rule      string `json:"rule"`
		Source    string `json:"source"`
		AllowFlag string `json:"allow_flag"`
	}{d.Verdict.String(), d.Rule, d.Source, d.Flag}, plain)
}
