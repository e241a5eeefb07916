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
// same result since the model last did or learnt anything new, so alternating calls are caught,
// and a test that fails the same way after each of several different edits is not.
type repeats struct {
	recent []exchange
	counts map[exchange]int
}

type exchange [sha256.Size]byte

// note takes one round of calls, and returns a warning for the model or an error that ends the turn.
func (r *repeats) note(calls []llm.Call, results []llm.Result) (warning string, stop error) {
	round := map[exchange]string{}
	for i, call := range calls {
		var args map[string]json.RawMessage
		_ = json.Unmarshal(call.Input, &args) // only to put the keys in order
		e := exchange(sha256.Sum256(fmt.Appendf(nil, "%q%s%q%s", call.Name, llm.JSON(args), call.Malformed, results[i].Text)))
		round[e] = call.Name
		if !slices.Contains(r.recent, e) {
			r.recent, r.counts = append(r.recent[max(len(r.recent)-recentCalls, 0):], e), map[exchange]int{}
		}
	}
	for e, name := range round {
		switch r.counts[e]++; r.counts[e] {
		case warnAtRepeat:
			warning = fmt.Sprintf("You have made the same %s call %d times with the same result. Do something different, or give your answer; more repeats will end the run.", name, warnAtRepeat)
		case stopAtRepeat:
			stop = &event.Stop{Reason: event.ReasonLoop, Message: fmt.Sprintf("stopped because the model made the same %s call %d times with the same result", name, stopAtRepeat)}
		}
	}
	return warning, stop
}
