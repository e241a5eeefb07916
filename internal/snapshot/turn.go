package snapshot

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
)

// Turn gathers how things stood before a turn changed them. Each method that adds to that returns
// a reference for the journal, from which [Store.Reopen] can rebuild the Turn after a kill.
type Turn struct {
	store Store
	// root is the workspace, and tree is how it stood. Both are empty if only single files are covered.
	root string
	tree state
	// files is how the paths stood that file tools changed, where tree does not say.
	files state
	// end is how the workspace stood after the turn. It is nil unless [Turn.EndAt] has set it.
	end state
	// byContent lists the paths in tree that have each content. It is nil until it is needed.
	byContent map[string][]string
}

// Begin returns a turn that covers nothing yet.
func (s Store) Begin() *Turn {
	return &Turn{store: s, files: state{}}
}

// Reopen rebuilds a turn from its references.
func (s Store) Reopen(refs []string) (*Turn, error) {
	turn := s.Begin()
	for _, ref := range refs {
		list, err := s.getList(ref)
		if err != nil {
			return nil, err
		}
		if list.Root != "" {
			turn.root = list.Root
			turn.tree = list.toState()
		} else {
			maps.Copy(turn.files, list.toState())
		}
	}
	return turn, nil
}

// CoverTree records a whole workspace.
func (t *Turn) CoverTree(ctx context.Context, root string) (ref string, err error) {
	// If there is no earlier list of this workspace, every file is read.
	pointer := t.store.pointerPath(root)
	latestRef, _ := os.ReadFile(pointer)
	latest, _ := t.store.getList(string(latestRef))

	tree, err := t.store.scan(ctx, scanOptions{
		root:       root,
		extraPaths: trackedButIgnored(ctx, root),
		cache:      latest.toState(),
	})
	if err != nil {
		return "", err
	}
	ref, err = t.store.putList(tree.toList(root))
	if err != nil {
		return "", err
	}
	t.root = root
	t.tree = tree

	if ref == string(latestRef) {
		return ref, nil
	}
	return ref, paths.WriteFile(pointer, []byte(ref))
}

// CoversTree reports whether the whole workspace has been recorded.
func (t *Turn) CoversTree() bool { return t.root != "" }

// CoverFiles records files that are about to be written, and the folders that this would create.
// The reference is empty if they are covered already.
func (t *Turn) CoverFiles(files ...string) (ref string, err error) {
	added := state{}
	for _, file := range files {
		if err := t.addUncovered(added, file); err != nil {
			return "", err
		}
	}
	return t.cover(added)
}

func (t *Turn) addUncovered(added state, file string) error {
	for path := file; path != t.root; path = filepath.Dir(path) {
		if t.covers(path, file) {
			break
		}
		entry, err := t.entryBeforeTurn(path)
		if err != nil {
			return err
		}
		if entry.Kind == Folder {
			break
		}
		added[path] = entry
	}
	return nil
}

// Continue takes up the changes that the same turn made before a pause. A path that is still as the turn left it
// is compared with how it was before those. The others have been overtaken by someone else's edit, and are compared
// with how they are now.
func (t *Turn) Continue(earlier []Change) (continued, overtaken []Change, ref string, err error) {
	added := state{}
	for _, change := range earlier {
		path := string(change.Path)
		now, err := t.store.captureUnlessBehindLink(path, change.After)
		if err != nil {
			return nil, nil, "", err
		}
		if now.same(change.After) {
			continued = append(continued, change)
			added[path] = change.Before
		} else {
			overtaken = append(overtaken, change)
			added[path] = now
		}
	}
	ref, err = t.cover(added)
	return continued, overtaken, ref, err
}

func (t *Turn) cover(added state) (ref string, err error) {
	if len(added) == 0 {
		return "", nil
	}
	maps.Copy(t.files, added)
	return t.store.putList(added.toList(""))
}

// covers reports whether the turn knows enough about path, which is file or a folder above it, to undo a write
// to file.
func (t *Turn) covers(path, file string) bool {
	if _, ok := t.files[path]; ok {
		return true
	}
	entry := t.tree[path]
	if entry.Kind == Ignored {
		// The tree lacks an ignored file's content. Of a folder, it is enough to know that it was there.
		return path != file
	}
	return entry.exists()
}

