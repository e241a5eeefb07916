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
	"sync"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxPaths     = 200_000
	maxTreeBytes = 2_000_000_000
)

// ErrTooLarge reports a workspace that is not worth copying.
var ErrTooLarge = fmt.Errorf("the workspace holds over %d files or %s that git does not ignore",
	maxPaths, text.Size(maxTreeBytes))

// scanOptions say what [Store.scan] records.
type scanOptions struct {
	root string
	// extraPaths are recorded even if git ignores them.
	extraPaths []string
	// baseline, if not nil, is the scan that this one will be compared with. What it ignored stays ignored.
	// Otherwise a turn that deleted .gitignore would seem to have created those files, and undoing the turn
	// would delete them.
	baseline state
	// cache spares reading the files whose stamps have not changed.
	cache state
}

// scan records everything under a root that git does not ignore.
func (s Store) scan(ctx context.Context, options scanOptions) (state, error) {
	walk, err := listTree(ctx, options)
	if err != nil {
		return nil, err
	}

	// A folder is visited before it turns out that it cannot be read, and it must stay opaque.
	found := walk.found
	walked := slices.DeleteFunc(walk.toCapture, func(path string) bool { return found[path].Kind == Opaque })
	if err := s.captureAll(ctx, found, walked, options.extraPaths, options.cache); err != nil {
		return nil, err
	}
	return found, nil
}

func listTree(ctx context.Context, options scanOptions) (*treeWalk, error) {
	walk := &treeWalk{options: options, found: state{}}
	ignore.Walk(options.root, func(path string, entry fs.DirEntry, ignored bool, err error) ignore.Next {
		if ctx.Err() != nil || walk.tooLarge() {
			return ignore.Stop
		}
		return walk.visit(path, entry, ignored, err)
	})
	if walk.tooLarge() {
		return nil, ErrTooLarge
	}
	return walk, nil
}

// treeWalk is the first part of a scan, which lists paths and reads no files.
type treeWalk struct {
	options scanOptions
	// found holds the paths that are ignored or opaque, and toCapture holds the rest.
	found     state
	toCapture []string
	// newBytes is the size of the files that are not in the cache. It is counted only in a scan with no baseline.
	newBytes int64
}

func (w *treeWalk) tooLarge() bool {
	return len(w.toCapture) > maxPaths || w.newBytes > maxTreeBytes
}

func (w *treeWalk) visit(path string, entry fs.DirEntry, ignoredByGit bool, err error) ignore.Next {
	if err != nil {
		w.found[path] = Entry{Kind: Opaque}
		return ignore.Enter
	}
	if w.leavesOut(path, ignoredByGit) {
		w.found[path] = Entry{Kind: Ignored, Stamp: identity(path)}
		return ignore.Skip
	}

	w.toCapture = append(w.toCapture, path)
	if _, cached := w.options.cache[path]; !cached && w.options.baseline == nil {
		if info, err := entry.Info(); err == nil && info.Size() <= maxFileBytes {
			w.newBytes += info.Size()
		}
	}
	return ignore.Enter
}

// leavesOut reports whether a path counts as ignored. The baseline decides for the paths that it has, and git's
// rules decide for the others. Bamboo's own data is always left out.
func (w *treeWalk) leavesOut(path string, ignoredByGit bool) bool {
	ignored := ignoredByGit
	if earlier := w.options.baseline[path]; earlier.exists() {
		ignored = earlier.Kind == Ignored
	}
	return ignored || paths.Within(paths.Data(), path)
}

// captureAll captures paths on every core, and puts their entries in found. The walked paths are known to have
// no link above them. The others are checked for one.
func (s Store) captureAll(ctx context.Context, found state, walked, others []string, cache state) error {
	all := slices.Concat(walked, others)
	captureAt := func(i int) (Entry, error) {
		path := all[i]
		if i < len(walked) {
			return s.capture(path, cache[path])
		}
		return s.captureUnlessBehindLink(path, cache[path])
	}

	// Each worker takes every nth path, so no two write to the same element of entries or failures.
	workers := runtime.GOMAXPROCS(0)
	entries := make([]Entry, len(all))
	failures := make([]error, workers)
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			for i := worker; i < len(all) && ctx.Err() == nil; i += workers {
				entry, err := captureAt(i)
				if err != nil {
					failures[worker] = err
					return
				}
				entries[i] = entry
			}
		})
	}
	running.Wait()

	failures = append(failures, context.Cause(ctx))
	if err := errors.Join(failures...); err != nil {
		return err
	}
	for i, path := range all {
		found[path] = entries[i]
	}
	return nil
}

// captureUnlessBehindLink is [Store.capture], except that a path behind a link counts as absent.
func (s Store) captureUnlessBehindLink(path string, cached Entry) (Entry, error) {
	if isBehindLink(path) {
		return Entry{Kind: absent}, nil
	}
	return s.capture(path, cached)
}

// isBehindLink reports whether some folder above a path is a symbolic link.
func isBehindLink(path string) bool {
	parent := filepath.Dir(path)
	return paths.Real("", parent) != parent
}

// identity returns a stamp that a rename leaves as it was, or "" if nothing is at the path.
func identity(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x.%x", inode(info), info.ModTime().UnixNano())
}
