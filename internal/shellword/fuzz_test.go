package shellword

import (
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// A line that is accepted is still valid shell, and holds nothing of the value.
func FuzzBind(f *testing.F) {
	f.Add("echo @ \"a @\" '@' $(cat @) <<E\n@\nE")
	f.Add("declare -r x=@; sh -c 'x' @ | sh")

	f.Fuzz(func(t *testing.T, source string) {
		Split(source) // It must not panic, whatever the text.

		const value = "\x01"
		var line Line
		bound, _, err := line.Bind(strings.ReplaceAll(source, "@", line.Slot(value)))
		if err != nil {
			return
		}

		if _, err := syntax.NewParser().Parse(strings.NewReader(bound), ""); err != nil {
			t.Errorf("%q became %q, which does not parse: %v", source, bound, err)
		}
		if strings.Count(bound, value) != strings.Count(source, value) {
			t.Errorf("%q became %q, which holds the value", source, bound)
		}
	})
}
