package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/foreign"
)

func (a *app) trustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this folder's config run commands and change settings",
		Long: `Until they are trusted, a folder's .bamboo, .claude, .agents and MCP files can only add deny and ask
rules. Read them first: hooks and MCP servers run outside the sandbox. Trust in each lasts until it changes.`,
		Example: "  bamboo trust\n  bamboo trust --revoke",
		Args:    cobra.NoArgs,
	}
	f := workspaceFlag(cmd.Flags())
	revoke := cmd.Flags().Bool("revoke", false, "take the trust back")
	cmd.RunE = func(*cobra.Command, []string) error {
		workspace, err := f.workspace()
		if err != nil {
			return err
		}
		files, said := []string{}, "there is nothing to trust in this folder"
		for _, place := range foreign.Places(workspace) {
			var covered []string
			if said = "trusted until one of these changes:"; *revoke {
				said, err = "no longer trusted", place.Distrust()
			} else {
				covered, err = place.Trust()
			}
			if err != nil {
				return err
			}
			files = append(files, covered...)
		}
		return a.report(struct {
			Trusted bool     `json:"trusted"`
			Files   []string `json:"files"`
		}{len(files) > 0, files}, strings.Join(append([]string{said}, files...), "\n  "))
	}
	return cmd
}
