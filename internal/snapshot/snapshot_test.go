//go:build unix

package snapshot

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/paths"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRepository(t *testing.T) string {
	dir := paths.Real("", t.TempDir())
	must(t, os.Mkdir(filepath.Join(dir, gitName), 0o700))
	return dir
}

// scramble makes random changes to a tree, without caring which of them fail. No link leads out of the tree.
func scramble(t *rapid.T, root string) {
	names := rapid.SampledFrom([]string{"a", "b", "a/b", "a/c", "a/b/c", "b/a", "odd \n\"\\ name", "\xff"})
	actions := rapid.SampledFrom([]string{"write", "write", "remove", "link", "chmod", "rename"})
	drawPath := func(label string) string { return filepath.Join(root, names.Draw(t, label)) }

	for range rapid.IntRange(0, 8).Draw(t, "steps") {
		path := drawPath("path")
		switch actions.Draw(t, "action") {
		case "write":
			content := rapid.SliceOfN(rapid.Byte(), 0, 2).Draw(t, "content")
			_ = os.MkdirAll(filepath.Dir(path), 0o755)
			_ = os.WriteFile(path, content, 0o644)
		case "remove":
			_ = os.RemoveAll(path)
		case "link":
			_ = os.Symlink(drawPath("target"), path)
		case "chmod":
			_ = os.Chmod(path, 0o700)
		case "rename":
			_ = os.Rename(path, drawPath("to"))
		}
	}
}

// describe returns a line for each path in a tree, with its mode and its content or target.
func describe(root string) string {
	var description strings.Builder
	_ = filepath.Walk(root, func(path string, info fs.FileInfo, _ error) error {
		content, err := os.Readlink(path)
		if err != nil {
			data, _ := os.ReadFile(path) // A folder has no content.
			content = string(data)
		}
		fmt.Fprintf(&description, "%q %v %q\n", path, info.Mode(), content)
		return nil
	})
	return description.String()
}

func TestUndoRestoresAnyTree(t *testing.T) {
	store := Store{dir: t.TempDir()}
	base := newRepository(t)
	rapid.Check(t, func(t *rapid.T) {
		root, err := os.MkdirTemp(base, "")
		must(t, err)
		scramble(t, root)
		want := describe(root)
		history := &History{}
		turn := store.Begin(history)
		ref, err := turn.CoverTree(t.Context(), root, nil)
		must(t, err)
		for range 3 {
			scramble(t, root)
			seen, err := turn.Look()
			must(t, err)
			turn.Record(seen)
		}
		if rapid.Bool().Draw(t, "killed") {
			history, err = store.Recover([]string{ref})
			must(t, err)
		}
		changes, _ := history.Split()

		// An earlier undo was killed when it had removed some paths, and made a folder without its mode.
		for _, change := range slices.Backward(changes) {
			if change.undoNeedsRemoval() && rapid.Bool().Draw(t, "removed") {
				_ = os.Remove(string(change.Path))
			}
			if change.Before.Kind == Folder && !isBehindLink(string(change.Path)) && rapid.Bool().Draw(t, "made") {
				_ = os.Mkdir(string(change.Path), 0o700)
			}
		}

		plan := store.Plan(changes)
		must(t, store.Restore(plan.Restore))
		if got := describe(root); got != want || len(plan.Conflicts) > 0 {
			t.Fatalf("got\n%swant\n%sconflicts: %v", got, want, plan.Conflicts)
		}

		again := store.Plan(changes)
		if len(again.Restore) > 0 || len(again.Conflicts) > 0 {
			t.Fatalf("a second undo would do %+v", again)
		}
	})
}

