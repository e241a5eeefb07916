package flow

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tempname"
)

// resultLine is one line of a batch's results.
type resultLine struct {
	Type string          `json:"type"`
	ID   json.RawMessage `json:"id"`
	Line int             `json:"line"`
	Hash string          `json:"input_hash"`
	// MadeWith is absent from the lines of the first release.
	MadeWith *madeWith `json:"made_with,omitempty"`
	Outcome
}

// resultLinePrefix is how every [resultLine] starts when it is encoded.
const resultLinePrefix = `{"type":"result","id":`

// Results is where a batch's lines go. Lines are appended as rows end, so that a kill loses none, and a file is put
// in order when it is closed. Only the place of each line is kept in memory.
type Results struct {
	// Run is the same each time that a batch is run into one file.
	Run string

	out     io.Writer
	file    *os.File                // nil for a stream
	size    int64                   // of all that out holds
	entries map[string]*resultEntry // by id

	madeWith *madeWith
	begun    *begunRows // nil for a stream
	// answers has the latest of each id. It is nil unless a table is to be made.
	answers map[string]answer
}

// resultEntry is what is known of one id.
type resultEntry struct {
	// inputLine is the line of the input that has the id, or zero if none has had it in this run.
	inputLine int

	// These describe its latest result. The size is zero while it has none.
	offset int64
	size   int64
	line   int
	hash   string
	status event.Status
	model  string
	// instructions is that of [madeWith], or empty if it is not known.
	instructions string
	failure      failureClass
}

func (e *resultEntry) ok() bool { return e.status == event.StatusOK }

// StreamResults writes results to w, with nothing to resume from.
func StreamResults(w io.Writer) *Results {
	return &Results{Run: journal.NewID(), out: w, entries: map[string]*resultEntry{}}
}

// OpenResults locks a file of results, or creates one.
func OpenResults(path string) (*Results, error) {
	path, exists, err := findResults(path)
	if err != nil {
		return nil, err
	}
	file, err := paths.Acquire(paths.Real("", path), lockWait)
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, paths.Cause(err))
	}

	r := StreamResults(file)
	r.file = file
	if err := r.load(path, exists); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return r, nil
}

// PeekResults reads a file of results, which need not exist, and changes nothing. What it returns needs no closing.
func PeekResults(path string) (*Results, error) { return peekInto(StreamResults(io.Discard), path) }

// PeekAnswers is [PeekResults] for [Batch.Tabulate]. An empty path gives no answers.
func PeekAnswers(path string) (*Results, error) {
	r := StreamResults(io.Discard)
	if path == "" {
		return r, nil
	}
	r.answers = map[string]answer{}
	return peekInto(r, path)
}

func peekInto(r *Results, path string) (*Results, error) {
	path, exists, err := findResults(path)
	if err != nil || !exists {
		return r, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, paths.Cause(err))
	}
	defer file.Close()

	if err := readWholeLines(file, resultLinePrefix, r.noteLine(path)); err != nil {
		return nil, err
	}
	r.begun, err = readBegunRows(paths.Real("", path))
	return r, err
}

func findResults(path string) (absolute string, exists bool, err error) {
	info, statErr := os.Stat(path)
	if statErr == nil && !info.Mode().IsRegular() {
		return "", false, fmt.Errorf("%s is not a file; leave out --out to write to standard output", path)
	}
	absolute, err = filepath.Abs(path)
	return absolute, statErr == nil, err
}

// load takes note of what earlier runs have left in the file.
func (r *Results) load(path string, existed bool) error {
	if err := readForAppending(r.file, resultLinePrefix, r.noteLine(path)); err != nil {
		return err
	}
	var err error
	r.size, err = r.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if err := r.loadOrSaveRunID(); err != nil {
		return err
	}
	r.begun, err = openBegunRows(r.file.Name(), existed)
	return err
}

