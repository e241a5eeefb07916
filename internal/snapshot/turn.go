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

// Change is what a turn did to one path.
type Change struct {
	Path   Name  `json:"path"`
	Before Entry `json:"before"`
	After  Entry `json:"after"`
}

// Turn gathers how things stood before a turn changed them. Each method that adds to that returns
// a reference for the journal, from which [Store.Reopen] can rebuild it after a kill.
type Turn struct {
	store Store
	root  string // empty if only single files are covered
	tree  state
	end   state // nil unless EndAt has set it
	files state // those that file tools changed, where tree does not say what they were
}

// Begin returns a turn that covers nothing yet.
func (s Store) Begin() *Turn { return &Turn{store: s, files: state{}} }

// Reopen rebuilds a turn from its references.
func (s Store) Reopen(refs []string) (*Turn, error) {
	t := s.Begin()
	for _, ref := range refs {
		l, err := s.getList(ref)
		if err != nil {
			return nil, err
		}
		if l.Root != "" {
			t.root, t.tree = l.Root, l.state()
		} else {
			maps.Copy(t.files, l.state())
		}
	}
	return t, nil
}

// CoverTree records a whole workspace.
func (t *Turn) CoverTree(ctx context.Context, root string) (ref string, err error) {
	pointer, _ := os.ReadFile(t.store.latest(root))
	latest, _ := t.store.getList(string(pointer)) // without it, every file is read
	tree, err := t.store.scan(ctx, root, trackedButIgnored(ctx, root), nil, latest.state())
	if err != nil {
		return "", err
	}
	if ref, err = t.store.putList(tree.list(root)); err != nil {
		return "", err
	}
	t.root, t.tree = root, tree
	if ref == string(pointer) {
		return ref, nil
	}
	return ref, paths.WriteFile(t.store.latest(root), []byte(ref))
}

// CoverFile records a file that a tool is about to write, and the folders that it would create.
// The reference is empty if they are covered already.
func (t *Turn) CoverFile(path string) (ref string, err error) {
	added := state{}
	for at := path; at != t.root; at = filepath.Dir(at) {
		_, covered := t.files[at]
		if kind := t.tree[at].Kind; covered || kind != "" && (kind != Ignored || at != path) {
			break
		}
		var e Entry // what the tree would have shown, and does not, was not there
		if !t.wouldShow(at) {
			if e, err = t.store.look(at, Entry{}); err != nil {
				return "", err
			}
		}
		if e.Kind == Folder {
			break
		}
		added[at] = e
	}
	if len(added) == 0 {
		return "", nil
	}
	maps.Copy(t.files, added)
	return t.store.putList(added.list(""))
}

func (t *Turn) wouldShow(path string) bool {
	return t.root != "" && paths.Within(t.root, path) && !t.tree.unseen(path) && !ignore.Ignored(t.root, path) &&
		!slices.Contains(strings.Split(path[len(t.root):], string(filepath.Separator)), ".git")
}

// EndAt takes the start of a later turn for the end of this one, which was killed.
func (t *Turn) EndAt(later *Turn) {
	if t.end == nil && later.root == t.root {
		t.end = later.tree
	}
}

// Changes compares all that is covered with how it is now, in path order.
func (t *Turn) Changes(ctx context.Context) (_ []Change, err error) {
	now := state{}
	if maps.Copy(now, t.end); t.end == nil && t.root != "" {
		if now, err = t.store.scan(ctx, t.root, nil, t.tree, t.tree); err != nil {
			return nil, err
		}
	}
	before := state{}
	maps.Copy(before, t.tree)
	maps.Copy(before, t.files)
	var missed []string
	vanished := map[string]bool{} // the identities of ignored paths that are no longer there
	for path, e := range before {
		switch kind := now[path].Kind; {
		case e.Kind == Ignored && kind == "":
			now[path], vanished[e.Stamp] = Entry{}, true
		case e.Kind == Ignored:
		case kind == "" && t.end != nil && t.tree[path].Kind != "" && !t.end.unseen(path):
			now[path] = Entry{}
		case kind == "" || kind == Ignored:
			missed = append(missed, path)
		}
	}
	if err := t.store.lookAll(ctx, now, nil, missed, before); err != nil {
		return nil, err
	}
	var changes []Change
	moved := state{}
	for _, path := range slices.Sorted(maps.Keys(now)) {
		was, covered := before[path]
		is := now[path]
		if is.same(was) || is.Kind == Ignored || was.Kind == Ignored && is.Kind != "" || !covered && t.tree.unseen(path) || moved.unseen(path) {
			continue
		}
		// Ignored data under a new name looks new. Undoing that would delete it, with nothing to put back.
		if was.Kind == "" && len(vanished) > 0 && vanished[identity(path)] {
			is = Entry{Kind: Opaque}
			moved[path] = is
		}
		changes = append(changes, Change{Name(path), was, is})
	}
	return changes, nil
}

// Save stores changes and returns their reference.
func (s Store) Save(changes []Change) (string, error) { return s.putList(list{Changes: changes}) }

// Load is the inverse of [Store.Save].
func (s Store) Load(ref string) ([]Change, error) {
	l, err := s.getList(ref)
	return l.Changes, err
}
