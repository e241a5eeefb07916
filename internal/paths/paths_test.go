package paths

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRealFollowsLinksAsTheKernelDoes(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil || os.MkdirAll(dir+"/a/b", 0o700) != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"deep": "a/b", "dangling": dir + "/a/new", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}
	for path, want := range map[string]string{
		"deep/../x": "a/x", "dangling": "a/new", "missing/../deep/y": "a/b/y", "loop/x": "loop/x", "a//./b/": "a/b",
	} {
		if got := Real(dir, path); got != filepath.Join(dir, want) {
			t.Errorf("Real(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestWithin(t *testing.T) {
	if !Within("/a", "/a") || !Within("/a", "/a/b") || !Within("/", "/a") || Within("/a", "/ab") {
		t.Error("wrong containment")
	}
}
