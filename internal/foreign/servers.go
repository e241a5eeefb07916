package foreign

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

const (
	variablePattern = `\$\{[^}]+\}`

	// envLinePattern matches NAME=VALUE in a .env file. The value is in one of the three groups after the name.
	envLinePattern = `(?m)^\s*(?:export\s+)?(\w+)[ \t]*=[ \t]*` +
		`(?:"([^"]*)"|'([^']*)'|(.*?))` + // in double quotes, in single quotes, or bare
		`(?:[ \t]+#.*)?\s*$` // a comment

	// minTimeoutMillis is the least timeout of a server that is taken up. A shorter one is ignored.
	minTimeoutMillis = 1000
)

// serverFile is an .mcp.json, which has MCPServers, or VS Code's mcp.json, which has Servers.
type serverFile struct {
	MCPServers map[string]serverEntry
	Servers    map[string]serverEntry
}

type serverEntry struct {
	Type     string
	Timeout  float64 // in milliseconds
	Required bool
	Disabled bool

	Command string
	Args    []looseString
	Cwd     string
	Env     map[string]looseString
	EnvFile string

	URL           string
	Headers       map[string]looseString
	HeadersHelper string
	OAuth         oauthEntry

	// Tools means something only to Copilot. Other files may have anything there.
	Tools json.RawMessage
}

// copilotsTools returns the only tools that the server may offer, or nil for all.
func (e serverEntry) copilotsTools() []string {
	var names []string
	if err := json.Unmarshal(e.Tools, &names); err != nil || slices.Contains(names, "*") {
		return nil
	}
	return names
}

type oauthEntry struct {
	ClientID     string
	ClientSecret string
	CallbackPort int
}

// looseString is a string that may be written as a number or a boolean.
type looseString string

func (l *looseString) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*string)(l)); err != nil {
		*l = looseString(data)
	}
	return nil
}

func (s *Setup) readProjectServers(path, project string, trusted bool) {
	if !trusted {
		s.noteUntrusted(kindMCP, "", path)
		return
	}
	if err := s.ReadServers(path, project); err != nil {
		s.noteProblem(kindMCP, "", path, err)
	}
}

// ReadServers adds the servers of a file. One that cannot be used will say why when it is started.
func (s *Setup) ReadServers(path, project string) error {
	if isCodexConfig(path) {
		return s.readCodexServers(path, project)
	}
	file, err := readJSON[serverFile](path)
	if err != nil {
		partlyRead := isWrongType(err) && file.MCPServers != nil
		if !partlyRead {
			return err
		}
		s.noteProblem(kindMCP, "a value", path, err)
	}
	if file.MCPServers == nil && file.Servers == nil {
		fault := errors.New(`it names no servers; write {"mcpServers": {"NAME": {"command": ...}}}`)
		return &paths.FileError{Path: path, Err: fault}
	}

	s.addServers(file.Servers, path, project)
	s.addServers(file.MCPServers, path, project)
	return nil
}

func (s *Setup) addServers(entries map[string]serverEntry, path, project string) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		server, err := entries[name].resolve(project)
		if filepath.Base(filepath.Dir(path)) == ".github" {
			server.OnlyTools = entries[name].copilotsTools()
		}
		s.addServer(name, path, server, err)
	}
}

// addServer adds a server of the file at path, with the fault that keeps it from starting, if it has one.
func (s *Setup) addServer(name, path string, server profile.MCPServer, fault error) {
	if fault != nil {
		server.Fault = path + ": " + fault.Error()
	}
	s.Servers[name] = server
	s.noteUsed(kindMCP, "the server "+name, path)
}

