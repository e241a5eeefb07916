package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tempname"
	"github.com/bamboo/bamboo/internal/text"
)

const gitName = ".git"

// allowance is how much more a walk may take in.
type allowance struct {
	paths int
	bytes int64
}

func (a allowance) isSpent() bool { return a.paths < 0 || a.bytes < 0 }

var (
	workspaceAllowance = allowance{paths: 200_000, bytes: 2_000_000_000}
	// outlyingAllowance is for all the repositories in ignored folders, or in a workspace that is no repository.
	outlyingAllowance = allowance{paths: 50_000, bytes: 500_000_000}
	// growthAllowance is for what appears during one call.
	growthAllowance = allowance{paths: 1_000_000, bytes: 2_000_000_000}
)

// The search for repositories in ignored folders goes so deep, and looks at so many folders.
const (
	maxSearchDepth   = 3
	maxSearchFolders = 1000
)

// ErrTooLarge reports a workspace that is not worth copying.
var ErrTooLarge = fmt.Errorf("the workspace holds over %d files or %s that git does not ignore",
	workspaceAllowance.paths, text.Size(int(workspaceAllowance.bytes)))

// walk lists the paths that a turn does not yet follow. It reads no files.
type walk struct {
	ctx  context.Context
	turn *Turn
	// isFirst is true for the first snapshot, which stops once its allowance is spent. A later walk goes on, and
	// takes the rest for ignored.
	isFirst bool
	left    allowance
	// revisit has the followed folders that may hold something new, and the folders above them.
	revisit map[string]bool
	// vanished has the [identity] of each ignored path that has just gone.
	vanished map[string]bool
	dataDir  string

	// found has the entries that need no reading, and files lists the rest.
	found state
	files []string
	// temporaries are bamboo's own files, which are never recorded.
	temporaries []string
}

func (t *Turn) newWalk(ctx context.Context, left allowance) *walk {
	return &walk{ctx: ctx, turn: t, left: left, dataDir: paths.Data(), found: state{}}
}

// outlyingRepositories finds the repositories at and below the ignored folders, the shallowest first.
func (t *Turn) outlyingRepositories(rows table) []string {
	if t.outsideGit && t.root == paths.Home() {
		return nil
	}
	var level, repositories []string
	for _, ignored := range rows.where(func(r *row) bool { return r.is(Ignored) }) {
		level = append(level, ignored.path)
	}

	dataDir := paths.Data()
	searched := 0
	for range maxSearchDepth {
		var below []string
		for _, folder := range level {
			name := filepath.Base(folder)
			if name[0] == '.' || name == "node_modules" || paths.Within(dataDir, folder) || !isFolder(folder) {
				continue
			}
			searched++
			if searched > maxSearchFolders {
				return repositories
			}
			if isRepository(folder) {
				repositories = append(repositories, folder)
				continue
			}
			for _, entry := range ListAtMost(folder, maxSearchFolders) {
				if entry.IsDir() {
					below = append(below, filepath.Join(folder, entry.Name()))
				}
			}
		}
		level = below
	}
	return repositories
}

// enter lists what is below a folder.
func (w *walk) enter(folder string) {
	w.noteRepository(folder)
	ignore.Walk(folder, w.visit)
}

// noteRepository records a folder's .git, which no walk visits.
func (w *walk) noteRepository(folder string) {
	git := filepath.Join(folder, gitName)
	info, err := os.Lstat(git)
	switch {
	case err != nil || w.turn.follows(git):
	case info.Mode().IsRegular() && folder != w.turn.root:
		w.files = append(w.files, git) // It only says where a submodule's history is, and can be stored.
	default:
		w.found[git] = Entry{Kind: Ignored, Stamp: identityOf(info)}
	}
}

func (w *walk) visit(path string, entry fs.DirEntry, ignored bool, err error) ignore.Next {
	switch {
	case w.ctx.Err() != nil || w.isFirst && w.left.isSpent():
		return ignore.Stop
	case w.revisit[path] && err == nil:
		if w.turn.tree.get(path).Kind == Folder {
			w.noteRepository(path)
		}
		return ignore.Enter
	case path == w.turn.root, !w.isFirst && (w.turn.follows(path) || w.turn.tree.hides(path)):
		return ignore.Skip
	case err != nil:
		w.found[path] = Entry{Kind: Opaque}
		return ignore.Skip
	case tempname.Is(entry.Name()):
		w.temporaries = append(w.temporaries, path)
		return ignore.Skip
	}
	ignored = ignored || w.turn.outsideGit && filepath.Dir(path) == w.turn.root
	if w.isFirst && !ignored && !entry.IsDir() {
		w.left.paths--
		w.files = append(w.files, path) // There are many, and they are looked up together afterwards.
		return ignore.Skip
	}
	info, err := entry.Info()
	if err != nil {
		w.files = append(w.files, path) // Reading it will tell whether it is gone or opaque.
		return ignore.Skip
	}

	w.left.paths--
	isNewRepository := !w.isFirst && info.IsDir() && isRepository(path)
	switch {
	case ignored && !isNewRepository, w.left.isSpent(), paths.Within(w.dataDir, path):
		w.found[path] = Entry{Kind: Ignored, Stamp: identityOf(info)}
	case len(w.vanished) > 0 && w.vanished[identityOf(info)]:
		// Ignored data under a new name looks new. Undoing that would delete it, with nothing to put back.
		w.found[path] = Entry{Kind: Opaque, Stamp: movedStamp + identityOf(info)}
	case info.IsDir():
		w.found[path] = folderEntry(info)
		w.noteRepository(path)
		return ignore.Enter
	default:
		w.files = append(w.files, path)
		if info.Size() <= maxFileBytes {
			w.left.bytes -= info.Size()
		}
	}
	return ignore.Skip
}

// store reads and stores the files that the walk has listed, and returns the entries of all that it found. Those are
// whole even if there is an error, unless the walk was cancelled.
func (w *walk) store() (state, error) {
	for _, path := range w.temporaries {
		tempname.RemoveIfAbandoned(path)
	}
	entries := make([]Entry, len(w.files))
	err := inParallel(len(w.files), func(i int) (err error) {
		if w.ctx.Err() == nil {
			entries[i], err = w.turn.store.capture(w.files[i], Entry{})
		}
		return err
	})
	for i, path := range w.files {
		w.found[path] = entries[i]
	}
	return w.found, errors.Join(err, context.Cause(w.ctx))
}

// maxWorkers bounds the memory of a snapshot, since each has a compressor of a megabyte.
const maxWorkers = 8

// inParallel does each of n jobs, on several cores, and returns the error of one that failed.
func inParallel(n int, do func(i int) error) error {
	workers := min(n, runtime.GOMAXPROCS(0), maxWorkers)
	failures := make([]error, workers)
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			for i := worker; i < n; i += workers {
				if err := do(i); err != nil {
					failures[worker] = err
				}
			}
		})
	}
	running.Wait()

	for _, err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}

// ListAtMost returns some entries of a folder in name order, and none for anything else.
func ListAtMost(path string, limit int) []os.DirEntry {
	if !isFolder(path) {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(limit)
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries
}

func isRepository(folder string) bool {
	_, err := os.Lstat(filepath.Join(folder, gitName))
	return err == nil
}

// isBehindLink reports whether some folder above a path is a symbolic link.
func isBehindLink(path string) bool {
	parent := filepath.Dir(path)
	return paths.Real("", parent) != parent
}
