package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/configs"
	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/profile"
)

func (a *app) profileCommand() *cobra.Command {
	const example = `  bamboo profile list
  bamboo profile show reviewer
  bamboo profile check ci.yaml`
	return group("profile", "List, inspect, check and create profiles", example,
		a.profileListCommand(),
		a.profileShowCommand(),
		a.profileCheckCommand(),
		a.profileInitCommand(),
		a.profileSchemaCommand(),
	)
}

func (a *app) profileListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the profiles that can be used by name",
		Example: "  bamboo profile list -o json",
		Args:    cobra.NoArgs,
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(*cobra.Command, []string) error {
		return a.listProfiles(f)
	}
	return cmd
}

func (a *app) listProfiles(f *profileFlags) error {
	workspace, err := f.workspace()
	if err != nil {
		return err
	}
	entries := profile.List(f.source().Layers(workspace))
	return list(a, entries, "NAME, SOURCE, DESCRIPTION", profileCells)
}

func profileCells(entry profile.Entry) []string {
	return []string{entry.Name, entry.Path, entry.Description}
}

func (a *app) profileShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show [NAME|FILE]",
		Short: "Print a profile with every layer merged in and its secrets masked",
		Example: `  bamboo profile show ops
  bamboo profile show --max-cost 2 -o json | jq .limits`,
		Args: cobra.MaximumNArgs(1),
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.showProfile(f, args)
	}
	return cmd
}

func (a *app) showProfile(f *profileFlags, args []string) error {
	if len(args) > 0 {
		f.name = args[0]
	}
	c, err := f.load(a.warnings)
	if err != nil {
		return err
	}

	asJSON, err := c.Profile.JSON(c.Secrets())
	if err != nil {
		return err
	}
	asYAML, err := profile.ToYAML(asJSON)
	if err != nil {
		return err
	}
	return a.report(json.RawMessage(asJSON), asYAML)
}

// checkedProfile is the output of `profile check` for a profile that is right.
type checkedProfile struct {
	Status string   `json:"status"`
	Files  []string `json:"files"`
}

func (a *app) profileCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check FILE",
		Short:   "Check a profile; the exit code is 2 if it is wrong",
		Example: "  bamboo profile check .bamboo/config.yaml",
		Args:    cobra.ExactArgs(1),
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.checkProfile(f, args[0])
	}
	return cmd
}

func (a *app) checkProfile(f *profileFlags, name string) error {
	f.name = preferLocalFile(name)
	c, err := a.loadCheckedProfile(f)
	if err != nil {
		return err
	}
	return a.report(checkedProfile{Status: "ok", Files: c.Profile.Files}, name+": ok")
}

// preferLocalFile turns a bare name into a path if the current folder has such a file, so that it is not
// looked up as the name of a profile.
func preferLocalFile(name string) string {
	if filepath.Base(name) != name {
		return name
	}
	info, err := os.Stat(name)
	if err != nil || info.IsDir() {
		return name
	}
	return "./" + name
}

// loadCheckedProfile loads a profile, and checks that an agent could be made from it.
func (a *app) loadCheckedProfile(f *profileFlags) (*config.Config, error) {
	c, err := f.load(a.warnings)
	if err != nil {
		return nil, err
	}
	if err := agent.Check(c, agent.Options{Events: a.warnings}); err != nil {
		return nil, err
	}
	return c, nil
}

// starterProfile is what `profile init` writes.
const starterProfile = `# A bamboo profile. "bamboo profile show" prints every setting in force,
# and "bamboo profile schema" a JSON Schema for your editor.
extends: coder
# model: anthropic/claude-sonnet-5-6
# append_system_prompt: Run make test before you finish.
# limits: {iterations: 50, cost_usd: 2, timeout: 10m}
`

// createdProfile is the output of `profile init`.
type createdProfile struct {
	Path string `json:"path"`
}

func (a *app) profileInitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [NAME|FILE]",
		Short: "Create a profile to start from",
		Long: "Create .bamboo/config.yaml, or with NAME .bamboo/profiles/NAME.yaml. " +
			"An existing file is never replaced.",
		Example: `  bamboo profile init
  bamboo profile init --user nightly`,
		Args: cobra.MaximumNArgs(1),
	}
	folder := newConfigFolderFlags(cmd.Flags(), "create it in your own config folder, not in .bamboo")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.initProfile(folder, optionalArg(args, 0))
	}
	return cmd
}

func (a *app) initProfile(folder *configFolderFlags, name string) error {
	dir, err := folder.dir()
	if err != nil {
		return err
	}
	path := profile.PathFor(dir, name)

	err = writeNewFile(path, starterProfile)
	if errors.Is(err, fs.ErrExist) {
		return usage(fmt.Errorf("%s exists and was left as it is; edit it, or give another name", path))
	}
	if err != nil {
		return err
	}
	return a.report(createdProfile{Path: path}, "created "+path)
}

// writeNewFile creates a file and the folders above it. It fails with [fs.ErrExist] if the file exists.
func writeNewFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, writeErr := file.WriteString(content)
	closeErr := file.Close()
	return errors.Join(writeErr, closeErr)
}

func (a *app) profileSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of a profile, for editors",
		Example: "  bamboo profile schema > profile.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.printProfileSchema()
		},
	}
}

func (a *app) printProfileSchema() error {
	return a.report(json.RawMessage(configs.Schema), string(configs.Schema))
}
