package journal

import (
	"os"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

// Story is all that happened in a session, turn by turn, including what compaction has since taken away.
type Story struct {
	Title   string
	Created time.Time
	// Cwd is where the session began.
	Cwd   string
	Turns []*Turn
	// Snapshots are all the objects of the snapshot store that the session refers to.
	Snapshots []string
	// Torn is true if a half-written record follows the whole ones.
	Torn bool
}

// Turn is one request and what came of it.
type Turn struct {
	Circumstances
	// Number counts from 1.
	Number int
	// Requested is when the turn began.
	Requested time.Time
	Entries   []*Entry
	// Spent is what the turn has spent so far, its sub-agents included, whether or not it has ended.
	Spent Spend
	// Replies counts those of the agent's own that were paid for, summaries and retried ones included.
	// It is zero in a journal that has no usage records.
	Replies int
	// End is nil if the turn is under way, or was killed.
	End *End
	// Afterwards is what came between its end and the next turn, such as the note of an undo.
	Afterwards []*Entry

	Files Files
	// Undone is true if its changes to files have been taken back.
	Undone bool
	// AfterUndoOf is the number of the turn that was undone last before this one began, or zero if none
	// was undone since the turn before.
	AfterUndoOf int
}

// Entry is a message, or else the place where the conversation was compacted.
type Entry struct {
	// Message has no reasoning. It is nil for a compaction.
	Message *llm.Message
	// Results answer the message's calls, in the order in which those ended. A kill may have left some out.
	Results []*Result
}

// Result is how a call ended.
type Result struct {
	llm.Result
	Ruling      event.Ruling
	Interrupted bool
	// Cut is nil unless the text was trimmed.
	Cut *event.Cut
}

// End is how a turn ended.
type End struct {
	Status     event.Status
	StopReason event.Reason
}

// Files names the snapshots of a turn.
type Files struct {
	// Before are the files as they were before the turn wrote to them.
	Before []string
	// Change is what the turn changed. It is empty if the turn did not get as far as recording that.
	Change string
	// Partial says why only the file tools are covered, if so.
	Partial string
}

// ResultOf returns the result of one of the entry's calls, or nil.
func (e *Entry) ResultOf(callID string) *Result {
	for _, result := range slices.Backward(e.Results) {
		if result.CallID == callID {
			return result
		}
	}
	return nil
}

// Detail says how much of each turn to read.
type Detail int

// The levels of detail.
const (
	Everything Detail = iota
	// FilesOnly leaves out the entries, the ends and what was spent, which are nearly all of a journal.
	FilesOnly
)

func (d Detail) includes(recordType string) bool {
	switch recordType {
	case TypeTurn, TypeResume, TypeFiles, TypeUndo:
		return true
	case TypeMessage, TypeUsage, TypeResult, TypeCompact, TypeEnd:
		return d == Everything
	case "":
		return true // The line is damaged, and decoding it says how.
	}
	return false
}

// ReadTurns reads a journal as turns. It takes no lock and mends nothing. With an error comes the story
// as far as it could be read.
func ReadTurns(path string, detail Detail) (*Story, error) {
	reader := turnReader{story: &Story{}}
	file, err := os.OpenFile(path, paths.ReadFlags, 0)
	if err != nil {
		return reader.story, err
	}
	defer file.Close()

	empty := true
	found, err := scan(file, line{}, func(next line) error {
		empty = false
		if next.number > 1 && !detail.includes(next.recordType()) {
			return nil
		}
		record, err := next.decode()
		if err != nil {
			return err
		}
		addMissingMarks(record)
		reader.apply(record)
		return nil
	})
	if err == nil && empty {
		return reader.story, notAJournal(path)
	}
	reader.story.Torn = found.torn
	return reader.story, err
}

// turnReader folds records into a story.
type turnReader struct {
	story *Story
	turn  *Turn
	// reply is the latest message, to which results belong.
	reply      *Entry
	lastUndone int
	// itemised is true once the turn has a usage record.
	itemised bool
}

func (r *turnReader) apply(record *Record) {
	story := r.story
	for _, reference := range []string{record.Before, record.Change} {
		if reference != "" {
			story.Snapshots = append(story.Snapshots, reference)
		}
	}

	switch record.Type {
	case TypeSession:
		story.Title = record.Title
		story.Created = record.Time
		story.Cwd = record.Cwd
	case TypeTurn:
		r.turn = &Turn{
			Circumstances: record.Circumstances,
			Number:        len(story.Turns) + 1,
			Requested:     record.Time,
			AfterUndoOf:   r.lastUndone,
		}
		story.Turns = append(story.Turns, r.turn)
		r.lastUndone = 0
		r.itemised = false
	case TypeUndo:
		if record.Undone > 0 && record.Undone <= len(story.Turns) {
			story.Turns[record.Undone-1].Undone = true
			r.lastUndone = record.Undone
		}
	default:
		if r.turn != nil {
			r.applyToTurn(record)
		}
	}
}

func (r *turnReader) applyToTurn(record *Record) {
	switch record.Type {
	case TypeMessage:
		r.reply = &Entry{Message: record.Message.Neutral()}
		r.turn.add(r.reply)
	case TypeCompact:
		r.turn.add(&Entry{})
	case TypeResult:
		if r.reply != nil {
			r.reply.Results = append(r.reply.Results, &Result{
				Result:      *record.Result,
				Ruling:      record.Ruling,
				Interrupted: record.Interrupted,
				Cut:         record.Cut,
			})
		}
	case TypeFiles:
		r.turn.Files.add(record)
	case TypeResume: // The turn had ended as paused, and goes on.
		r.turn.End = nil
	case TypeUsage:
		r.addUsage(record)
	case TypeEnd:
		r.turn.End = &End{Status: record.Status, StopReason: record.StopReason}
		if !r.itemised {
			r.turn.Spent = record.Spend()
		}
	}
}

func (r *turnReader) addUsage(record *Record) {
	if r.turn.End != nil {
		return // A compaction between turns belongs to neither.
	}
	r.itemised = true
	r.turn.Spent = r.turn.Spent.Plus(record.Spend())
	if record.From == "" {
		r.turn.Replies++
	}
}

func (t *Turn) add(entry *Entry) {
	if t.End == nil {
		t.Entries = append(t.Entries, entry)
	} else {
		t.Afterwards = append(t.Afterwards, entry)
	}
}

func (f *Files) add(record *Record) {
	switch {
	case record.Before != "":
		f.Before = append(f.Before, record.Before)
		f.Change = "" // One that was recorded at a pause is no longer the whole.
	case record.Partial != "":
		f.Partial = record.Partial
	default:
		f.Change = record.Change
	}
}