// noteLine returns what makes an entry of each line of the file at a path.
func (r *Results) noteLine(path string) lineVisitor {
	return func(line []byte, offset int64) error {
		object := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if len(object) == 0 {
			return nil
		}

		id := gjson.GetBytes(object, "id")
		hash := gjson.GetBytes(object, "input_hash")
		if !json.Valid(object) || !id.Exists() || !hash.Exists() {
			return fmt.Errorf(
				"%s holds something other than a batch's results, and was left as it is; give --out another file", path)
		}
		r.entries[id.String()] = &resultEntry{
			offset:       offset + int64(bytes.Index(line, object)),
			size:         int64(len(object)),
			hash:         hash.Str,
			line:         int(gjson.GetBytes(object, "line").Int()),
			status:       event.Status(gjson.GetBytes(object, "status").Str),
			model:        gjson.GetBytes(object, "model").Str,
			instructions: instructionsIn(object),
			failure:      classIn(object),
		}
		if r.answers != nil {
			r.answers[id.String()] = answerIn(object)
		}
		return nil
	}
}

// runIDPath keeps the run's id until the results are closed. A run that was killed is thus resumed under the same
// id, and the tasks that workers have finished meanwhile can be found again.
func (r *Results) runIDPath() string {
	return paths.RecordFile("batches", r.file.Name(), "")
}

func (r *Results) loadOrSaveRunID() error {
	if id, err := os.ReadFile(r.runIDPath()); err == nil {
		r.Run = string(id)
		return nil
	}
	return paths.WriteFile(r.runIDPath(), []byte(r.Run))
}

// claim gives an id to a line of the input. If another line has it already, claim returns that one's number.
func (r *Results) claim(id string, inputLine int) (owner int, taken bool) {
	entry := r.entries[id]
	if entry == nil {
		entry = &resultEntry{}
		r.entries[id] = entry
	}
	if entry.inputLine != 0 {
		return entry.inputLine, true
	}
	entry.inputLine = inputLine
	return 0, false
}

// isFree reports whether an id can be claimed with no risk of replacing a success.
func (r *Results) isFree(id string) bool {
	entry := r.entries[id]
	return entry == nil || (entry.inputLine == 0 && !entry.ok())
}

// isPaused reports whether the result of a claimed id says that its row is paused.
func (r *Results) isPaused(id string) bool { return r.entries[id].status == event.StatusPaused }

// keepOrder has each result keep its place, in a run that does not read the input.
func (r *Results) keepOrder() {
	for _, entry := range r.entries {
		entry.inputLine = entry.line
	}
}

// lastFailure returns how the latest attempt at a claimed id failed, or the zero class.
func (r *Results) lastFailure(id string) failureClass { return r.entries[id].failure }

// countOK counts the ok results, whatever tasks they were for.
func (r *Results) countOK() int {
	count := 0
	for _, entry := range r.entries {
		if entry.ok() {
			count++
		}
	}
	return count
}

// isOK reports whether the result of a claimed id is ok, whatever task it was for.
func (r *Results) isOK(id string) bool { return r.entries[id].ok() }

// hasSuccess reports whether a row whose id has been claimed has an ok result for the same task.
func (r *Results) hasSuccess(row *rowTask) bool {
	return r.isOK(row.Name) && r.entries[row.Name].hash == row.hash
}

// write appends the result of a row whose id has been claimed.
func (r *Results) write(row *rowTask) error {
	line := llm.JSON(resultLine{
		Type:     "result",
		ID:       row.id,
		Line:     row.line,
		Hash:     row.hash,
		MadeWith: r.madeWith,
		Outcome:  row.outcome,
	})
	entry := r.entries[row.Name]
	if err := r.appendLine(entry, line); err != nil {
		return err
	}
	entry.hash = row.hash
	entry.line = row.line
	entry.status = row.outcome.Status
	if r.answers != nil {
		r.answers[row.Name] = answerIn(line)
	}
	return nil
}

