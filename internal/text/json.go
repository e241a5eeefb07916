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
		end := start + literalLength(data[start:])

		out = append(out, data[:start]...)
		out = append(out, mapLiteral(data[start:end], change)...)
		data = data[end:]
	}
}

// literalLength returns the length, quotes included, of the JSON string at the start of data.
func literalLength(data []byte) int {
	i := 1
	for data[i] != '"' {
		if data[i] == '\\' {
			i++ // The escaped character may be a quote.
		}
		i++
	}
	return i + 1
}

// mapLiteral applies change to one JSON string. A string that needs no change keeps its spelling.
func mapLiteral(literal []byte, change func(string) string) []byte {
	var decoded string
	if err := json.Unmarshal(literal, &decoded); err != nil {
		return literal
	}

	// Decoding has turned half of a surrogate pair into U+FFFD, and only encoding again makes that last.
	changed := change(decoded)
	if changed == decoded && !strings.Contains(decoded, "\ufffd") {
		return literal
	}
	encoded, _ := json.Marshal(changed) // A string always encodes.
	return encoded
}
