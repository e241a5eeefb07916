package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/toolbox"
	"github.com/bamboo/bamboo/internal/ui"
)

func (a *app) mcpCommand() *cobra.Command {
	return group("mcp", "Manage MCP servers, or be one",
		"  bamboo mcp add files -- npx -y @modelcontextprotocol/server-filesystem .\n  bamboo mcp list",
		a.mcpList(), a.mcpAdd(), a.mcpRemove(), a.mcpLogin(), a.mcpLogout(), a.mcpServe())
}

type serverRow struct {
	Name      string `json:"name"`
	Transport string `json:"transport"`
	// Status is ok, failed, needs_login or disabled.
	Status   string   `json:"status"`
	Error    string   `json:"error"`
	Required bool     `json:"required"`
	Protocol string   `json:"protocol"`
	Tools    []string `json:"tools"`
	Prompts  []string `json:"prompts"`
	Warnings []string `json:"warnings"`
}

func (r serverRow) summary() string {
	if r.Status != "ok" {
		return cmp.Or(r.Error, r.Status)
	}
	return strings.Join(append([]string{text.Count(len(r.Tools), "tool") + ", " + text.Count(len(r.Prompts), "prompt")}, r.Warnings...), "; ")
}

// serverRows starts each server, to see how it is.
func serverRows(ctx context.Context, c *config.Config) ([]serverRow, error) {
	secrets := c.Secrets()
	servers, err := toolbox.Servers(c, secrets)
	if err != nil {
		return nil, usage(err)
	}
	rows := make([]serverRow, len(servers))
	var wg sync.WaitGroup
	for i, s := range servers {
		row := &rows[i]
		*row = serverRow{Name: s.Name, Transport: s.Transport(), Status: "disabled", Required: s.Required, Tools: []string{}, Prompts: []string{}, Warnings: []string{}}
		if s.Disabled {
			continue
		}
		wg.Go(func() {
			defer s.Close()
			catalog, err := s.Catalog(ctx)
			if err != nil {
				row.Status, row.Error = "failed", secrets.Hide(err.Error())
				if _, ok := errors.AsType[*mcp.LoginError](err); ok {
					row.Status = "needs_login"
				}
				return
			}
			started := mcp.Started{Server: s, Offers: catalog}
			set, problems := started.Tools()
			row.Status, row.Protocol, row.Tools, row.Warnings = "ok", catalog.Protocol, set.Names(), append(row.Warnings, problems...)
			for _, p := range started.Prompts() {
				row.Prompts = append(row.Prompts, "/"+p.Name)
			}
		})
	}
	wg.Wait()
	return rows, context.Cause(ctx)
}

func (a *app) mcpList() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "Start each server, and show its health and tools", Long: "Start each server, and show its health and tools. The exit code is 1 if any fails.",
		Example: "  bamboo mcp list -o json", Args: cobra.NoArgs,
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		c, err := f.load(a.warnings)
		if err != nil {
			return err
		}
		rows, err := serverRows(cmd.Context(), c)
		if err != nil {
			return err
		}
		var lines []string
		for _, r := range rows {
			lines = append(lines, fmt.Sprintf("%s (%s): %s: %s", r.Name, r.Transport, r.Status, text.OneLine(r.summary())))
			for _, name := range slices.Concat(r.Tools, r.Prompts) {
				lines = append(lines, "  "+name)
			}
		}
		err = a.report(rows, cmp.Or(strings.Join(lines, "\n"), "no MCP server is set up; see `bamboo mcp add --help`"))
		if err == nil && slices.ContainsFunc(rows, func(r serverRow) bool { return r.Error != "" }) {
			return exitCode(event.ExitError)
		}
		return err
	}
	return cmd
}

