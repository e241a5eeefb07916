package screen

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

var drawings = []struct{ name, output, want string }{
	{"plain", "a\tb  \r\nc\x00\xff\f\n", "a\tb  \r\nc\x00\xff\f\n"},
	{"plain beside colour", "\x1b[31ma\x1b[0m\n\tb \r\n\xff\xfe é\n\n", "a\n\tb \r\n\xff\xfe é\n\n"},
	{"colours", "\x1b[1;38;2;1;2;3mred\x1b(B\x1b[m\x0f \x1b[4:3mx\x1b[?25l\a", "red x"},
	{"carriage return", "10%\r50%\r100%\r\ndone\n", "100%\ndone\n"},
	{"shorter redraw", "abcdef\rXY\n", "XYcdef\n"},
	{"rubbed out with spaces", "working\r       \rok\n", "ok\n"},
	{"return at the end", "50%\r", "50%"},
	{"backspaces", "a|\b/\b-\b \bb\n_\bxN\bN\n\b\bz", "ab\nxN\nz"},
	{"wide characters", "abcdef\r日本語\n日本語\rx\n", "日本語\nx 本語\n"},
	{"accents", "abc\re\u0301e\u0301\n", "e\u0301e\u0301c\n"},
	{"tab", "a\tb\rXY\n", "XY      b\n"},
	{"cargo", "  Building [=> ] 1/9\r\x1b[K Compiling a\n  Building [==>] 8/9\r\x1b[K Finished\n",
		" Compiling a\n Finished\n"},
	{"npm", "⠙\x1b[1G\x1b[0K⠹\x1b[1G\x1b[0K\nadded 1\n⠹\x1b[1G\x1b[0K", "\nadded 1\n"},
	{"docker", "a: Waiting\nb: Waiting\n\x1b[2A\x1b[2K\ra: Done\r\x1b[2B\x1b[1A\x1b[2K\rb: Done\r\x1b[1BStatus\n",
		"a: Done\nb: Done\nStatus\n"},
	{"pip", "Get\n\x1b[?25la 1\nb 1\r\x1b[2K\x1b[1A\x1b[2Ka 2\nb 2\n\x1b[?25h", "Get\na 2\nb 2\n"},
	{"frame that shrinks", "keep\na\nb\nc\n\x1b[3F\x1b[Jd\n", "keep\nd\n"},
	{"cursor left above", "a\nb\n\x1b[2Ax", "x\nb\n"},
	{"above the top", "\x1b[9Aa\n", "a\n"},
	{"title and link", "\x1b]0;title\a\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\\n", "link\n"},
	{"title with no end", "\x1b]0;title\nerror\n", "\nerror\n"},
	{"stray escapes", "a\x1b\nb\x1b[1\nc\x1b[", "a\nb\nc"},
	{"saved cursor", "a \x1b7one\x1b8two\x1b[s!\x1b[u?", "a two?"},
	{"columns", "a\x1b[3Cb\x1b[2Dc\x1b[8Gd", "a  cb  d"},
	{"erase to the left", "abcd\x1b[2D\x1b[1K", "   d"},
	{"cells", "abcdef\r\x1b[2P\x1b[1@\x1b[2C\x1b[X", " c ef"},
	{"rows", "a\nb\nc\n\x1b[2A\x1b[M\x1b[Lx", "a\nx\nc\n"},
	{"clear", strings.Repeat("old\n", 99) + "\x1b[H\x1b[2J\x1b[3Jnew\n", "new\n"},
	{"jump to the bottom", "a\n\n\x1b[50;1H\x1b[K", "a\n\n"},
	{"reset", "old\n\x1bcnew\n", "new\n"},
	{"full screen", "before\n\x1b[?1049h\x1b[2;3Hx\x1b[Hy", "before\ny\n  x\n"},
	{"full screen left", "before\n\x1b[?1049h\x1b[2Jx\x1b[?1049lafter\n", "before\nafter\n"},
	{"long line", "\x1b[m" + strings.Repeat("x\t", 50_000), strings.Repeat("x\t", 50_000)},
	{"many lines", strings.Repeat("a\n", 5000) + "\x1b[Ab\n", strings.Repeat("a\n", 4999) + "b\n"},
}

func TestRender(t *testing.T) {
	for _, drawing := range drawings {
		if got := Render(drawing.output); got != drawing.want {
			t.Errorf("%s: got %.200q, want %.200q", drawing.name, got, drawing.want)
		}
	}
}

func TestRenderTerminal(t *testing.T) {
	full := strings.Repeat("x", Width)
	for output, want := range map[string]string{
		"a\r\nb\r\n":                "a\nb\n",
		"\x1b[ma\r\r\nb\r\n":        "a\nb\n",
		full + " \ryz\r\n":          full + "yz\n",
		full + "\r\n\x1b[mnext\r\n": full + "\nnext\n",
	} {
		if got := RenderTerminal(output); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestUnfinished(t *testing.T) {
	for output, want := range map[string]int{
		"": 0, "a\x1b[31m": 0, "a\x1b": 1, "a\x1b[3": 3, "\x1b]0;ti": 6, "日": 0, "a\xe6\x97": 2, "\xff": 0,
	} {
		if got := Unfinished(output); got != want {
			t.Errorf("%q: got %d, want %d", output, got, want)
		}
	}
}

// amplifiers each ask for far more work than their length.
var amplifiers = []string{
	"\x1b[999Cx\n", "\x1b[999Bx", "\x1b[999@", "\x1b[999L", "\x1b[1K", "\x1b[Bx", "\r\x1b[P", "\t",
}

func checkSize(t *testing.T, output, rendered string) {
	if len(rendered) > baseAllowance+(allowancePerByte+tabStop)*len(output) {
		t.Errorf("%d bytes became %d", len(output), len(rendered))
	}
}

func TestShortSequencesCannotFillMemory(t *testing.T) {
	for _, amplifier := range amplifiers {
		output := strings.Repeat("x", 10_000) + "\b\b" + strings.Repeat(amplifier, 20_000)
		checkSize(t, output, Render(output))
	}
}

func FuzzRender(f *testing.F) {
	for _, drawing := range drawings {
		f.Add(drawing.output[:min(len(drawing.output), 200)])
	}
	f.Fuzz(func(t *testing.T, output string) {
		for _, rendered := range []string{Render(output), RenderTerminal(output)} {
			checkSize(t, output, rendered)
			if !IsPlain(rendered) {
				t.Errorf("controls are left in %q", rendered)
			}
			if utf8.ValidString(output) && !utf8.ValidString(rendered) {
				t.Errorf("a character is broken in %q", rendered)
			}
		}
		if coloured := "\x1b[31m" + output; IsPlain(output) && Render(coloured) != output {
			t.Errorf("plain text became %q", Render(coloured))
		}
	})
}

func BenchmarkRender(b *testing.B) {
	for _, piece := range append(amplifiers, "\r\x1b[32m━━━━━━\x1b[0m 50%", "plain text\n") {
		output := "\x1b[m" + strings.Repeat(piece, 2_000_000/len(piece))
		b.Run(fmt.Sprintf("%q", piece), func(b *testing.B) {
			b.SetBytes(int64(len(output)))
			for b.Loop() {
				Render(output)
			}
		})
	}
}
