package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

func TestNamedFiles(t *testing.T) {
	dir := paths.Real("", t.TempDir())
	if err := os.Mkdir(filepath.Join(dir, "folder"), 0o700); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"link": "folder/target", "door": "folder"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip("this system has no links:", err)
		}
	}

	const anyFile = "any file"
	for line, want := range map[string]string{
		"echo x >>a; printf y | tee -a b":   "a b",
		"cat >a <<'E'\n$(rm b)\nE":          "a",
		"mkdir -p new/deep && touch new/a":  "new/a",
		"sed -i -E '2s/x*/y/g' a b":         "a b",
		"sed -i '$d' a":                     "a",
		"mv a b; rm -f c":                   "a b c",
		"echo x >link":                      "folder/target link",
		"echo x >door/a":                    "folder/a",
		"sed -i 's/x/y/w b' a":              anyFile,
		"sed -i 's/x/y/;e rm b' a":          anyFile,
		"sed -i.bak s/x/y/ a":               anyFile,
		"sed -i -f script a":                anyFile,
		"rm -r folder":                      anyFile,
		"rm *.go":                           anyFile,
		"rm $FILE":                          anyFile,
		"echo x >$FILE":                     anyFile,
		"echo x >{a,b}":                     "a b",
		"cp a folder":                       anyFile,
		"mv door other; rm other/a":         anyFile,
		"mv link other; echo x >other":      anyFile,
		"cd folder; touch a":                anyFile,
		"rm door/../a":                      anyFile,
		"rm .git/index":                     anyFile,
		"git diff >a":                       anyFile,
		"echo $(make) >a":                   anyFile,
		"cat list | xargs rm":               anyFile,
		"find . -name a -exec rm {} +":      anyFile,
		"touch a &":                         anyFile,
		"exec 3<a; echo x >/dev/fd/3":       anyFile,
		"PATH=. touch a":                    anyFile,
		"rm() { ./script; }; rm a":          anyFile,
		"./touch a":                         anyFile,
		"env -C folder touch a":             anyFile,
		"for f in a b; do echo x >$f; done": anyFile,
	} {
		call := &tools.Command{Line: line, Dir: tools.Path{Named: dir, Real: dir}}
		files, areAll := NamedFiles(&tools.Action{Command: call})
		got := anyFile
		if areAll {
			got = filepath.ToSlash(strings.ReplaceAll(strings.Join(files, " "), dir+string(filepath.Separator), ""))
		}
		if got != want {
			t.Errorf("%q may change %s, want %s", line, got, want)
		}
	}
}