func TestSweepKeepsWhatIsReferredTo(t *testing.T) {
	store := Store{dir: t.TempDir()}
	coverTreeHolding := func(content string) string {
		root := newRepository(t)
		must(t, os.WriteFile(filepath.Join(root, "f"), []byte(content), 0o600))
		ref, err := store.Begin(&History{}).CoverTree(t.Context(), root, nil)
		must(t, err)
		return ref
	}
	keptRef := coverTreeHolding("kept")
	coverTreeHolding("freed")

	freed, err := store.Sweep(func() ([]string, error) { return []string{keptRef}, nil })
	must(t, err)

	if freed == 0 {
		t.Error("no bytes were freed")
	}
	if _, err := store.get(hash([]byte("kept"))); err != nil {
		t.Errorf("the file that a root refers to is gone: %v", err)
	}
	if _, err := store.get(hash([]byte("freed"))); err == nil {
		t.Error("the file that no root refers to is still there")
	}
}

// The sample is frozen. Its lines are broken only so that it can be read.
func TestHistoryOfFormat1KeepsItsMeaning(t *testing.T) {
	sample, err := os.ReadFile("testdata/history-v1.json")
	must(t, err)
	store := Store{dir: t.TempDir()}
	ref, err := store.put([]byte(strings.ReplaceAll(string(sample), "\n", "")))
	must(t, err)

	history, err := store.Load(ref)
	must(t, err)
	undoable, rest := history.Split()
	if len(undoable) != 2 || undoable[0].Before.Content != "a2" || len(rest) != 3 || !rest[1].MaybeByJob {
		t.Errorf("undo would take back %+v, and leave %+v", undoable, rest)
	}
	if saved, err := store.Save(history); err != nil || saved != ref {
		t.Errorf("the history is not saved as it was read: %v", err)
	}
}

func TestATreeOfFormat1IsStillRecovered(t *testing.T) {
	store := Store{dir: t.TempDir()}
	root := newRepository(t)
	content, err := store.put([]byte("first"))
	must(t, err)
	const list = `{"version":1,"root":%q,"entries":[{"path":".git","kind":"ignored","stamp":"1.2"},` +
		`{"path":"d","kind":"folder","mode":493},{"path":"d/f","kind":"file","mode":420,"content":%q,"stamp":"5.1.2"}]}`
	ref, err := store.put(fmt.Appendf(nil, list, root, content))
	must(t, err)

	history, err := store.Recover([]string{ref})
	must(t, err)
	changes, _ := history.Split()
	must(t, store.Restore(store.Plan(changes).Restore))
	if restored, err := os.ReadFile(filepath.Join(root, "d", "f")); string(restored) != "first" {
		t.Errorf("the file holds %q: %v", restored, err)
	}
}

// The sample is frozen. It is the store of a turn that changed the file kept, and was killed in its next command.
// Its workspace and that repository have gone since.
func TestAStoreOfFormat2KeepsItsMeaning(t *testing.T) {
	store := Store{dir: t.TempDir()}
	must(t, os.CopyFS(store.dir, os.DirFS("testdata/store-v2")))
	pins, _ := filepath.Glob(filepath.Join(store.pinsDir(), "*"))
	must(t, os.MkdirAll(filepath.Join(pins[0], "refs"), 0o700)) // Git keeps no empty folder of the sample's.
	listed, err := os.ReadFile(filepath.Join(store.dir, "steps.txt"))
	must(t, err)
	steps := strings.Fields(string(listed))
	_, err = store.Sweep(func() ([]string, error) { return steps, nil })
	must(t, err)

	turn := store.Begin(&History{})
	for _, ref := range steps {
		list, err := store.getList(ref)
		must(t, err)
		must(t, turn.replay(list))
	}
	turn.redeem([]string{"/workspace/tracked"})
	for name, want := range map[string]string{
		"src/small": "small\n",
		"link":      "src/small",
		"kept":      strings.Repeat("kept\n", 240_000),
		"tracked":   strings.Repeat("tracked\n", 150_000),
	} {
		if got, err := store.get(turn.tree.start.get("/workspace/" + name).Content); string(got) != want {
			t.Errorf("%s held %.20q: %v", name, got, err)
		}
	}
	if kind := turn.tree.get("/workspace/a.log").Kind; kind != Ignored {
		t.Errorf("a.log is %q", kind)
	}
}
