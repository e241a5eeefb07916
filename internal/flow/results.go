package flow

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
)

// Results is where a batch's lines go. Lines are appended as rows end, so that a kill loses none,
// and a file is put in order when it is closed. Only the place of each is kept in memory.
type Results struct {
	// Run is the same each time that a batch is run into one file.
	Run string

	out   io.Writer
	file  *os.File // nil for a stream
	size  int64
	lines map[string]*resultLine // by id
}

type resultLine struct {
	offset, size int64
	hash         string
	ok           bool
	row          int // its line in the input, or zero if that has not had it
}

// Stream writes results to w, with nothing to resume from.
func Stream(w io.Writer) *Results {
	return &Results{Run: journal.NewID(), out: w, lines: map[string]*resultLine{}}
}

// OpenResults locks a file of results, or creates one.
func OpenResults(path string) (*Results, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a file; leave out --out to write to standard output", path)
	}
	path, _ = filepath.Abs(path)
	f, err := paths.Acquire(paths.Real("", path), 500*time.Millisecond)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, paths.Cause(err))
	}
	r := Stream(f)
	err = wholeLines(f, `{"type":"result","id":`, func(line []byte, offset int64) error {
		whole := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		got := gjson.GetManyBytes(whole, "id", "input_hash", "status")
		if len(whole) > 0 && (!json.Valid(whole) || !got[0].Exists() || !got[1].Exists()) {
			return fmt.Errorf("%s holds something other than a batch's results, and was left as it is; give --out another file", path)
		} else if len(whole) > 0 {
			r.lines[got[0].String()] = &resultLine{offset + int64(bytes.Index(line, whole)), int64(len(whole)), got[1].Str, got[2].Str == "ok", 0}
		}
		return nil
	})
	if err == nil {
		r.file = f
		r.size, err = f.Seek(0, io.SeekEnd)
	}
	if err == nil {
		err = r.recallRun()
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return r, nil
}

// runPath keeps the run's id until it has been to the end, so that tasks which workers have finished
// meanwhile can be found again.
func (r *Results) runPath() string {
	return paths.Record("batches", r.file.Name(), "")
}

func (r *Results) recallRun() error {
	if id, err := os.ReadFile(r.runPath()); err == nil {
		r.Run = string(id)
		return nil
	}
	return paths.WriteFile(r.runPath(), []byte(r.Run))
}

// claim notes that the input has the id, and returns the line that had it first, if another did.
func (r *Results) claim(id string, row int) (earlier int) {
	if r.lines[id] == nil {
		r.lines[id] = &resultLine{}
	}
	if earlier = r.lines[id].row; earlier == 0 {
		r.lines[id].row = row
	}
	return earlier
}

func (r *Results) has(id, hash string) bool { return r.lines[id].ok && r.lines[id].hash == hash }

func (r *Results) write(id, hash string, ok bool, line []byte) error {
	if _, err := r.out.Write(append(line, '\n')); err != nil {
		return fmt.Errorf("cannot write the results: %w", err)
	}
	l := r.lines[id]
	l.offset, l.size, l.hash, l.ok = r.size, int64(len(line)), hash, ok
	r.size += l.size + 1
	return nil
}

// Close leaves one line for each id, in the order of the input. If all of the input was read, the
// failures of rows that are no longer in it go; their successes, which were paid for, stay at the end.
func (r *Results) Close(readAll bool) error {
	if r.file == nil {
		return nil
	}
	defer r.file.Close()
	kept := slices.DeleteFunc(slices.Collect(maps.Values(r.lines)), func(l *resultLine) bool { return l.size == 0 || readAll && l.row == 0 && !l.ok })
	slices.SortFunc(kept, func(a, b *resultLine) int {
		return cmp.Or(cmp.Compare(cmp.Or(a.row, math.MaxInt), cmp.Or(b.row, math.MaxInt)), cmp.Compare(a.offset, b.offset))
	})
	tidy, err := os.CreateTemp(filepath.Dir(r.file.Name()), ".bamboo-results-*")
	if err != nil {
		return err
	}
	defer os.Remove(tidy.Name())
	w := bufio.NewWriter(tidy)
	for _, l := range kept {
		if _, problem := w.ReadFrom(io.NewSectionReader(r.file, l.offset, l.size)); problem != nil || w.WriteByte('\n') != nil {
			err = cmp.Or(err, problem)
		}
	}
	if info, absent := r.file.Stat(); absent == nil {
		err = cmp.Or(err, tidy.Chmod(info.Mode()))
	}
	if err = errors.Join(err, w.Flush(), tidy.Sync(), tidy.Close()); err != nil {
		return fmt.Errorf("cannot put the results in order: %w; the last line for each id counts", err)
	}
	if _ = os.Remove(r.runPath()); os.Rename(tidy.Name(), r.file.Name()) == nil {
		return nil
	}
	_ = r.file.Close() // Windows replaces no open file
	return os.Rename(tidy.Name(), r.file.Name())
}
