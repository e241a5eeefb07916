package flow

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// A report lists so many of the rows that began again, and its notes name so many for each reason.
const (
	maxListedRepeats = 1000
	maxNamedRepeats  = 20
)

// RepeatReason is why a row begins again.
type RepeatReason string

// The reasons.
const (
	repeatInterrupted RepeatReason = "interrupted"
	repeatFailed      RepeatReason = "failed"
	repeatChanged     RepeatReason = "changed"
	repeatForced      RepeatReason = "forced"
)

// Explain continues a sentence about a row or several.
func (r RepeatReason) Explain() string {
	switch r {
	case repeatInterrupted:
		return "after being interrupted"
	case repeatFailed:
		return "after failing"
	case repeatChanged:
		return "with a changed prompt or task"
	default:
		return "because of --force"
	}
}

// Repeat is a row that began again.
type Repeat struct {
	ID     json.RawMessage `json:"id"`
	Reason RepeatReason    `json:"reason"`
}

// repeats are the rows of a run that began again.
type repeats struct {
	listed    []Repeat
	unlisted  int
	hasWarned bool
}

// add takes a row that is about to start. It warns of the first that has changed, since a word in --prompt changes all.
func (r *repeats) add(task *rowTask, reason RepeatReason, warn func(string)) {
	if reason == "" {
		return
	}
	if reason == repeatChanged && !r.hasWarned {
		r.hasWarned = true
		warn(describeChange(task))
	}
	if len(r.listed) == maxListedRepeats {
		r.unlisted++
		return
	}
	r.listed = append(r.listed, Repeat{ID: task.id, Reason: reason})
}

func describeChange(task *rowTask) string {
	const otherTask = "another prompt, schema, attachment, cwd or verify command"
	if task.isKnownByLine {
		return fmt.Sprintf("line %d was finished with another row, or with %s, so it and others like it are done "+
			"again. Rows with no id are known by their lines; if rows are added, removed or sorted, "+
			"name a column of ids with --id-field", task.line, otherTask)
	}
	return fmt.Sprintf("row %s was finished with %s, so it and others like it are done again",
		text.Clip(text.OneLine(task.Name), 80), otherTask)
}

// DescribeRepeats returns a line for each reason for which rows began again, and one for those that then failed.
func (r *BatchReport) DescribeRepeats() []string {
	var lines []string
	for _, reason := range []RepeatReason{repeatInterrupted, repeatFailed, repeatChanged, repeatForced} {
		var ids []string
		for _, repeat := range r.BeganAgain {
			if repeat.Reason == reason {
				ids = append(ids, text.Clip(text.OneLine(gjson.ParseBytes(repeat.ID).String()), 80))
			}
		}
		if len(ids) == 0 {
			continue
		}
		named := strings.Join(ids[:min(len(ids), maxNamedRepeats)], ", ")
		if len(ids) > maxNamedRepeats {
			named += ", ..."
		}
		count := text.Count(len(ids), "row")
		lines = append(lines, fmt.Sprintf("%s began again %s: %s", count, reason.Explain(), named))
	}
	if r.BeganAgainUnlisted > 0 {
		lines = append(lines, fmt.Sprintf("%d more began again", r.BeganAgainUnlisted))
	}
	if r.KeptEarlier > 0 {
		failed := text.Count(r.KeptEarlier, "failed row")
		lines = append(lines, "the results keep the earlier answer of "+failed)
	}
	return lines
}

// whyAgain returns why a row that is to be done has been begun before, or nothing if it has not.
func (r *Results) whyAgain(row *rowTask) RepeatReason {
	entry := r.entries[row.Name]
	switch {
	case r.hasSuccess(row):
		return repeatForced
	case entry.ok():
		return repeatChanged
	case entry.status == event.StatusInterrupted || entry.status == event.StatusPaused:
		return repeatInterrupted
	case entry.size > 0:
		return repeatFailed
	case r.begun != nil && r.begun.earlier[row.Name]:
		return repeatInterrupted
	default:
		return ""
	}
}

const (
	begunVersion    = 1
	begunLinePrefix = `{"version":`
)

// begunRows is a log of the rows that have been started. It outlasts a run only if that is killed, and is then the one
// trace of the rows that were under way.
type begunRows struct {
	file    *os.File // nil if it is only read
	earlier map[string]bool
}

type begunLine struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
}

func begunPath(resultsPath string) string {
	return paths.RecordFile("batches", resultsPath, ".begun.jsonl")
}

// openBegunRows starts the log afresh if the results are new.
func openBegunRows(resultsPath string, resultsExisted bool) (*begunRows, error) {
	flags := os.O_RDWR | os.O_CREATE
	if !resultsExisted {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(begunPath(resultsPath), flags, 0o600)
	if err != nil {
		return nil, err
	}
	begun := &begunRows{file: file, earlier: map[string]bool{}}
	if err := readForAppending(file, begunLinePrefix, begun.noteLine); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return begun, nil
}

func readBegunRows(resultsPath string) (*begunRows, error) {
	begun := &begunRows{earlier: map[string]bool{}}
	file, err := os.Open(begunPath(resultsPath))
	if errors.Is(err, fs.ErrNotExist) {
		return begun, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return begun, readWholeLines(file, begunLinePrefix, begun.noteLine)
}

// noteLine passes over a line that it cannot read, since only a message depends on it.
func (b *begunRows) noteLine(line []byte, _ int64) error {
	var begun begunLine
	if json.Unmarshal(line, &begun) == nil && begun.Version == begunVersion {
		b.earlier[begun.ID] = true
	}
	return nil
}

func (r *Results) noteBegun(id string) error {
	if r.begun == nil {
		return nil
	}
	line := llm.JSON(begunLine{Version: begunVersion, ID: id})
	if _, err := r.begun.file.Write(append(line, '\n')); err != nil {
		return fmt.Errorf("cannot note which rows have begun: %w; make room in %s", paths.Cause(err), paths.Data())
	}
	return nil
}

// discard is for when every row that was started has its result. A log that stays does no harm.
func (b *begunRows) discard() {
	_ = b.file.Close()
	_ = os.Remove(b.file.Name())
}
