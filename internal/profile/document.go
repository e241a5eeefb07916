package profile

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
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
	parsed, err := parseLayer(path, data)
	if err != nil {
		return nil, err
	}

	value := new(T)
	err = parsed.applyRoot(reflect.ValueOf(value).Elem())
	return value, err
}

// Value is any YAML, as JSON with its keys in order.
type Value struct {
	JSON json.RawMessage
	// Source is where it was written.
	Source string
}

func (v *Value) decode(l *layer, node *yaml.Node, key string) error {
	var out strings.Builder
	if err := writeJSON(&out, node); err != nil {
		return l.errorAt(node, key, err)
	}
	*v = Value{JSON: json.RawMessage(out.String()), Source: l.place(node)}
	return nil
}

// writeJSON fails once the output is larger than a file may be, since aliases can make it grow without end.
func writeJSON(out *strings.Builder, node *yaml.Node) error {
	if out.Len() > maxFileSize {
		return errors.New("it is too large once its YAML aliases are expanded; use fewer of them")
	}

	switch node.Kind {
	case yaml.AliasNode:
		return writeJSON(out, node.Alias)
	case yaml.SequenceNode:
		return writeArray(out, node.Content)
	case yaml.MappingNode:
		return writeObject(out, node.Content)
	default:
		out.WriteString(scalarJSON(node))
		return nil
	}
}

func writeArray(out *strings.Builder, items []*yaml.Node) error {
	out.WriteByte('[')
	for i, item := range items {
		if i > 0 {
			out.WriteByte(',')
		}
		if err := writeJSON(out, item); err != nil {
			return err
		}
	}
	out.WriteByte(']')
	return nil
}

// writeObject writes the content of a mapping, in which keys and values alternate.
func writeObject(out *strings.Builder, content []*yaml.Node) error {
	out.WriteByte('{')
	separator := ""
	for pair := range slices.Chunk(content, 2) {
		key, value := pair[0], pair[1]
		out.WriteString(separator)
		out.Write(llm.JSON(key.Value))
		out.WriteByte(':')
		if err := writeJSON(out, value); err != nil {
			return err
		}
		separator = ","
	}
	out.WriteByte('}')
	return nil
}

// scalarJSON keeps a number or a boolean as it is written, if JSON has that spelling. All else becomes a string.
func scalarJSON(node *yaml.Node) string {
	if isNull(node) {
		return "null"
	}
	literal := strings.ToLower(node.Value)
	if node.Tag != "!!str" && json.Valid([]byte(literal)) {
		return literal
	}
	return string(llm.JSON(node.Value))
}
