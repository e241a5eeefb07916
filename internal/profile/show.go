package profile

import (
	"bytes"
	"encoding/json"
	"maps"

	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/secret"
)

// defaultIndent is the number of spaces by which bamboo indents the YAML that it writes.
const defaultIndent = 2

// JSON encodes the profile with its secrets masked.
func (p Profile) JSON(secrets *secret.Set) ([]byte, error) {
	p.Tools.Shell.Env = masked(p.Tools.Shell.Env)
	hooks := map[string][]Hook{}
	for event, list := range p.Hooks {
		for _, hook := range list {
			hook.Env = masked(hook.Env)
			hooks[event] = append(hooks[event], hook)
		}
	}
	p.Hooks = hooks
	p.MCPServers = maps.Clone(p.MCPServers)
	for name, server := range p.MCPServers {
		server.Env = masked(server.Env)
		p.MCPServers[name] = server
	}
	data, err := json.Marshal(p)
	return secrets.HideJSON(data), err
}

func masked(env map[string]Expanded) map[string]Expanded {
	env = maps.Clone(env)
	for name := range env {
		if secret.Suggested(name) {
			env[name] = secret.Mask
		}
	}
	return env
}

// ToYAML rewrites the result of [Profile.JSON] as a profile file.
func ToYAML(data []byte) (string, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal(data, &doc); err != nil {
		return "", err
	}
	unstyle(&doc)
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(defaultIndent)
	if err := enc.Encode(&doc); err != nil {
		return "", err
	}
	err := enc.Close()
	return out.String(), err
}

func unstyle(node *yaml.Node) {
	node.Style = 0
	for _, child := range node.Content {
		unstyle(child)
	}
}
