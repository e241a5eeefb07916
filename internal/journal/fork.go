package journal

import (
	"bufio"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// Fork copies a session up to the end of a turn, or all of it if turns is zero, and returns the copy's id and its
// number of turns. The original is not changed, and may be in use. The copy has spent nothing, so that no report counts
// a reply twice.
func Fork(id string, turns int) (fork string, copied int, err error) {
	story, err := ReadTurns(Path(id), FilesOnly)
	if err != nil {
		return "", 0, err
	}
	if turns > len(story.Turns) || len(story.Turns) == 0 {
		return "", 0, event.UsageError{Err: fmt.Errorf("session %s has %s; `bamboo sessions show %[1]s` lists them",
			id, text.Count(len(story.Turns), "turn"))}
	}
	if turns == 0 {
		turns = len(story.Turns)
	}

	source, err := os.OpenFile(Path(id), paths.ReadFlags, 0)
	if err != nil {
		return "", 0, err
	}
	defer source.Close()

	header := Header{ID: NewID(), Title: story.Title, ForkedFrom: id}
	circumstances := story.Turns[0].Circumstances
	circumstances.Parent = ""
	w, err := create(header, circumstances, func(w *Writer) error {
		c := &copier{out: bufio.NewWriter(rawWriter{w}), lastTurn: turns}
		if _, err := scan(source, line{}, c.copy); err != nil {
			return err
		}
		if err := c.closeTurn(); err != nil {
			return err
		}
		return c.out.Flush()
	})
	if err != nil {
		return "", 0, err
	}
	defer w.Close()
	if err := w.file.Sync(); err != nil {
		return "", 0, cannotSave(err)
	}
	return header.ID, turns, nil
}

// rawWriter appends lines that are already encoded.
type rawWriter struct{ journal *Writer }

func (w rawWriter) Write(lines []byte) (int, error) { return len(lines), w.journal.write(lines) }

// copier writes the records of a fork. It copies lines as they are where it can, since reasoning must keep every byte.
type copier struct {
	out      *bufio.Writer
	lastTurn int

	turn int
	// isOpen is true of a copied turn that has not ended.
	isOpen bool
	// note is the last record if that is a message, or if only undo records have followed one.
	note []byte
}

func (c *copier) copy(next line) error {
	kind := next.recordType()
	if kind == TypeTurn {
		if err := c.closeTurn(); err != nil {
			return err
		}
		c.turn++
	}
	if c.turn > c.lastTurn {
		return c.copyIfUndo(next)
	}

	switch kind {
	case TypeSession, TypeUsage, TypePause: // The approvals of a pause stay with the original.
		return nil
	case TypeTurn, TypeEnd, "":
		record, err := next.decode()
		if err != nil {
			return err
		}
		c.isOpen = record.Type == TypeTurn || c.isOpen && record.Type != TypeEnd
		return c.write(llm.JSON(withoutSpending(record)))
	default:
		return c.write(next.data)
	}
}

// closeTurn records that a turn with no end has spent nothing here. Without that, its cost would pass for unknown.
func (c *copier) closeTurn() error {
	if !c.isOpen {
		return nil
	}
	c.isOpen = false
	return c.write(llm.JSON(Record{Type: TypeUsage, Time: time.Now().UTC(), Usage: &llm.Usage{}, CostUSD: new(0.0)}))
}

// copyIfUndo keeps a later undo of one of the copied turns, with the note that tells the model of it.
func (c *copier) copyIfUndo(next line) error {
	switch next.recordType() {
	case TypeMessage:
		c.note = slices.Clone(next.data)
		return nil
	case TypeUndo:
		return c.copyUndo(next)
	default:
		c.note = nil
		return nil
	}
}

func (c *copier) copyUndo(undo line) error {
	record, err := undo.decode()
	if err != nil || record.Undone > c.lastTurn {
		return err
	}
	if c.note != nil {
		if err := c.write(c.note); err != nil {
			return err
		}
		c.note = nil
	}
	return c.write(undo.data)
}

func (c *copier) write(record []byte) error {
	_, _ = c.out.Write(record) // The next write fails too.
	return c.out.WriteByte('\n')
}

func withoutSpending(record *Record) *Record {
	record.Usage = nil
	record.CostUSD = nil
	record.Totals = nil
	record.Parent = ""
	if record.Status == event.StatusPaused {
		record.Status = event.StatusInterrupted
	}
	return record
}
