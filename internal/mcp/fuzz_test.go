package mcp

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"
)

// A schema is either refused, or becomes valid JSON with an object of properties.
func FuzzSchema(f *testing.F) {
	f.Add(`{"anyOf":[{"$ref":"#/$defs/a"},{"properties":{"b":{"type":"array"},"c":true}}],` +
		`"$defs":{"a":{"required":["x"],"properties":{"x":{}}}}}`)
	f.Add(`{"type":"object","properties":{"a.b":{"type":"array","items":true}}}`)

	f.Fuzz(func(t *testing.T, schema string) {
		if !json.Valid([]byte(schema)) {
			return // The library would have refused it.
		}
		adapted, err := adaptSchema([]byte(schema))
		if err != nil {
			return
		}
		if !json.Valid(adapted) || !gjson.GetBytes(adapted, "properties").IsObject() {
			t.Errorf("%s became %s", schema, adapted)
		}
	})
}

// A message that is valid JSON stays so.
func FuzzMessage(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"_meta":{},"structuredContent":{"n":1e999},"tools":[]}}`))

	f.Fuzz(func(t *testing.T, message []byte) {
		kept := keepExact(bytes.Clone(message))
		if json.Valid(message) && !json.Valid(kept) {
			t.Errorf("%s became %s", message, kept)
		}
	})
}
