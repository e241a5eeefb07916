package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// Schema is a JSON Schema that an answer must fit.
type Schema struct {
	source   json.RawMessage
	resolved *jsonschema.Resolved
}

// LoadSchema reads a schema of draft 2020-12 or draft-07. It fetches nothing.
func LoadSchema(path string) (*Schema, error) {
	source, err := paths.ReadText(path, 1e6)
	if err != nil {
		return nil, fmt.Errorf("cannot read the output schema %w", err)
	}
	s, err := ParseSchema(source)
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable JSON Schema (draft 2020-12 or draft-07, with no remote $ref): %w", path, err)
	}
	return s, nil
}

// ParseSchema is [LoadSchema] for the text of one.
func ParseSchema(source string) (*Schema, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(source)); err != nil {
		return nil, err
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(compact.Bytes(), &schema); err != nil {
		return nil, err
	}
	// Generators spell the draft in several ways, and the validator knows one of each.
	switch {
	case strings.Contains(schema.Schema, "draft-07"), strings.Contains(schema.Schema, "draft-06"), strings.Contains(schema.Schema, "draft-04"):
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	default:
		schema.Schema = ""
	}
	if known := " object array string number integer boolean null "; schema.Type != "" && !strings.Contains(known, " "+schema.Type+" ") {
		return nil, fmt.Errorf("unknown type %q; use one of:%s", schema.Type, strings.TrimRight(known, " "))
	}
	resolved, err := schema.Resolve(nil)
	return &Schema{compact.Bytes(), resolved}, err
}

// JSON is the schema as it was written.
func (s *Schema) JSON() json.RawMessage { return s.source }

func (s *Schema) instruction() string {
	return "Your final answer must be JSON alone, with no other text, that fits this JSON Schema:\n" + string(s.source)
}

// Check returns the JSON in an answer, digit for digit, if it fits the schema. The JSON may stand
// alone or in the answer's only code fence.
func (s *Schema) Check(answer string) (json.RawMessage, error) {
	if fenced := strings.Split(answer, "```"); !json.Valid([]byte(answer)) && len(fenced) >= 3 {
		answer = strings.Join(fenced[1:len(fenced)-1], "```")
		answer = strings.TrimPrefix(strings.TrimPrefix(answer, "json"), "JSON")
	}
	var compact bytes.Buffer
	var value any
	if err := json.Compact(&compact, []byte(answer)); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if err := json.Unmarshal(compact.Bytes(), &value); err != nil {
		return nil, err
	}
	if err := s.resolved.Validate(value); err != nil {
		return nil, errors.New(text.Clip(err.Error(), 2000))
	}
	return compact.Bytes(), nil
}
