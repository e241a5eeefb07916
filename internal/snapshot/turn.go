package snapshot

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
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
	tree       tree
	// files is how the paths stood at the last look that file tools have named, and that tree leaves out.
	files state
	// byContent lists the paths of the first snapshot that have each content. It is nil until it is needed.
	byContent map[string][]string
	// repositories is how git's data stood before the first command. It is nil until then.
	repositories []repository

	// isSecured is true once no file is left unread. Pins then has git's objects, if any are relied on.
	isSecured bool
	pins      pins
	// temporaries are bamboo's own files, which the first snapshot has come upon.
	temporaries []string

	history *History
	// unsaved is what the next step will hold.
	unsaved pathList
}

// Begin returns a turn that follows nothing yet. Its history goes on from one before a pause, which may be empty.
func (s Store) Begin(earlier *History) *Turn {
	return &Turn{
		store:   s,
		tree:    newTree(nil),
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

func (t *Turn) setRoot(root string) {
	_, inRepository := paths.RepoRoot(root)
	t.root = root
	t.outsideGit = !inRepository
}

// CoversTree reports whether all in the workspace that git does not ignore is followed.
func (t *Turn) CoversTree() bool { return t.root != "" && !t.outsideGit }

// HoldsRepositories reports whether the workspace is in a repository, or has some in it.
func (t *Turn) HoldsRepositories() bool { return len(t.repositoriesIn()) > 0 }

// CoverFile follows a file that is about to be written, and the folders that this would create.
func (t *Turn) CoverFile(file string) error {
	if err := t.Keep(file); err != nil {
		return err
	}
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
			t.tree.set(path, entry) // Had it been there at the last look, the tree would have it.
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
	return named || t.tree.has(path)
}

func (t *Turn) lastSeen(path string) Entry {
	if entry, named := t.files[path]; named {
		return entry
	}
	return t.tree.get(path)
}

// note updates the entry of a path that is followed. A file that was stored is followed even while it is missing,
// whatever the ignore rules have come to say.
func (t *Turn) note(path string, entry Entry) {
	_, named := t.files[path]
	was := t.tree.get(path)
	switch {
	case named:
		t.files[path] = entry
	case !entry.exists() && (was.unrecorded() || was.Kind == Folder):
		t.tree.drop(path)
	case entry.LacksCopy(): // It is as the first snapshot has it, and must stay there to be secured.
	default:
		t.tree.set(path, entry)
	}
}
