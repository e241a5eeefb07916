package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/tools"
)

// serverEntry is a server as `mcp add` writes it: with its ${VARIABLES} unexpanded, and nothing masked.
type serverEntry struct {
	Type     string            `json:"type,omitempty"`
	Command  string            `json:"command,omitempty"`
	Args     []string          `json:"args,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	URL      string            `json:"url,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	Required bool              `json:"required,omitempty"`
}

func (a *app) mcpAdd() *cobra.Command {
	cmd := &cobra.Command{
		Use: "add NAME (URL | -- COMMAND [ARG...])", Short: "Add a server to this folder's config, or to your own",
		Example: `  bamboo mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  bamboo mcp add --user issues https://mcp.example.com/mcp --header 'Authorization: Bearer ${ISSUES_TOKEN:-}'`,
		Args: cobra.MinimumNArgs(2),
	}
	var entry serverEntry
	edit := a.serverEditor(cmd, "added")
	env := cmd.Flags().StringArrayP("env", "e", nil, "give the command a variable, as `NAME=VALUE`; repeatable")
	headers := cmd.Flags().StringArrayP("header", "H", nil, "send a header, as '`NAME: VALUE`'; repeatable")
	cmd.Flags().StringVar(&entry.Type, "transport", "", "the `type`: stdio, http or sse")
	cmd.Flags().BoolVar(&entry.Required, "required", false, "fail a run in which it does not start")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if entry.Command, entry.Args = args[1], args[2:]; strings.Contains(args[1], "://") && len(args) == 2 {
			entry.Command, entry.URL = "", args[1]
		}
		if entry.Env, err = pairs("--env", *env, "="); err == nil {
			entry.Headers, err = pairs("--header", *headers, ":")
		}
		if err == nil {
			err = profile.MCPServer{Type: entry.Type, Command: profile.Expanded(entry.Command), URL: profile.URL(entry.URL)}.Check()
		}
		switch {
		case err != nil:
		case entry.URL != "" && !strings.HasPrefix(entry.URL, "http"):
			err = errors.New("a url must start with http:// or https://")
		case entry.URL != "" && len(*env) > 0, entry.URL == "" && len(*headers) > 0:
			err = errors.New("--env goes with a command, and --header with a url")
		case mcp.Prefix(args[0]) != tools.MCPPrefix+args[0]+"__":
			err = errors.New("name the server with up to 30 letters, digits, dashes and single underscores")
		}
		if err != nil {
			return usage(err)
		}
		return edit(args[0], llm.JSON(entry))
	}
	return cmd
}

func pairs(flag string, written []string, separator string) (map[string]string, error) {
	all := map[string]string{}
	for _, pair := range written {
		name, value, ok := strings.Cut(pair, separator)
		if !ok || strings.TrimSpace(name) == "" {
			return nil, fmt.Errorf("%s takes NAME%sVALUE", flag, separator)
		}
		if all[strings.TrimSpace(name)] = value; separator == ":" {
			all[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return all, nil
}

func (a *app) mcpRemove() *cobra.Command {
	cmd := &cobra.Command{Use: "rm NAME", Short: "Remove a server from this folder's config, or from your own", Example: "  bamboo mcp rm files", Args: cobra.ExactArgs(1)}
	edit := a.serverEditor(cmd, "removed")
	cmd.RunE = func(_ *cobra.Command, args []string) error { return edit(args[0], nil) }
	return cmd
}

// serverEditor adds the flags that choose a config file, and returns what sets a server in it.
func (a *app) serverEditor(cmd *cobra.Command, did string) func(name string, entry []byte) error {
	f := workspaceFlag(cmd.Flags())
	user := cmd.Flags().Bool("user", false, "in your own config, not in .bamboo")
	return func(name string, entry []byte) error {
		workspace, err := f.workspace()
		if err != nil {
			return err
		}
		dir := filepath.Join(workspace, ".bamboo")
		if *user {
			dir = paths.Config()
		}
		path := profile.PathFor(dir, "")
		switch err := profile.SetEntry(path, "mcp_servers", name, entry); {
		case errors.Is(err, profile.ErrExists):
			return usage(fmt.Errorf("%s already has a server named %q; remove it first, or choose another name", path, name))
		case errors.Is(err, profile.ErrAbsent):
			return usage(fmt.Errorf("%s has no server named %q; --user chooses your own config, and other files are yours to edit", path, name))
		case err != nil:
			return usage(err)
		}
		return a.report(map[string]string{"name": name, "path": path}, did+" "+name+" in "+path)
	}
}
