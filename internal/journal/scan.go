package journal

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/bamboo/bamboo/internal/text"
)

// maxLine bounds a record, and so the memory that a wrong file can take.
const maxLine = 256_000_000

var errLineTooLong = errors.New("the line is over the limit of " + text.Size(maxLine))

// readers saves a report on thousands of journals from making a buffer for each.
var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 256<<10) }}

// line is one record, not yet decoded.
type line struct {
	// data is valid until the next line is read.
	data   []byte
	number int
	offset int64
	path   string
}

// recordType finds the record's type without decoding the rest, when the line is as bamboo writes it.
// It is empty if the line is damaged.
func (l line) recordType() string {
	if rest, ok := bytes.CutPrefix(l.data, []byte(`{"type":"`)); ok {
		name, _, closed := bytes.Cut(rest, []byte(`"`))
		if !closed {
			return ""
		}
		return string(name)
	}
	var record struct{ Type string }
	_ = json.Unmarshal(l.data, &record)
	return record.Type
}

func (l line) decode() (*Record, error) {
	var record Record
	err := json.Unmarshal(text.Parsable(l.data), &record)
	if err == nil && !record.complete() {
		err = errors.New("a field is missing")
	}
	if err == nil && !record.costsAreReal() {
		err = errors.New("a cost is out of range")
	}

	if l.number == 1 {
		if record.Version > Version {
			return nil, fmt.Errorf("%s is in journal format %d, and this bamboo reads up to %d; upgrade bamboo",
				l.path, record.Version, Version)
		}
		lacksVersion := err == nil && record.Version < 1
		if l.recordType() != TypeSession || lacksVersion {
			return nil, notAJournal(l.path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s:%d: the record is damaged (%w); mend the line, or delete it and all after it",
			l.path, l.number, err)
	}
	return &record, nil
}

// complete reports whether the record has the fields that readers of its type rely on.
func (r *Record) complete() bool {
	if slices.Contains(r.Messages, nil) {
		return false
	}
	switch r.Type {
	case TypeMessage:
		return r.Message != nil
	case TypeUsage:
		return r.Usage != nil
	case TypeCall:
		return r.Call != nil
	case TypeResult:
		return r.Result != nil
	}
	return r.Type != ""
}

// costsAreReal is false for a cost that only damage explains, and with which a sum could be infinite.
func (r *Record) costsAreReal() bool {
	const maxCostUSD = 1e15
	if r.CostUSD != nil && math.Abs(*r.CostUSD) > maxCostUSD {
		return false
	}
	return r.Totals == nil || math.Abs(r.Totals.all().KnownCostUSD) <= maxCostUSD
}

func notAJournal(path string) error {
	return fmt.Errorf("%s is not a bamboo journal; `bamboo sessions export ID` prints one", path)
}

// extent is how much of a file is whole records.
type extent struct {
	wholeBytes int64
	// torn is true if they are followed by a record whose writing was cut short.
	torn bool
	// lacksNewline is true if the last of them is whole but for its newline.
	lacksNewline bool
}

// scan visits the lines of a journal that are not blank. It starts at from, or at the top if that is the zero value.
func scan(file *os.File, from line, visit func(line) error) (extent, error) {
	rest := io.NewSectionReader(file, from.offset, math.MaxInt64-from.offset)
	reader := readers.Get().(*bufio.Reader)
	defer readers.Put(reader)
	reader.Reset(rest)
	found := extent{wholeBytes: from.offset}
	current := line{path: file.Name(), number: max(from.number, 1)}
	for {
		raw, err := readLine(reader)
		if errors.Is(err, errLineTooLong) {
			return found, fmt.Errorf("%s:%d: %w", current.path, current.number, err)
		}
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return found, err
		}

		current.data = trimRecord(raw)
		current.offset = found.wholeBytes
		blank := len(current.data) == 0
		if atEnd && !json.Valid(current.data) {
			found.torn = !blank
			return found, nil
		}
		found.wholeBytes += int64(len(raw))
		found.lacksNewline = atEnd

		if blank && current.number == 1 {
			continue // The first record is number 1, whatever comes before it.
		}
		if !blank {
			if err := visit(current); err != nil {
				return found, err
			}
		}
		current.number++
	}
}

// trimRecord drops the space and the byte order mark that an editor may have added.
func trimRecord(raw []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\ufeff"))) }

// readLine copies only a line that is longer than the reader's buffer.
func readLine(reader *bufio.Reader) ([]byte, error) {
	piece, err := reader.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return piece, err
	}
	whole := slices.Clone(piece)
	for errors.Is(err, bufio.ErrBufferFull) {
		piece, err = reader.ReadSlice('\n')
		whole = append(whole, piece...)
		if len(whole) > maxLine {
			return nil, errLineTooLong
		}
	}
	return whole, err
}
