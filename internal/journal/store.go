package journal

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

const extension = ".jsonl"

// NewID returns the id of a new session.
func NewID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // It cannot fail.
	return hex.EncodeToString(id[:])
}

func folder() string { return filepath.Join(paths.Data(), "sessions") }

// Path returns the file of a session.
func Path(id string) string { return filepath.Join(folder(), id+extension) }

// IDs lists the sessions, in no order.
func IDs() ([]string, error) {
	dir, err := os.Open(folder())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()

	names, err := dir.Readdirnames(-1)
	var ids []string
	for _, name := range names {
		if id, ok := strings.CutSuffix(name, extension); ok {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// Find returns the id that starts with prefix, if exactly one does.
func Find(prefix string) (string, error) {
	ids, err := IDs()
	if err != nil {
		return "", err
	}
	if slices.Contains(ids, prefix) {
		return prefix, nil
	}

	var matches []string
	for _, id := range ids {
		if prefix != "" && strings.HasPrefix(id, prefix) {
			matches = append(matches, id)
		}
	}
	switch len(matches) {
	case 0:
		return "", fmt.Errorf("there is no session %q; `bamboo sessions list` shows them", prefix)
	case 1:
		return matches[0], nil
	}
	slices.Sort(matches)
	return "", fmt.Errorf("%d sessions start with %q, such as %s and %s; give more of the id",
		len(matches), prefix, matches[0], matches[1])
}

// Latest returns the newest session that was last in cwd, and that a person started unless anyOrigin is set.
func Latest(cwd string, anyOrigin bool) (string, error) {
	sessions, err := List()
	if err != nil {
		return "", err
	}
	for _, session := range sessions {
		if session.Cwd == cwd && (anyOrigin || session.Origin == "") {
			return session.ID, nil
		}
	}
	return "", fmt.Errorf("no session has been saved in %s; `bamboo sessions list` shows those of other folders", cwd)
}

// Remove deletes a session that no run is using.
func Remove(id string) error {
	w, err := open(Path(id), 0)
	if err != nil {
		return fmt.Errorf("cannot remove session %s: %w", id, err)
	}
	defer w.Close()
	if os.Remove(Path(id)) == nil {
		return nil
	}
	w.Close() // Windows removes no open file.
	return os.Remove(Path(id))
}
