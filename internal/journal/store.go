package journal

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

const extension = ".jsonl"

// NewID returns the id of a new session.
func NewID() string {
	var id [8]byte
	_, _ = rand.Read(id[:]) // cannot fail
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
	} else if err != nil {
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
	if err != nil || slices.Contains(ids, prefix) {
		return prefix, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return prefix == "" || !strings.HasPrefix(id, prefix) })
	switch len(ids) {
	case 0:
		return "", fmt.Errorf("there is no session %q; `bamboo sessions list` shows them", prefix)
	case 1:
		return ids[0], nil
	}
	slices.Sort(ids)
	return "", fmt.Errorf("%d sessions start with %q, such as %s and %s; give more of the id", len(ids), prefix, ids[0], ids[1])
}

// Latest returns the newest session that was last in cwd, and that a person started unless anyOrigin is set.
func Latest(cwd string, anyOrigin bool) (string, error) {
	all, err := List()
	if i := slices.IndexFunc(all, func(s Summary) bool { return s.Cwd == cwd && (anyOrigin || s.Origin == "") }); i >= 0 {
		return all[i].ID, nil
	}
	return "", cmp.Or(err, fmt.Errorf("no session has been saved in %s; `bamboo sessions list` shows those of other folders", cwd))
}

// Summary is what can be learnt of a session from the two ends of its journal.
type Summary struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	Cwd     string    `json:"cwd"`
	Agent   string    `json:"agent"`
	Model   string    `json:"model"`
	Title   string    `json:"title"`
	Origin  string    `json:"origin,omitempty"`
	// Status is the last turn's, or running, unfinished, undone or unreadable.
	Status string `json:"status"`
	Bytes  int64  `json:"bytes"`
}

// List describes every session, the newest first.
func List() ([]Summary, error) {
	ids, err := IDs()
	all, workers := make([]Summary, len(ids)), runtime.GOMAXPROCS(0)
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			dir, buf := folder(), make([]byte, edgeSize)
			for i := worker; i < len(ids); i += workers {
				all[i] = summarise(dir, ids[i], buf)
			}
		})
	}
	wg.Wait()
	slices.SortFunc(all, func(a, b Summary) int { return cmp.Or(b.Updated.Compare(a.Updated), b.Created.Compare(a.Created)) })
	return all, err
}

// Describe summarises one session.
func Describe(id string) Summary { return summarise(folder(), id, make([]byte, edgeSize)) }

// edgeSize holds a first record, whose longest field is a path, or a last one that ends a turn.
const edgeSize = 8192

func summarise(dir, id string, buf []byte) Summary {
	s := Summary{ID: id, Status: "unreadable"}
	f, err := os.OpenFile(dir+string(filepath.Separator)+id+extension, paths.ReadFlags, 0)
	if err != nil {
		return s
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return s
	}
	s.Updated, s.Bytes = info.ModTime().UTC(), info.Size()
	n, _ := f.ReadAt(buf, 0) // a short file is read whole
	first, _, _ := bytes.Cut(buf[:n], []byte("\n"))
	header, err := line{data: first, number: 1}.decode()
	if err != nil {
		return s
	}
	s.Created, s.Cwd, s.Agent, s.Model, s.Title, s.Origin = header.Time, header.Cwd, header.Agent, header.Model, header.Title, header.Origin
	if s.Bytes > int64(n) {
		n, _ = f.ReadAt(buf, s.Bytes-int64(len(buf)))
	}
	tail := bytes.TrimSpace(buf[:n])
	if last, err := (line{data: tail[bytes.LastIndexByte(tail, '\n')+1:]}).decode(); err == nil && (last.Type == TypeEnd || last.Type == TypeUndo) {
		s.Status, s.Model, s.Cwd = cmp.Or(string(last.Status), "undone"), cmp.Or(last.Model, s.Model), cmp.Or(last.Cwd, s.Cwd)
	} else if s.Status = "unfinished"; errors.Is(paths.Lock(f, true, 0), paths.ErrLocked) {
		s.Status = "running"
	}
	return s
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
	w.Close() // Windows removes no open file
	return os.Remove(Path(id))
}
