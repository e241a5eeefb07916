package acp

import (
	protocol "github.com/coder/acp-go-sdk"

	"github.com/bamboo/bamboo/internal/profile"
)

// addServers adds the editor's MCP servers to the profile's.
func addServers(p *profile.Profile, servers []protocol.McpServer) {
	for _, given := range servers {
		switch {
		case given.Http != nil:
			p.MCPServers[given.Http.Name] = remoteServer("http", given.Http.Url, given.Http.Headers)
		case given.Sse != nil:
			p.MCPServers[given.Sse.Name] = remoteServer("sse", given.Sse.Url, given.Sse.Headers)
		case given.Stdio != nil:
			p.MCPServers[given.Stdio.Name] = stdioServer(given.Stdio)
		}
	}
}

func remoteServer(transport, url string, headers []protocol.HttpHeader) profile.MCPServer {
	remote := profile.MCPServer{
		Type:    transport,
		URL:     profile.URL(url),
		Headers: map[string]profile.Secret{},
	}
	for _, header := range headers {
		remote.Headers[header.Name] = profile.Secret(header.Value)
	}
	return remote
}

func stdioServer(given *protocol.McpServerStdio) profile.MCPServer {
	local := profile.MCPServer{
		Command: profile.Expanded(given.Command),
		Env:     map[string]profile.Expanded{},
	}
	for _, arg := range given.Args {
		local.Args = append(local.Args, profile.Expanded(arg))
	}
	for _, variable := range given.Env {
		local.Env[variable.Name] = profile.Expanded(variable.Value)
	}
	return local
}
