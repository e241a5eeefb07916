package profile

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

// ReadYAML reads another kind of file with a profile's leniency and checks, into a struct with the same tags.
func ReadYAML[T any](path string) (*T, error) {
	data, err := paths.ReadFile(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	l, err := parseLayer(path, data)
	if err != nil {
		return nil, err
	}
	value := new(T)
	if l.root == nil {
		return value, nil
	}
	return value, l.apply(l.root, reflect.ValueOf(value).Elem(), "", "")
}

// subtree is a value that takes a node of any shape.
type subtree interface {
	decode(l *layer, node *yaml.Node, key string) error
}

// Value is any YAML, as JSON with its keys in order.
type Value struct {
	JSON json.RawMessage
	// Source is where it was written.
	Source string
}

func (v *Value) decode(l *layer, node *yaml.Node, key string) error {
	var out strings.Builder
	if !writeJSON(&out, node) {
		return l.fail(node, key, errors.New("it is too large once its aliases are spelt out"))
	}
	*v = Value{json.RawMessage(out.String()), l.place(node)}
	return nil
}

// writeJSON reports whether the result is within the size of a file.
func writeJSON(out *strings.Builder, node *yaml.Node) bool {
	switch node.Kind {
	case yaml.AliasNode:
		return writeJSON(out, node.Alias)
	case yaml.SequenceNode, yaml.MappingNode:
		brackets := map[yaml.Kind]string{yaml.SequenceNode: "[,]", yaml.MappingNode: "{:}"}[node.Kind]
		out.WriteByte(brackets[0])
		for i, item := range node.Content {
			if i > 0 {
				out.WriteByte(map[bool]byte{true: brackets[1], false: ','}[i%2 == 1])
			}
			if node.Kind == yaml.MappingNode && i%2 == 0 {
				out.Write(llm.JSON(item.Value))
			} else if out.Len() > maxFileSize || !writeJSON(out, item) {
				return false
			}
		}
		out.WriteByte(brackets[2])
	default:
		if literal := strings.ToLower(node.Value); isNull(node) {
			out.WriteString("null")
		} else if node.Tag != "!!str" && json.Valid([]byte(literal)) {
			out.WriteString(literal)
		} else {
			out.Write(llm.JSON(node.Value))
		}
	}
	return true
}
