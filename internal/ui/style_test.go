package ui

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestStylesUseTheTerminalsOwnPalette(t *testing.T) {
	for style, want := range map[Style]string{
		Plain:         "a b",
		Bold:          "\x1b[1ma b\x1b[m",
		Dim:           "\x1b[2ma b\x1b[m",
		Italic:        "\x1b[3ma b\x1b[m",
		Red:           "\x1b[31ma b\x1b[m",
		Green:         "\x1b[32ma b\x1b[m",
		Accent:        "\x1b[35ma b\x1b[m",
		Bold | Accent: "\x1b[1;35ma b\x1b[m",
	} {
		if got := (Stream{Color: true}).Paint(style, "a b"); got != want {
			t.Errorf("style %07b gives %q, want %q", style, got, want)
		}
	}
}

func TestPaintChangesNoText(t *testing.T) {
	contents := []string{
		"\tindented\twith tabs",
		"short\na much longer line\n\nlast\n",
		"  spaces at both ends  ",
		"a\r\nb",
		"中文 e\u0301 👩‍💻",
	}
	for _, style := range []Style{Bold, Dim, Italic, Underline, Red, Green, Accent, Bold | Underline | Accent} {
		for _, content := range contents {
			painted := Stream{Color: true}.Paint(style, content)
			if painted == content || ansi.Strip(painted) != content {
				t.Errorf("style %07b turns %q into %q", style, content, painted)
			}
			if got := (Stream{}).Paint(style, content); got != content {
				t.Errorf("without colour, style %07b turns %q into %q", style, content, got)
			}
		}
	}
}

func TestPaintLeavesEmptyLinesBare(t *testing.T) {
	for content, want := range map[string]string{
		"":      "",
		"a\n\n": "\x1b[2ma\x1b[m\n\n",
	} {
		if got := (Stream{Color: true}).Paint(Dim, content); got != want {
			t.Errorf("%q gives %q, want %q", content, got, want)
		}
	}
}

func TestDiffColoursChangedLines(t *testing.T) {
	got := Stream{Color: true}.Diff("@@ -1 +1 @@\n same\n-\told\n+\tnew\x1b\n")
	want := []string{"\x1b[35m@@ -1 +1 @@\x1b[m", " same", "\x1b[31m-\told\x1b[m", "\x1b[32m+\tnew␛\x1b[m"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDiffOnATerminalIsNumbered(t *testing.T) {
	diff := "--- a/x.go\n+++ b/x.go\n@@ -9,2 +9,2 @@\n same\n--- a rule\n+++ return\n@@ -40 +40,2 @@\n end\n+more\n"
	got := Stream{Terminal: true, Color: true}.Diff(diff)
	want := []string{
		"--- a/x.go", "+++ b/x.go",
		"   9  same", "  10 --- a rule", "  10 +++ return", "   ⋮", "  40  end", "  41 +more",
	}
	if plain := ansi.Strip(strings.Join(got, "\n")); plain != strings.Join(want, "\n") {
		t.Fatalf("got:\n%s", plain)
	}
	if !strings.Contains(got[4], "\x1b[35mreturn") {
		t.Errorf("the keyword in %q has no colour", got[4])
	}
}
