//go:build unix

package file

import (
	"bytes"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

func TestSearch(t *testing.T) {
	defer goleak.VerifyNone(t)
	w := newWorkspace(t, map[string]string{
		"a.go":        "one\r\ntwo\r\nthree\r\nfour\r\nfive\r\nsix\r\n",
		"src/b.ts":    "Two --force",
		".hidden":     "two",
		".git/config": "two",
		".gitignore":  "build/\n",
		"build/c.go":  "two",
		"blob":        "two\x00",
		"wide.txt":    string(text.UTF16LE.Encode("中文")),
		"long.js":     strings.Repeat("x", 5_000_000) + "needle" + strings.Repeat("y", 1000),
		"many.log":    strings.Repeat("hit\n", 1000),
	})
	must(t, syscall.Mkfifo(w.path("pipe"), 0o600))
	must(t, os.Symlink(".", w.path("loop")))

	wholeResults := []struct {
		args searchArgs
		want string
	}{
		{searchArgs{Pattern: "^two$"}, ".hidden:1:two\na.go:2:two\n"},
		{searchArgs{Pattern: "two", IgnoreCase: true, Path: "src"}, "src/b.ts:1:Two --force\n"},
		{searchArgs{Pattern: "--force"}, "src/b.ts:1:Two --force\n"},
		{
			searchArgs{Pattern: "two|three|six", Context: 1, Glob: "*o"},
			"a.go-1-one\na.go:2:two\na.go:3:three\na.go-4-four\na.go-5-five\na.go:6:six\n",
		},
		{searchArgs{Pattern: "two", Path: "build"}, "build/c.go:1:two\n"},
		{searchArgs{Pattern: "文"}, "wide.txt:1:中文\n"},
		{searchArgs{Glob: "**/*.{go,ts}"}, "a.go\nsrc/b.ts\n"},
		{searchArgs{Pattern: "absent"}, "No matches.\n"},
	}
	for _, test := range wholeResults {
		if got := w.call("file_search", test.args); got != test.want {
			t.Errorf("%+v: got %q, want %q", test.args, got, test.want)
		}
	}

	partsOfResults := map[searchArgs]string{
		{Pattern: "needle"}:          "xxneedleyy",
		{Pattern: "hit"}:             "many.log:500:hit\n[stopped after 500 lines",
		{Pattern: "f("}:              "not valid RE2",
		{Glob: "[a"}:                 "malformed",
		{Path: "nowhere"}:            "does not exist",
		{Pattern: "x", Path: "pipe"}: "not searched: pipe",
	}
	for args, want := range partsOfResults {
		contains(t, w.call("file_search", args), want)
	}
}

func TestLiteralsMissNoMatch(t *testing.T) {
	atom := rapid.SampledFrom([]string{
		"a", "ab", "K", "s", "é", ".", "^", "$", "b*", "a+", "(a|Ks)", "(b|)", "(?i:k)", "[ab]", "a{2}", "|",
		`\b`, `\B`, "(?s:.)", "[^a]", `\w{2,3}?`,
	})
	lines := rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("abAkKsSéÉ\u212a\u017f "))))

	rapid.Check(t, func(t *rapid.T) {
		expr := strings.Join(rapid.SliceOfN(atom, 1, 4).Draw(t, "expr"), "")
		ignoreCase := rapid.Bool().Draw(t, "ignoreCase")
		pattern, err := compilePattern(expr, patternOptions{ignoreCase: ignoreCase})
		if err != nil {
			t.Fatal(err)
		}

		if ignoreCase {
			expr = "(?i)" + expr
		}
		reference := regexp.MustCompile(expr)
		var data []byte
		var want []int
		for _, line := range lines.Draw(t, "lines") {
			if reference.MatchString(line) {
				want = append(want, len(data))
			}
			data = append(data, line+"\n"...)
		}

		got := slices.Collect(pattern.matchingLines(data))
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestLowerASCII(t *testing.T) {
	const length = 9 // a whole word and part of another
	for value := range 256 {
		char := byte(value)
		want := char
		if char >= 'A' && char <= 'Z' {
			want += 'a' - 'A'
		}

		got := lowerASCII(nil, bytes.Repeat([]byte{char}, length))
		if !bytes.Equal(got, bytes.Repeat([]byte{want}, length)) {
			t.Errorf("%#x became %x", char, got)
		}
	}
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	w := newWorkspace(t, nil)
	names := []string{"a", "b.log", "{a}", "#x", "d/a", "d/b.log", "d/e/a", "d/e/c", "e/a", "e/d/c", "x y"}
	for _, name := range names {
		w.put(name, "")
	}
	must(t, exec.Command("git", "init", "-q", w.Workspace).Run())

	rule := rapid.SampledFrom([]string{
		"a", "/a", "!a", "*.log", "!d/b.log", "d", "d/", "!d/", "/d/*", "d/**", "**/e", "d/**/c", "e/", "!e",
		"*", "!*/", "{a}", `\#x`, "#x", "x y  ", "[ab]*", "?", "a/",
	})
	rules := rapid.SliceOfN(rule, 0, 4)

	rapid.Check(t, func(t *rapid.T) {
		w.put(".gitignore", strings.Join(rules.Draw(t, "root"), "\r\n"))
		w.put("d/.gitignore", strings.Join(rules.Draw(t, "inner"), "\n"))
		w.put(".git/info/exclude", strings.Join(rules.Draw(t, "exclude"), "\n"))

		git := exec.Command("git", "-c", "core.excludesFile=", "ls-files", "--others", "--exclude-standard")
		git.Dir = w.Workspace
		listed, err := git.Output()
		if err != nil {
			t.Fatal(err)
		}
		want := slices.Sorted(strings.Lines(string(listed)))

		found, _, _ := strings.Cut(w.call("file_search", searchArgs{}), "No matches.\n")
		got := slices.Sorted(strings.Lines(found))
		if !slices.Equal(got, want) {
			t.Fatalf("got %q; git lists %q", got, want)
		}
	})
}

// The scanner is given paths that a walk would not yield, as if they had changed since it listed them.
func TestAFileSwappedAfterItWasListedIsNotRead(t *testing.T) {
	w := newWorkspace(t, map[string]string{"secret": "x", "private/secret": "x"})
	must(t, os.Symlink("secret", w.path("link")))
	must(t, os.Symlink("private", w.path("folder")))
	must(t, syscall.Mkfifo(w.path("pipe"), 0o600))

	scanner := newScanner(&search{files: w.Files, root: tools.Path{Real: w.Workspace}})
	defer scanner.close()

	data, err := scanner.load(w.path("secret"))
	if err != nil || string(data) != "x" {
		t.Errorf("a regular file gave %q, %v", data, err)
	}

	refusals := map[string]string{
		"link":          "symbolic link",
		"folder/secret": "symbolic link",
		"pipe":          "not a regular file",
	}
	for name, want := range refusals {
		data, err := scanner.load(w.path(name))
		if err == nil {
			t.Errorf("%s gave %q", name, data)
			continue
		}
		contains(t, err.Error(), want)
	}
}
