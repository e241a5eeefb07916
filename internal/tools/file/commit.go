package file

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// apply locks the call's files, works out the change from what they hold, and makes all of it or none.
func (c *change) apply(ctx context.Context) (*plan, error) {
	f := c.files
	var held []*heldFile
	defer func() {
		for _, file := range held {
			file.release()
		}
	}()

	// Every call takes its locks in the same order, so no two wait for each other.
	inOrder := slices.Clone(c.paths)
	slices.SortFunc(inOrder, func(a, b tools.Path) int { return strings.Compare(a.Real, b.Real) })
	byPath := map[string]*heldFile{}
	for _, path := range inOrder {
		file, err := f.hold(ctx, path, held)
		if err != nil {
			return nil, f.explain("write", path, err)
		}
		held = append(held, file)
		byPath[path.Real] = file
	}

	planned, err := c.plan(func(path tools.Path) ([]byte, error) { return byPath[path.Real].read() })
	if err != nil {
		return nil, err
	}
	if err := f.storeAll(planned.changed(), byPath); err != nil {
		for _, file := range slices.Backward(held) {
			f.removeMadeFolders(file)
		}
		return nil, err
	}

	for _, d := range planned.changed() {
		switch {
		case !d.after.exists:
			f.forget(d.path)
		case d.after.knowledge == current:
			f.remember(d.path, sha256.Sum256(d.after.data))
		}
	}
	return planned, nil
}

// storeAll stages every file before it commits any. If a commit fails, those before it are taken back.
func (f *Files) storeAll(drafts []*draft, held map[string]*heldFile) error {
	writes := make([]*write, len(drafts))
	for i, d := range drafts {
		w := &write{held: held[d.path.Real], content: d.after.data, removes: !d.after.exists}
		if d.movedFrom != nil && d.movedFrom.before.exists {
			w.like = held[d.movedFrom.path.Real]
		}
		writes[i] = w
		defer w.finish()
		if err := f.stage(w); err != nil {
			return f.explain("write", d.path, err)
		}
	}

	for i, w := range writes {
		err := w.commit()
		if err == nil {
			continue
		}
		failure := f.explain("write", drafts[i].path, err)
		for j, d := range slices.Backward(drafts[:i]) {
			if err := f.revert(writes[j], d.before.data); err != nil {
				left := fmt.Errorf("%s %w: %w", d.name, errLeftChanged, paths.Cause(err))
				failure = errors.Join(failure, left)
			}
		}
		return failure
	}
	return nil
}

var errLeftChanged = errors.New("has been changed, and could not be put back")

// changed returns the drafts that must be stored. Removals come last, so that a kill during a move leaves a copy.
func (p *plan) changed() []*draft {
	var written, removed []*draft
	for _, d := range p.drafts {
		switch {
		case d.before.exists && !d.after.exists:
			removed = append(removed, d)
		case d.after.exists && (len(p.drafts) == 1 || !d.before.exists || !bytes.Equal(d.before.data, d.after.data)):
			written = append(written, d)
		}
	}
	return append(written, removed...)
}
