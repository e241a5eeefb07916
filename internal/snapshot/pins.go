package snapshot

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bamboo/bamboo/internal/gitrepo"
)

// pins is a bare repository of the store's own, whose objects are hard links to those of the workspace's. They take no
// room, and outlast a `git gc` or the deletion of .git. The zero value has no objects.
type pins struct {
	name string
	dir  string
}

func (s Store) pinsDir() string { return filepath.Join(s.dir, "pins") }

func (s Store) pinsNamed(name string) pins {
	if name == "" {
		return pins{}
	}
	return pins{name: name, dir: filepath.Join(s.pinsDir(), filepath.Base(name))}
}

// pin links whatever it can. Nothing rests on its success, since git is then asked what the pins have.
func (s Store) pin(repositories []gitrepo.Repository, idSize int) pins {
	p := s.pinsNamed(rand.Text())
	config := "[core]\nbare = true\n"
	if idSize == sha256.Size {
		config += "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n"
	}
	err := errors.Join(
		os.MkdirAll(filepath.Join(p.dir, "refs"), 0o700),
		os.MkdirAll(filepath.Join(p.dir, "objects"), 0o700),
		os.WriteFile(filepath.Join(p.dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(p.dir, "config"), []byte(config), 0o600),
	)
	if err != nil {
		p.remove()
		return pins{}
	}

	for _, repository := range repositories {
		if repository.IDSize() == idSize {
			p.linkObjects(filepath.Join(repository.CommonDir, "objects"))
		}
	}
	return p
}

// linkObjects takes the packs last. A `git gc` that is under way removes a loose object only once a pack has it.
func (p pins) linkObjects(objects string) {
	folders, _ := os.ReadDir(objects)
	for _, folder := range folders {
		if isLoose := len(folder.Name()) == 2; isLoose && !p.linkFolder(objects, folder.Name()) {
			return
		}
	}
	p.linkFolder(objects, "pack")
}

// linkFolder reports false if links cannot be made, as from another file system.
func (p pins) linkFolder(objects, name string) bool {
	from := filepath.Join(objects, name)
	to := filepath.Join(p.dir, "objects", name)
	files, _ := os.ReadDir(from)
	if err := os.MkdirAll(to, 0o700); err != nil {
		return false
	}
	for _, file := range files {
		// A link would lead back to what the turn can delete.
		isObject := name != "pack" || strings.HasSuffix(file.Name(), ".pack") || strings.HasSuffix(file.Name(), ".idx")
		if !isObject || !file.Type().IsRegular() {
			continue
		}
		err := os.Link(filepath.Join(from, file.Name()), filepath.Join(to, file.Name()))
		if err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
			return false
		}
	}
	return true
}

func (p pins) remove() {
	if p.dir != "" {
		_ = os.RemoveAll(p.dir) // A sweep takes what stays.
	}
}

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

// lacking returns the rows whose content the pins are not known to have.
func (p pins) lacking(ctx context.Context, rows []*row) []*row {
	var named, lacked []*row
	for _, r := range rows {
		if r.source == inGit {
			named = append(named, r)
		} else {
			lacked = append(lacked, r)
		}
	}

	answered := 0
	_ = p.ask(ctx, "--batch-check=%(objectname)", named, func(answers *bufio.Reader) error {
		for _, r := range named {
			answer, err := answers.ReadSlice('\n')
			if err != nil {
				return err
			}
			if string(answer) != r.hexDigest()+"\n" {
				lacked = append(lacked, r)
			}
			answered++
		}
		return nil
	})
	return append(lacked, named[answered:]...)
}

// fetch copies the blobs of some rows into the store, and makes the rows say so. It passes over any that it cannot get.
func (p pins) fetch(store Store, rows []*row) {
	refs := make([]string, len(rows))
	_ = p.ask(context.Background(), "--batch=%(objectsize)", rows, func(answers *bufio.Reader) (err error) {
		for i, r := range rows {
			refs[i], err = storeBlob(store, answers, r)
			if err != nil {
				return err
			}
		}
		return nil
	})

	for i, ref := range refs {
		if digest, _ := hex.DecodeString(ref); len(digest) > 0 {
			rows[i].setContent(stored, digest)
		}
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
