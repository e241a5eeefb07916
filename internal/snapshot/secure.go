package snapshot

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/gitrepo"
	"github.com/bamboo/bamboo/internal/paths"
)

// This file makes sure of the content that a first snapshot has left unread, before anything can change it.
//
// A file that a call names is copied. Before a command that could change any file, each is read once, and named as git
// would name those very bytes. If git has a blob of that name there is no need for a copy, whatever filters the
// repository has, and whatever its index says. The blob is fetched only if the file does change.

// HasDeferred reports whether some files could not be brought back yet, unless they are first kept or secured.
func (t *Turn) HasDeferred() bool {
	if t.isSecured {
		return false
	}
	return slices.ContainsFunc(t.tree.start, func(r row) bool { return r.isDeferred() })
}

// Keep copies those of some files that the snapshot has left unread.
func (t *Turn) Keep(files ...string) error {
	for _, path := range files {
		for _, r := range t.rowsOfFile(path) {
			if !t.isAtRisk(r) || !r.isUnchanged() {
				continue
			}
			if err := t.store.copyRows(context.Background(), []*row{r}); err != nil {
				return err
			}
			t.noteCopy(r)
		}
	}
	return nil
}

// rowsOfFile also finds a file that is named otherwise than its row, as it can be on a disk that ignores case.
func (t *Turn) rowsOfFile(path string) []*row {
	if r := t.tree.start.find(path); r != nil {
		return []*row{r}
	}
	info, err := os.Lstat(path)
	if err != nil || t.follows(path) {
		return nil
	}
	present := stampOf(info)
	return t.tree.start.where(func(r *row) bool { return r.stamp == present })
}

func (t *Turn) isAtRisk(r *row) bool { return r.isDeferred() && t.tree.stands(r) }

// isUnchanged is false of a file that someone else has changed, which is for the next look to find.
func (r *row) isUnchanged() bool {
	info, err := os.Lstat(r.path)
	return err == nil && r.isCurrent(info)
}

// Secure sees to it that every file of the snapshot can be brought back, whatever is done to it and to git. Call
// [Turn.Conclude] at the end of the turn.
func (t *Turn) Secure(ctx context.Context) error {
	if !t.HasDeferred() {
		t.isSecured = true
		return nil
	}

	t.pins.remove() // An earlier try has failed, if there are any.
	atRisk := t.tree.start.where(t.isAtRisk)
	repositories := t.gitRepositories()
	toCopy := atRisk
	if len(repositories) > 0 {
		idSize := repositories[0].IDSize()
		var linking sync.WaitGroup
		linking.Go(func() { t.pins = t.store.pin(repositories, idSize) })
		nameAsBlobs(ctx, atRisk, idSize)
		linking.Wait()
		toCopy = t.pins.lacking(ctx, atRisk)
	}

	toCopy = slices.DeleteFunc(toCopy, func(r *row) bool { return !r.isUnchanged() })
	if err := t.store.copyRows(ctx, toCopy); err != nil {
		return err
	}
	ref, err := t.saveTree()
	if err != nil {
		return err
	}
	t.unsaved.Tree = ref
	t.unsaved.Pins = t.pins.name
	t.byContent = nil
	t.isSecured = true
	return nil
}

// Conclude is called before the history is saved. Call release once it has been, to let go of git's objects. They stay
// if the history needs some that could not be copied.
func (t *Turn) Conclude() (release func()) {
	needsPins := slices.ContainsFunc(t.history.All(), func(change Change) bool {
		return !change.Spared && strings.HasPrefix(change.Before.Content, gitContent)
	})
	if needsPins && t.pins.name != "" {
		t.history.pins = t.pins
		return func() {}
	}
	return t.pins.remove
}

func (t *Turn) gitRepositories() []gitrepo.Repository {
	var found []gitrepo.Repository
	for _, folder := range t.repositoriesIn() {
		if repository, ok := gitrepo.At(folder); ok {
			found = append(found, repository)
		}
	}
	return found
}

// nameAsBlobs reads each file that is unread. One that cannot be read, or has changed, stays so.
func nameAsBlobs(ctx context.Context, rows []*row, idSize int) {
	_ = inParallel(len(rows), func(i int) error {
		if r := rows[i]; r.source == unread && ctx.Err() == nil {
			if id, err := r.blobID(idSize); err == nil {
				r.setContent(inGit, id)
			}
		}
		return nil
	})
}

var errChanged = errors.New("the file has changed")

func (r *row) blobID(idSize int) ([]byte, error) {
	file, err := os.OpenFile(r.path, paths.ReadFlags, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()

	digest := gitrepo.NewBlobHash(idSize, r.stamp.size)
	if _, err := copyBuffered(digest, io.LimitReader(file, r.stamp.size)); err != nil {
		return nil, err
	}
	// The stamp is taken afterwards, and so also shows that nobody wrote meanwhile.
	if info, err := file.Stat(); err != nil || !r.isCurrent(info) {
		return nil, errChanged
	}
	return digest.Sum(nil), nil
}

// redeem stores what some files held at first, where only git has that. Of any that it cannot get, undo says so.
func (t *Turn) redeem(files []string) {
	var wanted []*row
	for _, path := range files {
		if r := t.tree.start.find(path); r != nil && r.source == inGit && t.tree.stands(r) {
			wanted = append(wanted, r)
		}
	}
	if len(wanted) == 0 {
		return
	}
	t.pins.fetch(t.store, wanted)
	for _, r := range wanted {
		t.noteCopy(r)
	}
}

// noteCopy has the next step refer to a row's content, if that has been stored, so that no sweep takes it.
func (t *Turn) noteCopy(r *row) {
	if r.isDeferred() {
		return
	}
	kept := r.entry()
	kept.Path = Name(r.path)
	t.unsaved.Kept = append(t.unsaved.Kept, kept)
	t.byContent = nil
}
