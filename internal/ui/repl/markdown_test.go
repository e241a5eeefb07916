package repl

import (
	"flag"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/ui"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestMarkdown(t *testing.T) {
	got := render(ui.Stream{}, "## Title\n\n3. one `a<b` that wraps here\n   - two\n\n| a | 中 |\n|---|---|\n| 1 | 2 |\n\n```go\n\tx := *p\n```\n> [l](u) &amp; \\*", 20)
	want := "Title||3. one `a<b` that|   wraps here|   • two|| a │ 中 |───┼────| 1 │ 2  ||      x := *p||│ l (u) & *"
	if strings.Join(got, "|") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, "|"), want)
	}
}

func TestNoWordsAreLost(t *testing.T) {
	for content, want := range map[string]string{"<!-- a\nb --> kept": "kept", "?a=1&copy=2": "&copy=2", "[1]: http://x": "http://x", "![shot](x.png)": "x.png"} {
		if got := strings.Join(render(ui.Stream{}, content, 40), "\n"); !strings.Contains(got, want) {
			t.Errorf("%q became %q", content, got)
		}
	}
}

func TestAnyTextFitsAndHoldsNoControls(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"word ", "中文字符", "\n", "\n\n", "# ", "- ", "**", "`", "```\n", "\t", "\x1b[2J", "&#27;", "&#x9b;", "[a](\x07)", "|a|b|\n|-|-|\n", "<b>"})
	rapid.Check(t, func(t *rapid.T) {
		for _, line := range render(ui.Stream{}, strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), ""), 40) {
			if ansi.StringWidth(line) > 40 || strings.ContainsFunc(line, unicode.IsControl) {
				t.Fatalf("%q", line)
			}
		}
	})
}

func TestOnlyFinishedBlocksSettle(t *testing.T) {
	for reply, want := range map[string]string{
		"a\n\nb": "a\n\n", "a\n\n": "", "- a\n\n  more": "", "a\n\n```\nx\n\ny": "a\n\n", "````\n```\n\nx\n````\n\nb": "````\n```\n\nx\n````\n\n",
	} {
		if got := reply[:settled(reply)]; got != want {
			t.Errorf("%q: %q, want %q", reply, got, want)
		}
	}
}
