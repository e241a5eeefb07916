package highlight

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
}

func TestKindsAreFound(t *testing.T) {
	for _, c := range []struct {
		language *Language
		code     string
		want     Span
	}{
		{language: ForName("go"), code: "func f() {}", want: Span{Kind: Keyword, Text: "func"}},
		{language: ForFile("a/b.go"), code: "x := `a\nb` + y", want: Span{Kind: String, Text: "`a\nb`"}},
		{language: ForName("Python"), code: "x = 1 # why", want: Span{Kind: Comment, Text: "# why"}},
		{language: ForName("ts"), code: "let n = 42", want: Span{Kind: Number, Text: "42"}},
		{language: ForName("sh"), code: "echo 'hi'", want: Span{Kind: String, Text: "'hi'"}},
		{language: ForFile("src/main.rs"), code: "fn main() {}", want: Span{Kind: Keyword, Text: "fn"}},
		{language: ForFile("Dockerfile"), code: "RUN sleep 5", want: Span{Kind: Keyword, Text: "RUN"}},
		{language: ForName("klingon"), code: "if 1", want: Span{Text: "if 1"}},
	} {
		if got := c.language.Split(c.code); !slices.Contains(got, c.want) {
			t.Errorf("%q gives %+v, without %+v", c.code, got, c.want)
		}
	}
}

func TestSpansAreTheCode(t *testing.T) {
	names := rapid.SampledFrom(append(lexers().Names(false), "go"))
	pieces := rapid.SampledFrom([]string{
		"if ", "\n", "\t", `"`, "'", "`", "/*", "*/", "#", "//", "<script>", "<style>", "${", "}", "中", "1.5", "\\",
		"RUN ", "a:", "<<E", "\ufeff",
	})
	rapid.Check(t, func(t *rapid.T) {
		code := strings.Join(rapid.SliceOf(pieces).Draw(t, "code"), "")
		var joined strings.Builder
		for _, span := range ForName(names.Draw(t, "language")).Split(code) {
			joined.WriteString(span.Text)
		}
		if joined.String() != code {
			t.Fatalf("%q became %q", code, joined.String())
		}
	})
}
