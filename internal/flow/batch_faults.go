package flow

import (
	"fmt"

	"github.com/bamboo/bamboo/internal/event"
)

// maxAlikeFailures is how many rows may fail one after another with the same refusal before all are expected to.
const maxAlikeFailures = 20

// faultWatch looks for a fault that every row of a batch will share.
type faultWatch struct {
	// shared is the error with which the batch is to stop, or nil.
	shared error

	lastMessage string
	alike       int // how many failures in a row have had that message
}

// see takes the outcome of a row. A doubtful fault counts only if the row had not been tried before. Otherwise a few
// rows that are always refused would stop every later run before it came to the others.
func (w *faultWatch) see(outcome Outcome, wasTriedBefore bool) {
	failure := outcome.Error
	switch {
	case w.shared != nil:
	case failure != nil && failure.Cause != "":
		w.stop("every row would fail as this one did", failure)
	case failure == nil || failure.Retryable || failure.Kind == "dependency":
		w.alike = 0
	case wasTriedBefore:
	case failure.Kind == "auth":
		w.stop("every row is likely to fail as this one did", failure)
	default:
		w.countAlike(failure)
	}
}

func (w *faultWatch) countAlike(failure *event.Failure) {
	if failure.Message != w.lastMessage {
		w.lastMessage = failure.Message
		w.alike = 0
	}
	w.alike++
	if w.alike == maxAlikeFailures {
		w.stop(fmt.Sprintf("%d rows in a row failed alike", maxAlikeFailures), failure)
	}
}

func (w *faultWatch) stop(why string, failure *event.Failure) {
	w.shared = fmt.Errorf("the batch was stopped, since %s: %s. Then run it again to do the rest", why, failure.Message)
}
