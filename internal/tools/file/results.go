package file

import (
	"bytes"
	"fmt"

	"github.com/bamboo/bamboo/internal/text"
)

// maxExcerptBytes is the most of one line that a search shows.
const maxExcerptBytes = 300

// As in grep, the separator after the name and the number tells a match from its context.
const (
	matchSeparator   = ":"
	contextSeparator = "-"
)

// resultLines returns the lines of a file that match, each with its context. It stops once there are
// more than a search can show.
func resultLines(name string, data []byte, pattern *pattern, contextLines int) []string {
	w := resultWriter{
		name:         name,
		data:         data,
		pattern:      pattern,
		contextLines: contextLines,
		number:       1,
	}
	for match := range pattern.matchingLines(data) {
		w.showContextAfter(match)
		w.showContextBefore(match)
		w.showLine(matchSeparator)
		if len(w.lines) > maxResultLines {
			return w.lines
		}
	}
	w.showContextAfter(len(data))
	return w.lines
}

// resultWriter goes through a file once, and shows or skips each line.
type resultWriter struct {
	name         string
	data         []byte
	pattern      *pattern
	contextLines int

	// offset and number are those of the first line that has been neither shown nor skipped.
	offset int
	number int
	lines  []string
}

// showContextAfter shows the lines that follow the last match, if there was one, up to the offset limit.
func (w *resultWriter) showContextAfter(limit int) {
	if len(w.lines) == 0 {
		return
	}
	for shown := 0; shown < w.contextLines && w.offset < limit; shown++ {
		w.showLine(contextSeparator)
	}
}

// showContextBefore skips to the context of the line at the offset match, and shows that context.
func (w *resultWriter) showContextBefore(match int) {
	start := match
	for taken := 0; taken < w.contextLines && start > w.offset; taken++ {
		start = lineStart(w.data, start-1)
	}

	w.number += bytes.Count(w.data[w.offset:start], []byte("\n"))
	w.offset = start
	for w.offset < match {
		w.showLine(contextSeparator)
	}
}

func (w *resultWriter) showLine(separator string) {
	line, next := lineAt(w.data, w.offset)
	w.lines = append(w.lines, fmt.Sprintf("%s%s%d%s%s", w.name, separator, w.number, separator, w.excerpt(line)))
	w.offset = next
	w.number++
}

// excerpt clips a long line to the part around its first match.
func (w *resultWriter) excerpt(line []byte) string {
	if len(line) <= maxExcerptBytes {
		return text.Valid(string(line))
	}

	const leadIn = maxExcerptBytes / 2
	part := string(line)
	ellipsis := ""
	if match := w.pattern.re.FindIndex(line); match != nil && match[0] > leadIn {
		part = text.TailWords(part, len(part)-match[0]+leadIn)
		ellipsis = "…"
	}
	part = text.Valid(text.HeadWords(part, maxExcerptBytes))
	return fmt.Sprintf("%s%s %s", ellipsis, part, text.PartOfLine.With(text.Size(len(line))))
}
