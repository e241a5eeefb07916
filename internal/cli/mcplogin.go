package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/toolbox"
)

// loginState is the output of `mcp login` and `mcp logout`.
type loginState struct {
	Name     string `json:"name"`
	LoggedIn bool   `json:"logged_in"`
}

func (a *app) mcpLoginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "login NAME",
		Short:   "Log in to a remote server with OAuth",
		Long:    "Log in with a browser, which $BROWSER may name. The token is saved, and refreshed as it runs out.",
		Example: "  bamboo mcp login issues",
		Args:    cobra.ExactArgs(1),
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.logIn(cmd.Context(), f, args[0])
	}
	return cmd
}

func (a *app) logIn(ctx context.Context, f *profileFlags, name string) error {
	server, err := a.findRemoteServer(f, name)
	if err != nil {
		return err
	}
	defer server.Close()

	// A login begins when the server refuses a request, so any request will do.
	server.Browse = openBrowser
	if _, err := server.Catalog(ctx); err != nil {
		return maskedServerError(server, err)
	}

	state := loginState{Name: name, LoggedIn: server.LoggedIn()}
	if !state.LoggedIn {
		return a.report(state, name+" has not asked for a login")
	}
	return a.report(state, "logged in to "+name)
}

func (a *app) mcpLogoutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "logout NAME",
		Short:   "Forget a server's login",
		Example: "  bamboo mcp logout issues",
		Args:    cobra.ExactArgs(1),
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return a.logOut(f, args[0])
	}
	return cmd
}

func (a *app) logOut(f *profileFlags, name string) error {
	server, err := a.findRemoteServer(f, name)
	if err != nil {
		return err
	}
	defer server.Close()

	if err := server.Logout(); err != nil {
		return maskedServerError(server, err)
	}
	return a.report(loginState{Name: name, LoggedIn: server.LoggedIn()}, "logged out of "+name)
}

// findRemoteServer returns the profile's server of that name, which must have a URL. It is not yet connected.
func (a *app) findRemoteServer(f *profileFlags, name string) (*mcp.Server, error) {
	c, err := f.load(a.warnings)
	if err != nil {
		return nil, err
	}
	servers, err := toolbox.Servers(c, c.Secrets())
	if err != nil {
		return nil, usage(err)
	}

	for _, server := range servers {
		if server.Name == name && server.URL != "" {
			return server, nil
		}
	}
	return nil, usage(fmt.Errorf("no MCP server with a url is named %q; see `bamboo mcp list`", name))
}

// maskedServerError puts the server's name before err, and masks any secret in the words.
func maskedServerError(server *mcp.Server, err error) error {
	return errors.New(server.Secrets.Hide(server.Name + ": " + err.Error()))
}

// openBrowser prints the address of a login page, and tries to open it.
func openBrowser(address string) {
	fmt.Fprintf(os.Stderr, "Log in at this address. Waiting for the browser...\n%s\n", text.OneLine(address))
	argv := append(browserCommand(), address)
	_ = exec.Command(argv[0], argv[1:]...).Run() // If there is no browser, the user has the printed address.
}

// browserCommand returns $BROWSER split into words, or else the system's command for opening an address.
func browserCommand() []string {
	if argv := strings.Fields(os.Getenv("BROWSER")); len(argv) > 0 {
		return argv
	}
	switch runtime.GOOS {
	case "darwin":
		return []string{"open"}
	case "windows":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	default:
		return []string{"xdg-open"}
	}
}
