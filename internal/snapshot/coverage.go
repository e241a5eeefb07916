package snapshot

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Coverage is what a snapshot has of a file.
type Coverage int

// The degrees of coverage.
const (
	// NotCovered means that undo would not bring the file back.
	NotCovered Coverage = iota
	// EarlierVersion means that undo would bring back the file as it was before a later change.
	EarlierVersion
	// PresentVersion means that undo would bring back the file as it is, perhaps under the name that it had before.
	PresentVersion
)

// Coverage says what the snapshot of the workspace has of a file or a link.
func (t *Turn) Coverage(path string) Coverage {
	info, err := os.Lstat(path)
	was := t.start[path]
	if err != nil || t.root == "" || was.unrecorded() {
		return NotCovered
	}
	if stamp, _ := stampOf(info); stamp == was.Stamp {
		return PresentVersion
	}

	_, content, readable := readContent(path, info)
	ref := hash(content)
	switch {
	case readable && ref == was.Content:
		return PresentVersion
	case readable && len(content) > 0 && t.hasVanished(ref):
		return PresentVersion
	case readable && was.Content != "":
		return EarlierVersion
	default:
		return NotCovered
	}
}

// hasVanished reports whether the snapshot has a file with some content that is no longer where it was.
func (t *Turn) hasVanished(content string) bool {
	if t.byContent == nil {
		t.byContent = map[string][]string{}
		for path, entry := range t.start {
			t.byContent[entry.Content] = append(t.byContent[entry.Content], path)
		}
	}
	return slices.ContainsFunc(t.byContent[content], func(path string) bool { return identity(path) == "" })
}

// Unrecorded lists, in order, the files and folders of a workspace that were seen and not stored. That is the
// workspace itself if there is no snapshot of it.
func (t *Turn) Unrecorded(workspace string) []string {
	if t.root == "" {
		return []string{workspace}
	}
	var unrecorded []string
	for path, entry := range t.start {
		if entry.unrecorded() && filepath.Base(path) != gitName {
			unrecorded = append(unrecorded, path)
		}
	}
	slices.Sort(unrecorded)
	return unrecorded
}

// Forecast returns a test of whether a snapshot of a workspace, if taken now, would store a file. It stores nothing.
func Forecast(ctx context.Context, root string) (wouldStore func(path string) bool, err error) {
	turn := Open().Begin(&History{})
	turn.setRoot(root)
	walk, err := turn.listWorkspace(ctx, nil)
	if err != nil {
		return nil, err
	}
	listed := slices.Sorted(slices.Values(walk.files))

	return func(path string) bool {
		_, isListed := slices.BinarySearch(listed, path)
		info, err := os.Lstat(path)
		if !isListed || err != nil {
			return false
		}
		return info.Mode()&fs.ModeSymlink != 0 || (info.Mode().IsRegular() && info.Size() <= maxFileBytes)
	}, nil
}
