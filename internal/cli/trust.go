package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/profile"
)

func (a *app) trustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this folder's .bamboo config run commands and change settings",
		Long: `Until it is trusted, a folder's own config can only add deny and ask rules. Read it first:
its hooks run outside the sandbox. Trust lasts until any of its files changes.`,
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
		files, said := []string{}, "no .bamboo folder is here, so there is nothing to trust"
		for _, project := range profile.Projects(workspace) {
			var covered map[string]string
			if said = "trusted until one of these changes:"; *revoke {
				said, err = "no longer trusted", profile.Distrust(project)
			} else {
				covered, err = profile.Trust(project)
			}
			if err != nil {
				return err
			}
			files = append(files, slices.Sorted(maps.Keys(covered))...)
		}
		return a.report(struct {
			Trusted bool     `json:"trusted"`
			Files   []string `json:"files"`
		}{len(files) > 0, files}, strings.Join(append([]string{said}, files...), "\n  "))
	}
	return cmd
}
