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
	"github.com/bamboo/bamboo/internal/tempname"
)

// Turn follows the files that a turn may change, and keeps their history. [Turn.CoverTree] and [Turn.SaveStep] return
// references for the journal, from which [Store.Recover] rebuilds that history after a kill.
type Turn struct {
	store Store
	// root is the workspace. It is empty if only single files are followed.
	root string
	// rootEntry is how the workspace's own folder stood when a look last listed it.
	rootEntry Entry
	// outsideGit is true if the workspace is in no repository. All but the repositories in it then counts as ignored.
	outsideGit bool
	// start is how the workspace stood at first, and tree is how it stood at the last look.
	start state
	tree  state
	// files is how the paths stood at the last look that file tools have named, and that tree leaves out.
	files state
	// byContent lists the paths in start that have each content. It is nil until it is needed.
	byContent map[string][]string
	// repositories is how git's data stood before the first command. It is nil until then.
	repositories []repository

	history *History
	// unsaved is what the next step will hold.
	unsaved pathList
}

// Begin returns a turn that follows nothing yet. Its history goes on from one before a pause, which may be empty.
func (s Store) Begin(earlier *History) *Turn {
	return &Turn{
		store:   s,
		tree:    state{},
		files:   state{},
		history: earlier,
		unsaved: pathList{Restarts: true, Changes: earlier.All(), Traces: earlier.Traces},
	}
}

// Record adds to the history the changes that a look has found, once it is known whose they are.
func (t *Turn) Record(changes []Change) {
	t.history.Add(changes...)
	t.unsaved.Changes = append(t.unsaved.Changes, changes...)
}

// SaveStep stores what the turn has learnt since its last step, and what may change before its next: some files, and
// anything else unless it is quiet. Call saved once the journal has the reference.
func (t *Turn) SaveStep(quiet bool, writing []string) (ref string, saved func(), err error) {
	step := t.unsaved
	step.Quiet = quiet
	for _, path := range writing {
		step.Writing = append(step.Writing, Name(path))
	}
	ref, err = t.store.putList(step)
	return ref, func() { t.unsaved = pathList{} }, err
}

// Recover returns the history of a turn that was killed. What changed after its last step, where a call was then at
// work, is taken for the turn's. The end of that is the start of the first later turn that has a snapshot of the same
// workspace, or else now.
func (s Store) Recover(refs []string, later ...[]string) (*History, error) {
	t := s.Begin(&History{})
	last := pathList{Quiet: true}
	for _, ref := range refs {
		var err error
		last, err = s.getList(ref)
		if err != nil {
			return nil, err
		}
		t.replay(last)
	}

	// Undo needs no copy of what it takes away, so these looks do without one if the disk is full.
	var since []Change
	if last.Quiet {
		for _, path := range last.Writing {
			changes, _ := t.LookAt(string(path))
			since = append(since, changes...)
		}
	} else if end := s.firstTree(t.root, later); end != nil {
		since = t.lookBack(end)
	} else {
		since, _ = t.Look()
	}
	t.history.Add(since...)
	t.history.Uncertain = true
	t.TraceRepositories()
	return t.history, nil
}

// ClearAfter removes the temporary files of the writes that were under way at a turn's last step.
func (s Store) ClearAfter(step string) {
	list, _ := s.getList(step)
	for _, file := range list.Writing {
		tempname.Clear(filepath.Dir(string(file)))
	}
}

func (t *Turn) replay(list pathList) {
	if list.Root != "" {
		t.setRoot(list.Root)
		t.start = list.toState()
		t.tree = maps.Clone(t.start)
		t.files = state{}
		return
	}
	if list.Restarts {
		t.history = &History{Traces: list.Traces}
		t.history.Add(list.Changes...)
		t.repositories = nil
		return
	}

	for path, entry := range list.toState() {
		if !entry.exists() && t.treeWouldShow(path) {
			t.tree[path] = entry
		} else {
			t.files[path] = entry
		}
	}
	t.repositories = append(t.repositories, list.Repositories...)
	t.history.Add(list.Changes...)
	for _, change := range list.Changes {
		if change.After.Kind == Folder {
			change.After.Stamp = "" // It may not have been listed.
		}
		t.tree[string(change.Path)] = change.After
		if _, named := t.files[string(change.Path)]; named {
			delete(t.tree, string(change.Path))
			t.files[string(change.Path)] = change.After
		}
	}
}

