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
		Split(source)
		var l Line
		line, _, err := l.Bind(strings.ReplaceAll(source, "@", l.Slot("\x01")))
		if err != nil {
			return
		}
		if _, err := syntax.NewParser().Parse(strings.NewReader(line), ""); err != nil || strings.Count(line, "\x01") != strings.Count(source, "\x01") {
			t.Errorf("%q became %q: %v", source, line, err)
		}
	})
}
