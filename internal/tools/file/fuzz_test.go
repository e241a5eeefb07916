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
		pattern, err := compilePattern(expression, patternOptions{ignoreCase: ignoreCase})
		if err != nil {
			return
		}
		data := []byte(content)

		var want []int
		for start := 0; start < len(data); {
			line, next := lineAt(data, start)
			if pattern.re.Match(line) {
				want = append(want, start)
			}
			start = next
		}

		got := slices.Collect(pattern.matchingLines(data))
		if !slices.Equal(got, want) {
			t.Errorf("%q in %q: lines at %v, want %v", expression, content, got, want)
		}
	})
}

// Where line endings and indentation play no part, an edit is a plain replacement.
func FuzzEdit(f *testing.F) {
	f.Add("a {\r\n\tb \r\n}\n", "a {\n    b\n", "c\n  d", false)
	f.Add("a b a\n", "a", "c\n", true)
	f.Fuzz(func(t *testing.T, content, old, replacement string, all bool) {
		if old == "" {
			return
		}
		got, _, err := edit(content, old, replacement, all)
		if err != nil {
			linesToCopy(content, old, unread) // The advice must not panic.
			return
		}

		isPlain := strings.Contains(content, old) && !strings.Contains(content+old+replacement, "\r")
		if isPlain && got != strings.ReplaceAll(content, old, replacement) {
			t.Errorf("%q to %q in %q gave %q", old, replacement, content, got)
		}
	})
}
