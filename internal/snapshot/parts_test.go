package snapshot

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

var someRoot = filepath.Join(string(filepath.Separator), "workspace")

func TestATableIsReadAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var rows table
		for _, name := range rapid.SliceOf(rapid.StringMatching(`[ab/é]{1,6}`)).Draw(t, "names") {
			r := row{
				path:     prefixOf(someRoot) + name,
				mode:     fs.FileMode(rapid.IntRange(0, 0o777).Draw(t, "mode")),
				hasStamp: rapid.Bool().Draw(t, "has stamp"),
				stamp: stamp{
					size:  rapid.Int64().Draw(t, "size"),
					inode: rapid.Uint64().Draw(t, "inode"),
					time:  rapid.Int64().Draw(t, "time"),
				},
			}
			r.setKind(rapid.SampledFrom(rowKinds[:]).Draw(t, "kind"))
			r.setContent(inGit, rapid.SliceOfN(rapid.Byte(), 0, 32).Draw(t, "digest"))
			rows = append(rows, r)
		}
		rows.sort()

		var read table
		err := decodePart(someRoot, encodePart(someRoot, rows), func(r row) { read = append(read, r) })
		if err != nil || !slices.Equal(read, rows) {
			t.Fatalf("got %v, %v", read, err)
		}
	})
}

func TestOneNewFileChangesOnePart(t *testing.T) {
	store := Store{dir: t.TempDir()}
	partsOf := func(rows table) []string {
		rows.sort()
		ref, err := store.putTable(someRoot, rows)
		if err != nil {
			t.Fatal(err)
		}
		list, _ := store.getList(ref)
		return list.Parts
	}
	var rows table
	for i := range 20_000 {
		rows = append(rows, row{path: fmt.Sprint(prefixOf(someRoot), i)})
	}

	before := partsOf(rows)
	after := partsOf(append(rows, row{path: prefixOf(someRoot) + "10000.new"}))
	changed := slices.DeleteFunc(after, func(part string) bool { return slices.Contains(before, part) })
	if len(before) < 10 || len(changed) != 1 {
		t.Errorf("%d of %d parts have changed", len(changed), len(before))
	}
}

// A part that is read is written again with the same rows.
func FuzzPart(f *testing.F) {
	f.Add(encodePart(someRoot, table{rowOf(prefixOf(someRoot)+"a", Entry{Kind: File, Content: "ab", Stamp: "1.2.3"})}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var rows, again table
		if decodePart(someRoot, data, func(r row) { rows = append(rows, r) }) != nil {
			return
		}
		err := decodePart(someRoot, encodePart(someRoot, rows), func(r row) { again = append(again, r) })
		if err != nil || !slices.Equal(rows, again) {
			t.Errorf("%v is read again as %v, %v", rows, again, err)
		}
	})
}