// appendLine makes a line the entry's latest.
func (r *Results) appendLine(entry *resultEntry, line []byte) error {
	written, err := r.out.Write(append(line, '\n'))
	if err != nil {
		return fmt.Errorf("cannot write the results: %w", err)
	}
	entry.offset = r.size
	entry.size = int64(len(line))
	entry.failure = classIn(line)
	r.size += int64(written)
	return nil
}

// noteFailure adds to a row's ok result how its new attempt has failed, which [faultWatch] will ask in the next run.
// An interruption, or a fault that is not the row's own, leaves the line as it is.
func (r *Results) noteFailure(row *rowTask) error {
	failure := row.outcome.Error
	if r.file == nil || failure == nil || failure.Cause != "" {
		return nil
	}
	entry := r.entries[row.Name]
	earlier := make([]byte, entry.size)
	if _, err := r.file.ReadAt(earlier, entry.offset); err != nil {
		return fmt.Errorf("cannot read the results: %w", err)
	}

	line := []byte("{")
	gjson.ParseBytes(earlier).ForEach(func(key, value gjson.Result) bool {
		if key.Str != lastFailureField {
			line = fmt.Appendf(line, "%s:%s,", key.Raw, value.Raw)
		}
		return true
	})
	line = fmt.Appendf(line, "%q:%s}", lastFailureField, llm.JSON(classOf(failure)))
	return r.appendLine(entry, line)
}

// Close leaves one line for each id, in the order of the input. If all of the input was read, the failures of rows
// that are no longer in it go. Their successes, which were paid for, stay at the end.
func (r *Results) Close(readAll bool) error {
	if r.file == nil {
		return nil
	}
	defer r.file.Close()
	r.begun.discard()

	folder := filepath.Dir(r.file.Name())
	tempname.Clear(folder)
	ordered, err := os.OpenFile(filepath.Join(folder, tempname.New()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(ordered.Name())

	copyErr := r.copyLines(ordered, r.entriesToKeep(readAll))
	if err := errors.Join(copyErr, ordered.Close()); err != nil {
		return fmt.Errorf("cannot put the results in order: %w; all of them are saved, "+
			"and if an id appears twice, its last line counts", err)
	}
	_ = os.Remove(r.runIDPath())
	return r.replaceFile(ordered.Name())
}

// entriesToKeep returns the entries whose lines stay in the file, in their order.
func (r *Results) entriesToKeep(readAll bool) []*resultEntry {
	var kept []*resultEntry
	for _, entry := range r.entries {
		hasResult := entry.size > 0
		hasLeftInput := readAll && entry.inputLine == 0
		if hasResult && (entry.ok() || !hasLeftInput) {
			kept = append(kept, entry)
		}
	}

	slices.SortFunc(kept, func(a, b *resultEntry) int {
		if a.inputLine == b.inputLine { // neither is in the input
			return cmp.Compare(a.offset, b.offset)
		}
		return cmp.Compare(cmp.Or(a.inputLine, math.MaxInt), cmp.Or(b.inputLine, math.MaxInt))
	})
	return kept
}

// copyLines writes the entries' lines to another file, gives it the same mode, and syncs it.
func (r *Results) copyLines(to *os.File, entries []*resultEntry) error {
	buffer := bufio.NewWriter(to)
	for _, entry := range entries {
		if _, err := buffer.ReadFrom(io.NewSectionReader(r.file, entry.offset, entry.size)); err != nil {
			return err
		}
		if err := buffer.WriteByte('\n'); err != nil {
			return err
		}
	}
	if err := buffer.Flush(); err != nil {
		return err
	}

	if info, err := r.file.Stat(); err == nil {
		if err := to.Chmod(info.Mode()); err != nil {
			return err
		}
	}
	return to.Sync()
}

// replaceFile moves another file over the results, while they are still locked if the system allows that.
func (r *Results) replaceFile(replacement string) error {
	if err := os.Rename(replacement, r.file.Name()); err == nil {
		return nil
	}
	_ = r.file.Close() // Windows replaces no open file
	return os.Rename(replacement, r.file.Name())
}
