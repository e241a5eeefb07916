package loop

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

const (
	warnAtRepeat = 3
	stopAtRepeat = 5
	recentCalls  = 64
)

// repeats notices a model that is going in circles. It counts how often each call has given the
// same result since the model last did or learnt anything new. So alternating calls are caught,
// and a test that fails the same way after each of several different edits is not.
type repeats struct {
	recent []exchange
	counts map[exchange]int
}

// exchange is the digest of a call and its result.
type exchange [sha256.Size]byte

func newExchange(call llm.Call, result llm.Result) exchange {
	// Decoding and encoding again puts the keys in order. The input is always an object.
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(call.Input, &arguments)
	return sha256.Sum256(fmt.Appendf(nil, "%q%s%q%s", call.Name, llm.JSON(arguments), call.Malformed, result.Text))
}

// note takes one round of calls, and returns a warning for the model or an error that ends the turn.
func (r *repeats) note(calls []llm.Call, results []llm.Result) (warning string, stop error) {
	toolOf := map[exchange]string{}
	for i, call := range calls {
		seen := newExchange(call, results[i])
		toolOf[seen] = call.Name
		if !slices.Contains(r.recent, seen) {
			r.noteProgress(seen)
		}
	}

	for seen, tool := range toolOf {
		r.counts[seen]++
		switch r.counts[seen] {
		case warnAtRepeat:
			warning = fmt.Sprintf("You have made the same %s call %d times with the same result. "+
				"Do something different, or give your answer; more repeats will end the run.", tool, warnAtRepeat)
		case stopAtRepeat:
			stop = &event.Stop{
				Reason: event.ReasonLoop,
				Message: fmt.Sprintf("stopped because the model made the same %s call %d times with the same result",
					tool, stopAtRepeat),
			}
		}
	}
	return warning, stop
}

// noteProgress starts the counts again, since something new has happened.
func (r *repeats) noteProgress(fresh exchange) {
	if len(r.recent) > recentCalls {
		r.recent = r.recent[1:]
	}
	r.recent = append(r.recent, fresh)
	r.counts = map[exchange]int{}
}
