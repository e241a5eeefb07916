package file

import (
	"slices"
	"strings"
	"testing"
)

// The literals and the sieve only ever save work.
func FuzzPattern(f *testing.F) {
	f.Add(`(?i:foo|ba[rz]+)\b\d{2}$`, "Foo 12\r\nbaz12\n\u212a", false)
	f.Fuzz(func(t *testing.T, expression, content string, ignoreCase bool) {
		p, err := compilePattern(expression, ignoreCase)
		if err != nil {
			return
		}
		var want []int
		for at := 0; at < len(content); {
			line, next := lineAt([]byte(content), at)
			if p.re.Match(line) {
				want = append(want, at)
			}
			at = next
		}
		if got := slices.Collect(p.lines([]byte(content))); !slices.Equal(got, want) {
			t.Errorf("%q in %q: lines at %v, want %v", expression, content, got, want)
		}
	})
}

func FuzzEdit(f *testing.F) {
	f.Add("a {\r\n\tb \r\n}\n", "a {\n    b\n", "c\n  d", false)
	f.Fuzz(func(t *testing.T, content, old, replacement string, all bool) {
		if old == "" {
			return
		}
		got, _, err := edit(content, old, replacement, all)
		if err != nil {
			nearest(content, old)
		} else if !strings.Contains(content+old+replacement, "\r") && strings.Contains(content, old) && got != strings.ReplaceAll(content, old, replacement) {
			t.Errorf("%q to %q in %q gave %q", old, replacement, content, got)
		}
	})
}
