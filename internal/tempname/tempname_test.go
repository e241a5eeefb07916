//go:build unix

package tempname

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestClearRemovesOnlyWhatIsAbandoned(t *testing.T) {
	ended := exec.Command("true")
	if err := ended.Run(); err != nil {
		t.Fatal(err)
	}
	dead := ended.Process.Pid
	const old = 2 * foreignLifetime

	cases := []struct {
		what    string
		name    string
		age     time.Duration
		removed bool
	}{
		{what: "a dead process's file", name: nameFor(dead, thisPlace()), removed: true},
		{what: "a live process's file", name: New(), age: old},
		{what: "a new file from elsewhere", name: nameFor(dead, "elsewhere")},
		{what: "an old file from elsewhere", name: nameFor(dead, "elsewhere"), age: old, removed: true},
		{what: "a user's copy", name: nameFor(dead, thisPlace()) + ".saved", age: old},
		{what: "a user's file", name: ".bamboo-1-2-3-4", age: old},
	}
	for _, c := range cases {
		path := filepath.Join(t.TempDir(), c.name)
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(path, time.Time{}, time.Now().Add(-c.age)); err != nil {
			t.Fatal(err)
		}
		Clear(filepath.Dir(path))
		if _, err := os.Lstat(path); (err != nil) != c.removed {
			t.Errorf("%s: removed is %t, want %t", c.what, err != nil, c.removed)
		}
	}
}
