package acp

import (
	protocol "github.com/coder/acp-go-sdk"

	"github.com/bamboo/bamboo/internal/profile"
)

// addServers adds the editor's MCP servers to the profile's.
func addServers(p *profile.Profile, servers []protocol.McpServer) {
	remote := func(kind, url string, headers []protocol.HttpHeader) profile.MCPServer {
		s := profile.MCPServer{Type: kind, URL: profile.URL(url), Headers: map[string]profile.Secret{}}
		for _, h := range headers {
			s.Headers[h.Name] = profile.Secret(h.Value)
		}
		return s
	}
	for _, given := range servers {
		switch {
		case given.Http != nil:
			p.MCPServers[given.Http.Name] = remote("http", given.Http.Url, given.Http.Headers)
		case given.Sse != nil:
			p.MCPServers[given.Sse.Name] = remote("sse", given.Sse.Url, given.Sse.Headers)
		case given.Stdio != nil:
			s := profile.MCPServer{Command: profile.Expanded(given.Stdio.Command), Env: map[string]profile.Expanded{}}
			for _, arg := range given.Stdio.Args {
				s.Args = append(s.Args, profile.Expanded(arg))
			}
			for _, variable := range given.Stdio.Env {
				s.Env[variable.Name] = profile.Expanded(variable.Value)
			}
			p.MCPServers[given.Stdio.Name] = s
		}
	}
}