// entryBeforeTurn returns the entry of a path that is not yet covered. If the tree would have shown the path
// and does not, then nothing was there.
func (t *Turn) entryBeforeTurn(path string) (Entry, error) {
	if t.treeWouldShow(path) {
		return Entry{Kind: absent}, nil
	}
	return t.store.capture(path, Entry{})
}

func (t *Turn) treeWouldShow(path string) bool {
	if t.root == "" || !paths.Within(t.root, path) {
		return false
	}
	if t.tree.hides(path) || ignore.Ignored(t.root, path) {
		return false
	}
	names := strings.Split(path[len(t.root):], string(filepath.Separator))
	return !slices.Contains(names, ".git")
}

// EndAt takes the start of a later turn for the end of this one, which was killed.
func (t *Turn) EndAt(later *Turn) {
	if t.end == nil && later.root == t.root {
		t.end = later.tree
	}
}

// Changes compares all that is covered with how it is now, and returns the differences in path order.
func (t *Turn) Changes(ctx context.Context) ([]Change, error) {
	before := state{}
	maps.Copy(before, t.tree)
	maps.Copy(before, t.files)

	after, err := t.treeAfterTurn(ctx)
	if err != nil {
		return nil, err
	}
	if err := t.fillGaps(ctx, before, after); err != nil {
		return nil, err
	}
	return t.compare(before, after), nil
}

// treeAfterTurn returns the workspace as the turn left it, in a map that the caller may change.
func (t *Turn) treeAfterTurn(ctx context.Context) (state, error) {
	switch {
	case t.end != nil:
		return maps.Clone(t.end), nil
	case t.root == "":
		return state{}, nil
	default:
		return t.store.scan(ctx, scanOptions{
			root:     t.root,
			baseline: t.tree,
			cache:    t.tree,
		})
	}
}

// fillGaps gives after an entry for every path in before. A scan does not list what has been deleted, nor what
// lies outside the workspace, and it does not read what is ignored.
func (t *Turn) fillGaps(ctx context.Context, before, after state) error {
	var toCapture []string
	for path, was := range before {
		is := after[path]
		switch {
		case was.Kind == Ignored:
			if !is.exists() {
				after[path] = Entry{Kind: absent}
			}
		case !is.exists() && t.endWouldShow(path):
			after[path] = Entry{Kind: absent}
		case !is.exists() || is.Kind == Ignored:
			toCapture = append(toCapture, path)
		}
	}
	return t.store.captureAll(ctx, after, nil, toCapture, before)
}

// endWouldShow reports whether the tree that [Turn.EndAt] set would list a path, had it still been there.
func (t *Turn) endWouldShow(path string) bool {
	return t.end != nil && t.tree[path].exists() && !t.end.hides(path)
}

// compare returns the changes from before to after, in path order.
func (t *Turn) compare(before, after state) []Change {
	vanished := vanishedIdentities(before, after)
	renamed := state{} // the new names of ignored paths

	var changes []Change
	for _, path := range after.sortedPaths() {
		was, covered := before[path]
		is := after[path]
		if is.same(was) {
			continue
		}
		ignored := is.Kind == Ignored || was.Kind == Ignored && is.exists()
		unknownBefore := !covered && t.tree.hides(path)
		if ignored || unknownBefore || renamed.hides(path) {
			continue
		}

		// Ignored data under a new name looks new. Undoing that would delete it, with nothing to put back.
		if !was.exists() && len(vanished) > 0 && vanished[identity(path)] {
			is = Entry{Kind: Opaque}
			renamed[path] = is
		}
		changes = append(changes, Change{Path: Name(path), Before: was, After: is})
	}
	return changes
}

// vanishedIdentities returns the [identity] of each ignored path that is no longer there.
func vanishedIdentities(before, after state) map[string]bool {
	vanished := map[string]bool{}
	for path, was := range before {
		if was.Kind == Ignored && !after[path].exists() {
			vanished[was.Stamp] = true
		}
	}
	return vanished
}
