package textcall

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// The keys under which models put a call's name and its arguments, and those that may stand beside them.
var (
	nameKeys     = []string{"name", "tool", "tool_name", "function"}
	argumentKeys = []string{"arguments", "parameters", "args", "input"}
	otherKeys    = []string{"id", "type", "index"}
)

var errNotACall = errors.New(`its JSON is not of the form {"name": ..., "arguments": {...}}`)

// jsonArguments reads the arguments of a call whose name has been read.
func (p *parser) jsonArguments(name string) error {
	if !p.sees("{") {
		return p.unexpected("a JSON object")
	}
	arguments, err := p.json()
	if err != nil {
		return err
	}
	p.add(name, arguments)
	return nil
}

// jsonCalls reads one or more calls in JSON: in an array, or one after another with or without a separator.
func (p *parser) jsonCalls() error {
	if p.take("[") {
		return p.list("]", p.jsonCall)
	}
	for {
		if err := p.jsonCall(); err != nil {
			return err
		}
		p.takeWhile(";," + whitespace)
		if !p.sees("{") {
			return nil
		}
	}
}

// jsonCall reads {"name":N,"arguments":{...}}, which may be wrapped as in Chat Completions.
func (p *parser) jsonCall() error {
	value, err := p.json()
	if err != nil {
		return err
	}
	object := decodeObject(value)
	if wrapped := decodeObject(object["function"]); wrapped != nil {
		object = wrapped
	}

	var name string
	var arguments json.RawMessage
	for _, key := range slices.Sorted(maps.Keys(object)) {
		switch {
		case slices.Contains(nameKeys, key) && name == "":
			_ = json.Unmarshal(object[key], &name) // Anything but a string leaves it empty.
		case slices.Contains(argumentKeys, key) && arguments == nil:
			arguments = object[key]
		case !slices.Contains(otherKeys, key):
			return errNotACall // To drop the key might be to drop an argument.
		}
	}
	if name == "" {
		return errNotACall
	}
	if arguments == nil {
		p.add(name, nil)
		return nil
	}

	var encoded string
	if json.Unmarshal(arguments, &encoded) == nil { // The object was encoded twice, or is null.
		arguments = bytes.TrimSpace([]byte(encoded))
		if len(arguments) == 0 {
			arguments = json.RawMessage("{}")
		}
	}
	if decodeObject(arguments) == nil {
		return fmt.Errorf("%w: its arguments are not an object", errNotACall)
	}
	p.add(name, arguments)
	return nil
}

// decodeObject returns the members of a JSON object, or nil for anything else.
func decodeObject(value json.RawMessage) map[string]json.RawMessage {
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) != nil {
		return nil
	}
	return object
}
