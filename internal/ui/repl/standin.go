package repl

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/text"
)

// Longer text is shown as a stand-in.
const (
	maxInsertedLines = 100
	maxInsertedBytes = 20_000
)

// standIn is a label in the draft, in the place of an image or of text that the text area cannot hold. It acts as one
// character: the caret passes over it, and it is deleted whole.
type standIn struct {
	label   string
	content string
}

// paste also knows the path of an image, which is what a terminal pastes for a file that is dragged onto it.
func (e *editor) paste(content string) {
	path, isImage := compose.ImageFile(e.workspace, content)
	before, _ := e.splitAtCaret()
	isPartOfWord := before != "" && !strings.HasSuffix(before, " ") && !strings.HasSuffix(before, "\n")
	if !isImage || strings.HasPrefix(before, "!") || strings.HasSuffix(before, "@") {
		e.insert(strings.ReplaceAll(text.LF(content), "\r", "\n")) // terminals send line ends as CR
		return
	}

	if isPartOfWord {
		e.InsertString(" ")
	}
	label := e.addStandIn("image", text.OneLine(filepath.Base(path)), shellword.Quote(path))
	e.insert(label + " ")
}

// insert adds text at the caret. The text area would change tabs and controls and drop lines past its limit, so
// such text is shown as a stand-in and sent as it came.
func (e *editor) insert(content string) {
	lineCount := strings.Count(content, "\n") + 1
	tooLong := lineCount > maxInsertedLines || len(content) > maxInsertedBytes
	wouldChange := strings.Contains(content, "\t") || text.Printable(content) != content
	if tooLong || wouldChange {
		content = e.addStandIn("text", text.Count(lineCount, "line"), text.Valid(content))
	}
	e.insertAsItIs(content)
}

func (e *editor) addStandIn(kind, description, content string) (label string) {
	label = fmt.Sprintf("[%s %d: %s]", kind, len(e.standIns)+1, description)
	e.standIns = append(e.standIns, standIn{label: label, content: content})
	return label
}

// expand replaces the labels in some of a draft with what they stand for.
func (e *editor) expand(shown string) string {
	var replacements []string
	for _, s := range e.standIns {
		replacements = append(replacements, s.label, s.content)
	}
	return strings.NewReplacer(replacements...).Replace(shown)
}

// standInAround returns the bounds of the label that an offset in a draft is inside. If there is none, both are the
// offset.
func (e *editor) standInAround(draft string, offset int) (start, end int) {
	for _, s := range e.standIns {
		from := max(offset-len(s.label)+1, 0)
		if found := strings.Index(draft[from:], s.label); found >= 0 && from+found < offset {
			return from + found, from + found + len(s.label)
		}
	}
	return offset, offset
}

// keepStandInsWhole follows a key, given the draft and the caret's offset before it. It returns what has been deleted.
func (e *editor) keepStandInsWhole(old string, oldCaret int) (deleted string) {
	before, after := e.splitAtCaret()
	isDeletion := len(before)+len(after) < len(old) && strings.HasPrefix(old, before) && strings.HasSuffix(old, after)
	if isDeletion {
		start, _ := e.standInAround(old, len(before))
		_, end := e.standInAround(old, len(old)-len(after))
		if start < len(before) || end > len(old)-len(after) {
			e.setAroundCaret(old[:start], old[end:])
		}
		return old[start:end]
	}

	draft := before + after
	start, end := e.standInAround(draft, len(before))
	switch {
	case start == end:
	case len(before) > oldCaret:
		e.setAroundCaret(draft[:end], draft[end:])
	default:
		e.setAroundCaret(draft[:start], draft[start:])
	}
	return ""
}

// splitAtCaret returns the draft in two parts.
func (e *editor) splitAtCaret() (before, after string) {
	draft := e.Value()
	offset := 0
	for range e.Line() {
		offset += strings.IndexByte(draft[offset:], '\n') + 1
	}
	for range e.Column() {
		_, size := utf8.DecodeRuneInString(draft[offset:])
		offset += size
	}
	return draft[:offset], draft[offset:]
}

// setAroundCaret replaces the draft with two parts that the text area can hold.
func (e *editor) setAroundCaret(before, after string) {
	e.SetValue(after)
	e.MoveToBegin()
	e.insertAsItIs(before)
}
