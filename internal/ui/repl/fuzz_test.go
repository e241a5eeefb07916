package repl

import (
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

func FuzzMarkdown(f *testing.F) {
	f.Add("# a\n\n1. b\n   > `c` &#27;[2J\n\n| 中 | e |\n|---|--:|\n| 1 |\n```\nx", uint8(20))
	f.Fuzz(func(t *testing.T, content string, width uint8) {
		if n := settled(content); n < 0 || n > len(content) {
			t.Errorf("%d bytes are settled", n)
		}
		if shown := strings.Join(render(ui.Stream{}, text.Printable(content), int(width)+10), "\n"); strings.Contains(shown, "\x1b") {
			t.Errorf("an escape is shown: %q", shown)
		}
	})
}
