package text

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzText(f *testing.F) {
	f.Add([]byte("\xff\xfea\x00\r\x00\n\x00"))
	f.Add([]byte("\ufeffa\x1b]0;b\a\u009b\xe9"))
	f.Add([]byte(`{"a\u0041": ["\"", 1e999]}`))

	f.Fuzz(func(t *testing.T, data []byte) {
		if clean, err := Clean(data); err == nil && !utf8.ValidString(clean) {
			t.Errorf("Clean returned %q, which is not UTF-8", clean)
		}

		if shown := Printable(string(data)); strings.ContainsAny(shown, "\x1b\a\u009b") {
			t.Errorf("Printable returned %q, which holds a control character", shown)
		}

		if !json.Valid(data) {
			return
		}
		mapped := MapJSON(data, func(s string) string { return s + `"` })
		if !json.Valid(mapped) {
			t.Errorf("MapJSON returned %s, which is not JSON", mapped)
		}
	})
}
