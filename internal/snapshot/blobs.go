package snapshot

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/gitrepo"
)

// This file asks git about the blobs among the pins, and copies them out.

const (
	// largeBlob is the size from which a blob is relied on only if git can stream it, which it cannot a delta.
	largeBlob = 8_000_000
	// maxFailedFetches is how many blobs in a row git may fail at before it is taken to be of no use.
	maxFailedFetches = 20
)

// ask has `git cat-file` answer about the blob of each row, and gives read the answers.
func (p pins) ask(ctx context.Context, option string, rows []*row, read func(*bufio.Reader) error) error {
	if p.dir == "" {
		return errors.New("git's objects have not been kept")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	// The limits keep git's own memory small, whatever the size of a pack or a blob.
	git := gitCommand(ctx, p.dir, "--git-dir=.",
		"-c", "core.packedGitWindowSize=4m", "-c", "core.packedGitLimit=16m", "-c", "core.deltaBaseCacheLimit=8m",
		"-c", "core.bigFileThreshold=1m", "cat-file", "--buffer", option)
	git.Stdin = &blobNames{rows: rows}
	output, err := git.StdoutPipe()
	if err != nil {
		return err
	}
	if err := git.Start(); err != nil {
		return err
	}
	err = read(bufio.NewReaderSize(output, bufferSize))
	cancel()
	_ = git.Wait() // Whatever went wrong, read has met an answer that is missing.
	return err
}

// blobNames reads as a line for each row, with the name of its blob.
type blobNames struct {
	rows []*row
	next bytes.Buffer
}

func (b *blobNames) Read(p []byte) (int, error) {
	for len(b.rows) > 0 && b.next.Len() < len(p) {
		b.next.WriteString(b.rows[0].hexDigest())
		b.next.WriteByte('\n')
		b.rows = b.rows[1:]
	}
	return b.next.Read(p)
}

// lacking returns the rows whose content cannot be had from the pins, or not within little memory.
func (p pins) lacking(ctx context.Context, rows []*row) []*row {
	var small, large, lacked []*row
	for _, r := range rows {
		switch {
		case r.source != inGit:
			lacked = append(lacked, r)
		case r.stamp.size < largeBlob:
			small = append(small, r)
		default:
			large = append(large, r)
		}
	}
	noObject := func(r *row) string { return strings.Repeat("00", int(r.digestSize)) }
	return slices.Concat(lacked,
		p.answeredOtherwise(ctx, "%(objectname)", small, (*row).hexDigest),
		p.answeredOtherwise(ctx, "%(deltabase)", large, noObject))
}

// answeredOtherwise returns the rows for whose blobs git does not fill in a format as wanted.
func (p pins) answeredOtherwise(ctx context.Context, format string, rows []*row, wanted func(*row) string) []*row {
	if len(rows) == 0 {
		return nil
	}
	var others []*row
	unanswered := rows
	_ = p.ask(ctx, "--batch-check="+format, rows, func(answers *bufio.Reader) error {
		for _, r := range rows {
			answer, err := answers.ReadSlice('\n')
			if err != nil {
				return err
			}
			if string(answer) != wanted(r)+"\n" {
				others = append(others, r)
			}
			unanswered = unanswered[1:]
		}
		return nil
	})
	return append(others, unanswered...)
}

// fetch copies the blobs of some rows into the store, and makes the rows say so. It passes over any that it cannot get.
func (p pins) fetch(store Store, rows []*row) {
	if p.dir == "" {
		return
	}
	p.fetchEach(store, rows)
	missed := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return r.source == stored })
	if len(missed) > 0 {
		restore := p.openUp()
		defer restore()
		p.fetchEach(store, missed)
	}
}

// fetchEach starts git again after a blob that is so damaged as to end it.
func (p pins) fetchEach(store Store, rows []*row) {
	for failures := 0; len(rows) > 0 && failures < maxFailedFetches; failures++ {
		var refs []string
		err := p.ask(context.Background(), "--batch=%(objectsize)", rows, func(answers *bufio.Reader) error {
			for _, r := range rows {
				ref, err := storeBlob(store, answers, r)
				if err != nil {
					return err
				}
				refs = append(refs, ref)
			}
			return nil
		})

		for i, ref := range refs {
			if digest, _ := hex.DecodeString(ref); len(digest) > 0 {
				rows[i].setContent(stored, digest)
				failures = 0
			}
		}
		if err == nil {
			return
		}
		rows = rows[len(refs)+1:]
	}
}

// fetchMissed completes those of some changes whose earlier content could not be fetched when they were made.
func (p pins) fetchMissed(store Store, changes []Change) {
	var rows []*row
	var entries []*Entry
	for i := range changes {
		before := &changes[i].Before
		if id, isInGit := strings.CutPrefix(before.Content, gitContent); isInGit {
			r := rowOf(string(changes[i].Path), *before)
			digest, _ := hex.DecodeString(id) // Git will know no blob by a name that is damaged.
			r.setContent(inGit, digest)
			rows = append(rows, &r)
			entries = append(entries, before)
		}
	}
	if len(rows) == 0 {
		return
	}
	p.fetch(store, rows)
	for i, r := range rows {
		entries[i].Content = r.entry().Content
	}
}

// storeBlob takes git's next answer. It returns no reference unless that is the row's content, and has been stored.
// An error means that no more answers can be read.
func storeBlob(store Store, answers *bufio.Reader, r *row) (string, error) {
	header, err := answers.ReadString('\n')
	if err != nil || strings.HasSuffix(header, " missing\n") {
		return "", err
	}
	if header != fmt.Sprintln(r.stamp.size) {
		return "", fmt.Errorf("git has a blob of another size for %s", r.path)
	}

	id := gitrepo.NewBlobHash(int(r.digestSize), r.stamp.size)
	content := io.TeeReader(io.LimitReader(answers, r.stamp.size), id)
	ref, storeErr := store.putStream(content, r.stamp.size)
	if _, err := io.Copy(io.Discard, content); err != nil {
		return "", err
	}
	if _, err := answers.Discard(len("\n")); err != nil {
		return "", err
	}
	if storeErr != nil || !bytes.Equal(id.Sum(nil), r.digest[:r.digestSize]) {
		return "", nil
	}
	return ref, nil
}
