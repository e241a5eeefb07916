package mcp

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/tidwall/gjson"
)

func FuzzSchema(f *testing.F) {
	f.Add(`{"anyOf":[{"$ref":"#/$defs/a"},{"properties":{"b":{"type":"array"},"c":true}}],"$defs":{"a":{"required":["x"],"properties":{"x":{}}}}}`)
	f.Add(`{"type":"object","properties":{"a.b":{"type":"array","items":true}}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		if !json.Valid([]byte(schema)) { // the library has decoded it
			return
		}
		if got, err := adapt([]byte(schema)); err == nil && (!json.Valid(got) || !gjson.GetBytes(got, "properties").IsObject()) {
			t.Errorf("%s became %s", schema, got)
		}
	})
}

func FuzzMessage(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":1,"result":{"_meta":{},"structuredContent":{"n":1e999},"tools":[]}}`))
	f.Fuzz(func(t *testing.T, message []byte) {
		if got := keepExact(bytes.Clone(message)); json.Valid(message) && !json.Valid(got) {
			t.Errorf("%s became %s", message, got)
		}
	})
}