// firstTree returns how the first of some turns that covers a workspace found it, or nil.
func (s Store) firstTree(root string, turns [][]string) state {
	for _, refs := range turns {
		if root == "" || len(refs) == 0 {
			continue
		}
		if list, err := s.getList(refs[0]); err == nil && list.Root == root {
			return list.toState()
		}
	}
	return nil
}

func (t *Turn) setRoot(root string) {
	_, inRepository := paths.RepoRoot(root)
	t.root = root
	t.outsideGit = !inRepository
}

// CoverTree records a whole workspace, and follows it from then on. It must come before anything else is followed.
func (t *Turn) CoverTree(ctx context.Context, root string) (ref string, err error) {
	// If there is no earlier list of this workspace, every file is read.
	pointer := t.store.pointerPath(root)
	latestRef, _ := os.ReadFile(pointer)
	latest, _ := t.store.getList(string(latestRef))

	t.setRoot(root)
	walk, err := t.listWorkspace(ctx, latest.toState())
	if err != nil {
		t.root = ""
		return "", err
	}
	t.start, err = walk.store()
	if err != nil {
		return "", err
	}
	t.tree = maps.Clone(t.start)

	ref, err = t.store.putList(t.start.toList(root))
	if err != nil || ref == string(latestRef) {
		return ref, err
	}
	return ref, paths.WriteFile(pointer, []byte(ref))
}

// CoversTree reports whether all in the workspace that git does not ignore is followed.
func (t *Turn) CoversTree() bool { return t.root != "" && !t.outsideGit }

// HoldsRepositories reports whether the workspace is in a repository, or has some in it.
func (t *Turn) HoldsRepositories() bool { return len(t.repositoriesIn(t.start)) > 0 }

// CoverFile follows a file that is about to be written, and the folders that this would create.
func (t *Turn) CoverFile(file string) error {
	for path := file; path != t.root; path = filepath.Dir(path) {
		entry := t.lastSeen(path)
		// The tree lacks an ignored file's content. Of a folder, it is enough to know that it was there.
		if entry.exists() && (entry.Kind != Ignored || path != file) {
			break
		}
		if _, named := t.files[path]; named {
			continue
		}

		entry = Entry{Kind: absent}
		if t.treeWouldShow(path) {
			t.tree[path] = entry // Had it been there at the last look, the tree would have it.
		} else {
			var err error
			entry, err = t.store.capture(path, Entry{})
			if err != nil || entry.Kind == Folder {
				return err
			}
			t.files[path] = entry
		}
		entry.Path = Name(path)
		t.unsaved.Entries = append(t.unsaved.Entries, entry)
	}
	return nil
}

func (t *Turn) treeWouldShow(path string) bool {
	if t.root == "" || !paths.Within(t.root, path) || t.tree.hides(path) {
		return false
	}
	if slices.Contains(strings.Split(path[len(t.root):], string(filepath.Separator)), gitName) {
		return false
	}
	_, inRepository := paths.RepoRoot(filepath.Dir(path))
	return inRepository && !ignore.Ignored(t.ruleRoot(path), path)
}

// ruleRoot returns the innermost repository in the workspace that holds a path, or else the workspace.
func (t *Turn) ruleRoot(path string) string {
	if top, _ := paths.RepoRoot(filepath.Dir(path)); paths.Within(t.root, top) {
		return top
	}
	return t.root
}

func (t *Turn) follows(path string) bool {
	_, named := t.files[path]
	_, inTree := t.tree[path]
	return named || inTree
}

func (t *Turn) lastSeen(path string) Entry {
	if entry, named := t.files[path]; named {
		return entry
	}
	return t.tree[path]
}

// note updates the entry of a path that is followed. A file that was stored is followed even while it is missing,
// whatever the ignore rules have come to say.
func (t *Turn) note(path string, entry Entry) {
	_, named := t.files[path]
	switch {
	case named:
		t.files[path] = entry
	case !entry.exists() && (t.tree[path].unrecorded() || t.tree[path].Kind == Folder):
		delete(t.tree, path)
	default:
		t.tree[path] = entry
	}
}
