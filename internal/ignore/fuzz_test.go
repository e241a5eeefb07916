package ignore

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A rule that is followed by its own negation ignores nothing.
func FuzzRules(f *testing.F) {
	f.Add(`/a/**/[b-c]*.{x}\ `, "a/d/b.{x} ")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, rule, file string) {
		if strings.ContainsAny(rule, "\r\n\ufeff") {
			return
		}
		path := filepath.Join(dir, ".gitignore")
		if err := os.WriteFile(path, []byte("# rules\n"+rule+"\n!"+rule), 0o600); err != nil {
			t.Fatal(err)
		}
		if (ignores{}).with(dir, path).ignore(dir+"/"+file, false) {
			t.Errorf("%q is ignored", file)
		}
	})
}
