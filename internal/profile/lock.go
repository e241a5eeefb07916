package profile

import (
	"fmt"
	"io"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

const lockTimeout = 30 * time.Second

// lockFile keeps other processes from changing a file until the result is closed. Readers need no lock, since a
// file is always replaced whole.
//
// The lock is kept in the user's data. Beside a project's config, it would be one more file to trust and to commit.
func lockFile(path string) (io.Closer, error) {
	lock, err := paths.Acquire(paths.RecordFile("locks", paths.Real("", path), ".lock"), lockTimeout)
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w", path, err)
	}
	return lock, nil
}
