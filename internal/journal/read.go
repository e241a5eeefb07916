package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// maxLine bounds a record, and so the memory that a wrong file can take.
const maxLine = 256_000_000

// line is one record, not yet decoded.
type line struct {
	data   []byte // valid until the next line
	number int
	start  int64
	path   string
}

// kind finds the record's type without decoding the rest, when the line is as bamboo writes it.
func (l line) kind() string {
	if rest, ok := bytes.CutPrefix(l.data, []byte(`{"type":"`)); ok {
		return string(rest[:max(bytes.IndexByte(rest, '"'), 0)])
	}
	var r struct{ Type string }
	_ = json.Unmarshal(l.data, &r)
	return r.Type
}

func (l line) decode() (*Record, error) {
	var r Record
	err := json.Unmarshal(l.data, &r)
	if err == nil && (r.Type == "" || r.Type == TypeMessage && r.Message == nil || r.Type == TypeCall && r.Call == nil ||
		r.Type == TypeResult && r.Result == nil || slices.Contains(r.Messages, nil)) {
		err = errors.New("a field is missing")
	}
	switch {
	case l.number == 1 && r.Version > Version:
		return nil, fmt.Errorf("%s is in journal format %d, and this bamboo reads up to %d; upgrade bamboo", l.path, r.Version, Version)
	case l.number == 1 && (l.kind() != TypeSession || err == nil && r.Version < 1):
		return nil, fmt.Errorf("%s is not a bamboo journal; `bamboo sessions export ID` prints one", l.path)
	case err != nil:
		return nil, fmt.Errorf("%s:%d: the record is damaged (%w); mend the line, or delete it and all after it", l.path, l.number, err)
	}
	return &r, nil
}

// extent is how much of a file is whole records.
type extent struct {
	whole int64
	torn  bool // something follows them: a record whose writing was cut short
	open  bool // the last of them lacks its newline
}

// scan visits the lines of a journal, from the one that is at from.
func scan(f *os.File, from line, visit func(line) error) (extent, error) {
	source := bufio.NewReaderSize(io.NewSectionReader(f, from.start, 1<<62), 256<<10)
	e := extent{whole: from.start}
	var long []byte
	for l := (line{path: f.Name(), number: max(from.number, 1)}); ; {
		data, err := source.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) || len(long) > 0 {
			if long = append(long, data...); len(long) > maxLine {
				return e, fmt.Errorf("%s:%d: the line is over the limit of %s", l.path, l.number, text.Size(maxLine))
			} else if errors.Is(err, bufio.ErrBufferFull) {
				continue
			}
			data, long = long, long[:0]
		}
		if err != nil && err != io.EOF {
			return e, err
		}
		l.data, l.start = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff"))), e.whole
		if err != nil && !json.Valid(l.data) {
			e.torn = len(l.data) > 0
			return e, nil
		}
		e.whole, e.open = e.whole+int64(len(data)), err != nil
		if len(l.data) > 0 {
			if err := visit(l); err != nil {
				return e, err
			}
		} else if l.number == 1 {
			continue
		}
		l.number++
	}
}

// Read visits the records of a journal, or just those of the given types. It reports whether a
// half-written record follows them.
func Read(path string, visit func(*Record) error, types ...string) (torn bool, err error) {
	f, err := os.OpenFile(path, paths.ReadFlags, 0)
	if err != nil {
		return false, err
	}
	defer f.Close()
	empty := true
	e, err := scan(f, line{}, func(l line) error {
		wanted := len(types) == 0 || slices.Contains(types, l.kind())
		if empty = false; !wanted && l.number > 1 {
			return nil
		}
		r, err := l.decode()
		if err != nil || !wanted {
			return err
		}
		return visit(r)
	})
	if err == nil && empty {
		_, err = line{path: path, number: 1}.decode()
	}
	return e.torn, err
}
