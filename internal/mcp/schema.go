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
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// maxSchemaDepth is how deep in a schema arrays are given items.
	maxSchemaDepth = 50
	// maxCompositionDepth is how many references and alternatives are followed from the root of a schema.
	maxCompositionDepth = 10
	// maxCompositionParts is how many of them there may be in all.
	maxCompositionParts = 2000
)

type jsonObject = map[string]json.RawMessage

// adaptSchema rewrites an input schema into the form that all providers take: an object with properties
// and no alternatives at its root, and no array without items. One in that form is not touched.
func adaptSchema(schema json.RawMessage) (json.RawMessage, error) {
	if text.TooDeep(schema) {
		return nil, fmt.Errorf("its input schema is nested more than %d levels deep", text.MaxNesting)
	}
	var root jsonObject
	allowsAnything := len(schema) == 0 || string(schema) == "true"
	if !allowsAnything {
		if err := json.Unmarshal(schema, &root); err != nil {
			return nil, errors.New("its input schema is not a JSON object")
		}
	}
	if kind := root["type"]; kind != nil && !bytes.Contains(kind, []byte(`"object"`)) {
		return nil, fmt.Errorf("its input must be an object, and is of type %s", kind)
	}

	if isPlainObject(root) {
		return withItems(llm.JSON(schema)), nil
	}
	flat, err := flatten(root, gjson.ParseBytes(schema))
	if err != nil {
		return nil, err
	}
	return withItems(llm.JSON(flat)), nil
}

func isPlainObject(root jsonObject) bool {
	isObject := string(root["type"]) == `"object"`
	hasProperties := bytes.HasPrefix(root["properties"], []byte("{"))
	return isObject && hasProperties && len(rootConstraints(root)) == 0
}

// rootConstraints returns the keywords that some provider refuses at the root of a schema, with their values.
func rootConstraints(root jsonObject) jsonObject {
	constraints := jsonObject{}
	for _, keyword := range []string{"$ref", "allOf", "anyOf", "oneOf", "not", "enum"} {
		if value := root[keyword]; value != nil {
			constraints[keyword] = value
		}
	}
	return constraints
}

// flatten returns a plain object with the properties of all that a schema's root is composed of. Root and document
// are two readings of that one schema.
func flatten(root jsonObject, document gjson.Result) (jsonObject, error) {
	merger := propertyMerger{document: document, variants: map[string][]json.RawMessage{}}
	if err := merger.add(document, true, 0); err != nil {
		return nil, err
	}

	flat := jsonObject{}
	maps.Copy(flat, root)
	flat["type"] = json.RawMessage(`"object"`)
	flat["properties"] = llm.JSON(merger.properties())
	if len(merger.required) > 0 {
		flat["required"] = llm.JSON(union(merger.required))
	}

	// What can no longer be enforced can still be read, so it moves into the description.
	if constraints := rootConstraints(root); len(constraints) > 0 {
		for keyword := range constraints {
			delete(flat, keyword)
		}
		description := document.Get("description").Str + " The arguments must also fit " + string(llm.JSON(constraints))
		flat["description"] = llm.JSON(strings.TrimSpace(description))
	}
	return flat, nil
}

// propertyMerger gathers the properties of a schema's root, and of all that the root is composed of.
type propertyMerger struct {
	document gjson.Result
	// variants holds the distinct schemas that have been found for each property.
	variants map[string][]json.RawMessage
	required []string
	// parts counts those that have been taken in.
	parts int
}

// add takes in one part. Binding is false inside an alternative, whose requirements are not the whole's.
func (m *propertyMerger) add(part gjson.Result, binding bool, depth int) error {
	if depth > maxCompositionDepth {
		return errors.New("its input schema refers to itself at the root")
	}
	m.parts++
	if m.parts > maxCompositionParts {
		return fmt.Errorf("its input schema has over %d references and alternatives at the root", maxCompositionParts)
	}

	keywords := part.Map()
	for name, property := range keywords["properties"].Map() {
		m.addVariant(name, json.RawMessage(property.Raw))
	}
	if binding {
		for _, name := range keywords["required"].Array() {
			m.required = append(m.required, name.Str)
		}
	}

	if ref := keywords["$ref"]; ref.Exists() {
		target, err := m.resolve(ref.Str)
		if err != nil {
			return err
		}
		if err := m.add(target, binding, depth+1); err != nil {
			return err
		}
	}

	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		branchesBind := binding && keyword == "allOf"
		for _, branch := range keywords[keyword].Array() {
			if err := m.add(branch, branchesBind, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *propertyMerger) addVariant(name string, schema json.RawMessage) {
	for _, known := range m.variants[name] {
		if bytes.Equal(known, schema) {
			return
		}
	}
	m.variants[name] = append(m.variants[name], schema)
}

// resolve follows a reference such as #/$defs/name, which is a JSON Pointer into the document.
func (m *propertyMerger) resolve(ref string) (gjson.Result, error) {
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	target := m.document
	for _, segment := range strings.Split(ref, "/")[1:] {
		target = target.Get(gjson.Escape(unescape.Replace(segment)))
	}

	if !strings.HasPrefix(ref, "#") || !target.IsObject() {
		return gjson.Result{}, fmt.Errorf("its input schema is defined at %q, outside itself", ref)
	}
	return target, nil
}

// properties returns one schema for each property, which allows any of its variants.
func (m *propertyMerger) properties() jsonObject {
	properties := jsonObject{}
	for name, variants := range m.variants {
		if len(variants) == 1 {
			properties[name] = variants[0]
			continue
		}
		properties[name] = llm.JSON(map[string][]json.RawMessage{"anyOf": variants})
	}
	return properties
}

// withItems spells "anything" as {} in two places: for an array that says nothing of its items, and for items or a
// property whose schema is true, which llama.cpp refuses.
func withItems(schema json.RawMessage) json.RawMessage {
	for _, path := range unconstrainedPaths(gjson.Parse(string(schema)), "", 0) {
		if changed, err := sjson.SetRawBytes(schema, path, []byte("{}")); err == nil {
			schema = changed
		}
	}
	return schema
}

// unconstrainedPaths lists the places under a node where [withItems] puts {}. Prefix is the node's path followed by
// a dot, or is empty for the root.
func unconstrainedPaths(node gjson.Result, prefix string, depth int) []string {
	var found []string
	if node.Get("type").Str == "array" && !node.Get("items").Exists() {
		found = append(found, prefix+"items")
	}

	holdsProperties := strings.HasSuffix("."+prefix, ".properties.")
	for key, child := range node.ForEach {
		isSchema := holdsProperties || key.Str == "items"
		switch {
		case child.Type == gjson.True && isSchema:
			found = append(found, prefix+gjson.Escape(key.Str))
		case child.Type == gjson.JSON && depth < maxSchemaDepth && !holdsData(key.Str):
			found = append(found, unconstrainedPaths(child, prefix+gjson.Escape(key.String())+".", depth+1)...)
		}
	}
	return found
}

// holdsData reports whether the value of a keyword is data, which may only look like a schema.
func holdsData(keyword string) bool {
	return slices.Contains([]string{"default", "const", "enum", "examples"}, keyword)
}
