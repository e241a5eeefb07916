package profile

import (
	"cmp"
	"errors"
)

// MCPServer is a program or an address that offers tools over the Model Context Protocol.
type MCPServer struct {
	// By default stdio for a command, and http then sse for a url
	Type string `json:"type,omitempty" enum:"stdio,http,sse"`
	// The program; it runs outside the sandbox
	Command Expanded `json:"command,omitempty"`
	// Its arguments
	Args []Expanded `json:"args,omitempty"`
	// Added to its environment, which otherwise has no secrets
	Env map[string]Expanded `json:"env,omitempty"`
	// Where it runs; by default the workspace
	Cwd string `json:"cwd,omitempty"`
	// The address of a remote server
	URL URL `json:"url,omitempty"`
	// Sent with every request
	Headers map[string]Secret `json:"headers,omitempty"`
	// For a server that does not register clients itself, or a run with nobody to log in
	OAuth OAuth `json:"oauth,omitzero"`
	// The run fails if it does not start
	Required bool `json:"required,omitempty"`
	// Leaves it out
	Disabled bool `json:"disabled,omitempty"`
	// By default 30s
	StartupTimeout Duration `json:"startup_timeout,omitempty"`
	// For one call; by default 5m
	Timeout Duration `json:"timeout,omitempty"`
	// defaults accepts the server's forms as it has filled them in
	Elicitation string `json:"elicitation,omitempty" enum:"none,defaults"`

	// OnlyTools, unless it is nil, lists the tools to which another agent's file limits the server.
	OnlyTools []string `json:"-"`
	// Fault is why a server from another agent's file cannot start, if it cannot.
	Fault string `json:"-"`
}

// OAuth identifies bamboo to a server's authorization server.
type OAuth struct {
	// A registered id, or the https address of a client metadata document
	ClientID string `json:"client_id,omitempty"`
	// Its secret, if it has one; with both, a run that has no login uses the client-credentials grant
	ClientSecret Secret `json:"client_secret,omitempty"`
	// Of http://localhost:PORT/callback; by default any free one
	CallbackPort int `json:"callback_port,omitempty" max:"65535"`
	// Asked for besides those that the server names
	Scopes []string `json:"scopes,omitempty"`
}

// Transport is the type, as written or as implied.
func (s MCPServer) Transport() string {
	if s.URL != "" {
		return cmp.Or(s.Type, "http")
	}
	return cmp.Or(s.Type, "stdio")
}

// Check reports keys that do not go together.
func (s MCPServer) Check() error {
	if s.Disabled || s.Fault != "" {
		return nil
	}

	hasCommand := s.Command != ""
	hasURL := s.URL != ""
	if hasCommand == hasURL {
		return errors.New("give either a command or a url")
	}
	if isStdio := s.Transport() == "stdio"; isStdio != hasCommand {
		return errors.New("type stdio goes with a command, and http or sse with a url")
	}
	return nil
}
