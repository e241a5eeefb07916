package file

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// A search that finds nothing looks at so many of the ignored paths, and so many bytes of them, to tell whether
// ignoring is the reason.
const (
	maxProbedPaths = 1000
	maxProbedBytes = 10_000_000
)

// start returns the folder in which the walk begins. That is the one that the glob begins with, if any, so that
// a glob opens an ignored folder as a path does.
func (s *search) start() string {
	prefix, _ := doublestar.SplitPattern(s.glob)
	if strings.HasPrefix(s.glob, "!") || !filepath.IsLocal(prefix) {
		return s.root.Real
	}

	// A glob may be written from the root or from the workspace.
	var folders []string
	for _, base := range []string{s.root.Real, s.files.Workspace} {
		folder := filepath.Clean(s.files.respell(filepath.Join(base, prefix)))
		if info, err := os.Stat(folder); err == nil && info.IsDir() && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	if len(folders) != 1 || !paths.Within(s.root.Real, folders[0]) || paths.Real("", folders[0]) != folders[0] {
		return s.root.Real
	}
	return folders[0]
}

// walk yields the real paths of the files to search, in the order of their names.
func (s *search) walk(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		ignore.Walk(s.start(), func(path string, entry fs.DirEntry, ignored bool, err error) ignore.Next {
			if ctx.Err() != nil {
				return ignore.Stop
			}
			if err != nil {
				name := paths.Show(s.files.Workspace, path)
				s.unreadableFolders = append(s.unreadableFolders, describeSkipped(name, err))
				return ignore.Enter
			}
			if ignored && !s.includeIgnored {
				if len(s.ignored) <= maxProbedPaths && (entry.IsDir() || s.wants(path, entry)) {
					s.ignored = append(s.ignored, path)
				}
				return ignore.Skip
			}
			if !s.wants(path, entry) {
				return ignore.Enter
			}

			if !s.mayList(path) {
				s.withheld++
				return ignore.Enter
			}
			if !yield(path) {
				return ignore.Stop
			}
			return ignore.Enter
		})
	}
}

func (s *search) mayList(path string) bool {
	named := s.root.Named + strings.TrimPrefix(path, s.root.Real)
	return s.files.MayList(tools.Path{Named: named, Real: path})
}

// ignoredNote says whether the search would have found something but for git's rules.
func (s *search) ignoredNote(ctx context.Context) string {
	const advice = "set include_ignored, or give the folder as path"

	files, isComplete := s.ignoredFiles(ctx)
	for found := range s.scanAll(slices.Values(files)) {
		if len(found.lines) > 0 {
			return "[only files that git ignores match, such as " + found.name + "; " + advice + "]\n"
		}
	}
	if isComplete {
		return ""
	}
	return "[files that git ignores were not searched; to do so, " + advice + "]\n"
}

// ignoredFiles lists the files that the walk would have yielded but for git's rules, as far as the limits allow.
func (s *search) ignoredFiles(ctx context.Context) (files []string, isComplete bool) {
	queue := slices.Clone(s.ignored)
	isComplete = true
	var size int64

	// The queue is breadth first, so that one large folder does not use up the limits before the others are seen.
	for i := 0; i < len(queue); i++ {
		if i == maxProbedPaths || ctx.Err() != nil {
			return files, false
		}
		path := queue[i]
		info, err := os.Lstat(path)
		switch {
		case err != nil || info.Name() == ".git":
		case info.IsDir() && len(queue) > maxProbedPaths:
			isComplete = false
		case info.IsDir():
			entries, _ := os.ReadDir(path) // What cannot be read could not be searched either.
			for _, entry := range entries {
				if child := filepath.Join(path, entry.Name()); entry.IsDir() || s.wants(child, entry) {
					queue = append(queue, child)
				}
			}
		case !s.mayList(path):
		case s.pattern != nil && size+info.Size() > maxProbedBytes:
			isComplete = false
		default:
			size += info.Size()
			files = append(files, path)
		}
	}
	return files, isComplete
}

// wants reports whether the call asks for an entry. Links, pipes and devices are listed but not searched.
func (s *search) wants(path string, entry fs.DirEntry) bool {
	if entry.IsDir() {
		return false
	}
	if s.pattern != nil && !entry.Type().IsRegular() {
		return false
	}

	glob, negated := strings.CutPrefix(s.glob, "!")
	if glob == "" {
		return true
	}
	if negated {
		return !s.matchesGlob(glob, path)
	}
	return s.matchesGlob(glob, path)
}

// matchesGlob applies a glob to the file's name if it has no slash. Otherwise it applies it to the
// path, from the search's root or from the workspace.
func (s *search) matchesGlob(glob, path string) bool {
	if !strings.Contains(glob, "/") {
		return matchesName(glob, filepath.Base(path))
	}
	return matchesName(glob, paths.Show(s.root.Real, path)) || matchesName(glob, paths.Show(s.files.Workspace, path))
}

// matchesName also matches a name that only looks as if it did.
func matchesName(glob, name string) bool {
	if doublestar.MatchUnvalidated(glob, name) {
		return true
	}
	if isASCII(glob) && isASCII(name) {
		return false
	}
	matches, _ := doublestar.Match(text.AsTyped(glob), text.AsTyped(name)) // It may no longer be a valid glob.
	return matches
}
