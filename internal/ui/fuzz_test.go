package ui

import (
	"strings"
	"testing"
)

func FuzzMarkdown(f *testing.F) {
	f.Add("# a\n\n1. b\n   > `c` &#27;[2J\n\n| 中 | e |\n|---|--:|\n| 1 |\n```\nx", uint8(20))
	f.Fuzz(func(t *testing.T, content string, width uint8) {
		reply := NewReply(Stream{columns: int(width)})
		lines := reply.Add(content)
		lines = append(lines, reply.Preview()...)
		lines = append(lines, reply.End()...)
		if shown := strings.Join(lines, "\n"); strings.Contains(shown, "\x1b") {
			t.Errorf("an escape is shown: %q", shown)
		}
	})
}
