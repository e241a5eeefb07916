package snapshot

import (
	"io/fs"
	"path/filepath"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

// This file finds the effects of a turn that undo can only tell of, in ignored folders. gittrace.go has those on git.

// maxTraced is how many entries of ignored folders are looked at, in one folder and in all.
const (
	maxTracedInFolder = 5000
	maxTraced         = 20_000
)

// TraceKind is what a [Trace] is of.
type TraceKind string

// The kinds of trace.
const (
	// RefMoved has the objects that a branch, a tag or the stash named, with "" for none.
	RefMoved TraceKind = "ref"
	// HeadMoved has the branches that were checked out, or else the commits.
	HeadMoved TraceKind = "head"
	// IndexChanged has the files whose entries differ.
	IndexChanged TraceKind = "index"
	// IgnoredChanged has the paths in an ignored folder that have changed.
	IgnoredChanged TraceKind = "ignored"
	// IgnoredUnchecked is for an ignored folder that is too large to be looked through.
	IgnoredUnchecked TraceKind = "unchecked"
)

// Trace is an effect of a turn that undo leaves.
type Trace struct {
	Kind TraceKind `json:"kind"`
	// Path is the repository or the ignored folder.
	Path   Name   `json:"path"`
	Ref    string `json:"ref,omitempty"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Files are relative to Path.
	Files []Name `json:"files,omitempty"`
	// Content refers to the input with which `git update-index -z --index-info` puts the index back.
	Content string `json:"content,omitempty"`
}

// TraceIgnored adds to the history what has changed at some moments, in the ignored folders that the turn began with.
func (t *Turn) TraceIgnored(isTurns func(changed time.Time) bool) {
	left := maxTraced
	for _, folder := range t.Unrecorded(t.root) {
		if t.tree.get(folder).Kind != Ignored || paths.Within(paths.Data(), folder) || !isFolder(folder) {
			continue
		}
		limit := min(left, maxTracedInFolder)
		changed, seen := t.changedBelow(folder, limit, isTurns)
		left -= seen
		switch {
		case len(changed) > 0:
			t.history.Traces = append(t.history.Traces, Trace{Kind: IgnoredChanged, Path: Name(folder), Files: changed})
		case seen == limit:
			t.history.Traces = append(t.history.Traces, Trace{Kind: IgnoredUnchecked, Path: Name(folder)})
		}
	}
}

// changedBelow looks at up to limit entries, the shallowest first.
func (t *Turn) changedBelow(top string, limit int, isTurns func(time.Time) bool) (changed []Name, seen int) {
	hasChanged := func(entry fs.DirEntry) bool {
		info, err := entry.Info()
		if err != nil {
			return false
		}
		return isTurns(stampOf(info).changedAt())
	}

	for folders := []string{top}; len(folders) > 0 && seen < limit; folders = folders[1:] {
		for _, entry := range ListAtMost(folders[0], limit-seen) {
			seen++
			path := filepath.Join(folders[0], entry.Name())
			if t.follows(path) || paths.Within(paths.Data(), path) {
				continue
			}
			if entry.IsDir() {
				folders = append(folders, path)
			}
			if hasChanged(entry) {
				changed = append(changed, Name(paths.Show(top, path)))
			}
		}
	}
	return changed, seen
}
