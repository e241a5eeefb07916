package foreign

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

// codexConfig is the part of Codex's config.toml that bamboo reads.
type codexConfig struct {
	Servers map[string]codexServer `toml:"mcp_servers"`
}

// codexServer holds its values as they are: Codex expands no variables in them.
type codexServer struct {
	Command string            `toml:"command"`
	Args    []string          `toml:"args"`
	Env     map[string]string `toml:"env"`
	Cwd     string            `toml:"cwd"`

	URL             string            `toml:"url"`
	TokenVariable   string            `toml:"bearer_token_env_var"`
	Headers         map[string]string `toml:"http_headers"`
	HeaderVariables map[string]string `toml:"env_http_headers"`

	Enabled        *bool    `toml:"enabled"`
	Required       bool     `toml:"required"`
	StartupSeconds float64  `toml:"startup_timeout_sec"`
	CallSeconds    float64  `toml:"tool_timeout_sec"`
	EnabledTools   []string `toml:"enabled_tools"`
	DisabledTools  []string `toml:"disabled_tools"`
}

func usersCodexConfig() string {
	return filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(paths.Home(), ".codex")), "config.toml")
}

func isCodexConfig(path string) bool {
	return filepath.Ext(path) == ".toml"
}

// mayNameServers rules out a file of Codex's that is only about other things, as most are.
func mayNameServers(path string) bool {
	if !isCodexConfig(path) {
		return true
	}
	content, err := paths.ReadText(path, maxFileSize)
	return err != nil || strings.Contains(content, "mcp_servers")
}

func (s *Setup) readCodexServers(path, project string) error {
	content, err := paths.ReadText(path, maxFileSize)
	if err != nil {
		return err
	}
	var file codexConfig
	if err := toml.Unmarshal([]byte(content), &file); err != nil {
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := located.Position()
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return &paths.FileError{Path: path, Err: err}
	}

	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		entry := file.Servers[name]
		server, err := entry.resolve(project)
		s.addServer(name, path, server, err)

		for _, tool := range entry.DisabledTools {
			s.Deny = append(s.Deny, profile.Located{Text: "mcp__" + name + "__" + tool, Source: path})
		}
	}
	return nil
}

// resolve is like [serverEntry.resolve].
func (e codexServer) resolve(project string) (profile.MCPServer, error) {
	server := profile.MCPServer{
		Command:        profile.Expanded(e.Command),
		Cwd:            paths.Abs(project, e.Cwd),
		URL:            profile.URL(e.URL),
		Env:            map[string]profile.Expanded{},
		Headers:        map[string]profile.Secret{},
		Required:       e.Required,
		OnlyTools:      e.EnabledTools,
		Disabled:       e.Enabled != nil && !*e.Enabled,
		StartupTimeout: profile.Duration(max(e.StartupSeconds, 0) * float64(time.Second)),
		Timeout:        profile.Duration(max(e.CallSeconds, 0) * float64(time.Second)),
	}
	for _, arg := range e.Args {
		server.Args = append(server.Args, profile.Expanded(arg))
	}
	for name, value := range e.Env {
		server.Env[name] = profile.Expanded(value)
	}
	for name, value := range e.Headers {
		server.Headers[name] = profile.Secret(value)
	}
	for name, variable := range e.HeaderVariables {
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" {
			server.Headers[name] = profile.Secret(value)
		}
	}

	if e.TokenVariable != "" {
		token := strings.TrimSpace(os.Getenv(e.TokenVariable))
		if token == "" {
			return server, fmt.Errorf("the variable %s is not set; export it", e.TokenVariable)
		}
		server.Headers["Authorization"] = profile.Secret("Bearer " + token)
	}
	return server, serverEntry{URL: e.URL}.check(server)
}
