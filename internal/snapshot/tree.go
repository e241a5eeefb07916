package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxPaths    = 200_000
	maxTreeSize = 2_000_000_000
)

// ErrTooLarge reports a workspace that is not worth copying.
var ErrTooLarge = fmt.Errorf("the workspace holds over %d files or %s that git does not ignore", maxPaths, text.Size(maxTreeSize))

// state maps absolute paths to what is there.
type state map[string]Entry

func (l list) state() state {
	s := make(state, len(l.Entries))
	for _, e := range l.Entries {
		path := filepath.Join(l.Root, string(e.Path))
		e.Path = ""
		s[path] = e
	}
	return s
}

func (s state) list(root string) list {
	l := list{Root: root}
	for _, path := range slices.Sorted(maps.Keys(s)) {
		e := s[path]
		if e.Path = Name(path); root != "" {
			e.Path = Name(strings.TrimLeft(path[len(root):], string(filepath.Separator)))
		}
		l.Entries = append(l.Entries, e)
	}
	return l
}

// unseen reports whether a path is at or below one whose content was not recorded.
func (s state) unseen(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if e, ok := s[path]; ok {
			return e.Kind == Ignored || e.Kind == Opaque
		}
	}
	return false
}

// scan records all of root that git does not ignore, and also the paths given. Earlier, if not nil,
// is the scan to compare with: what it ignored stays ignored, or a turn that deleted .gitignore
// would seem to have created those files, and undoing it would delete them.
func (s Store) scan(ctx context.Context, root string, also []string, earlier, known state) (state, error) {
	found := state{}
	var todo []string
	var size int64
	ignore.Walk(root, func(path string, entry fs.DirEntry, ignored bool, err error) ignore.Next {
		switch was := earlier[path].Kind; {
		case ctx.Err() != nil || len(todo) > maxPaths || size > maxTreeSize:
			return ignore.Stop
		case err != nil:
			found[path] = Entry{Kind: Opaque}
		case was == Ignored || ignored && was == "" || paths.Within(paths.Data(), path):
			found[path] = Entry{Kind: Ignored, Stamp: identity(path)}
			return ignore.Skip
		default:
			if _, seen := known[path]; !seen && earlier == nil {
				if info, err := entry.Info(); err == nil && info.Size() <= maxFileSize {
					size += info.Size()
				}
			}
			todo = append(todo, path)
		}
		return ignore.Enter
	})
	if len(todo) > maxPaths || size > maxTreeSize {
		return nil, ErrTooLarge
	}
	todo = slices.DeleteFunc(todo, func(path string) bool { return found[path].Kind == Opaque })
	return found, s.lookAll(ctx, found, todo, also, known)
}

// lookAll fills in found, on every core. Only the paths of a walk are known to have no link above them.
func (s Store) lookAll(ctx context.Context, found state, walked, others []string, known state) error {
	all := append(slices.Clip(walked), others...)
	entries, workers := make([]Entry, len(all)), runtime.GOMAXPROCS(0)
	errs := make([]error, workers)
	var wg sync.WaitGroup
	for w := range workers {
		wg.Go(func() {
			for i := w; i < len(all) && errs[w] == nil && ctx.Err() == nil; i += workers {
				if i < len(walked) || direct(all[i]) {
					entries[i], errs[w] = s.look(all[i], known[all[i]])
				}
			}
		})
	}
	wg.Wait()
	for i, path := range all {
		found[path] = entries[i]
	}
	return errors.Join(append(errs, context.Cause(ctx))...)
}

// identity is what a rename leaves as it was, or empty if nothing is there.
func identity(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x.%x", inode(info), info.ModTime().UnixNano())
}

// direct reports whether no folder above a path is a link.
func direct(path string) bool { return paths.Real("", filepath.Dir(path)) == filepath.Dir(path) }

// trackedButIgnored lists the files that were added to git in spite of .gitignore. The file system
// monitor is the one program of the repository's choosing that this command would run.
func trackedButIgnored(ctx context.Context, root string) (files []string) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	git := exec.CommandContext(ctx, "git", "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	git.Dir, git.Env = root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + paths.Home(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="}
	out, _ := git.Output() // without git, they are left out
	for name := range strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == 0 }) {
		if filepath.IsLocal(name) {
			files = append(files, filepath.Join(root, name))
		}
	}
	return files
}
