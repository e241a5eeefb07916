package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

// lockWait covers a process that has been killed and is not quite gone.
const lockWait = 500 * time.Millisecond

// Writer appends to a journal, which it keeps locked until it is closed. It is safe for concurrent
// use. A nil Writer discards everything.
type Writer struct {
	mu     sync.Mutex
	file   *os.File
	size   int64
	failed error
}

// Create starts a journal. It appears whole or not at all, with its first records in it.
func Create(header Header, circumstances Circumstances, first ...Record) (*Writer, error) {
	return create(header, circumstances, func(w *Writer) error { return w.Append(first...) })
}

// create has fill write the records that follow the header, before the journal gets its name.
func create(header Header, circumstances Circumstances, fill func(*Writer) error) (*Writer, error) {
	path := Path(header.ID)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, cannotSave(err)
	}
	draft := path + ".new"
	w, err := open(draft, os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, cannotSave(err)
	}
	discard := func() {
		w.Close()
		_ = os.Remove(draft)
	}

	header.Version = Version
	opening := Record{Type: TypeSession, Header: header, Circumstances: circumstances}
	err = w.Append(opening)
	if err == nil {
		err = fill(w)
	}
	if err != nil {
		discard()
		return nil, err
	}
	if err := w.rename(path); err != nil {
		discard()
		return nil, cannotSave(err)
	}
	return w, nil
}

func open(path string, flags int) (*Writer, error) {
	f, err := os.OpenFile(path, os.O_RDWR|flags, 0o600)
	if err != nil {
		return nil, err
	}
	if err := paths.Lock(f, false, lockWait); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return &Writer{file: f}, nil
}

// rename gives the journal its name while it is locked, where the system allows that.
func (w *Writer) rename(path string) error {
	if os.Rename(w.file.Name(), path) == nil {
		return nil
	}
	w.Close()
	if err := os.Rename(w.file.Name(), path); err != nil {
		return err
	}
	reopened, err := open(path, 0)
	if err != nil {
		return err
	}
	w.file = reopened.file
	return nil
}

// Append writes records, all of them or none. After a failure it writes nothing more, since later
// records would make no sense without the lost ones.
func (w *Writer) Append(records ...Record) error {
	if w == nil {
		return nil
	}
	var data []byte
	for _, record := range records {
		record.Time = time.Now().UTC().Truncate(time.Millisecond)
		data = append(data, llm.JSON(record)...)
		data = append(data, '\n')
	}
	return w.write(data)
}

func (w *Writer) write(data []byte) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failed != nil {
		return w.failed
	}
	if _, err := w.file.WriteAt(data, w.size); err != nil {
		_ = w.file.Truncate(w.size) // Failing that, the next reader finds a torn record.
		w.failed = cannotSave(err)
		return w.failed
	}
	w.size += int64(len(data))
	return nil
}

// ErrCannotSave reports a journal that cannot be written to, as on a full disk.
var ErrCannotSave = errors.New("cannot save the session")

func cannotSave(err error) error {
	return fmt.Errorf("%w: %w; make room in %s, or pass --no-session", ErrCannotSave, err, paths.Data())
}

// Message records a message. Tokens is the reported size of what came before it, or zero.
func (w *Writer) Message(m *llm.Message, tokens int) error {
	return w.Append(Record{Type: TypeMessage, Message: m, Tokens: tokens})
}

// Usage records what one reply came to. From is the session of the sub-agent that got it, or empty.
func (w *Writer) Usage(used event.Usage, from string) error {
	return w.Append(Record{
		Type:          TypeUsage,
		Circumstances: Circumstances{Model: used.Model},
		Usage:         &used.Usage,
		CostUSD:       used.CostUSD,
		Estimated:     used.Estimated,
		From:          from,
	})
}

// Call records that a call is about to run.
func (w *Writer) Call(call llm.Call) error { return w.Append(Record{Type: TypeCall, Call: &call}) }

// Result records one call's result as soon as it has one.
func (w *Writer) Result(outcome gate.Outcome) error {
	return w.Append(Record{
		Type:        TypeResult,
		Result:      new(outcome.Result()),
		After:       outcome.After,
		Ruling:      outcome.End.Ruling,
		Interrupted: outcome.Interrupted,
		Cut:         outcome.End.Cut,
	})
}

// Strip records that all reasoning so far is dropped.
func (w *Writer) Strip() error { return w.Append(Record{Type: TypeStrip}) }

// Compact records the history that replaces all before it.
func (w *Writer) Compact(messages []*llm.Message) error {
	return w.Append(Record{Type: TypeCompact, Messages: messages})
}

// End records how a turn ended and what the session has spent, and waits for the disk.
func (w *Writer) End(result *event.Result, cwd string) error {
	if w == nil {
		return nil
	}
	totals, missing := readTotals(w.file)
	if missing.damaged {
		totals = nil // Each reader then meets the damage, and can tell of it.
	}
	err := w.Append(Record{
		Type:          TypeEnd,
		Circumstances: Circumstances{Cwd: cwd, Model: result.Model},
		Status:        result.Status,
		StopReason:    result.StopReason,
		Usage:         &result.Usage,
		CostUSD:       result.CostUSD,
		Totals:        totals,
	})
	if err != nil {
		return err
	}
	if err := w.file.Sync(); err != nil {
		return cannotSave(err)
	}
	return nil
}

// Close releases the journal.
func (w *Writer) Close() {
	if w != nil {
		_ = w.file.Close() // Every record has been written, or reported as not.
	}
}
