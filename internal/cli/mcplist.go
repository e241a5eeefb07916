package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/toolbox"
)

// serverRow is an MCP server as `mcp list` prints it.
type serverRow struct {
	Name      string       `json:"name"`
	Transport string       `json:"transport"`
	Status    serverStatus `json:"status"`
	Error     string       `json:"error"`
	Required  bool         `json:"required"`
	Protocol  string       `json:"protocol"`
	Tools     []string     `json:"tools"`
	Prompts   []string     `json:"prompts"`
	Warnings  []string     `json:"warnings"`
}

type serverStatus string

const (
	serverOK         serverStatus = "ok"
	serverFailed     serverStatus = "failed"
	serverNeedsLogin serverStatus = "needs_login"
	serverDisabled   serverStatus = "disabled"
)

// failed reports whether the server was tried and could not be used, if only for want of a login.
func (r serverRow) failed() bool {
	return r.Error != ""
}

// summary says what the server offers, or why it offers nothing.
func (r serverRow) summary() string {
	if r.Status != serverOK {
		return cmp.Or(r.Error, string(r.Status))
	}
	offers := text.Count(len(r.Tools), "tool") + ", " + text.Count(len(r.Prompts), "prompt")
	return strings.Join(append([]string{offers}, r.Warnings...), "; ")
}

func (a *app) mcpListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "Start each server, and show its health and tools",
		Long:    "Start each server, and show its health and tools. The exit code is 1 if any fails.",
		Example: "  bamboo mcp list -o json",
		Args:    cobra.NoArgs,
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.listMCPServers(cmd.Context(), f)
	}
	return cmd
}

func (a *app) listMCPServers(ctx context.Context, f *profileFlags) error {
	c, err := f.load(a.warnings)
	if err != nil {
		return err
	}
	rows, err := probeMCPServers(ctx, c)
	if err != nil {
		return err
	}

	if err := a.report(rows, describeMCPServers(rows)); err != nil {
		return err
	}
	if slices.ContainsFunc(rows, serverRow.failed) {
		return exitCode(event.ExitError)
	}
	return nil
}

// describeMCPServers gives each server a line, with its tools and prompts indented below it.
func describeMCPServers(rows []serverRow) string {
	if len(rows) == 0 {
		return "no MCP server is set up; see `bamboo mcp add --help`"
	}

	var lines []string
	for _, row := range rows {
		summary := text.OneLine(row.summary())
		lines = append(lines, fmt.Sprintf("%s (%s): %s: %s", row.Name, row.Transport, row.Status, summary))
		for _, name := range slices.Concat(row.Tools, row.Prompts) {
			lines = append(lines, "  "+name)
		}
	}
	return strings.Join(lines, "\n")
}

// probeMCPServers tries all of a profile's servers at once. If ctx ends, it returns the rows as well as the cause.
func probeMCPServers(ctx context.Context, c *config.Config) ([]serverRow, error) {
	servers, err := toolbox.Servers(c, c.Secrets())
	if err != nil {
		return nil, usage(err)
	}

	rows := make([]serverRow, len(servers))
	var probes sync.WaitGroup
	for i, server := range servers {
		probes.Go(func() { rows[i] = probeMCPServer(ctx, server) })
	}
	probes.Wait()
	return rows, context.Cause(ctx)
}

// probeMCPServer starts a server that is not disabled, asks what it offers, and closes it.
func probeMCPServer(ctx context.Context, server *mcp.Server) serverRow {
	// The lists start out empty rather than nil, so that they are arrays in JSON.
	row := serverRow{
		Name:      server.Name,
		Transport: server.Transport(),
		Required:  server.Required,
		Tools:     []string{},
		Prompts:   []string{},
		Warnings:  []string{},
	}
	if server.Disabled {
		row.Status = serverDisabled
		return row
	}

	defer server.Close()
	catalog, err := server.Catalog(ctx)
	if err != nil {
		row.Status = serverFailed
		if _, ok := errors.AsType[*mcp.LoginError](err); ok {
			row.Status = serverNeedsLogin
		}
		row.Error = server.Secrets.Hide(err.Error())
		return row
	}

	started := mcp.Started{Server: server, Offers: catalog}
	offered, warnings := started.Tools()
	row.Status = serverOK
	row.Protocol = catalog.Protocol
	row.Tools = offered.Names()
	row.Warnings = append(row.Warnings, warnings...)
	for _, prompt := range started.Prompts() {
		row.Prompts = append(row.Prompts, "/"+prompt.Name)
	}
	return row
}
