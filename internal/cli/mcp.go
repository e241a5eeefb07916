package cli

import "github.com/spf13/cobra"

func (a *app) mcpCommand() *cobra.Command {
	const example = `  bamboo mcp add files -- npx -y @modelcontextprotocol/server-filesystem .
  bamboo mcp list`
	return group("mcp", "Manage MCP servers, or be one", example,
		a.mcpListCommand(),
		a.mcpAddCommand(),
		a.mcpRemoveCommand(),
		a.mcpLoginCommand(),
		a.mcpLogoutCommand(),
		a.mcpServeCommand(),
	)
}
