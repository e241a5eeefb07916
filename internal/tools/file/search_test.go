//go:build unix

package file

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
		"a.go": "one\r\ntwo\r\nthree\r\nfour\r\nfive\r\nsix\r\n", "src/b.ts": "Two --force", ".hidden": "two", ".git/config": "two",
		".gitignore": "build/\n", "build/c.go": "two", "blob": "two\x00", "wide.txt": string(text.UTF16LE.Encode("中文")),
		"long.js": strings.Repeat("x", 5_000_000) + "needle" + strings.Repeat("y", 1000), "many.log": strings.Repeat("hit\n", 1000),
	})
	must(t, syscall.Mkfifo(w.path("pipe"), 0o600))
	must(t, os.Symlink(".", w.path("loop")))
	for args, want := range map[searchArgs]string{
		{Pattern: "^two$"}: ".hidden:1:two\na.go:2:two\n",
		{Pattern: "two", IgnoreCase: true, Path: "src"}:    "src/b.ts:1:Two --force\n",
		{Pattern: "--force"}:                               "src/b.ts:1:Two --force\n",
		{Pattern: "two|three|six", Context: 1, Glob: "*o"}: "a.go-1-one\na.go:2:two\na.go:3:three\na.go-4-four\na.go-5-five\na.go:6:six\n",
		{Pattern: "two", Path: "build"}:                    "build/c.go:1:two\n",
		{Pattern: "文"}:                                     "wide.txt:1:中文\n",
		{Glob: "**/*.{go,ts}"}:                             "a.go\nsrc/b.ts\n",
		{Pattern: "absent"}:                                "No matches.\n",
	} {
		if got := w.call("file_search", args); got != want {
			t.Errorf("%+v: got %q, want %q", args, got, want)
		}
	}
	for args, want := range map[searchArgs]string{
		{Pattern: "needle"}:          "xxneedleyy",
		{Pattern: "hit"}:             "many.log:500:hit\n[stopped after 500 lines",
		{Pattern: "f("}:              "not valid RE2",
		{Glob: "[a"}:                 "malformed",
		{Path: "nowhere"}:            "does not exist",
		{Pattern: "x", Path: "pipe"}: "not searched: pipe",
	} {
		contains(t, w.call("file_search", args), want)
	}
}

func TestLiteralsMissNoMatch(t *testing.T) {
	atoms := rapid.SampledFrom([]string{"a", "ab", "K", "s", "é", ".", "^", "$", "b*", "a+", "(a|Ks)", "(b|)", "(?i:k)", "[ab]", "a{2}", "|", `\b`, `\B`, "(?s:.)", "[^a]", `\w{2,3}?`})
	rapid.Check(t, func(t *rapid.T) {
		expr, fold := strings.Join(rapid.SliceOfN(atoms, 1, 4).Draw(t, "expr"), ""), rapid.Bool().Draw(t, "fold")
		p, err := compilePattern(expr, fold)
		if err != nil {
			t.Fatal(err)
		}
		re := regexp.MustCompile(map[bool]string{true: "(?i)"}[fold] + expr)
		var data string
		var want []int
		for _, line := range rapid.SliceOf(rapid.StringOf(rapid.RuneFrom([]rune("abAkKsSéÉ\u212a\u017f ")))).Draw(t, "lines") {
			if re.MatchString(line) {
				want = append(want, len(data))
			}
			data += line + "\n"
		}
		if got := slices.Collect(p.lines([]byte(data))); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestLowerASCII(t *testing.T) {
	for c := range 256 {
		want := byte(c)
		if c >= 'A' && c <= 'Z' {
			want += 'a' - 'A'
		}
		if got := lowerASCII(nil, bytes.Repeat([]byte{byte(c)}, 9)); !bytes.Equal(got, bytes.Repeat([]byte{want}, 9)) {
			t.Errorf("%#x became %x", c, got)
		}
	}
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	files := map[string]string{}
	for _, name := range []string{"a", "b.log", "{a}", "#x", "d/a", "d/b.log", "d/e/a", "d/e/c", "e/a", "e/d/c", "x y"} {
		files[name] = ""
	}
	w := newWorkspace(t, files)
	must(t, exec.Command("git", "init", "-q", w.Workspace).Run())
	rules := rapid.SliceOfN(rapid.SampledFrom([]string{
		"a", "/a", "!a", "*.log", "!d/b.log", "d", "d/", "!d/", "/d/*", "d/**", "**/e", "d/**/c", "e/", "!e", "*", "!*/", "{a}", `\#x`, "#x", "x y  ", "[ab]*", "?", "a/",
	}), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		w.put(".gitignore", strings.Join(rules.Draw(t, "root"), "\r\n"))
		w.put("d/.gitignore", strings.Join(rules.Draw(t, "inner"), "\n"))
		w.put(".git/info/exclude", strings.Join(rules.Draw(t, "exclude"), "\n"))
		out, err := exec.Command("git", "-C", w.Workspace, "-c", "core.excludesFile=", "ls-files", "--others", "--exclude-standard").Output()
		got := strings.TrimPrefix(w.call("file_search", searchArgs{}), "No matches.\n")
		if err != nil || !slices.Equal(slices.Sorted(strings.Lines(got)), slices.Sorted(strings.Lines(string(out)))) {
			t.Fatalf("got %q; git lists %q, %v", got, out, err)
		}
	})
}

func TestAFileSwappedAfterItWasListedIsNotRead(t *testing.T) {
	w := newWorkspace(t, map[string]string{"secret": "x"})
	if err := errors.Join(os.Symlink("secret", filepath.Join(w.Workspace, "link")), syscall.Mkfifo(filepath.Join(w.Workspace, "pipe"), 0o600)); err != nil {
		t.Fatal(err)
	}
	s := scanner{search: &search{Files: w.Files, root: tools.Path{Real: w.Workspace}}}
	defer s.leave(0)
	for name, want := range map[string]string{"secret": "x <nil>", "link": "symbolic link", "pipe": "not a regular file"} {
		data, err := s.load(filepath.Join(w.Workspace, name))
		contains(t, fmt.Sprint(string(data), " ", err), want)
	}
}
