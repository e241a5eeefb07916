package repl

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/ui"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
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
		"      x := *p",
		"",
		"│ l (u) & *",
	}
	if got := renderMarkdown(ui.Stream{}, content, 20); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestNestedStylesAddUp(t *testing.T) {
	out := ui.Stream{Color: true}
	got := renderMarkdown(out, "**a *b `c`***", 40)
	want := out.Paint(ui.Bold, "a ") + out.Paint(ui.Bold|ui.Italic, "b ") + out.Paint(ui.Bold|ui.Italic|ui.Accent, "c")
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
		want := strings.Join(renderMarkdown(ui.Stream{}, content, width), "\n")
		painted := strings.Join(renderMarkdown(ui.Stream{Color: true}, content, width), "\n")
		if got := ansi.Strip(painted); got != want {
			t.Fatalf("at width %d\ngot  %q\nwant %q", width, got, want)
		}
	}
}

func TestNoWordsAreLost(t *testing.T) {
	for content, want := range map[string]string{
		"<!-- a\nb --> kept": "kept",
		"?a=1&copy=2":        "&copy=2",
		"[1]: http://x":      "http://x",
		"![shot](x.png)":     "x.png",
	} {
		got := strings.Join(renderMarkdown(ui.Stream{}, content, 40), "\n")
		if !strings.Contains(got, want) {
			t.Errorf("%q became %q", content, got)
		}
	}
}

func TestAnyTextFitsAndHoldsNoControls(t *testing.T) {
	const width = 40
	pieces := rapid.SampledFrom([]string{
		"word ", "中文字符", "\n", "\n\n", "# ", "- ", "**", "`", "```\n", "\t",
		"\x1b[2J", "&#27;", "&#x9b;", "[a](\x07)", "|a|b|\n|-|-|\n", "<b>",
	})
	rapid.Check(t, func(t *rapid.T) {
		content := strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		for _, line := range renderMarkdown(ui.Stream{}, content, width) {
			if ansi.StringWidth(line) > width {
				t.Fatalf("%q is too wide", line)
			}
			if strings.ContainsFunc(line, unicode.IsControl) {
				t.Fatalf("%q holds a control", line)
			}
		}
	})
}

func TestFinishedLengthEndsAtAWholeBlock(t *testing.T) {
	for reply, want := range map[string]string{
		"a\n\nb":                    "a\n\n",
		"a\n\n":                     "",
		"- a\n\n  more":             "",
		"a\n\n```\nx\n\ny":          "a\n\n",
		"````\n```\n\nx\n````\n\nb": "````\n```\n\nx\n````\n\n",
	} {
		if got := reply[:finishedLength(reply)]; got != want {
			t.Errorf("%q gives %q, want %q", reply, got, want)
		}
	}
}
