//go:build unix

package file

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// workspace is a folder and the tools on it.
type workspace struct {
	*Files
	t     testing.TB
	tools tools.Set
}

func newWorkspace(t testing.TB, files map[string]string) workspace {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("XDG_CONFIG_HOME", dir)
	w := workspace{Files: &Files{Workspace: dir, MaxOutput: 50_000, MayList: func(tools.Path) bool { return true }}, t: t}
	w.Screen = func(_, content string) (string, error) { return content, nil }
	w.tools = w.Tools()
	for name, content := range files {
		w.put(name, content)
	}
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w workspace) path(name string) string { return filepath.Join(w.Workspace, name) }

func (w workspace) put(name, content string) {
	must(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	must(w.t, os.WriteFile(w.path(name), []byte(content), 0o644))
}

func (w workspace) get(name string) string {
	data, err := os.ReadFile(w.path(name))
	must(w.t, err)
	return string(data)
}

// call returns a tool's output, or its error after "error: ".
func (w workspace) call(name string, args any) string {
	tool, err := w.tools.Find(name)
	must(w.t, err)
	action, err := tool.Prepare(llm.JSON(args))
	var result tools.Result
	if err == nil {
		result, err = action.Run(w.t.Context(), tools.Permit{})
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Text
}

func contains(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want %q in it", text.Abridge(got, 500), want)
	}
}

func TestEdit(t *testing.T) {
	utf16 := func(s string) string { return string(text.UTF16LE.Encode(s)) }
	for name, c := range map[string]struct{ before, old, new, after, says string }{
		"CRLF":                 {"a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n", "line 1"},
		"mixed endings":        {"a\nb\r\nc\nd\n", "b", "x\ny", "a\nx\r\ny\r\nc\nd\n", "line 2"},
		"CRLF without an end":  {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc", "line 2"},
		"UTF-16":               {utf16("é\r\nb"), "é", "中", utf16("中\r\nb"), "Edited"},
		"damaged UTF-16":       {utf16("a") + "\x00\xd8", "a", "b", "", "damaged UTF-16"},
		"BOM":                  {"\ufeffa\n", "a", "b", "\ufeffb\n", "Edited"},
		"Latin-1":              {"caf\xe9 = 1\n", "= 1", "= 2", "caf\xe9 = 2\n", "Edited"},
		"Latin-1 given UTF-8":  {"caf\xe9 = 1\n", "1", "é", "", "only ASCII"},
		"after a GBK char":     {"\xd6\xd0x=1", "x=1", "y=1", "\xd6\xd0y=1", "Edited"},
		"inside a GBK char":    {"\x81x=1", "x=1", "y=1", "", "inside one of its characters"},
		"dollars":              {"a\n", "a", "$$ $1 $& \\1", "$$ $1 $& \\1\n", "Edited"},
		"tabs as spaces":       {"f {\n\tif x {\n\t\ty\n\t}\n}\n", "    if x {\n        y\n    }", "    if x {\n        z\n            w\n    }", "f {\n\tif x {\n\t\tz\n\t\t\tw\n\t}\n}\n", "own indentation"},
		"tabs as two spaces":   {"\tif x {\n\t\ty()\n", "x {\n    y()\n", "z {\n    w()\n", "\tif z {\n\t\tw()\n", "own indentation"},
		"spaces as tabs":       {"a:\n    b\n", "a:\n\tb", "a:\n\tc", "a:\n    c\n", "own indentation"},
		"trailing blanks":      {"a  \nb\n", "a\nb", "c\nd", "c\nd\n", "Edited"},
		"tabs fit twice":       {"\ta\n\ta\n", "    a", "    b", "", "matches 2 places (lines 1, 2)"},
		"a guess":              {"a - b\nend\n", "subtract", "add", "", "the whole file is:\n1\ta - b\n2\tend"},
		"a guess at more":      {strings.Repeat("a\n", 13), "subtract", "add", "", "copy it from what file_read shows"},
		"inside words":         {"add(a)\nb\nsum(a)\n", "a", "x", "", "3 places (lines 1, 3), and must match one"},
		"places are shown":     {"x = a\nb\ny = a\n", "a", "z", "", "every one must change\n1\tx = a\n3\ty = a"},
		"twice":                {"a\nb\na\n", "a", "x", "", "matches 2 places (lines 1, 3)"},
		"overlapping":          {"}\n}\n}\n", "}\n}\n", "", "", "overlapping"},
		"not found":            {"one\n\treturn total + 1\nend\n", "return total + 2", "x", "", "nearest lines are:\n2\t\treturn total + 1"},
		"binary":               {"a\x00b", "a", "c", "", "binary"},
		"nothing to change to": {"a", "a", "a", "", "the same"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t, map[string]string{"f": c.before})
			contains(t, w.call("file_edit", editArgs{Path: "f", Old: c.old, New: c.new}), c.says)
			if c.after == "" {
				c.after = c.before
			}
			if got := w.get("f"); got != c.after {
				t.Errorf("the file holds %q, want %q", got, c.after)
			}
		})
	}
}

func TestEditAgreesAcrossLineEndings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.StringOfN(rapid.RuneFrom([]rune("ab\n中")), 1, 4, -1)
		old, replacement := piece.Draw(t, "old"), piece.Draw(t, "new")
		content := piece.Draw(t, "before") + old + piece.Draw(t, "after") + "\n"
		want := strings.ReplaceAll(content, old, replacement)
		for _, save := range []func(string) string{text.LF, crlf} {
			if got, _, err := edit(save(content), old, replacement, true); err != nil || got != save(want) {
				t.Fatalf("%q, %v; want %q", got, err, save(want))
			}
		}
	})
}

