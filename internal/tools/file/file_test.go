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

	w := workspace{t: t}
	w.Files = &Files{
		Workspace: dir,
		MaxOutput: 50_000,
		MayList:   func(tools.Path) bool { return true },
		Screen:    func(_, content string) (string, error) { return content, nil },
	}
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

// checkFile fails the test unless the file holds exactly want.
func (w workspace) checkFile(name, want string) {
	w.t.Helper()
	data, err := os.ReadFile(w.path(name))
	must(w.t, err)
	if got := string(data); got != want {
		w.t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// call returns a tool's output, or its error after "error: ".
func (w workspace) call(name string, args any) string {
	tool, err := w.tools.Find(name)
	must(w.t, err)

	action, err := tool.Prepare(llm.JSON(args))
	if err != nil {
		return "error: " + err.Error()
	}
	result, err := action.Run(w.t.Context(), tools.Permit{})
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

func TestWriteNeedsAFreshRead(t *testing.T) {
	w := newWorkspace(t, map[string]string{"f": "\ufeffone\r\n"})
	write := writeArgs{Path: "f", Content: "two\nthree\n"}

	// An edit does not count as a read.
	contains(t, w.call("file_write", write), "have not read it")
	contains(t, w.call("file_edit", editArgs{Path: "f", Old: "one", New: "1"}), "Edited")
	contains(t, w.call("file_write", write), "have not read it")

	// A read goes stale when someone else changes the content.
	contains(t, w.call("file_read", readArgs{Path: "f"}), "1\t1\n")
	w.put("f", "\ufefftheirs\r\n")
	contains(t, w.call("file_write", write), "changed since you read it")

	// An edit that fits is made all the same, and does not count as a read of what others have written.
	edited := w.call("file_edit", editArgs{Path: "f", Old: "theirs", New: "theirs, theirs2"})
	contains(t, edited, "Edited f at line 1; it had changed since you read it")
	contains(t, w.call("file_write", write), "error: f has changed since you read it")
	contains(t, w.call("file_edit", editArgs{Path: "f", Old: "theirs", New: "x", All: true}), "error: f has changed")
	contains(t, w.call("file_edit", editArgs{Path: "f", Old: "gone", New: "x"}), "changed since you read it, and old")
	w.put("f", "\ufefftheirs\r\n")

	// It stays fresh through a new timestamp and the agent's own edit.
	w.call("file_read", readArgs{Path: "f"})
	must(t, os.Chtimes(w.path("f"), time.Time{}, time.Now().Add(time.Hour)))
	contains(t, w.call("file_edit", editArgs{Path: "f", Old: "theirs", New: "mine"}), "Edited")
	contains(t, w.call("file_write", write), "Wrote f (2 lines)")
	w.checkFile("f", "\ufefftwo\r\nthree\r\n")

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

	w.checkFile("script", "b")
	w.checkFile("twin", "longer")
	if _, err := os.Readlink(w.path("link")); err != nil {
		t.Errorf("the link is no longer one: %v", err)
	}

	info, err := os.Stat(w.path("script"))
	must(t, err)
	if info.Mode() != 0o755 {
		t.Errorf("the mode is %v", info.Mode())
	}
	if got := int(info.Sys().(*syscall.Stat_t).Uid); got != owner {
		t.Errorf("the owner is %d, want %d", got, owner)
	}

	entries, err := os.ReadDir(w.Workspace)
	must(t, err)
	if len(entries) != 4 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestAPathCannotBeRedirectedOnceJudged(t *testing.T) {
	w := newWorkspace(t, map[string]string{"open/f": "", "private/f": ""})
	tool, err := w.tools.Find("file_write")
	must(t, err)
	action, err := tool.Prepare(llm.JSON(writeArgs{Path: "open/f", Content: "x"}))
	must(t, err)

	must(t, os.RemoveAll(w.path("open")))
	must(t, os.Symlink("private", w.path("open")))

	if _, err := action.Run(t.Context(), tools.Permit{}); err == nil {
		t.Error("the write went through the new link")
	}
	w.checkFile("private/f", "")
}

func TestRead(t *testing.T) {
	var manyLines strings.Builder
	for i := range 3000 {
		fmt.Fprintln(&manyLines, "line", i+1)
	}
	w := newWorkspace(t, map[string]string{
		"many":        manyLines.String(),
		"long":        strings.Repeat("中", 2_000_000) + "\nnext",
		"wide":        strings.Repeat(strings.Repeat("x", 1000)+"\n", 100),
		"empty":       "",
		"binary":      "\x7fELF\x00",
		"utf16":       string(text.UTF16BE.Encode("中\r\nb\r\n")),
		"latin":       "caf\xe9",
		"sub/lost.go": "",
	})
	must(t, syscall.Mkfifo(w.path("pipe"), 0o600))

	tests := map[readArgs]string{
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
	}
	for args, want := range tests {
		contains(t, w.call("file_read", args), want)
	}
}
