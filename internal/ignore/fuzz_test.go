package ignore

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

// ignoredBy reports whether a .gitignore with these lines, written to dir, leaves out a file below dir.
func ignoredBy(t *testing.T, dir, file string, lines ...string) bool {
	t.Helper()
	// The comment keeps the first rule from being taken for a byte order mark.
	writeFile(t, filepath.Join(dir, gitignoreName), "# rules\n"+strings.Join(lines, "\n"))

	var rules ruleList
	return rules.withFile(dir, filepath.Join(dir, gitignoreName), false).ignores(dir+"/"+file, false)
}

// fitsOnALine reports whether s can be part of a line in a text file.
func fitsOnALine(s string) bool {
	return !strings.ContainsAny(s, "\x00\r\n")
}

// The negation of a rule brings back exactly the files that the rule leaves out.
func FuzzNegation(f *testing.F) {
	f.Add(`/a/**/[b-c]*.{x}\ `, "a/d/b.{x} ")
	f.Add("*.log", "a/b.log")
	f.Add("*.log", "a/b.txt")
	f.Add("build/", "build")
	dir := f.TempDir()

	f.Fuzz(func(t *testing.T, rule, file string) {
		if !fitsOnALine(rule) {
			return
		}
		if ignoredBy(t, dir, file, rule, "!"+rule) {
			t.Errorf("%q is ignored even though %q is negated", file, rule)
		}

		// These two marks have their meaning only at the start of a line, and lose it after a "!".
		if strings.HasPrefix(rule, "!") || strings.HasPrefix(rule, "#") {
			return
		}
		leftOut := ignoredBy(t, dir, file, rule)
		broughtBack := !ignoredBy(t, dir, file, "*", "!"+rule)
		if leftOut != broughtBack {
			t.Errorf("%q leaves out %q: %t; its negation brings it back: %t", rule, file, leftOut, broughtBack)
		}
	})
}

// A name, once escaped, is a rule for that name and no other: at any depth, or with a slash only at the top.
func FuzzLiteralName(f *testing.F) {
	f.Add("notes.txt")
	f.Add(`#![a]*?\{b,c} `)
	dir := f.TempDir()
	escaper := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "!", `\!`, "#", `\#`, " ", `\ `)

	f.Fuzz(func(t *testing.T, name string) {
		if name == "" || strings.Contains(name, "/") || !fitsOnALine(name) || !utf8.ValidString(name) {
			return
		}
		anywhere := escaper.Replace(name)
		atTheTop := "/" + anywhere

		cases := []struct {
			rule string
			file string
			want bool
		}{
			{rule: anywhere, file: name, want: true},
			{rule: anywhere, file: "sub/" + name, want: true},
			{rule: anywhere, file: name + "x", want: false},
			{rule: anywhere, file: "x" + name, want: false},
			{rule: atTheTop, file: name, want: true},
			{rule: atTheTop, file: "sub/" + name, want: false},
		}
		for _, c := range cases {
			if got := ignoredBy(t, dir, c.file, c.rule); got != c.want {
				t.Errorf("%q ignores %q: %t, want %t", c.rule, c.file, got, c.want)
			}
		}
	})
}
