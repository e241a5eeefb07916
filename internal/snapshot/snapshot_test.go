//go:build unix

package snapshot

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/paths"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// scramble does some things to a tree, without caring which of them fail. No link leads out of it.
func scramble(t *rapid.T, root string) {
	names := rapid.SampledFrom([]string{"a", "b", "a/b", "a/c", "a/b/c", "b/a", "odd \n\"\\ name", "\xff"})
	for range rapid.IntRange(0, 8).Draw(t, "steps") {
		path := filepath.Join(root, names.Draw(t, "path"))
		switch rapid.IntRange(0, 5).Draw(t, "action") {
		case 0, 1:
			_ = os.MkdirAll(filepath.Dir(path), 0o755)
			_ = os.WriteFile(path, rapid.SliceOfN(rapid.Byte(), 0, 2).Draw(t, "content"), 0o644)
		case 2:
			_ = os.RemoveAll(path)
		case 3:
			_ = os.Symlink(filepath.Join(root, names.Draw(t, "target")), path)
		case 4:
			_ = os.Chmod(path, 0o700)
		case 5:
			_ = os.Rename(path, filepath.Join(root, names.Draw(t, "to")))
		}
	}
}

func describe(root string) string {
	var b strings.Builder
	_ = filepath.Walk(root, func(path string, info fs.FileInfo, _ error) error {
		content, err := os.Readlink(path)
		if data, _ := os.ReadFile(path); err != nil {
			content = string(data)
		}
		fmt.Fprintf(&b, "%q %v %q\n", path, info.Mode(), content)
		return nil
	})
	return b.String()
}

func TestUndoRestoresAnyTree(t *testing.T) {
	store, base := Store{t.TempDir()}, paths.Real("", t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		check := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		root, err := os.MkdirTemp(base, "")
		check(err)
		scramble(t, root)
		want := describe(root)
		ref, err := store.Begin().CoverTree(t.Context(), root)
		check(err)
		scramble(t, root)

		turn, err := store.Reopen([]string{ref})
		check(err)
		changes, err := turn.Changes(t.Context())
		check(err)
		plan, err := store.Plan(changes)
		check(err)
		check(store.Restore(plan.Restore))
		if got := describe(root); got != want || len(plan.Conflicts) > 0 {
			t.Fatalf("got\n%swant\n%sconflicts: %v", got, want, plan.Conflicts)
		}
		if again, err := store.Plan(changes); err != nil || len(again.Restore)+len(again.Conflicts) > 0 {
			t.Fatalf("a second undo would do %+v, %v", again, err)
		}
	})
}

func TestSweepKeepsWhatIsReferredTo(t *testing.T) {
	store := Store{t.TempDir()}
	var refs []string
	for _, content := range []string{"kept", "freed"} {
		root := paths.Real("", t.TempDir())
		if err := os.WriteFile(root+"/f", []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		ref, err := store.Begin().CoverTree(t.Context(), root)
		if refs = append(refs, ref); err != nil {
			t.Fatal(err)
		}
	}
	freed, err := store.Sweep(func() ([]string, error) { return refs[:1], nil })
	_, kept := store.get(hash([]byte("kept")))
	if _, gone := store.get(hash([]byte("freed"))); err != nil || freed == 0 || kept != nil || gone == nil {
		t.Errorf("freed %d, %v; kept: %v; gone: %v", freed, err, kept, gone)
	}
}