// resolve turns the entry into bamboo's form, with its variables expanded. With an error, it also returns as much of
// the server as it could make, so that the server can still be listed.
func (e serverEntry) resolve(project string) (profile.MCPServer, error) {
	variables := variableExpander{project: project}
	server := profile.MCPServer{
		Type:     e.Type,
		Command:  profile.Expanded(variables.expand(e.Command)),
		Cwd:      paths.Abs(project, variables.expand(e.Cwd)),
		URL:      profile.URL(variables.expand(e.URL)),
		Env:      map[string]profile.Expanded{},
		Headers:  map[string]profile.Secret{},
		Required: e.Required,
		Disabled: e.Disabled,
		OAuth: profile.OAuth{
			ClientID:     e.OAuth.ClientID,
			ClientSecret: profile.Secret(variables.expand(e.OAuth.ClientSecret)),
			CallbackPort: e.OAuth.CallbackPort,
		},
	}
	if e.Timeout >= minTimeoutMillis {
		server.Timeout = profile.Duration(e.Timeout * float64(time.Millisecond))
	}
	for _, arg := range e.Args {
		server.Args = append(server.Args, profile.Expanded(variables.expand(string(arg))))
	}

	if e.EnvFile != "" {
		env, err := readEnvFile(paths.Abs(project, variables.expand(e.EnvFile)))
		if err != nil {
			return server, err
		}
		server.Env = env
	}
	for name, value := range e.Env {
		server.Env[name] = profile.Expanded(variables.expand(string(value)))
	}
	for name, value := range e.Headers {
		server.Headers[name] = profile.Secret(strings.TrimSpace(variables.expand(string(value))))
	}

	// Streamable HTTP is spelt in many ways. With no type, bamboo tries it first and has SSE to fall back on.
	if e.URL != "" && strings.Contains(strings.ToLower(e.Type), "http") {
		server.Type = ""
	}
	if e.Type == "local" { // This is Copilot's word.
		server.Type = "stdio"
	}

	if variables.err != nil {
		return server, variables.err
	}
	return server, e.check(server)
}

// check reports why the server that was made from the entry cannot be used.
func (e serverEntry) check(server profile.MCPServer) error {
	switch {
	case server.Type != "" && server.Type != "stdio" && server.Type != "sse":
		return fmt.Errorf("its type is %s; use stdio, http or sse", e.Type)
	case e.HeadersHelper != "":
		return errors.New("headersHelper is not supported; use headers with a ${VARIABLE}")
	case e.URL != "" && !server.URL.Valid():
		return errors.New("its url must start with http:// or https://")
	default:
		return server.Check()
	}
}

// variableExpander replaces variables as Claude Code and VS Code write them.
type variableExpander struct {
	project string
	// err is about the last variable that had no value.
	err error
}

func (x *variableExpander) expand(written string) string {
	if !strings.Contains(written, "${") {
		return written
	}
	return regexp.MustCompile(variablePattern).ReplaceAllStringFunc(written, func(reference string) string {
		inBraces := reference[len("${") : len(reference)-len("}")]
		value, err := x.lookUp(inBraces)
		if err != nil {
			x.err = err
		}
		return value
	})
}

// lookUp returns the value of NAME, env:NAME, or either of those followed by :-default.
func (x *variableExpander) lookUp(variable string) (string, error) {
	name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(variable, "env:"), ":-")
	switch {
	case name == "workspaceFolder", name == "CLAUDE_PROJECT_DIR":
		return x.project, nil
	case name == "workspaceFolderBasename":
		return filepath.Base(x.project), nil
	case name == "pathSeparator", name == "/":
		return string(filepath.Separator), nil
	case name == "userHome":
		return paths.Home(), nil
	case strings.HasPrefix(name, "input:"):
		return "", fmt.Errorf("${%s} needs an editor to ask for it; use ${env:NAME}", name)
	}

	value, isSet := os.LookupEnv(name)
	if hasFallback && value == "" {
		return fallback, nil
	}
	if !isSet {
		return "", fmt.Errorf("the variable %s is not set; export it, or write ${%s:-default}", name, name)
	}
	return value, nil
}

func readEnvFile(path string) (map[string]profile.Expanded, error) {
	content, err := paths.ReadText(path, maxFileSize)
	if err != nil {
		return nil, err
	}

	env := map[string]profile.Expanded{}
	for _, match := range regexp.MustCompile(envLinePattern).FindAllStringSubmatch(content, -1) {
		name := match[1]
		value := match[2] + match[3] + match[4]
		env[name] = profile.Expanded(value)
	}
	return env, nil
}
