package ui

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
)

// Transcript writes a whole session as Markdown, what was compacted included. Of a damaged journal, it writes as
// much as can be read.
func Transcript(out Stream, id string) error {
	w := &transcriptWriter{
		session:   id,
		out:       out,
		buffer:    bufio.NewWriter(out),
		toolNames: map[string]string{},
	}
	_, readErr := journal.Read(journal.Path(id), w.writeRecord)
	writeErr := w.buffer.Flush()
	if readErr != nil {
		return readErr
	}
	return writeErr
}

type transcriptWriter struct {
	session   string
	out       Stream
	buffer    *bufio.Writer
	toolNames map[string]string // of the last message's calls, by their ids
}

func (w *transcriptWriter) writeRecord(record *journal.Record) error {
	switch record.Type {
	case journal.TypeSession:
		w.paragraph("# %s", record.Title)
		w.paragraph("Session `%s`, %s, in `%s`", w.session, record.Time.Format(time.RFC3339), record.Cwd)
	case journal.TypeMessage:
		w.writeMessage(record.Message)
	case journal.TypeResult:
		w.writeResult(record.Result)
	case journal.TypeCompact:
		w.paragraph("*The conversation was compacted here.*")
	case journal.TypeEnd:
		w.paragraph("*The turn ended: %s (%s).*", record.Status, record.StopReason)
	}
	return nil
}

func (w *transcriptWriter) writeMessage(message *llm.Message) {
	w.paragraph("## %s", speaker(message))
	for _, part := range message.Parts {
		w.paragraph("%s", cmp.Or(part.Text, "*An image.*"))
	}

	clear(w.toolNames)
	for _, call := range message.Calls {
		w.toolNames[call.ID] = call.Name
		w.paragraph("**Call** `%s`", llm.Name(call.Name))
		w.paragraph("%s", Fenced(cmp.Or(call.Malformed, string(call.Input))))
	}
}

func speaker(message *llm.Message) string {
	switch {
	case message.Role == llm.Assistant:
		return "Assistant"
	case message.Kind == llm.KindRequest:
		return "User"
	default:
		return "bamboo"
	}
}

func (w *transcriptWriter) writeResult(result *llm.Result) {
	label := "Result"
	if result.IsError {
		label = "Error"
	}
	w.paragraph("**%s** of `%s`", label, llm.Name(w.toolNames[result.CallID]))
	w.paragraph("%s", Fenced(result.Text))
}

func (w *transcriptWriter) paragraph(format string, args ...any) {
	content := fmt.Sprintf(format, args...) + "\n\n"
	_, _ = w.buffer.WriteString(w.out.Safe(content)) // Flush reports a failure
}

// Fenced puts text in a code fence that nothing in it can close.
func Fenced(content string) string {
	fence := "```"
	for strings.Contains(content, fence) {
		fence += fence
	}
	return fence + "\n" + strings.TrimSuffix(content, "\n") + "\n" + fence
}
