package flow

import (
	"fmt"
	"slices"
	"strings"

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
	case failure != nil && isOfAccountOrServer(failure):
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

// isOfAccountOrServer reports whether a failure has nothing to do with the row. It goes by the advice at the end of the
// message, since the kinds of failure are too coarse, and a result is all that comes back from a worker.
func isOfAccountOrServer(failure *event.Failure) bool {
	switch failure.Kind {
	case "auth": // A gateway's firewall may answer 403 to what one row says.
		return !strings.Contains(failure.Message, "HTTP 403")
	case "rate_limit", "provider":
		advice := []string{
			"; add credit or raise the spend limit",
			"; the server asks for a wait of",
			"; check the model's id",
			"; check that the server at",
			"set the provider's ca_file",
		}
		return slices.ContainsFunc(advice, func(words string) bool { return strings.Contains(failure.Message, words) })
	default:
		return false
	}
}
