package textcall

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/llm"
)

// toolSet holds the offered tools by name. Each decodes its schema when that is first needed.
type toolSet map[string]func() valueSchema

// valueSchema is the part of a JSON Schema that tells a value's type.
type valueSchema struct {
	Type       any                    `json:"type"` // a name, or a list of names
	Enum       []any                  `json:"enum"`
	AnyOf      []valueSchema          `json:"anyOf"`
	OneOf      []valueSchema          `json:"oneOf"`
	Properties map[string]valueSchema `json:"properties"`
}

func newToolSet(specs []llm.ToolSpec) toolSet {
	tools := toolSet{}
	for _, spec := range specs {
		tools[spec.Name] = sync.OnceValue(func() valueSchema {
			var schema valueSchema
			_ = json.Unmarshal(spec.Schema, &schema) // What has another shape is skipped, and the rest is kept.
			return schema
		})
	}
	return tools
}

func (t toolSet) has(name string) bool { return t[bareName(name)] != nil }

// namedIn reports whether any word of s is a tool's name.
func (t toolSet) namedIn(s string) bool {
	words := cursor{text: s}
	for !words.atEnd() {
		word := words.word()
		if t.has(word) {
			return true
		}
		if word == "" {
			words.at++
		}
	}
	return false
}

// takes reports whether a tool has an argument of that name.
func (t toolSet) takes(tool, key string) bool { return len(t.typesOf(tool, key)) > 0 }

// typesOf returns the types that an argument may have, or none if they are not known.
func (t toolSet) typesOf(tool, key string) []string {
	if !t.has(tool) {
		return nil
	}
	schema := t[bareName(tool)]()
	return schema.Properties[key].types()
}

// typesToRead is [toolSet.typesOf], except that an argument with a name that the schema lacks stays as it was written.
// That may be another name for a string, and if it is not, the gate converts it.
func (t toolSet) typesToRead(tool, key string) []string {
	if !t.has(tool) {
		return []string{"string"}
	}
	properties := t[bareName(tool)]().Properties
	if _, isKnown := properties[key]; !isKnown && len(properties) > 0 {
		return []string{"string"}
	}
	return t.typesOf(tool, key)
}

func (s valueSchema) types() []string {
	var types []string
	switch declared := s.Type.(type) {
	case string:
		types = append(types, declared)
	case []any:
		for _, each := range declared {
			name, _ := each.(string)
			types = append(types, name)
		}
	}
	if len(s.Enum) > 0 {
		if _, isString := s.Enum[0].(string); isString {
			types = append(types, "string")
		}
	}
	for _, alternative := range slices.Concat(s.AnyOf, s.OneOf) {
		types = append(types, alternative.types()...)
	}
	return types
}

// typedValue turns a value that was written bare into JSON. It is a string wherever one is allowed, so that a
// file's content stays as it is. It is also one if it is nothing else, and the tool then says what it wanted.
func typedValue(written string, types []string) json.RawMessage {
	trimmed := strings.TrimSpace(written)
	isNull := trimmed == "null" && slices.Contains(types, "null")
	if slices.Contains(types, "string") && !isNull {
		return llm.JSON(written)
	}

	c := cursor{text: trimmed}
	value, err := c.literal(1)
	if err != nil || !c.atEnd() {
		return llm.JSON(written)
	}
	if json.Valid([]byte(trimmed)) { // JSON and Python differ in a few escapes.
		return json.RawMessage(trimmed)
	}
	return value
}
