package repl

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/fuzzy"
	"github.com/bamboo/bamboo/internal/ignore"
)

// maxIndexedFiles bounds the index of a workspace such as a home folder. Any other file can be reached by its path.
const maxIndexedFiles = 300_000

// fileIndex has the paths in a workspace that git would not ignore, the shallowest first. A folder's ends in a slash.
type fileIndex struct {
	// ready is closed once the other fields may be read.
	ready chan struct{}
	paths []string
	names fuzzy.List
}

func newFileIndex() *fileIndex {
	return &fileIndex{ready: make(chan struct{})}
}

func (x *fileIndex) build(workspace string) {
	defer close(x.ready)
	root := strings.TrimSuffix(filepath.ToSlash(workspace), "/") + "/"
	ignore.Walk(workspace, func(path string, entry fs.DirEntry, ignored bool, err error) ignore.Next {
		relative, isInside := strings.CutPrefix(filepath.ToSlash(path), root)
		switch {
		case err != nil || ignored:
			return ignore.Skip
		case len(x.paths) == maxIndexedFiles:
			return ignore.Stop
		case isInside && entry.IsDir():
			x.paths = append(x.paths, relative+"/")
		case isInside:
			x.paths = append(x.paths, relative)
		}
		return ignore.Enter
	})

	slices.SortStableFunc(x.paths, func(a, b string) int { return cmp.Compare(remoteness(a), remoteness(b)) })
	x.names = fuzzy.NewList(x.paths)
}

// remoteness is the depth of a path. What is hidden comes after the rest of its depth.
func remoteness(path string) int {
	rank := 2 * strings.Count(strings.TrimSuffix(path, "/"), "/")
	if strings.HasPrefix(path, ".") {
		rank++
	}
	return rank
}

func (x *fileIndex) isReady() bool {
	select {
	case <-x.ready:
		return true
	default:
		return false
	}
}

// best returns the paths that match a query, or none if the index is not ready.
func (x *fileIndex) best(query string) []string {
	if !x.isReady() {
		return nil
	}
	var best []string
	for _, index := range x.names.Best(query, maxMatches) {
		best = append(best, x.paths[index])
	}
	return best
}
