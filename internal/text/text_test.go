package text

import (
	"bytes"
	"encoding/json"
	"flag"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestCutsKeepCharactersWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n := rapid.String().Draw(t, "s"), rapid.IntRange(10, 40).Draw(t, "n")
		for _, cut := range []string{Head(s, n), Tail(s, n), Clip(s, n), Abridge(s, n)} {
			if len(cut) > n || !utf8.ValidString(cut) || len(s) <= n && cut != s {
				t.Fatalf("%q", cut)
			}
		}
	})
}

func TestEncodingsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := "a" + strings.ReplaceAll(rapid.String().Draw(t, "s"), "\x00", "")
		for _, enc := range []Encoding{Plain, UTF8BOM, UTF16LE, UTF16BE} {
			if got, found, err := Decode(enc.Encode(s)); got != s || found != enc || err != nil {
				t.Fatalf("encoding %d: %q as %d, %v", enc, got, found, err)
			}
		}
	})
}

func TestPrintableLeavesNoControls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clean := Printable(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")) + "\u009b\u202e")
		if strings.ContainsFunc(clean, func(r rune) bool { return r == '\u202e' || unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("%q", clean)
		}
	})
}

func TestValidLosesNothing(t *testing.T) {
	if got := Valid("caf\xe9 \x00 é"); got != `caf\xe9 \x00 é` {
		t.Error(got)
	}
}

func TestMapJSON(t *testing.T) {
	got := MapJSON([]byte(`{"b": [12345678901234567890, "x\"\u0061"], "c\\": "keep\u00e9"}`), func(s string) string { return strings.ReplaceAll(s, "a", "\n") })
	if want := `{"b": [12345678901234567890, "x\"\n"], "c\\": "keep\u00e9"}`; !bytes.Equal(got, []byte(want)) || !json.Valid(got) {
		t.Errorf("%s", got)
	}
}
