package flow

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/event"
)

// maxAlikeFailures is how many rows may fail one after another in the same way before all are expected to.
const maxAlikeFailures = 20

// lastFailureField is where an ok result says how a later attempt at its row has failed.
const lastFailureField = "last_failure"

// failureClass is what failures have in common if they are alike. Their messages may differ, as by a request's id.
type failureClass struct {
	Kind       string `json:"kind"`
	HTTPStatus int    `json:"http_status,omitempty"`
}

// classOf returns the zero class if there is no failure.
func classOf(failure *event.Failure) failureClass {
	if failure == nil {
		return failureClass{}
	}
	return failureClass{Kind: failure.Kind, HTTPStatus: failure.HTTPStatus}
}

// classIn returns how the latest attempt failed that a line of results knows of.
func classIn(line []byte) failureClass {
	failure := gjson.Parse(cmp.Or(gjson.GetBytes(line, lastFailureField).Raw, gjson.GetBytes(line, "error").Raw))
	return failureClass{Kind: failure.Get("kind").Str, HTTPStatus: int(failure.Get("http_status").Int())}
}

// faultWatch looks for a fault that every row of a batch will share.
type faultWatch struct {
	// shared is the error with which the batch is to stop, or nil.
	shared error

	last  failureClass
	alike int // how many failures in a row have been of that class
}

// see takes the outcome of a row, and how the row had failed before. A doubtful fault does not count if it is the same
// again. Otherwise a few rows that are always refused would stop every later run before it came to the others.
func (w *faultWatch) see(outcome Outcome, before failureClass) {
	failure := outcome.Error
	switch {
	case w.shared != nil:
	case failure != nil && failure.Cause != "":
		w.stop("every row would fail as this one did", failure)
	case failure == nil || failure.Kind == "dependency":
		w.alike = 0
	case classOf(failure) == before:
	case failure.Kind == "auth":
		w.stop("every row is likely to fail as this one did", failure)
	default:
		w.countAlike(failure)
	}
}

func (w *faultWatch) countAlike(failure *event.Failure) {
	if class := classOf(failure); class != w.last {
		w.last = class
		w.alike = 0
	}
	w.alike++
	if w.alike == maxAlikeFailures {
		w.stop(fmt.Sprintf("%d rows in a row failed alike", maxAlikeFailures), failure)
	}
}

func (w *faultWatch) stop(why string, failure *event.Failure) {
	w.shared = fmt.Errorf("the batch was stopped, since %s: %s. Fix that, and run it again to do the rest",
		why, strings.TrimSuffix(failure.Message, "."))
}
