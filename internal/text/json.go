package text

import (
	"bytes"
	"encoding/json"
	"strings"
)

// MapJSON applies change to every string in a valid JSON document, keys included, and leaves the
// rest byte for byte, so numbers keep their digits and objects their order. Half of a surrogate pair,
// which servers refuse, becomes U+FFFD.
func MapJSON(data []byte, change func(string) string) []byte {
	var out []byte
	for {
		start := bytes.IndexByte(data, '"')
		if start < 0 {
			return append(out, data...)
		}
		end := start + 1
		for ; data[end] != '"'; end++ {
			if data[end] == '\\' {
				end++
			}
		}
		literal := data[start : end+1]
		var s string
		if json.Unmarshal(literal, &s) == nil {
			if changed := change(s); changed != s || strings.Contains(s, "\ufffd") {
				literal, _ = json.Marshal(changed) // a string always encodes
			}
		}
		out, data = append(append(out, data[:start]...), literal...), data[end+1:]
	}
}
