package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/configs"
	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

func (a *app) profileCommand() *cobra.Command {
	schema := &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of a profile, for editors",
		Example: "  bamboo profile schema > profile.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.report(json.RawMessage(configs.Schema), string(configs.Schema))
		},
	}
	return group("profile", "List, inspect, check and create profiles",
		"  bamboo profile list\n  bamboo profile show reviewer\n  bamboo profile check ci.yaml",
		a.profileList(), a.profileShow(), a.profileCheck(), a.profileInit(), schema)
}

func (a *app) profileList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the profiles that can be used by name", Example: "  bamboo profile list -o json", Args: cobra.NoArgs,
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(*cobra.Command, []string) error {
		workspace, err := f.workspace()
		if err != nil {
			return err
		}
		return list(a, profile.List(f.source().Layers(workspace)), "NAME, SOURCE, DESCRIPTION", func(e profile.Entry) []string {
			return []string{e.Name, e.Path, e.Description}
		})
	}
	return cmd
}

func (a *app) profileShow() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show [NAME|FILE]",
		Short:   "Print a profile with every layer merged in and its secrets masked",
		Example: "  bamboo profile show ops\n  bamboo profile show --max-cost 2 -o json | jq .limits",
		Args:    cobra.MaximumNArgs(1),
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			f.name = args[0]
		}
		c, err := f.load(a.warnings)
		if err != nil {
			return err
		}
		data, err := c.Profile.JSON(c.Secrets())
		if err != nil {
			return err
		}
		plain, err := profile.ToYAML(data)
		if err != nil {
			return err
		}
		return a.report(json.RawMessage(data), plain)
	}
	return cmd
}

func (a *app) profileCheck() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check FILE",
		Short:   "Check a profile; the exit code is 2 if it is wrong",
		Example: "  bamboo profile check .bamboo/config.yaml",
		Args:    cobra.ExactArgs(1),
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if f.name = args[0]; filepath.Base(f.name) == f.name {
			if info, err := os.Stat(f.name); err == nil && !info.IsDir() {
				f.name = "./" + f.name
			}
		}
		c, err := f.load(a.warnings)
		if err == nil {
			err = agent.Check(c, agent.Options{Events: a.warnings})
		}
		if err != nil {
			return err
		}
		return a.report(struct {
			Status string   `json:"status"`
			Files  []string `json:"files"`
		}{"ok", c.Profile.Files}, args[0]+": ok")
	}
	return cmd
}

const starter = `# A bamboo profile. "bamboo profile show" prints every setting in force,
# and "bamboo profile schema" a JSON Schema for your editor.
extends: coder
# model: anthropic/claude-sonnet-5-6
# append_system_prompt: Run make test before you finish.
# limits: {iterations: 50, cost_usd: 2, timeout: 10m}
`

func (a *app) profileInit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [NAME|FILE]",
		Short: "Create a profile to start from",
		Long:  "Create .bamboo/config.yaml, or with NAME .bamboo/profiles/NAME.yaml. An existing file is never replaced.",
		Example: `  bamboo profile init
  bamboo profile init --user nightly`,
		Args: cobra.MaximumNArgs(1),
	}
	f := workspaceFlag(cmd.Flags())
	user := cmd.Flags().Bool("user", false, "create it in your own config folder, not in .bamboo")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		workspace, err := f.workspace()
		if err != nil {
			return err
		}
		dir := filepath.Join(workspace, ".bamboo")
		if *user {
			dir = paths.Config()
		}
		path := profile.PathFor(dir, strings.Join(args, ""))
		if err := create(path, starter); errors.Is(err, fs.ErrExist) {
			return usage(fmt.Errorf("%s exists and was left as it is; edit it, or give another name", path))
		} else if err != nil {
			return err
		}
		return a.report(map[string]string{"path": path}, "created "+path)
	}
	return cmd
}

func create(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	return errors.Join(err, file.Close())
}
