package repl

import (
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

func FuzzMarkdown(f *testing.F) {
	f.Add("# a\n\n1. b\n   > `c` &#27;[2J\n\n| 中 | e |\n|---|--:|\n| 1 |\n```\nx", uint8(20))
	f.Fuzz(func(t *testing.T, content string, extraWidth uint8) {
		if n := finishedLength(content); n < 0 || n > len(content) {
			t.Errorf("%d of %d bytes are finished", n, len(content))
		}

		lines := renderMarkdown(ui.Stream{}, text.Printable(content), minWidth+int(extraWidth))
		if shown := strings.Join(lines, "\n"); strings.Contains(shown, "\x1b") {
			t.Errorf("an escape is shown: %q", shown)
		}
	})
}
