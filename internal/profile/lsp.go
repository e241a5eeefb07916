package profile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// LSP says which language servers check an agent's edits. It is written as auto, as none, or as servers by name.
type LSP struct {
	Auto    bool
	Servers map[string]LanguageServer
}

// LanguageServer is a program that speaks the Language Server Protocol on its standard input and output.
type LanguageServer struct {
	// The program; it runs in the sandbox
	Command Expanded `json:"command"`
	// Its arguments; a known server has its usual ones by default
	Args []Expanded `json:"args,omitzero"`
	// Patterns of the files that it checks, such as *.go; a known server has its usual ones by default
	Files []string `json:"files,omitempty"`
}

// decode merges servers into those of earlier layers. A word replaces them, and servers replace a word.
func (l *LSP) decode(file *layer, node *yaml.Node, key string) error {
	if node.Kind != yaml.ScalarNode {
		l.Auto = false
		return file.apply(node, setting{value: reflect.ValueOf(&l.Servers).Elem(), key: key})
	}

	switch strings.ToLower(node.Value) {
	case "auto":
		*l = LSP{Auto: true}
	case "none":
		*l = LSP{}
	default:
		err := fmt.Errorf("%q is not allowed; use auto, none, or servers such as {go: {command: gopls}}", node.Value)
		return file.errorAt(node, key, err)
	}
	return nil
}

// IsZero reports whether no server is asked for.
func (l LSP) IsZero() bool { return !l.Auto && len(l.Servers) == 0 }

// MarshalJSON gives the form in which it is written.
func (l LSP) MarshalJSON() ([]byte, error) {
	if l.Auto {
		return json.Marshal("auto")
	}
	return json.Marshal(l.Servers)
}
