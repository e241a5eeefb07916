package mcp

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAdaptSchema(t *testing.T) {
	tests := []struct{ name, schema, want string }{
		{
			name:   "no schema",
			schema: ``,
			want:   `{"properties":{},"type":"object"}`,
		},
		{
			name: "an array without items",
			schema: `{"type":"object","properties":{"b":{"$ref":"#/$defs/x"},` +
				`"a":{"anyOf":[{"type":"array"}]}},"$defs":{"x":{}}}`,
			want: `{"type":"object","properties":{"b":{"$ref":"#/$defs/x"},` +
				`"a":{"anyOf":[{"type":"array","items":{}}]}},"$defs":{"x":{}}}`,
		},
		{
			name:   "a reference at the root",
			schema: `{"$ref":"#/$defs/x","$defs":{"x":{"properties":{"a":{}},"required":["a"]}}}`,
			want: `{"$defs":{"x":{"properties":{"a":{}},"required":["a"]}},` +
				`"description":"The arguments must also fit {\"$ref\":\"#/$defs/x\"}",` +
				`"properties":{"a":{}},"required":["a"],"type":"object"}`,
		},
		{
			name:   "alternatives at the root",
			schema: `{"oneOf":[{"properties":{"k":{"const":1}},"required":["k"]},{"properties":{"k":{"const":2}}}]}`,
			want: `{"description":"The arguments must also fit {\"oneOf\":[` +
				`{\"properties\":{\"k\":{\"const\":1}},\"required\":[\"k\"]},` +
				`{\"properties\":{\"k\":{\"const\":2}}}]}",` +
				`"properties":{"k":{"anyOf":[{"const":1},{"const":2}]}},"type":"object"}`,
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, err := adaptSchema(json.RawMessage(test.schema))
			must(t, err)
			if string(got) != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestAdaptSchemaRefuses(t *testing.T) {
	tests := []struct{ schema, want string }{
		{schema: `{"$ref":"https://example.com/s"}`, want: "outside itself"},
		{schema: `{"$ref":"#"}`, want: "itself at the root"},
		{schema: `[]`, want: "not a JSON object"},
	}
	for _, test := range tests {
		_, err := adaptSchema(json.RawMessage(test.schema))
		if err == nil || !strings.HasSuffix(err.Error(), test.want) {
			t.Errorf("%s: got %v, want an error that ends in %q", test.schema, err, test.want)
		}
	}
}
