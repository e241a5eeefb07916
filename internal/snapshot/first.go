package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tempname"
)

// This file takes a turn's first snapshot. In a small workspace that copies every file which is not stored yet. In a
// large one it only notes their stamps, and secure.go deals with their content if and when something could change it.

// A workspace is large if it has so many files to copy. In one that is not, only a large file is left unread.
const (
	largeWorkspace = 2000
	largeFile      = 1_000_000
)

// CoverTree records a whole workspace, and follows it from then on. It must come before anything else is followed.
// Ahead may be nil.
func (t *Turn) CoverTree(ctx context.Context, root string, ahead *Lookahead) (ref string, err error) {
	known := ahead.stop(root)
	t.setRoot(root)
	rows, err := t.listWorkspace(ctx, known)
	if err != nil {
		t.root = ""
		return "", err
	}
	for _, path := range t.temporaries {
		tempname.RemoveIfAbandoned(path)
	}

	deferReading(rows.where(isFresh))
	if err := t.store.copyRows(ctx, rows.where(isFresh)); err != nil {
		return "", err
	}
	t.tree = newTree(rows)
	return t.saveTree()
}

// isFresh reports whether a row is a file's or a link's that no earlier snapshot has had as it is now.
func isFresh(r *row) bool { return r.is(File) && r.source == noContent }

func deferReading(fresh []*row) {
	for _, r := range fresh {
		if r.hasStamp && (len(fresh) >= largeWorkspace || r.stamp.size >= largeFile) {
			r.source = unread
		}
	}
}

// copyRows stores what is at the path of each row now, and makes the row say so.
func (s Store) copyRows(ctx context.Context, rows []*row) error {
	err := inParallel(len(rows), func(i int) error {
		if ctx.Err() != nil {
			return nil
		}
		entry, err := s.capture(rows[i].path, Entry{})
		if err == nil {
			*rows[i] = rowOf(rows[i].path, entry)
		}
		return err
	})
	return errors.Join(err, context.Cause(ctx))
}

// saveTree stores how the workspace stood at first, and offers that to the next snapshot.
func (t *Turn) saveTree() (string, error) {
	ref, err := t.store.putTable(t.root, t.tree.start)
	if err != nil {
		return "", err
	}
	pointer := t.store.pointerPath(t.root)
	if latest, _ := os.ReadFile(pointer); string(latest) == ref {
		return ref, nil
	}
	return ref, paths.WriteFile(pointer, []byte(ref))
}

// listWorkspace returns a row for all in a workspace, and in the repositories that lie in what it ignores. It reads no
// file: one has content only if it is as the last snapshot had it, or as the part known has.
func (t *Turn) listWorkspace(ctx context.Context, known []byte) (table, error) {
	rows, left := t.listFolder(ctx, t.root, workspaceAllowance, known)
	if left.isSpent() {
		return nil, ErrTooLarge
	}

	left = outlyingAllowance
	var outlying table
	for _, repository := range t.outlyingRepositories(rows) {
		info, err := os.Lstat(repository)
		if err != nil {
			continue
		}
		part, rest := t.listFolder(ctx, repository, left, known)
		if rest.isSpent() {
			break // The rest stay ignored, and undo says so if they change.
		}
		left = rest

		top := rowOf(repository, folderEntry(info))
		if ignored := rows.find(repository); ignored != nil {
			*ignored = top
		} else {
			outlying = append(outlying, top)
		}
		outlying = append(outlying, part...)
	}
	if len(outlying) > 0 {
		rows = append(rows, outlying...)
		rows.sort()
	}
	return rows, context.Cause(ctx)
}

// listFolder also returns what is left of the allowance. Only the files that are new to the store count against that.
func (t *Turn) listFolder(ctx context.Context, folder string, left allowance, known []byte) (table, allowance) {
	w := t.newWalk(ctx, left)
	w.isFirst = true
	w.enter(folder)
	if w.left.isSpent() {
		return nil, w.left
	}
	t.temporaries = append(t.temporaries, w.temporaries...)

	rows := w.toTable()
	rows.lookUpAll(func(i int, info fs.FileInfo) {
		if r := &rows[i]; r.is(File) && info != nil {
			r.takeInfo(info)
		}
	})
	t.reuseLastSnapshot(rows)
	_ = decodePart(t.root, known, rows.reuse) // It has never left this process.

	for i := range rows {
		if r := &rows[i]; r.is(File) && r.source != stored && r.stamp.size <= maxFileBytes {
			w.left.bytes -= r.stamp.size
		}
	}
	return rows, w.left
}

// toTable has all the walk's files as regular ones, about which nothing more is known yet.
func (w *walk) toTable() table {
	rows := make(table, 0, len(w.found)+len(w.files))
	for path, entry := range w.found {
		rows = append(rows, rowOf(path, entry))
	}
	for _, path := range w.files {
		if _, isFound := w.found[path]; !isFound {
			rows = append(rows, rowOf(path, Entry{Kind: File}))
		}
	}
	rows.sort()
	return rows
}

// takeInfo lets a file's stamp stand for its content if it is one that can be left unread. A file with another name
// cannot, since a command that names only that would change it too.
func (r *row) takeInfo(info fs.FileInfo) {
	r.stamp = stampOf(info)
	r.mode = info.Mode().Perm()
	isPlain := info.Mode().IsRegular() && info.Size() <= maxFileBytes && !hasOtherNames(info)
	r.hasStamp = isPlain && r.stamp.isSettled()
}

// reuseLastSnapshot does without one that is missing or damaged.
func (t *Turn) reuseLastSnapshot(rows table) {
	ref, err := os.ReadFile(t.store.pointerPath(t.root))
	if err != nil {
		return
	}
	if list, err := t.store.getList(string(ref)); err == nil {
		_ = t.store.eachRow(list, rows.reuse)
	}
}

// reuse takes the content of an earlier row, if its file has not changed since and it says more.
func (t table) reuse(earlier row) {
	if !earlier.hasStamp || earlier.source == noContent {
		return
	}
	r := t.find(earlier.path)
	isUnchanged := r != nil && r.is(File) && r.stamp == earlier.stamp
	if isUnchanged && (r.source == noContent || r.source == unread) {
		earlier.path = r.path
		*r = earlier
	}
}
