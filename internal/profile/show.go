package profile

import (
	"encoding/json"
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
)

// defaultIndent is the number of spaces by which bamboo indents the YAML that it writes.
const defaultIndent = 2

// JSON encodes the profile with its secrets masked.
func (p Profile) JSON(secrets *secret.Set) ([]byte, error) {
	// This copy of the profile shares its maps with the caller's, so they are replaced rather than changed.
	p.Tools.Shell.Env = maskedEnv(p.Tools.Shell.Env)
	p.Hooks = maskedHooks(p.Hooks)
	p.MCPServers = maskedServers(p.MCPServers)

	data, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	return secrets.HideJSON(data), nil
}

// maskedEnv returns a copy of env without the values of variables whose names suggest a secret.
func maskedEnv(env map[string]Expanded) map[string]Expanded {
	masked := maps.Clone(env)
	for name := range masked {
		if secret.IsCredentialName(name) {
			masked[name] = secret.Mask
		}
	}
	return masked
}

func maskedHooks(byEvent map[string][]Hook) map[string][]Hook {
	masked := map[string][]Hook{}
	for event, hooks := range byEvent {
		for _, hook := range hooks {
			hook.Env = maskedEnv(hook.Env)
			masked[event] = append(masked[event], hook)
		}
	}
	return masked
}

func maskedServers(servers map[string]MCPServer) map[string]MCPServer {
	masked := map[string]MCPServer{}
	for name, server := range servers {
		server.Env = maskedEnv(server.Env)
		masked[name] = server
	}
	return masked
}

// ToYAML rewrites the result of [Profile.JSON] as a profile file.
func ToYAML(data []byte) (string, error) {
	var document yaml.Node
	source := text.EscapeControls(string(data)) // JSON may hold them as they are, and YAML may not.
	if err := yaml.Unmarshal([]byte(source), &document); err != nil {
		return "", err
	}
	clearStyle(&document)

	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(defaultIndent)
	if err := encoder.Encode(&document); err != nil {
		return "", err
	}
	if err := encoder.Close(); err != nil {
		return "", err
	}
	return out.String(), nil
}

// clearStyle makes the encoder forget the braces and quotes of JSON.
func clearStyle(node *yaml.Node) {
	node.Style = 0
	for _, child := range node.Content {
		clearStyle(child)
	}
}
