package ui

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
}

// renderReply gives a reply its pieces, and returns all its lines.
func renderReply(out Stream, pieces ...string) []string {
	reply := NewReply(out)
	var lines []string
	for _, piece := range pieces {
		lines = append(lines, reply.Add(piece)...)
	}
	return append(lines, reply.End()...)
}

func TestMarkdown(t *testing.T) {
	content := "## Title\n\n" +
		"3. one `a<b` that wraps here\n   - two\n\n" +
		"| a | 中 |\n|---|---|\n| 1 | 2 |\n\n" +
		"```go\n\tx := *p\n```\n" +
		"> [l](u) &amp; \\*"
	want := []string{
		"Title",
		"",
		"3. one `a<b` that",
		"   wraps here",
		"   • two",
		"",
		" a │ 中 ",
		"───┼────",
		" 1 │ 2  ",
		"",
		"```go",
		"\tx := *p",
		"```",
		"│ l (u) & *",
	}
	if got := renderReply(Stream{columns: 21}, content); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestATableWrapsItsWidestColumns(t *testing.T) {
	content := "| n | A long heading here | Another long one |\n|--:|---|---|\n| 20 | a | b |"
	got := renderReply(Stream{columns: 36}, content)
	want := []string{
		"  n │ A long       │ Another long ",
		"    │ heading here │ one          ",
		"────┼──────────────┼──────────────",
		" 20 │ a            │ b            ",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestNestedStylesAddUp(t *testing.T) {
	out := Stream{Color: true}
	got := renderMarkdown(out, "**a *b `c`***", 40)
	want := out.Paint(Bold, "a ") + out.Paint(Bold|Italic, "b ") + out.Paint(Bold|Italic|Accent, "c")
	if !slices.Equal(got, []string{want}) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestColorMovesNoText(t *testing.T) {
	content := "# A heading that is too long for a single line, in 中文 too\n\n" +
		"Some **bold words that wrap** and *a\ttab*, with [a link](u).\n\n" +
		"> quoted\n\n" +
		"| head | er |\n|---|---|\n| *1* | 2 |"
	for width := minWidth; width < 60; width++ {
		want := strings.Join(renderMarkdown(Stream{}, content, width), "\n")
		painted := strings.Join(renderMarkdown(Stream{Color: true}, content, width), "\n")
		if got := ansi.Strip(painted); got != want {
			t.Fatalf("at width %d\ngot  %q\nwant %q", width, got, want)
		}
	}
}

func TestNoWordsAreLost(t *testing.T) {
	for content, want := range map[string]string{
		"<!-- a\nb --> kept":                  "kept",
		"?a=1&copy=2":                         "&copy=2",
		"[1]: http://x":                       "http://x",
		"![shot](x.png)":                      "x.png",
		"~/a and ~/b~":                        "~/a and ~/b~",
		"~~old~~ new":                         "~~old~~ new",
		"```go\n/* open":                      "/* open",
		"``` a ``` b":                         "`a` b",
		"1.":                                  "1.",
		"see __init__.py":                     "__init__.py",
		"2*3*4":                               "2*3*4",
		`C:\Users\.ssh`:                       `C:\Users\.ssh`,
		"a\n\n    - b\n    1. c\n    1. d":    "- b\n1. c\n1. d",
		"- a\n  ```make\nall:\n\techo\n  ```": "all:\n\techo",
		"| a |\n|---|\n| `ls | wc` counts |":  "`ls | wc` counts",
		"**Head**\n| a |\n|---|\n" + strings.Repeat("| b |\n", 30) + "| last |": "\n last ",
	} {
		got := strings.Join(renderReply(Stream{}, content), "\n")
		if !strings.Contains(got, want) {
			t.Errorf("%q became %q", content, got)
		}
	}
}

func anyMarkdown(withCode bool) *rapid.Generator[[]string] {
	pieces := []string{
		"word ", "中文字符", "\n", "\n\n", "# ", "- ", "1. ", "**", "~~a", "\r",
		"\x1b[2J", "&#27;", "&#x9b;", "[a](\x07)", "|a|b|\n|-|-|\n", "x<b>",
	}
	if withCode {
		pieces = append(pieces, "`", "```go\n", "```\n", "\t", "  ", "/*", "<b>", "> ")
	}
	return rapid.SliceOf(rapid.SampledFrom(pieces))
}

func TestProseFits(t *testing.T) {
	const width = 40
	rapid.Check(t, func(t *rapid.T) {
		for _, line := range renderReply(Stream{columns: width + 1}, anyMarkdown(false).Draw(t, "text")...) {
			if ansi.StringWidth(line) > width {
				t.Fatalf("%q is too wide", line)
			}
		}
	})
}

func TestPiecesMakeNoDifferenceAndNoControlIsShown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content := strings.Join(anyMarkdown(true).Draw(t, "text"), "")
		whole := renderReply(Stream{}, content)
		if inPieces := renderReply(Stream{}, strings.Split(content, "")...); !slices.Equal(inPieces, whole) {
			t.Fatalf("in pieces %q\nwhole %q", inPieces, whole)
		}
		if shown := ExpandTabs(strings.Join(whole, "")); strings.ContainsFunc(shown, unicode.IsControl) {
			t.Fatalf("%q holds a control", shown)
		}
	})
}

func TestCodeIsShownAsItWasWritten(t *testing.T) {
	code := []string{"func f() {", "\tx := `a", "", "b` // " + strings.Repeat("long ", 60), "    ```", "}  "}
	content := "1. Do:\n   ```go\n   " + strings.Join(code, "\n   ") + "\n   ```\n   Then\n1. rest"

	got := strings.Join(renderReply(Stream{Color: true, columns: 30}, content), "\n")
	want := "1. Do:\n```go\n" + strings.Join(code, "\n") + "\n```\n   Then\n2. rest"
	if ansi.Strip(got) != want {
		t.Errorf("got  %q\nwant %q", ansi.Strip(got), want)
	}
	for _, painted := range []string{"\x1b[35mfunc\x1b[m", "\x1b[32mb`\x1b[m"} {
		if !strings.Contains(got, painted) {
			t.Errorf("no %q in %q", painted, got)
		}
	}
}

func TestOnlyWhatIsUnfinishedIsPreviewed(t *testing.T) {
	reply := NewReply(Stream{})
	if got := reply.Add("- one\n- t"); len(got) > 0 {
		t.Errorf("%q is finished, though the item could go on", got)
	}
	if got := reply.Add("wo\n- thr"); !slices.Equal(got, []string{"• one"}) {
		t.Errorf("%q is finished", got)
	}
	if got := reply.Preview(); !slices.Equal(got, []string{"• two", "• thr"}) {
		t.Errorf("the preview is %q", got)
	}
}

// longReplies are single blocks, each with so many parts.
func longReplies(parts int) map[string]string {
	return map[string]string{
		"table":     "| a | b |\n|---|---|\n" + strings.Repeat("| words | "+strings.Repeat("more ", 20)+"|\n", parts),
		"list":      "- top\n" + strings.Repeat("  - an item with a few **words** in it\n", parts),
		"code":      "```python\n" + strings.Repeat("x = call(1, 'two')  # why\n", parts),
		"paragraph": strings.Repeat("a sentence with *some* words in it. ", parts),
		"quote":     strings.Repeat("> a line that somebody has said\n", parts),
	}
}

// stream adds a line's worth at a time, and draws a frame after every so many.
func stream(content string, piecesPerFrame int) {
	reply := NewReply(Stream{Color: true, columns: 80})
	for i, piece := range slices.Collect(slices.Chunk([]byte(content), 40)) {
		reply.Add(string(piece))
		if i%piecesPerFrame == 0 {
			reply.Preview()
		}
	}
	reply.End()
}

// Allocations stand for the work, since they do not depend on how busy the machine is.
func TestWorkIsInProportionToLength(t *testing.T) {
	for shape, short := range longReplies(100) {
		long := longReplies(400)[shape]
		forShort := testing.AllocsPerRun(1, func() { stream(short, 10) })
		forLong := testing.AllocsPerRun(1, func() { stream(long, 10) })
		if forLong > 5.5*forShort {
			t.Errorf("a %s four times as long takes %.1f times the allocations", shape, forLong/forShort)
		}
	}
}
