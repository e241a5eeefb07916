package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/bamboo/bamboo/internal/llm"
)

const maxSchemaDepth = 50

type object = map[string]json.RawMessage

// adapt rewrites an input schema into the form that all providers take: an object with properties
// and no alternatives at its root, and no array without items. One in that form is not touched.
func adapt(schema json.RawMessage) (json.RawMessage, error) {
	var root object
	if len(schema) > 0 && string(schema) != "true" && json.Unmarshal(schema, &root) != nil {
		return nil, errors.New("its input schema is not a JSON object")
	}
	if kind := root["type"]; kind != nil && !bytes.Contains(kind, []byte(`"object"`)) {
		return nil, fmt.Errorf("its input must be an object, and is of type %s", kind)
	}
	rewritten := []string{"$ref", "allOf", "anyOf", "oneOf", "not", "enum"}
	if string(root["type"]) == `"object"` && bytes.HasPrefix(root["properties"], []byte("{")) &&
		!slices.ContainsFunc(rewritten, func(key string) bool { return root[key] != nil }) {
		return withItems(llm.JSON(schema)), nil
	}
	all := merger{document: gjson.ParseBytes(schema), properties: map[string][]json.RawMessage{}}
	if err := all.add(all.document, true, 0); err != nil {
		return nil, err
	}
	flat, properties, constraints := object{}, object{}, object{}
	maps.Copy(flat, root)
	for name, variants := range all.properties {
		if properties[name] = variants[0]; len(variants) > 1 {
			properties[name] = llm.JSON(map[string][]json.RawMessage{"anyOf": variants})
		}
	}
	for _, key := range rewritten {
		if delete(flat, key); root[key] != nil {
			constraints[key] = root[key]
		}
	}
	if flat["type"], flat["properties"] = json.RawMessage(`"object"`), llm.JSON(properties); len(all.required) > 0 {
		flat["required"] = llm.JSON(union(all.required))
	}
	if len(constraints) > 0 { // what can no longer be enforced can still be read
		flat["description"] = llm.JSON(strings.TrimSpace(all.document.Get("description").Str + " The arguments must also fit " + string(llm.JSON(constraints))))
	}
	return withItems(llm.JSON(flat)), nil
}

// merger gathers the properties of a schema's root, and of all that the root is composed of.
type merger struct {
	document   gjson.Result
	properties map[string][]json.RawMessage
	required   []string
}

// add takes in one part. Binding is false inside an alternative, whose requirements are not the whole's.
func (m *merger) add(part gjson.Result, binding bool, depth int) error {
	if depth > maxSchemaDepth/5 {
		return errors.New("its input schema refers to itself at the root")
	}
	keys := part.Map()
	for name, property := range keys["properties"].Map() {
		if raw := json.RawMessage(property.Raw); !slices.ContainsFunc(m.properties[name], func(other json.RawMessage) bool { return bytes.Equal(raw, other) }) {
			m.properties[name] = append(m.properties[name], raw)
		}
	}
	for _, name := range keys["required"].Array() {
		if binding {
			m.required = append(m.required, name.Str)
		}
	}
	if ref := keys["$ref"]; ref.Exists() {
		target := m.document
		for _, key := range strings.Split(ref.Str, "/")[1:] {
			target = target.Get(gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(key)))
		}
		if !strings.HasPrefix(ref.Str, "#") || !target.IsObject() {
			return fmt.Errorf("its input schema is defined at %q, outside itself", ref.Str)
		}
		if err := m.add(target, binding, depth+1); err != nil {
			return err
		}
	}
	for _, key := range []string{"allOf", "anyOf", "oneOf"} {
		for _, branch := range keys[key].Array() {
			if err := m.add(branch, binding && key == "allOf", depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// withItems spells out that an array which says nothing of its items may hold anything.
func withItems(schema json.RawMessage) json.RawMessage {
	set := func(path, value string) {
		if fixed, err := sjson.SetRawBytes(schema, path, []byte(value)); err == nil {
			schema = fixed
		}
	}
	var visit func(path string, node gjson.Result, depth int)
	visit = func(path string, node gjson.Result, depth int) {
		if node.Get("type").Str == "array" && !node.Get("items").Exists() {
			set(path+"items", "{}")
		}
		node.ForEach(func(key, child gjson.Result) bool {
			if child.Type == gjson.True && (key.Str == "items" || strings.HasSuffix("."+path, ".properties.")) { // llama.cpp refuses this form of "anything"
				set(path+gjson.Escape(key.Str), "{}")
			} else if child.Type == gjson.JSON && depth < maxSchemaDepth && !slices.Contains([]string{"default", "const", "enum", "examples"}, key.Str) {
				visit(path+gjson.Escape(key.String())+".", child, depth+1)
			}
			return true
		})
	}
	visit("", gjson.Parse(string(schema)), 0)
	return schema
}