// withServer gives cmd the profile flags, and has it run with the remote server that it names.
func (a *app) withServer(cmd *cobra.Command, run func(context.Context, *mcp.Server) (string, error)) *cobra.Command {
	f := newProfileFlags(cmd.Flags())
	cmd.Args, cmd.RunE = cobra.ExactArgs(1), func(cmd *cobra.Command, args []string) error {
		c, err := f.load(a.warnings)
		if err != nil {
			return err
		}
		servers, err := toolbox.Servers(c, c.Secrets())
		i := slices.IndexFunc(servers, func(s *mcp.Server) bool { return s.Name == args[0] && s.URL != "" })
		if err != nil || i < 0 {
			return usage(cmp.Or(err, fmt.Errorf("no MCP server with a url is named %q; see `bamboo mcp list`", args[0])))
		}
		s := servers[i]
		defer s.Close()
		said, err := run(cmd.Context(), s)
		if err != nil {
			return errors.New(s.Secrets.Hide(s.Name + ": " + err.Error()))
		}
		return a.report(struct {
			Name     string `json:"name"`
			LoggedIn bool   `json:"logged_in"`
		}{s.Name, s.LoggedIn()}, said)
	}
	return cmd
}

func (a *app) mcpLogin() *cobra.Command {
	return a.withServer(&cobra.Command{
		Use: "login NAME", Short: "Log in to a remote server with OAuth", Example: "  bamboo mcp login issues",
		Long: "Log in with a browser, which $BROWSER may name. The token is saved, and refreshed as it runs out.",
	}, func(ctx context.Context, s *mcp.Server) (string, error) {
		s.Browse = a.browse
		if _, err := s.Catalog(ctx); err != nil || s.LoggedIn() {
			return "logged in to " + s.Name, err
		}
		return s.Name + " has not asked for a login", nil
	})
}

func (a *app) mcpLogout() *cobra.Command {
	return a.withServer(&cobra.Command{Use: "logout NAME", Short: "Forget a server's login", Example: "  bamboo mcp logout issues"},
		func(_ context.Context, s *mcp.Server) (string, error) { return "logged out of " + s.Name, s.Logout() })
}

func (a *app) browse(address string) {
	fmt.Fprintf(os.Stderr, "Log in at this address. Waiting for the browser...\n%s\n", text.OneLine(address))
	opener := map[string]string{"darwin": "open", "windows": "rundll32 url.dll,FileProtocolHandler"}[runtime.GOOS]
	argv := append(strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("BROWSER")), opener, "xdg-open")), address)
	_ = exec.Command(argv[0], argv[1:]...).Run() // without a browser, the address has been shown
}

func (a *app) mcpServe() *cobra.Command {
	cmd := &cobra.Command{
		Use: "serve", Short: "Offer this agent as an MCP tool, on standard input and output",
		Long:    "Offer a profile's agent as the tool `run`. Nobody can be asked, so what needs an approval is denied.",
		Example: "  bamboo mcp serve --profile reviewer", Args: cobra.NoArgs,
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a.output = ui.FormatText // standard output is the protocol's alone
		base, err := f.load(a.warnings)
		if err == nil {
			err = agent.Check(base, agent.Options{Events: a.warnings})
		}
		if err != nil {
			return err
		}
		shared := agent.NewShared(base.Workspace)
		defer shared.Close()
		return mcp.Serve(cmd.Context(), os.Stdin, os.Stdout, base.Profile.Description, func(call context.Context, task mcp.Task, sink event.Sink) *event.Result {
			options := agent.Options{Events: sink, Resume: task.Session, Origin: "mcp", Shared: shared}
			if task.Session != "" && journal.Describe(task.Session).Origin != options.Origin { // the user's own are not the client's to read
				return event.NewResult(usage(fmt.Errorf("%q is not the session of an earlier result", task.Session)))
			}
			ctx, interrupt := context.WithCancelCause(cmd.Context())
			defer interrupt(nil)
			defer context.AfterFunc(call, func() { interrupt(event.ErrInterrupted) })()
			return agent.Once(ctx, base, options, compose.Message(task.Prompt))
		})
	}
	return cmd
}
