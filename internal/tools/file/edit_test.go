//go:build unix

package file

import (
	"cmp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/text"
)

func TestEdit(t *testing.T) {
	utf16 := func(s string) string { return string(text.UTF16LE.Encode(s)) }
	tests := map[string]struct {
		before string
		old    string
		new    string
		after  string // empty if the file must not change
		says   string
	}{
		"missed in equal lines": {
			before: strings.Repeat("same\n", 500_000),
			old:    strings.Repeat("same\n", 199) + "other",
			says:   "not found; the nearest lines are",
		},
		"reindented, in equal lines": {
			before: strings.Repeat("\ta\n", 100_000) + "\tb\n\ta\n",
			old:    strings.Repeat("    a\n", 2000) + "    b\n    a",
			new:    "    c",
			after:  strings.Repeat("\ta\n", 98_000) + "\tc\n",
			says:   "line 98001",
		},
		"reindented, in overlapping places": {
			before: strings.Repeat("\ta\n\tb\n", 50_000),
			old:    strings.Repeat("  a\n  b\n", 1000),
			says:   "matches 49001 places (lines 1, 3, 5,",
		},
		"CRLF": {
			before: "a\r\nb\r\nc\r\n",
			old:    "a\nb",
			new:    "a\nx\ny",
			after:  "a\r\nx\r\ny\r\nc\r\n",
			says:   "line 1",
		},
		"mixed endings": {
			before: "a\nb\r\nc\nd\n",
			old:    "b",
			new:    "x\ny",
			after:  "a\nx\r\ny\r\nc\nd\n",
			says:   "line 2",
		},
		"CRLF without an end": {
			before: "a\r\nb",
			old:    "b",
			new:    "b\nc",
			after:  "a\r\nb\r\nc",
			says:   "line 2",
		},
		"UTF-16": {
			before: utf16("é\r\nb"),
			old:    "é",
			new:    "中",
			after:  utf16("中\r\nb"),
			says:   "Edited",
		},
		"damaged UTF-16": {
			before: utf16("a") + "\x00\xd8",
			old:    "a",
			new:    "b",
			says:   "damaged UTF-16",
		},
		"BOM": {
			before: "\ufeffa\n",
			old:    "a",
			new:    "b",
			after:  "\ufeffb\n",
			says:   "Edited",
		},
		"Latin-1": {
			before: "caf\xe9 = 1\n",
			old:    "= 1",
			new:    "= 2",
			after:  "caf\xe9 = 2\n",
			says:   "Edited",
		},
		"Latin-1 given UTF-8": {
			before: "caf\xe9 = 1\n",
			old:    "1",
			new:    "é",
			says:   "only ASCII",
		},
		"after a GBK char": {
			before: "\xd6\xd0x=1",
			old:    "x=1",
			new:    "y=1",
			after:  "\xd6\xd0y=1",
			says:   "Edited",
		},
		"inside a GBK char": {
			before: "\x81x=1",
			old:    "x=1",
			new:    "y=1",
			says:   "inside one of its characters",
		},
		"dollars": {
			before: "a\n",
			old:    "a",
			new:    "$$ $1 $& \\1",
			after:  "$$ $1 $& \\1\n",
			says:   "Edited",
		},
		"tabs as spaces": {
			before: "f {\n\tif x {\n\t\ty\n\t}\n}\n",
			old:    "    if x {\n        y\n    }",
			new:    "    if x {\n        z\n            w\n    }",
			after:  "f {\n\tif x {\n\t\tz\n\t\t\tw\n\t}\n}\n",
			says:   "own indentation",
		},
		"tabs as two spaces": {
			before: "\tif x {\n\t\ty()\n",
			old:    "x {\n    y()\n",
			new:    "z {\n    w()\n",
			after:  "\tif z {\n\t\tw()\n",
			says:   "own indentation",
		},
		"spaces as tabs": {
			before: "a:\n    b\n",
			old:    "a:\n\tb",
			new:    "a:\n\tc",
			after:  "a:\n    c\n",
			says:   "own indentation",
		},
		"trailing blanks": {
			before: "a  \nb\n",
			old:    "a\nb",
			new:    "c\nd",
			after:  "c\nd\n",
			says:   "Edited",
		},
		"tabs fit twice": {
			before: "\ta\n\ta\n",
			old:    "    a",
			new:    "    b",
			says:   "matches 2 places (lines 1, 2)",
		},
		"a guess": {
			before: "a - b\nend\n",
			old:    "subtract",
			new:    "add",
			says:   "the whole file is:\n1\ta - b\n2\tend",
		},
		"a guess at more": {
			before: strings.Repeat("a\n", maxShownLines+1),
			old:    "subtract",
			new:    "add",
			says:   "you have not read the file; call file_read",
		},
		"a guess that starts like a line": {
			before: "if a == b:\n" + strings.Repeat("pass\n", 20),
			old:    "if sorted_list.index(target) < 0:",
			new:    "add",
			says:   "the whole file is:\n1\tif a == b:\n2\tpass",
		},
		"inside words": {
			before: "add(a)\nb\nsum(a)\n",
			old:    "a",
			new:    "x",
			says:   "3 places (lines 1, 3), and must match one",
		},
		"places are shown": {
			before: "x = a\nb\ny = a\n",
			old:    "a",
			new:    "z",
			says:   "every one must change\n1\tx = a\n3\ty = a",
		},
		"twice": {
			before: "a\nb\na\n",
			old:    "a",
			new:    "x",
			says:   "matches 2 places (lines 1, 3)",
		},
		"overlapping": {
			before: "}\n}\n}\n",
			old:    "}\n}\n",
			new:    "",
			says:   "overlapping",
		},
		"not found": {
			before: "one\n\treturn total + 1\nend\n",
			old:    "return total + 2",
			new:    "x",
			says:   "nearest lines are:\n2\t\treturn total + 1",
		},
		"binary": {
			before: "a\x00b",
			old:    "a",
			new:    "c",
			says:   "binary",
		},
		"nothing to change to": {
			before: "a",
			old:    "a",
			new:    "a",
			says:   "the same",
		},
	}

	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t, map[string]string{"f": test.before})
			contains(t, w.call("file_edit", editArgs{Path: "f", Old: test.old, New: test.new}), test.says)
			w.checkFile("f", cmp.Or(test.after, test.before))
		})
	}
}

func TestEditAgreesAcrossLineEndings(t *testing.T) {
	piece := rapid.StringOfN(rapid.RuneFrom([]rune("ab\n中")), 1, 4, -1)
	rapid.Check(t, func(t *rapid.T) {
		old := piece.Draw(t, "old")
		replacement := piece.Draw(t, "new")
		content := piece.Draw(t, "before") + old + piece.Draw(t, "after") + "\n"
		want := strings.ReplaceAll(content, old, replacement)

		for _, withEndings := range []func(string) string{text.LF, toCRLF} {
			got, _, err := edit(withEndings(content), old, replacement, true)
			if err != nil || got != withEndings(want) {
				t.Fatalf("got %q, %v; want %q", got, err, withEndings(want))
			}
		}
	})
}

func TestAnEditOfAMissingFileNamesItsNamesake(t *testing.T) {
	w := newWorkspace(t, map[string]string{"release.sh": "a"})
	got := w.call("file_edit", editArgs{Path: "steps/release.sh", Old: "a", New: "b"})
	contains(t, got, "did you mean release.sh?")
}
