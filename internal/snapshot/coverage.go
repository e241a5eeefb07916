package snapshot

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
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
	was := t.tree.start.get(path)
	if err != nil || t.root == "" || was.unrecorded() {
		return NotCovered
	}
	isUntouched := stampOf(info).String() == was.Stamp
	if isUntouched && (!was.LacksCopy() || isReadable(path)) {
		return PresentVersion // One that is unread is kept or secured before any command runs.
	}

	is, _ := hashOnly().putContent(path, info) // That store has no errors.
	switch {
	case is.Content == "":
		return NotCovered
	case is.Content == was.Content:
		return PresentVersion
	case info.Size() > 0 && t.hasVanished(is.Content):
		return PresentVersion
	case was.Content != "" && !was.LacksCopy():
		return EarlierVersion
	default:
		return NotCovered
	}
}

func isReadable(path string) bool {
	file, err := os.OpenFile(path, paths.ReadFlags, 0)
	return err == nil && file.Close() == nil
}

// hasVanished reports whether the snapshot has a file with some content that is no longer where it was.
func (t *Turn) hasVanished(content string) bool {
	if t.byContent == nil {
		t.byContent = map[string][]string{}
		for _, r := range t.tree.start.where(func(r *row) bool { return r.source == stored }) {
			t.byContent[r.hexDigest()] = append(t.byContent[r.hexDigest()], r.path)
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
	for _, r := range t.tree.start.where(func(r *row) bool { return r.is(Opaque) || r.is(Ignored) }) {
		if filepath.Base(r.path) != gitName {
			unrecorded = append(unrecorded, r.path)
		}
	}
	return unrecorded
}

// Forecast returns a test of whether a snapshot of a workspace, if taken now, would store a file. It stores nothing.
func Forecast(ctx context.Context, root string) (wouldStore func(path string) bool, err error) {
	turn := Open().Begin(&History{})
	turn.setRoot(root)
	rows, err := turn.listWorkspace(ctx, nil)
	if err != nil {
		return nil, err
	}

	return func(path string) bool {
		listed := rows.find(path)
		info, err := os.Lstat(path)
		if listed == nil || listed.is(Ignored) || err != nil {
			return false
		}
		return info.Mode()&fs.ModeSymlink != 0 || (info.Mode().IsRegular() && info.Size() <= maxFileBytes)
	}, nil
}
