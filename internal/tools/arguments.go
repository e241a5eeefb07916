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

// schemaOf derives the schema of a tool's arguments, in a form that every provider accepts.
func schemaOf[A any]() *jsonschema.Schema {
	scalar := &jsonschema.Schema{Types: []string{"string", "number", "boolean", "null"}}
	options := &jsonschema.ForOptions{
		TypeSchemas: map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): scalar},
	}
	schema, err := jsonschema.For[A](options)
	if err != nil {
		panic(err)
	}

	// Some servers insist on properties, even if there are none.
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{}
	}

	// A slice is derived as "array or null", which some servers refuse.
	for _, property := range schema.Properties {
		if slices.Contains(property.Types, "array") {
			property.Type = "array"
			property.Types = nil
		}
	}

	// Some servers refuse this keyword too, and conform enforces it anyway.
	schema.AdditionalProperties = nil
	return schema
}

// decodeArguments checks input against the schema of A, and decodes it.
func decodeArguments[A any](schema *jsonschema.Schema, input json.RawMessage) (A, error) {
	var args A
	conformed, err := conform(schema, input)
	if err != nil {
		return args, err
	}
	err = json.Unmarshal(conformed, &args)
	return args, err
}

// conform checks arguments against the top level of a schema, in words that a model can act on.
// It forgives what has only one meaning: null for an optional argument, and a quoted number or boolean.
func conform(schema *jsonschema.Schema, input json.RawMessage) (json.RawMessage, error) {
	var args map[string]json.RawMessage
	if err := json.Unmarshal(input, &args); err != nil {
		return nil, errors.New("they must be one JSON object")
	}

	for _, name := range slices.Sorted(maps.Keys(args)) {
		property, known := schema.Properties[name]
		if !known {
			return nil, fmt.Errorf("there is no argument %q; %s", name, text.Suggest(name, schema.PropertyOrder))
		}

		given := args[name]
		if string(given) == "null" {
			delete(args, name)
			continue
		}
		value, ok := coerce(property.Type, given)
		if !ok {
			return nil, fmt.Errorf("%s must be of type %s, not %s", name, property.Type, text.Clip(string(given), 60))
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

// coerce returns value as the JSON type that is named, and reports whether it can be read as one.
func coerce(typeName string, value json.RawMessage) (json.RawMessage, bool) {
	bare, wasQuoted := unquote(value)
	if (typeName == "array" || typeName == "object") && text.TooDeep([]byte(bare)) {
		return nil, false
	}
	switch typeName {
	case "string":
		if value[0] == '{' {
			// An object in place of a string is meant as the JSON text of a body or a file.
			return llm.JSON(string(value)), true
		}
		return value, wasQuoted
	case "boolean":
		return json.RawMessage(bare), bare == "true" || bare == "false"
	case "integer", "number":
		return coerceNumber(bare, typeName == "integer")
	case "array":
		return json.RawMessage(bare), strings.HasPrefix(bare, "[") && json.Valid([]byte(bare))
	case "object":
		return json.RawMessage(bare), strings.HasPrefix(bare, "{") && json.Valid([]byte(bare))
	default:
		return value, true
	}
}

// unquote returns the content of a JSON string, or the text of any other value.
func unquote(value json.RawMessage) (bare string, wasQuoted bool) {
	if err := json.Unmarshal(value, &bare); err != nil {
		return string(value), false
	}
	return bare, true
}

func coerceNumber(written string, mustBeInteger bool) (json.RawMessage, bool) {
	// An integer is passed on as it was written, since a float64 could lose its last digits.
	if _, err := strconv.ParseInt(written, 10, 64); err == nil && json.Valid([]byte(written)) {
		return json.RawMessage(written), true
	}

	var number float64
	if err := json.Unmarshal([]byte(written), &number); err != nil {
		return nil, false
	}
	if mustBeInteger && number != float64(int32(number)) {
		return nil, false
	}
	return strconv.AppendFloat(nil, number, 'f', -1, 64), true
}
