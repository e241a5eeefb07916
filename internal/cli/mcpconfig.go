package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/mcp"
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

// editedServer is the output of `mcp add` and `mcp rm`.
type editedServer struct {
	Name string `json:"name"`
	// Path is the config file that was changed.
	Path string `json:"path"`
}

type mcpAddFlags struct {
	folder    *configFolderFlags
	env       []string
	headers   []string
	transport string
	required  bool
}

func newServerFolderFlags(flags *pflag.FlagSet) *configFolderFlags {
	return newConfigFolderFlags(flags, "in your own config, not in .bamboo")
}

func (a *app) mcpAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add NAME (URL | -- COMMAND [ARG...])",
		Short: "Add a server to this folder's config, or to your own",
		Example: `  bamboo mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  bamboo mcp add --user issues https://mcp.example.com/mcp --header 'Authorization: Bearer ${ISSUES_TOKEN:-}'`,
		Args: cobra.MinimumNArgs(2),
	}

	flags := cmd.Flags()
	f := &mcpAddFlags{folder: newServerFolderFlags(flags)}
	flags.StringArrayVarP(&f.env, "env", "e", nil, "give the command a variable, as `NAME=VALUE`; repeatable")
	flags.StringArrayVarP(&f.headers, "header", "H", nil, "send a header, as '`NAME: VALUE`'; repeatable")
	flags.StringVar(&f.transport, "transport", "", "the `type`: stdio, http or sse")
	flags.BoolVar(&f.required, "required", false, "fail a run in which it does not start")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.addMCPServer(f, args[0], args[1:])
	}
	return cmd
}

// addMCPServer adds a server whose target is either a URL alone, or a command with its arguments.
func (a *app) addMCPServer(f *mcpAddFlags, name string, target []string) error {
	entry, err := f.entry(target)
	if err != nil {
		return usage(err)
	}
	if err := entry.check(); err != nil {
		return usage(err)
	}
	// The name must go into the names of the server's tools unchanged.
	if mcp.Prefix(name) != tools.MCPPrefix+name+"__" {
		return usage(errors.New("name the server with up to 30 letters, digits, dashes and single underscores"))
	}

	path, err := setServerEntry(f.folder, name, llm.JSON(entry))
	if err != nil {
		return err
	}
	return a.report(editedServer{Name: name, Path: path}, "added "+name+" in "+path)
}

func (f *mcpAddFlags) entry(target []string) (serverEntry, error) {
	env, err := parseNamedValues("--env", f.env, "=")
	if err != nil {
		return serverEntry{}, err
	}
	headers, err := parseNamedValues("--header", f.headers, ":")
	if err != nil {
		return serverEntry{}, err
	}
	// Space around a value means nothing in a header, though it may in a variable.
	for name, value := range headers {
		headers[name] = strings.TrimSpace(value)
	}

	entry := serverEntry{
		Type:     f.transport,
		Env:      env,
		Headers:  headers,
		Required: f.required,
	}
	if len(target) == 1 && strings.Contains(target[0], "://") {
		entry.URL = target[0]
	} else {
		entry.Command = target[0]
		entry.Args = target[1:]
	}
	return entry, nil
}

func (e serverEntry) check() error {
	settings := profile.MCPServer{
		Type:    e.Type,
		Command: profile.Expanded(e.Command),
		URL:     profile.URL(e.URL),
	}
	if err := settings.Check(); err != nil {
		return err
	}

	remote := e.URL != ""
	if remote && !strings.HasPrefix(e.URL, "http") {
		return errors.New("a url must start with http:// or https://")
	}
	misplacedEnv := remote && len(e.Env) > 0
	misplacedHeaders := !remote && len(e.Headers) > 0
	if misplacedEnv || misplacedHeaders {
		return errors.New("--env goes with a command, and --header with a url")
	}
	return nil
}

// parseNamedValues splits each of a flag's values into a name and a value. The last value of a name wins.
func parseNamedValues(flag string, pairs []string, separator string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, separator)
		name = strings.TrimSpace(name)
		if !ok || name == "" {
			return nil, fmt.Errorf("%s takes NAME%sVALUE", flag, separator)
		}
		values[name] = value
	}
	return values, nil
}

func (a *app) mcpRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rm NAME",
		Short:   "Remove a server from this folder's config, or from your own",
		Example: "  bamboo mcp rm files",
		Args:    cobra.ExactArgs(1),
	}
	folder := newServerFolderFlags(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.removeMCPServer(folder, args[0])
	}
	return cmd
}

func (a *app) removeMCPServer(folder *configFolderFlags, name string) error {
	path, err := setServerEntry(folder, name, nil)
	if err != nil {
		return err
	}
	return a.report(editedServer{Name: name, Path: path}, "removed "+name+" in "+path)
}

// setServerEntry adds a server to the folder's config file, or removes it if entry is nil. It returns the
// file's path.
func setServerEntry(folder *configFolderFlags, name string, entry []byte) (string, error) {
	dir, err := folder.dir()
	if err != nil {
		return "", err
	}
	path := profile.PathFor(dir, "")

	err = profile.SetEntry(path, "mcp_servers", name, entry)
	switch {
	case errors.Is(err, profile.ErrExists):
		const advice = "remove it first, or choose another name"
		return "", usage(fmt.Errorf("%s already has a server named %q; %s", path, name, advice))
	case errors.Is(err, profile.ErrAbsent):
		const advice = "--user chooses your own config, and other files are yours to edit"
		return "", usage(fmt.Errorf("%s has no server named %q; %s", path, name, advice))
	case err != nil:
		return "", usage(err)
	}
	return path, nil
}
