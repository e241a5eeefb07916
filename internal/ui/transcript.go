package ui

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
)

// Transcript writes a whole session as Markdown, what was compacted included. Of a damaged journal, it writes as
// much as can be read.
func Transcript(out Stream, id string) error {
	story, readErr := journal.ReadTurns(journal.Path(id), journal.Everything)
	if readErr != nil && len(story.Turns) == 0 {
		return readErr
	}

	w := &transcriptWriter{out: out, buffer: bufio.NewWriter(out)}
	w.paragraph("# %s", story.Title)
	w.paragraph("Session `%s`, %s, in `%s`", id, story.Created.Format(time.RFC3339), story.Cwd)
	for _, turn := range story.Turns {
		w.writeEntries(turn.Entries)
		if turn.End != nil {
			w.paragraph("*The turn ended: %s (%s).*", turn.End.Status, turn.End.StopReason)
		}
		w.writeEntries(turn.Afterwards)
	}
	return errors.Join(readErr, w.buffer.Flush())
}

type transcriptWriter struct {
	out    Stream
	buffer *bufio.Writer
}

func (w *transcriptWriter) writeEntries(entries []*journal.Entry) {
	for _, entry := range entries {
		if entry.Message == nil {
			w.paragraph("*The conversation was compacted here.*")
		} else {
			w.writeMessage(entry.Message, entry.Results)
		}
	}
}

func (w *transcriptWriter) writeMessage(message *llm.Message, results []*journal.Result) {
	w.paragraph("## %s", speaker(message))
	for _, part := range message.Parts {
		w.paragraph("%s", cmp.Or(part.Text, "*An image.*"))
	}

	toolByCall := map[string]string{}
	for _, call := range message.Calls {
		toolByCall[call.ID] = call.Name
		w.paragraph("**Call** `%s`", llm.WireToolName(call.Name))
		w.paragraph("%s", Fenced(cmp.Or(call.Malformed, string(call.Input))))
	}
	for _, result := range results {
		w.writeResult(toolByCall[result.CallID], result)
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

func (w *transcriptWriter) writeResult(tool string, result *journal.Result) {
	label := "Result"
	if result.IsError {
		label = "Error"
	}
	w.paragraph("**%s** of `%s`", label, llm.WireToolName(tool))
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
