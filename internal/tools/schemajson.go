package tools

import (
	"encoding/json"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bamboo/bamboo/internal/llm"
)

// plainSchema has the few keywords that most tools need, in the order in which the library writes them.
type plainSchema struct {
	Type                 string          `json:"type"`
	Properties           json.RawMessage `json:"properties,omitempty"`
	Items                json.RawMessage `json:"items,omitempty"`
	Description          string          `json:"description,omitempty"`
	Required             []string        `json:"required,omitempty"`
	AdditionalProperties json.RawMessage `json:"additionalProperties,omitempty"`
}

// schemaJSON returns the very bytes that the library would, and nothing for nil. The library goes over every keyword
// there is for each property, at every start, so it is left only the schemas that are not plain.
func schemaJSON(schema *jsonschema.Schema) json.RawMessage {
	switch {
	case schema == nil:
		return nil
	case allowsNothing(schema):
		return json.RawMessage("false")
	case !isPlain(*schema):
		return llm.JSON(schema)
	}

	// This cannot fail. Unlike llm.JSON it escapes <, > and &, as the library does.
	encoded, _ := json.Marshal(plainSchema{
		Type:                 schema.Type,
		Properties:           propertiesJSON(schema),
		Items:                schemaJSON(schema.Items),
		Description:          schema.Description,
		Required:             schema.Required,
		AdditionalProperties: schemaJSON(schema.AdditionalProperties),
	})
	return encoded
}

func propertiesJSON(schema *jsonschema.Schema) json.RawMessage {
	if schema.Properties == nil {
		return nil
	}
	object := []byte("{")
	for i, name := range schema.PropertyOrder {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(object, llm.JSON(name)...)
		object = append(object, ':')
		object = append(object, schemaJSON(schema.Properties[name])...)
	}
	return append(object, '}')
}

// isPlain reports whether a [plainSchema] can hold all of a schema's own keywords.
func isPlain(schema jsonschema.Schema) bool {
	if schema.Type == "" || len(schema.PropertyOrder) != len(schema.Properties) {
		return false
	}
	schema.Type = ""
	schema.Properties = nil
	schema.PropertyOrder = nil
	schema.Items = nil
	schema.Description = ""
	schema.Required = nil
	schema.AdditionalProperties = nil
	return reflect.ValueOf(schema).IsZero()
}

func allowsNothing(schema *jsonschema.Schema) bool {
	return schema.Not != nil && reflect.DeepEqual(schema, &jsonschema.Schema{Not: &jsonschema.Schema{}})
}
