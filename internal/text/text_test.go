package text

import (
	"flag"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
}

func TestCutsKeepCharactersWhole(t *testing.T) {
	cuts := map[string]func(string, int) string{"Head": Head, "Tail": Tail, "Clip": Clip, "Abridge": Abridge}

	rapid.Check(t, func(t *rapid.T) {
		whole := rapid.String().Draw(t, "text")
		limit := rapid.IntRange(10, 40).Draw(t, "limit")

		for name, cut := range cuts {
			got := cut(whole, limit)
			if len(got) > limit {
				t.Fatalf("%s returned %q, which is over the limit", name, got)
			}
			if !utf8.ValidString(got) {
				t.Fatalf("%s returned %q, which splits a character", name, got)
			}
			if len(whole) <= limit && got != whole {
				t.Fatalf("%s changed a text that fits to %q", name, got)
			}
		}
	})
}

func TestEncodingsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// A NUL would make the text binary, and the first letter keeps it from starting with a byte order mark.
		original := "a" + strings.ReplaceAll(rapid.String().Draw(t, "text"), "\x00", "")

		for _, encoding := range []Encoding{Plain, UTF8BOM, UTF16LE, UTF16BE} {
			decoded, detected, err := Decode(encoding.Encode(original))
			if err != nil {
				t.Fatalf("encoding %d: %v", encoding, err)
			}
			if decoded != original || detected != encoding {
				t.Fatalf("encoding %d came back as %q in encoding %d", encoding, decoded, detected)
			}
		}
	})
}

func TestPrintableLeavesNoControls(t *testing.T) {
	isUnsafe := func(r rune) bool {
		if r == '\n' || r == '\t' {
			return false
		}
		return r == '\u202e' || unicode.IsControl(r)
	}

	rapid.Check(t, func(t *rapid.T) {
		raw := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + "\u009b\u202e"
		if shown := Printable(raw); strings.ContainsFunc(shown, isUnsafe) {
			t.Fatalf("%q holds a control character", shown)
		}
	})
}

func TestValidLosesNothing(t *testing.T) {
	got := Valid("caf\xe9 \x00 é")
	want := `caf\xe9 \x00 é`
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestMapJSON(t *testing.T) {
	document := `{"b": [12345678901234567890, "x\"\u0061"], "c\\": "keep\u00e9"}`
	want := `{"b": [12345678901234567890, "x\"\n"], "c\\": "keep\u00e9"}`

	got := MapJSON([]byte(document), func(s string) string { return strings.ReplaceAll(s, "a", "\n") })
	if string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
