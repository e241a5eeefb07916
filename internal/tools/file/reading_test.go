//go:build unix

package file

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/text"
)

func (w workspace) checkSearch(args searchArgs, want string) {
	w.t.Helper()
	if got := w.call("file_search", args); got != want {
		w.t.Errorf("%+v: got %q, want %q", args, got, want)
	}
}

func TestSearchOutputs(t *testing.T) {
	w := newWorkspace(t, map[string]string{
		"a.go":  "func a() {\r\n\tb(); b()\r\n}\r\nb()\r\n",
		"b.go":  "func b() {}\n",
		"c.txt": strings.Repeat("hit\n", 1000),
	})
	w.checkSearch(searchArgs{Pattern: `b\(`, Output: "files", Context: 2}, "a.go\nb.go\n")
	w.checkSearch(searchArgs{Pattern: `b\(`, Output: "count"}, "a.go:2\nb.go:1\n[3 in all, in 2 files]\n")
	w.checkSearch(searchArgs{Pattern: "hit", Output: "count"}, "c.txt:1000\n")
	w.checkSearch(searchArgs{Glob: "*.go", Output: "count"}, "2 files\n")
	w.checkSearch(searchArgs{Pattern: `\{\n.*?^\}$`, Multiline: true},
		"a.go:1:func a() {\na.go:2:\tb(); b()\na.go:3:}\n")
	w.checkSearch(searchArgs{Pattern: `hit\nhit`, Multiline: true, Output: "count"}, "c.txt:500\n")
	contains(t, w.call("file_search", searchArgs{Pattern: `hit\nhit`}), "only with multiline")
	contains(t, w.call("file_search", searchArgs{Output: "all"}), "must be lines, files or count")

	for i := range 600 {
		w.put(fmt.Sprint("many/", i), "hit\nhit\n")
	}
	counted := w.call("file_search", searchArgs{Pattern: "hit", Path: "many", Output: "count"})
	contains(t, counted, "[1200 in all, in 600 files]\n[stopped after 500 lines")
}

