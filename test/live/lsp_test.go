//go:build live

package live

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func edit(path, oldString, newString string) modeltest.Turn {
	args, _ := json.Marshal(map[string]string{"file_path": path, "old_string": oldString, "new_string": newString})
	return calling("file_edit", string(args))
}

func create(path, content string) modeltest.Turn {
	args, _ := json.Marshal(map[string]string{"file_path": path, "content": content})
	return calling("file_write", string(args))
}

// expectErrors runs the steps, in which the model must be told of errors at just these places, as FILE:LINE.
// It returns all that the model was told.
func (w *workspace) expectErrors(steps []modeltest.Step, places ...string) string {
	w.t.Helper()
	script := &modeltest.PatientScript{Steps: steps}
	server := modeltest.Start(script.Next)
	defer server.Close()
	w.useModel(server.URL)

	out := w.expect(0, "run", "--max-iterations", "1000", "go")
	if strings.Contains(out, "no diagnostics") {
		w.t.Errorf("the server failed: %s", out)
	}
	got := regexp.MustCompile(`(?m)^[\w/]+\.(go|py):\d+`).FindAllString(script.Last(), -1)
	if !slices.Equal(got, places) {
		w.t.Errorf("errors at %q, want %q, in:\n%s", got, places, script.Last())
	}
	return script.Last()
}

func TestGopls(t *testing.T) {
	w := newWorkspace(t, "{lsp: auto, permissions: {deny: ['read(lib/key.go)']}}")
	w.setenv("PATH", os.Getenv("PATH")+":"+filepath.Dir(requiredEnv(t, "GOPLS")))
	w.setenv("GOCACHE", strings.TrimSpace(succeed(t, exec.Command("go", "env", "GOCACHE"))))
	w.write("go.mod", "module example.com/m\n\ngo 1.21\n")
	w.write("lib/lib.go", "package lib\n\nfunc Sum(a, b int) int { return a + b }\n\nvar old int = true\n")
	w.write("lib/key.go", "package lib\n\nconst Key = \"sesame\"\n")
	w.write("other/other.go", "package other\n\nvar older string = 1\n")
	w.write("main.go", "package main\n\nimport \"example.com/m/lib\"\n\nfunc main() { println(lib.Sum(1, 2)) }\n")
	inOrder(t, w.expect(0, "doctor"), "lsp", "gopls, for *.go")

	told := w.expectErrors([]modeltest.Step{
		{Turn: edit("lib/lib.go", "func Sum", "var _ = absent\n\nfunc Sum"), Await: "undefined: absent"},
		{Turn: edit("lib/lib.go", "a, b int", "a, b, c int"), Await: "not enough arguments"},
		{Turn: shell(`printf 'package lib\n\nconst Made = 1\n' > lib/made.go`)},
		{Turn: create("lib/new.go", "package lib\n\nvar _ = Made\nvar _ int = Key\n"), Await: "cannot use Key"},
	}, "lib/lib.go:3", "main.go:5", "lib/new.go:4")
	if strings.Contains(told, "sesame") {
		t.Errorf("a file that may not be read is quoted in:\n%s", told)
	}
}

func TestPyright(t *testing.T) {
	program := absolute(t, "node_modules/.bin/pyright-langserver")
	w := newWorkspace(t, fmt.Sprintf("lsp: {python: {command: %q}}", program))
	w.write("lib.py", "def add(a: int, b: int) -> int:\n    return a + b\n\nold: int = 'text'\n")
	w.write("main.py", "from lib import add\n\nprint(add(1, 2))\nprint(older)\n")
	inOrder(t, w.expect(0, "doctor"), "lsp", "pyright-langserver, for *.{py,pyi}")

	w.expectErrors([]modeltest.Step{
		{Turn: edit("main.py", "\nprint(add", "\nprint(absent)\nprint(add"), Await: `"absent" is not defined`},
		{Turn: edit("lib.py", "def add(a: int,", "# More.\ndef add(c: int, a: int,"), Await: "Argument missing"},
		{Turn: shell(`echo 'made = 1' > made.py`)},
		{Turn: create("new.py", "from made import made\nwrong: str = made\n"), Await: "not assignable"},
	}, "main.py:3", "main.py:4", "new.py:2")
}
