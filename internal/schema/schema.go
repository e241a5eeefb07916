// Package schema checks an answer against a JSON Schema.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxFile = 1_000_000
	// maxComplaint is how much of the validator's error the model and the user get.
	maxComplaint = 2000
)

// Schema is a JSON Schema that an answer must fit.
type Schema struct {
	source json.RawMessage
	index  *index
}

// Load reads a schema of draft 2020-12 or draft-07. It fetches nothing.
func Load(path string) (*Schema, error) {
	source, err := paths.ReadText(path, maxFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read the output schema %w", err)
	}
	parsed, err := Parse(source)
	if err != nil {
		return nil, fmt.Errorf("%s is not a usable JSON Schema (draft 2020-12 or draft-07, with no remote $ref): %w",
			path, err)
	}
	return parsed, nil
}

// Parse is [Load] for the text of a schema.
func Parse(source string) (*Schema, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New(`it is empty; write a schema such as {"type": "object"}`)
	}
	if text.TooDeep([]byte(source)) {
		return nil, text.ErrTooDeep
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(source)); err != nil {
		return nil, err
	}
	var decoded jsonschema.Schema
	if err := json.Unmarshal(compact.Bytes(), &decoded); err != nil {
		return nil, err
	}
	types := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	if decoded.Type != "" && !slices.Contains(types, decoded.Type) {
		return nil, fmt.Errorf("unknown type %q; use one of: %s", decoded.Type, strings.Join(types, " "))
	}

	decoded.Schema = knownDraft(decoded.Schema)
	if _, err := decoded.Resolve(nil); err != nil {
		return nil, err
	}
	parts, err := newIndex(&decoded)
	if err != nil {
		return nil, err
	}
	return &Schema{source: compact.Bytes(), index: parts}, nil
}

// knownDraft maps the many ways in which generators name a draft to the two that the validator knows.
// The empty one is 2020-12.
func knownDraft(written string) string {
	for _, older := range []string{"draft-07", "draft-06", "draft-04"} {
		if strings.Contains(written, older) {
			return "http://json-schema.org/draft-07/schema#"
		}
	}
	return ""
}

// JSON is the schema as it was written.
func (s *Schema) JSON() json.RawMessage { return s.source }

// Instruction tells a model to keep to the schema.
func (s *Schema) Instruction() string {
	return "Your final answer must be JSON alone, with no other text, that fits this JSON Schema:\n" + string(s.source)
}

// Check returns the JSON in an answer, digit for digit, if it fits the schema. The JSON may stand
// alone or in the answer's only code fence.
func (s *Schema) Check(answer string) (json.RawMessage, error) {
	if !json.Valid([]byte(answer)) {
		answer = unfence(answer)
	}
	if text.TooDeep([]byte(answer)) {
		return nil, text.ErrTooDeep
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(answer)); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	var decoded any
	if err := json.Unmarshal(compact.Bytes(), &decoded); err != nil {
		return nil, err
	}
	if err := s.index.check(decoded); err != nil {
		return nil, errors.New(text.Clip(err.Error(), maxComplaint))
	}
	return compact.Bytes(), nil
}

// unfence returns what lies between the first code fence and the last, or all of the answer if it has no pair.
func unfence(answer string) string {
	const fence = "```"
	pieces := strings.Split(answer, fence)
	if len(pieces) < 3 {
		return answer
	}
	inside := strings.Join(pieces[1:len(pieces)-1], fence)
	inside = strings.TrimPrefix(inside, "json")
	return strings.TrimPrefix(inside, "JSON")
}