func TestMultilineShowsEveryLineOfEveryMatch(t *testing.T) {
	atom := rapid.SampledFrom([]string{"a", "ab", `\n`, `a\nb`, ".", ".*?", "^", "$", `\s+`, "b*", "(a|B)", `\b`})
	rapid.Check(t, func(t *rapid.T) {
		expr := strings.Join(rapid.SliceOfN(atom, 1, 4).Draw(t, "expr"), "")
		content := rapid.StringOf(rapid.RuneFrom([]rune("abB \n\n"))).Draw(t, "content")
		pattern, err := compilePattern(expr, patternOptions{multiline: true})
		if err != nil {
			t.Fatal(err)
		}

		spans := regexp.MustCompile("(?ms)"+expr).FindAllStringIndex(content, -1)
		var want []int
		start := 0
		for line := range strings.Lines(content) {
			end := start + len(strings.TrimSuffix(line, "\n"))
			if slices.ContainsFunc(spans, func(s []int) bool { return s[0] <= end && max(s[1]-1, s[0]) >= start }) {
				want = append(want, start)
			}
			start += len(line)
		}

		if got := slices.Collect(pattern.matchingLines([]byte(content))); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestSearchingIgnoredFiles(t *testing.T) {
	w := newWorkspace(t, map[string]string{
		".gitignore":           "deps/\ndist\nout/*\n*.log\n",
		"deps/x/dist/index.js": "dependency",
		"out/bundle.js":        "built",
		"kept.log":             "committed",
		"run.log":              "logged",
	})
	must(t, exec.Command("git", "init", "-q", w.Workspace).Run())
	must(t, exec.Command("git", "-C", w.Workspace, "add", "-f", "kept.log").Run())

	w.checkSearch(searchArgs{Pattern: "committed"}, "kept.log:1:committed\n")
	w.checkSearch(searchArgs{Glob: "deps/**/*.js"}, "deps/x/dist/index.js\n")
	w.checkSearch(searchArgs{Path: "deps/x"}, "deps/x/dist/index.js\n")
	w.checkSearch(searchArgs{Glob: "*.js", IncludeIgnored: true}, "deps/x/dist/index.js\nout/bundle.js\n")
	w.checkSearch(searchArgs{Pattern: "absent"}, "No matches.\n")
	w.checkSearch(searchArgs{Glob: "*.rs"}, "No matches.\n")

	hidden := map[searchArgs]string{
		{Path: "out"}:                      "out/bundle.js",
		{Glob: "**/dist/*"}:                "deps/x/dist/index.js",
		{Pattern: "logged", Glob: "*.log"}: "run.log",
	}
	for args, name := range hidden {
		contains(t, w.call("file_search", args), "git ignores match, such as "+name+"; set include_ignored")
	}

	for i := range maxProbedPaths {
		w.put(fmt.Sprint("deps/", i), "")
	}
	contains(t, w.call("file_search", searchArgs{Pattern: "absent"}), "files that git ignores were not searched")
}

func TestAFileInANamedEncoding(t *testing.T) {
	const inGBK = "a = '\xd6\xd0\xce\xc4'\r\n"
	w := newWorkspace(t, map[string]string{"old.py": inGBK, "new.py": "中文\n", "torn.py": inGBK + "\xff"})
	contains(t, w.call("file_read", readArgs{Path: "old.py"}), "--encoding")
	contains(t, w.call("file_search", searchArgs{Pattern: "中", Path: "old.py"}), "--encoding")
	contains(t, w.call("file_search", searchArgs{Pattern: "a =", Path: "old.py"}), "--encoding")

	w.Charset = "gbk"
	contains(t, w.call("file_read", readArgs{Path: "old.py"}), "1\ta = '中文'\n[decoded from gbk]")
	w.checkSearch(searchArgs{Pattern: "中文", Output: "files", Glob: "[on]*"}, "new.py\nold.py\n")

	contains(t, w.call("file_edit", editArgs{Path: "old.py", Old: "文", New: "🙂"}), "gbk, which has no '🙂'")
	w.checkFile("old.py", inGBK)
	w.call("file_edit", editArgs{Path: "old.py", Old: "文", New: "国"})
	w.checkFile("old.py", "a = '\xd6\xd0\xb9\xfa'\r\n")
	w.call("file_write", writeArgs{Path: "old.py", Content: "文\n"})
	w.checkFile("old.py", "\xce\xc4\r\n")
	w.call("file_edit", editArgs{Path: "new.py", Old: "文", New: "国"})
	w.checkFile("new.py", "中国\n")

	contains(t, w.call("file_read", readArgs{Path: "torn.py"}), "nor valid gbk")
	contains(t, w.call("file_edit", editArgs{Path: "torn.py", Old: "a", New: "国"}), "only ASCII")
	w.checkFile("torn.py", inGBK+"\xff")
}

// notebook returns the file that Jupyter would save for code cells with these sources, each with a plot.
func notebook(t testing.TB, sources ...string) string {
	var cells []map[string]any
	for _, source := range sources {
		plot := map[string]any{"image/png": strings.Repeat("iVBO", 10_000), "text/plain": []string{"<Figure>"}}
		cells = append(cells, map[string]any{
			"cell_type": "code",
			"source":    slices.Collect(strings.Lines(source)),
			"outputs": []map[string]any{
				{"output_type": "stream", "text": strings.Repeat("x = 1\n", 5000) + "10%\r100%\n"},
				{"output_type": "display_data", "data": plot},
				{"output_type": "error", "ename": "E", "evalue": "v", "traceback": []string{"\x1b[31mhere\x1b[0m"}},
			},
		})
	}
	var file strings.Builder
	encoder := json.NewEncoder(&file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	must(t, encoder.Encode(map[string]any{"cells": cells, "nbformat": 4}))
	return file.String()
}

func TestAPatchNamesWhatLooksTheSame(t *testing.T) {
	w := newWorkspace(t, map[string]string{"a\u202fb/c\u2013d": "one\n"})
	contains(t, w.patch("*** Update File: a b/c-d\n-one\n+two\n"), `"a\u202fb"`)
	contains(t, w.patch("*** Delete File: a\u202fb/c-d\n"), `"a\u202fb/c\u2013d"`)
	contains(t, w.patch("*** Add File: a b/new/e\n+one\n"), `looks the same as "a\u202fb"`)
}

func TestAPatchKeepsANamedEncoding(t *testing.T) {
	w := newWorkspace(t, map[string]string{"a": "caf\xe9\n"})
	w.Charset = "windows-1252"
	contains(t, w.patch("*** Update File: a\n-café\n+茶\n"), "which has no '茶'")
	w.patch("*** Update File: a\n-café\n+thé\n")
	w.checkFile("a", "th\xe9\n")
}

func TestNotebooks(t *testing.T) {
	w := newWorkspace(t, map[string]string{
		"n.ipynb":    notebook(t, "x = 1\nprint(\"a\\n\")", "if x < 2:\n\tprint(x)"),
		"torn.ipynb": `{"cells": [`,
	})
	shown := w.call("file_read", readArgs{Path: "n.ipynb"})
	contains(t, shown, "2\t[cell 1: code]\n3\tx = 1\n4\tprint(\"a\\n\")\n5\t[output of cell 1]\n")
	contains(t, shown, "[not shown: image/png]")
	contains(t, shown, "\there\n")
	contains(t, shown, "\t100%\n")
	if len(shown) > 8000 || strings.Contains(shown, "iVBO") {
		t.Errorf("the notebook is shown as %s: %s", text.Size(len(shown)), shown)
	}
	contains(t, w.call("file_read", readArgs{Path: "torn.ipynb"}), "1\t{\"cells\": [")

	edits := []struct {
		old, replacement string
		want             string
	}{
		{"x = 1", "x = \"<é>\"\ny = 2", "Edited n.ipynb in cell 1"},
		{"y = 2\nprint(\"a\\n\")\n", "print(y)\n", "Edited n.ipynb in cell 1"},
		{"    print(x)", "    print(x, 3)", "Edited n.ipynb in cell 2"},
		{"print", "show", "matches in 2 cells (1, 2)"},
		{`"nbformat": 4`, `"nbformat": 4,`, "would break the notebook's JSON"},
	}
	for _, edit := range edits {
		contains(t, w.call("file_edit", editArgs{Path: "n.ipynb", Old: edit.old, New: edit.replacement}), edit.want)
	}
	contains(t, w.call("file_edit", editArgs{Path: "n.ipynb", Old: "print", New: "show", All: true}), "in 2 cells")
	contains(t, w.call("file_write", writeArgs{Path: "n.ipynb", Content: shown}), "does not fit its JSON")
	contains(t, w.patch("*** Update File: n.ipynb\n-show(y)\n+y\n"), "use file_edit to change a cell")
	w.checkFile("n.ipynb", notebook(t, "x = \"<é>\"\nshow(y)", "if x < 2:\n\tshow(x, 3)"))
}
