package tools

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// CheckArguments reports why A cannot be the arguments of a [Typed] tool.
func CheckArguments[A any]() error {
	if reflect.TypeFor[A]().Kind() != reflect.Struct {
		return errors.New("the arguments are not a struct")
	}
	_, err := jsonschema.For[A](nil)
	return err
}

func schemaOf[A any]() *jsonschema.Schema {
	scalar := &jsonschema.Schema{Types: []string{"string", "number", "boolean", "null"}}
	schema, err := jsonschema.For[A](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): scalar}})
	if err != nil {
		panic(err)
	}
	if schema.Properties == nil { // which some servers insist on
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	for _, property := range schema.Properties {
		if slices.Contains(property.Types, "array") { // and null, which some servers refuse
			property.Type, property.Types = "array", nil
		}
	}
	schema.AdditionalProperties = nil // conform enforces it, and some servers refuse the keyword
	return schema
}

// conform checks arguments against the top level of a schema, in words that a model can act on.
// It forgives what has only one meaning: null for an optional argument, and a quoted number or boolean.
func conform(schema *jsonschema.Schema, input json.RawMessage) (json.RawMessage, error) {
	var args map[string]json.RawMessage
	if json.Unmarshal(input, &args) != nil {
		return nil, errors.New("they must be one JSON object")
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		property, known := schema.Properties[name]
		if !known {
			return nil, fmt.Errorf("there is no argument %q; %s", name, text.Suggest(name, schema.PropertyOrder))
		}
		if string(args[name]) == "null" {
			delete(args, name)
			continue
		}
		value, ok := asType(property.Type, args[name])
		if !ok {
			return nil, fmt.Errorf("%s must be of type %s, not %s", name, property.Type, text.Clip(string(args[name]), 60))
		}
		args[name] = value
	}
	for _, name := range schema.Required {
		if args[name] == nil {
			return nil, fmt.Errorf("%s is required", name)
		}
	}
	return llm.JSON(args), nil
}

func asType(kind string, value json.RawMessage) (json.RawMessage, bool) {
	bare := string(value)
	quoted := json.Unmarshal(value, &bare) == nil
	switch kind {
	case "string":
		if value[0] == '{' { // meant as the JSON text of a body or a file
			return llm.JSON(string(value)), true
		}
		return value, quoted
	case "boolean":
		return json.RawMessage(bare), bare == "true" || bare == "false"
	case "integer", "number":
		if _, err := strconv.ParseInt(bare, 10, 64); err == nil && json.Valid([]byte(bare)) {
			return json.RawMessage(bare), true // with every digit
		}
		var n float64
		ok := json.Unmarshal([]byte(bare), &n) == nil && (kind == "number" || n == float64(int32(n)))
		return strconv.AppendFloat(nil, n, 'f', -1, 64), ok
	case "array":
		return json.RawMessage(bare), strings.HasPrefix(bare, "[") && json.Valid([]byte(bare))
	case "object":
		return json.RawMessage(bare), strings.HasPrefix(bare, "{") && json.Valid([]byte(bare))
	}
	return value, true
}
