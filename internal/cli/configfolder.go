package cli

import (
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/paths"
)

// configFolderFlags choose the folder in which a command writes config: the workspace's, or the user's own.
type configFolderFlags struct {
	profile *profileFlags
	user    bool
}

// newConfigFolderFlags adds --cwd, and --user with the given help.
func newConfigFolderFlags(flags *pflag.FlagSet, userHelp string) *configFolderFlags {
	f := &configFolderFlags{profile: workspaceFlag(flags)}
	flags.BoolVar(&f.user, "user", false, userHelp)
	return f
}

// dir returns the chosen folder, which need not exist. A wrong --cwd is an error even with --user.
func (f *configFolderFlags) dir() (string, error) {
	workspace, err := f.profile.workspace()
	if err != nil {
		return "", err
	}
	if f.user {
		return paths.Config(), nil
	}
	return filepath.Join(workspace, ".bamboo"), nil
}
