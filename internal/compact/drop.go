package compact

import (
	"context"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

const droppedNote = "Earlier steps were dropped to save space. " +
	"Look at the files to see how things stand, and carry on with the latest request."

// firstAbridgedSize is the size in bytes that results and arguments are cut to at the first attempt.
const firstAbridgedSize = 64_000

// Drop removes the oldest rounds and, if what is left is still too large, shortens that.
type Drop struct{}

// Name implements [Stage].
func (Drop) Name() string {
	return "drop"
}

// Compact implements [Stage].
func (Drop) Compact(_ context.Context, job *Job) (bool, error) {
	job.dropOldRounds()
	job.abridgeRounds()

	// As a last resort, only the requests are kept.
	if Size(job.Messages) > job.Limit {
		job.Messages = append(Requests(job.Messages), llm.Say(llm.User, droppedNote))
	}
	return Size(job.Messages) <= job.Limit, nil
}

// dropOldRounds keeps only the requests and summaries of the old part, with a note that the rest is gone.
func (j *Job) dropOldRounds() {
	old, recent := splitRecent(j.Messages, j.room()*2/3)

	var kept []*llm.Message
	for _, message := range old {
		if message.Kind == llm.KindRequest || message.Kind == llm.KindSummary {
			kept = append(kept, message)
		}
	}
	if len(kept) < len(old) {
		kept = append(kept, llm.Say(llm.User, droppedNote))
	}
	j.Messages = slices.Concat(kept, recent)
}

// abridgeRounds cuts results and arguments ever shorter, until the messages leave room to work in or
// there is nothing long left to cut.
func (j *Job) abridgeRounds() {
	goal := max(j.Target, j.Limit*3/4)
	for size := firstAbridgedSize; size >= shortText; size /= 2 {
		if Size(j.Messages) <= goal {
			return
		}
		shortenRounds(j.Messages, func(s string) string { return cutMiddle(s, size) })
	}
}

// cutMiddle shortens s to at most size bytes, with a stand-in on a line between its ends.
func cutMiddle(s string, size int) string {
	const noteRoom = 40
	if len(s) <= size {
		return s
	}
	head, tail := text.Ends(s, size-noteRoom)
	note := text.Removed.With(text.Size(len(s) - len(head) - len(tail)))
	return strings.TrimSuffix(head, "\n") + "\n" + note + "\n" + tail
}
