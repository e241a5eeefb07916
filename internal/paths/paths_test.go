package paths

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRealFollowsLinksAsTheKernelDoes(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.MkdirAll(dir+"/a/b", 0o700); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"deep": "a/b", "dangling": dir + "/a/new", "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Fatal(err)
		}
	}

	var batch Batch
	for path, want := range map[string]string{
		"deep/../x":         "a/x",
		"dangling":          "a/new",
		"missing/../deep/y": "a/b/y",
		"loop/x":            "loop/x",
		"a//./b/":           "a/b",
	} {
		if got := Real(dir, path); got != filepath.Join(dir, want) {
			t.Errorf("Real(%q) = %q, want %q", path, got, want)
		}
		if got := batch.Real(dir, path); got != filepath.Join(dir, want) {
			t.Errorf("in a batch, Real(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestWithin(t *testing.T) {
	cases := []struct {
		dir  string
		path string
		want bool
	}{
		{dir: "/a", path: "/a", want: true},
		{dir: "/a", path: "/a/b", want: true},
		{dir: "/", path: "/a", want: true},
		{dir: "/a", path: "/ab", want: false},
		{dir: "/a/b", path: "/a", want: false},
	}
	for _, c := range cases {
		if got := Within(c.dir, c.path); got != c.want {
			t.Errorf("Within(%q, %q) = %t, want %t", c.dir, c.path, got, c.want)
		}
	}
}
