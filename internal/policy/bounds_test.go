package policy

import (
	"fmt"
	"strings"
	"testing"
)

// numbered repeats a format, which has the count so far as its one argument.
func numbered(format string, count int) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, format, i)
	}
	return out.String()
}

// A bound on the work of reading a line must not let anything past a rule.
func TestRulesHoldInLinesThatMultiply(t *testing.T) {
	nest := func(depth int, before, inmost, after string) string {
		return strings.Repeat(before, depth) + inmost + strings.Repeat(after, depth)
	}
	loops := numbered("for v%d in a b c; do ", 30) + "echo " + numbered("$v%d", 30) + strings.Repeat("; done", 30)
	cases := map[string]struct {
		line string
		// alone is the verdict on the line as it is. It is Ask if the line is too much to be worked out.
		alone Verdict
	}{
		"cd":               {strings.Repeat("cd a;", 500), Allow},
		"cd in a chain":    {strings.Repeat("cd a &&", 100) + "ls", Allow},
		"cd or":            {strings.Repeat("cd a ||", 100) + "ls", Allow},
		"pushd":            {numbered("pushd a%d;", 100), Allow},
		"too many cds":     {strings.Repeat("cd .;", maxDirChanges+1), Ask},
		"subshells":        {nest(150, "(cd a; ", "ls", ")"), Allow},
		"deep subshells":   {nest(9000, "( ", "ls", " )"), Ask},
		"deep commands":    {nest(1000, "echo $(", "ls", ")"), Ask},
		"deep parameters":  {"echo " + nest(1000, "${a:-", "x", "}"), Ask},
		"doubling":         {"a=xx;" + strings.Repeat("a=$a$a;", 200) + "echo $a", Allow},
		"many variables":   {numbered("v%d=1;", 1000), Allow},
		"loops":            {loops, Allow},
		"braces":           {"echo " + strings.Repeat("{a,b}", 40), Allow},
		"a range":          {"echo {1..999999999999}", Allow},
		"many ranges":      {"echo " + strings.Repeat("{1..999} ", 2000), Allow},
		"unclosed braces":  {"echo " + strings.Repeat("{", 100_000), Allow},
		"braces as a name": {strings.Repeat("{,}", 500) + "frob", Ask},
	}
	p := newFixture(t).policy("auto; deny shell(frob *); deny read(/private/**)")
	for name, c := range cases {
		if got := judgeLine(p, c.line); got.Verdict != c.alone {
			t.Errorf("%s: got %s (%.200s), want %s", name, got.Verdict, got.Rule, c.alone)
		}
		for _, denied := range []string{"frob x", "cat /private/key"} {
			if got := judgeLine(p, c.line+"\n"+denied); got.Verdict != Deny {
				t.Errorf("%s, then %s: got %s (%.200s)", name, denied, got.Verdict, got.Rule)
			}
		}
	}

	hidden := []string{
		nest(9000, "( ", "frob x", " )"),
		numbered("v%d=1;", 1000) + "last=frob; $last x",
		"echo " + strings.Repeat("{1..999} ", 20) + "; {frob,x}",
	}
	for _, line := range hidden {
		if got := judgeLine(p, line); got.Verdict == Allow {
			t.Errorf("%.50s is allowed", line)
		}
	}
}
