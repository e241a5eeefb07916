package profile

import (
	"cmp"
	"errors"
)

// MCPServer is a program or an address that offers tools over the Model Context Protocol.
type MCPServer struct {
	Type           string              `json:"type,omitempty" enum:"stdio,http,sse" doc:"By default stdio for a command, and http then sse for a url"`
	Command        Expanded            `json:"command,omitempty" doc:"The program; it runs outside the sandbox"`
	Args           []Expanded          `json:"args,omitempty" doc:"Its arguments"`
	Env            map[string]Expanded `json:"env,omitempty" doc:"Added to its environment, which otherwise has no secrets"`
	Cwd            string              `json:"cwd,omitempty" doc:"Where it runs; by default the workspace"`
	URL            URL                 `json:"url,omitempty" doc:"The address of a remote server"`
	Headers        map[string]Secret   `json:"headers,omitempty" doc:"Sent with every request"`
	OAuth          OAuth               `json:"oauth,omitzero" doc:"For bamboo mcp login, where the server does not register clients itself"`
	Required       bool                `json:"required,omitempty" doc:"The run fails if it does not start"`
	Disabled       bool                `json:"disabled,omitempty" doc:"Leaves it out"`
	StartupTimeout Duration            `json:"startup_timeout,omitempty" doc:"By default 30s"`
	Timeout        Duration            `json:"timeout,omitempty" doc:"For one call; by default 5m"`
	Elicitation    string              `json:"elicitation,omitempty" enum:"none,defaults" doc:"defaults accepts the server's forms as it has filled them in"`
	// Fault is why a server from another agent's file cannot start, if it cannot.
	Fault string `json:"-"`
}

// OAuth identifies bamboo to a server's authorization server.
type OAuth struct {
	ClientID     string   `json:"client_id,omitempty" doc:"A registered id, or the https address of a client metadata document"`
	ClientSecret Secret   `json:"client_secret,omitempty" doc:"Its secret, if it has one"`
	CallbackPort int      `json:"callback_port,omitempty" max:"65535" doc:"Of http://localhost:PORT/callback; by default any free one"`
	Scopes       []string `json:"scopes,omitempty" doc:"Asked for besides those that the server names"`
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
	switch {
	case s.Disabled, s.Fault != "":
	case (s.Command == "") == (s.URL == ""):
		return errors.New("give either a command or a url")
	case (s.Transport() == "stdio") != (s.URL == ""):
		return errors.New("type stdio goes with a command, and http or sse with a url")
	}
	return nil
}
