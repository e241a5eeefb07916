package foreign

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

// serverFile is an .mcp.json, or VS Code's mcp.json.
type serverFile struct{ MCPServers, Servers map[string]serverEntry }

type serverEntry struct {
	Type, Command, Cwd, EnvFile, URL, HeadersHelper string
	Args                                            []loose
	Env, Headers                                    map[string]loose
	Timeout                                         float64 // in milliseconds
	Required, Disabled                              bool
	OAuth                                           struct {
		ClientID, ClientSecret string
		CallbackPort           int
	}
}

// loose is a string that may be written as a number or a boolean.
type loose string

func (l *loose) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(l)) != nil {
		*l = loose(data)
	}
	return nil
}

func (s *Setup) readProjectServers(path, project string, trusted bool) {
	if !trusted {
		s.skip("mcp", "", path, notTrusted)
	} else if err := s.ReadServers(path, project); err != nil {
		s.warn("mcp", "", path, err)
	}
}

// ReadServers adds the servers of a file. One that cannot be used will say why when it is started.
func (s *Setup) ReadServers(path, project string) error {
	file, err := readJSON[serverFile](path)
	if _, ok := errors.AsType[wrongType](err); ok && file.MCPServers != nil {
		s.warn("mcp", "a value", path, err)
	} else if err != nil {
		return err
	}
	if file.MCPServers == nil && file.Servers == nil {
		return fmt.Errorf(`%s: it names no servers; write {"mcpServers": {"NAME": {"command": ...}}}`, path)
	}
	for _, entries := range []map[string]serverEntry{file.Servers, file.MCPServers} {
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			server, err := entries[name].resolve(project)
			if err != nil {
				server.Fault = path + ": " + err.Error()
			}
			s.Servers[name] = server
			s.found("mcp", "the server "+name, path)
		}
	}
	return nil
}

func (e serverEntry) resolve(project string) (server profile.MCPServer, err error) {
	expand := func(s string) string {
		return regexp.MustCompile(`\$\{[^}]+\}`).ReplaceAllStringFunc(s, func(use string) string {
			value, problem := variable(use[2:len(use)-1], project)
			if problem != nil {
				err = problem
			}
			return value
		})
	}
	server = profile.MCPServer{
		Type: e.Type, Command: profile.Expanded(expand(e.Command)), Cwd: paths.Abs(project, expand(e.Cwd)), URL: profile.URL(expand(e.URL)),
		Env: map[string]profile.Expanded{}, Headers: map[string]profile.Secret{}, Required: e.Required, Disabled: e.Disabled,
		OAuth: profile.OAuth{ClientID: e.OAuth.ClientID, ClientSecret: profile.Secret(expand(e.OAuth.ClientSecret)), CallbackPort: e.OAuth.CallbackPort},
	}
	if e.Timeout >= 1000 {
		server.Timeout = profile.Duration(e.Timeout * float64(time.Millisecond))
	}
	for _, arg := range e.Args {
		server.Args = append(server.Args, profile.Expanded(expand(string(arg))))
	}
	if e.EnvFile != "" {
		if problem := readEnvFile(paths.Abs(project, expand(e.EnvFile)), server.Env); problem != nil {
			return server, problem
		}
	}
	for name, value := range e.Env {
		server.Env[name] = profile.Expanded(expand(string(value)))
	}
	for name, value := range e.Headers {
		server.Headers[name] = profile.Secret(strings.TrimSpace(expand(string(value))))
	}
	if e.URL != "" && strings.Contains(strings.ToLower(e.Type), "http") { // however it is spelt, and with SSE to fall back on
		server.Type = ""
	}
	switch {
	case err != nil:
		return server, err
	case !slices.Contains([]string{"", "stdio", "sse"}, server.Type):
		return server, fmt.Errorf("its type is %s; use stdio, http or sse", e.Type)
	case e.HeadersHelper != "":
		return server, errors.New("headersHelper is not supported; use headers with a ${VARIABLE}")
	case e.URL != "" && !server.URL.Valid():
		return server, errors.New("its url must start with http:// or https://")
	}
	return server, server.Check()
}

func variable(use, project string) (string, error) {
	name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(use, "env:"), ":-")
	value, set := os.LookupEnv(name)
	switch {
	case name == "workspaceFolder", name == "CLAUDE_PROJECT_DIR":
		return project, nil
	case name == "userHome":
		return paths.Home(), nil
	case strings.HasPrefix(name, "input:"):
		return "", fmt.Errorf("${%s} needs an editor to ask for it; use ${env:NAME}", name)
	case hasFallback && value == "":
		return fallback, nil
	case !set:
		return "", fmt.Errorf("the variable %s is not set; export it, or write ${%[1]s:-default}", name)
	}
	return value, nil
}

func readEnvFile(path string, env map[string]profile.Expanded) error {
	content, err := paths.ReadText(path, maxFile)
	for _, m := range regexp.MustCompile(`(?m)^\s*(?:export\s+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?))(?:[ \t]+#.*)?\s*$`).FindAllStringSubmatch(content, -1) {
		env[m[1]] = profile.Expanded(m[2] + m[3] + m[4])
	}
	return err
}
