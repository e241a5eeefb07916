package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/profile"
)

// trustState is the output of `trust`.
type trustState struct {
	Trusted bool `json:"trusted"`
	// Files are those that the trust covers.
	Files []string `json:"files"`
}

func (a *app) trustCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let this folder's config run commands and change settings",
		Long: `Until they are trusted, a folder's .bamboo, and other agents' settings, skills and MCP files, can only
add deny and ask rules. Read them first: hooks and MCP servers run outside the sandbox. Trust in each lasts
until it changes.`,
		Example: `  bamboo trust
  bamboo trust --revoke`,
		Args: cobra.NoArgs,
	}
	f := workspaceFlag(cmd.Flags())
	revoke := cmd.Flags().Bool("revoke", false, "take the trust back")
	cmd.RunE = func(*cobra.Command, []string) error {
		return a.changeTrust(f, *revoke)
	}
	return cmd
}

func (a *app) changeTrust(f *profileFlags, revoke bool) error {
	workspace, err := f.workspace()
	if err != nil {
		return err
	}

	places := foreign.Places(workspace)
	switch {
	case len(places) == 0:
		return a.reportTrust("there is nothing to trust in this folder", nil)
	case revoke:
		return a.revokeTrust(places)
	default:
		return a.grantTrust(places)
	}
}

func (a *app) grantTrust(places []profile.Place) error {
	var files []string
	for _, place := range places {
		covered, err := place.Trust()
		if err != nil {
			return err
		}
		files = append(files, covered...)
	}
	return a.reportTrust("trusted until one of these changes:", files)
}

func (a *app) revokeTrust(places []profile.Place) error {
	for _, place := range places {
		if err := place.Distrust(); err != nil {
			return err
		}
	}
	return a.reportTrust("no longer trusted", nil)
}

// reportTrust prints the heading, with the files that are now trusted indented below it.
func (a *app) reportTrust(heading string, files []string) error {
	if files == nil {
		files = []string{} // It is an array in JSON even when empty.
	}
	lines := append([]string{heading}, files...)
	return a.report(trustState{Trusted: len(files) > 0, Files: files}, strings.Join(lines, "\n  "))
}
