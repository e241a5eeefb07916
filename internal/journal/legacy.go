package journal

import (
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

// Format 1 does not require the kind of a failed check's message, or the cut of a trimmed result. A journal
// without them says the same in these words, which are part of the format and do not follow what bamboo writes.
const (
	failedCheckOpening = "You are not done: the check"
	cutNoticeOpening   = "[%d line"
	cutNoticeMiddle    = ", cut here; "
)

// addMissingMarks gives a record the typed values that it holds only as words.
func addMissingMarks(record *Record) {
	switch record.Type {
	case TypeMessage:
		message := record.Message
		unmarked := message.Role == llm.User && message.Kind == ""
		if unmarked && strings.HasPrefix(message.Text(), failedCheckOpening) {
			message.Kind = llm.KindCheck
		}
	case TypeResult:
		if record.Cut == nil {
			record.Cut = findCutNotice(record.Result.Text)
		}
	}
}

func findCutNotice(result string) *event.Cut {
	for at, content := range strings.Split(result, "\n") {
		if !strings.Contains(content, cutNoticeMiddle) {
			continue
		}
		cut := &event.Cut{At: at}
		if _, err := fmt.Sscanf(content, cutNoticeOpening, &cut.Lines); err == nil {
			return cut
		}
	}
	return nil
}