func TestWriteNeedsAFreshRead(t *testing.T) {
	w := newWorkspace(t, map[string]string{"f": "\ufeffone\r\n"})
	write := writeArgs{Path: "f", Content: "two\nthree\n"}
	contains(t, w.call("file_write", write), "have not read it")
	contains(t, w.call("file_edit", editArgs{Path: "f", Old: "one", New: "1"}), "Edited")
	contains(t, w.call("file_write", write), "have not read it")

	contains(t, w.call("file_read", readArgs{Path: "f"}), "1\t1\n")
	w.put("f", "\ufefftheirs\r\n")
	contains(t, w.call("file_write", write), "changed since you read it")
	contains(t, w.call("file_edit", editArgs{Path: "f", Old: "theirs", New: "x"}), "changed since you read it")

	w.call("file_read", readArgs{Path: "f"})
	must(t, os.Chtimes(w.path("f"), time.Time{}, time.Now().Add(time.Hour)))
	contains(t, w.call("file_edit", editArgs{Path: "f", Old: "theirs", New: "mine"}), "Edited")
	contains(t, w.call("file_write", write), "Wrote f (2 lines)")
	if got := w.get("f"); got != "\ufefftwo\r\nthree\r\n" {
		t.Errorf("%q", got)
	}
	contains(t, w.call("file_write", writeArgs{Path: "new/deep/g", Content: ""}), "Created new/deep/g (0 lines)")
}

func TestChangesKeepWhatAFileIs(t *testing.T) {
	w := newWorkspace(t, map[string]string{"script": "a", "twin": "a"})
	must(t, os.Chmod(w.path("script"), 0o755))
	must(t, os.Symlink("script", w.path("link")))
	must(t, os.Link(w.path("twin"), w.path("hard")))
	owner := os.Getuid()
	if owner == 0 {
		owner = 1234
		must(t, os.Chown(w.path("script"), owner, owner))
	}
	w.call("file_edit", editArgs{Path: "link", Old: "a", New: "b"})
	w.call("file_edit", editArgs{Path: "hard", Old: "a", New: "longer"})
	info, err := os.Stat(w.path("script"))
	must(t, err)
	if _, err := os.Readlink(w.path("link")); err != nil || w.get("script") != "b" || info.Mode() != 0o755 || int(info.Sys().(*syscall.Stat_t).Uid) != owner {
		t.Errorf("link: %v; script: %q, %+v", err, w.get("script"), info)
	}
	if entries, _ := os.ReadDir(w.Workspace); w.get("twin") != "longer" || len(entries) != 4 {
		t.Errorf("twin: %q; folder: %v", w.get("twin"), entries)
	}
}

func TestAPathCannotBeRedirectedOnceJudged(t *testing.T) {
	w := newWorkspace(t, map[string]string{"open/f": "", "private/f": ""})
	tool, _ := w.tools.Find("file_write")
	action, err := tool.Prepare(llm.JSON(writeArgs{Path: "open/f", Content: "x"}))
	must(t, err)
	must(t, os.RemoveAll(w.path("open")))
	must(t, os.Symlink("private", w.path("open")))
	if _, err := action.Run(t.Context(), tools.Permit{}); err == nil || w.get("private/f") != "" {
		t.Errorf("the write went through the new link: %v", err)
	}
}

func TestRead(t *testing.T) {
	var many strings.Builder
	for i := range 3000 {
		fmt.Fprintln(&many, "line", i+1)
	}
	w := newWorkspace(t, map[string]string{
		"many": many.String(), "long": strings.Repeat("中", 2_000_000) + "\nnext", "empty": "", "binary": "\x7fELF\x00",
		"utf16": string(text.UTF16BE.Encode("中\r\nb\r\n")), "latin": "caf\xe9", "wide": strings.Repeat(strings.Repeat("x", 1000)+"\n", 100),
		"sub/lost.go": "",
	})
	must(t, syscall.Mkfifo(w.path("pipe"), 0o600))
	for args, want := range map[readArgs]string{
		{Path: "many"}:                         "2000\tline 2000\n[more follows; continue with offset 2001]",
		{Path: "many", Offset: 2999, Limit: 9}: "2999\tline 2999\n3000\tline 3000\n",
		{Path: "many", Offset: 3001}:           "past its end; it has 3000 lines",
		{Path: "wide"}:                         "continue with offset 50]",
		{Path: "long"}:                         "中 [line clipped: 6 MB more]\n2\tnext\n",
		{Path: "empty"}:                        "is empty",
		{Path: "binary"}:                       "binary data",
		{Path: "utf16"}:                        "1\t中\n2\tb\n",
		{Path: "latin"}:                        `caf\xe9`,
		{Path: "pipe"}:                         "not a regular file",
		{Path: "/dev/zero"}:                    "not a regular file",
		{Path: "."}:                            "is a folder",
		{Path: "many/x"}:                       "not a directory",
		{Path: `.\sub`}:                        "does not exist; did you mean sub?",
		{Path: "unheard-of"}:                   "file_search with no arguments",
		{Path: "elsewhere/lost.go"}:            "does not exist; did you mean sub/lost.go?",
	} {
		contains(t, w.call("file_read", args), want)
	}
}

func TestAnEditOfAMissingFileNamesItsNamesake(t *testing.T) {
	w := newWorkspace(t, map[string]string{"release.sh": "a"})
	contains(t, w.call("file_edit", editArgs{Path: "steps/release.sh", Old: "a", New: "b"}), "did you mean release.sh?")
}
