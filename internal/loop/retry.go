package loop

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

const (
	// DefaultRetryWait is for [Requester.RetryWait].
	DefaultRetryWait = 5 * time.Minute

	firstDelay = 500 * time.Millisecond
	maxDelay   = 30 * time.Second
	// coldRetries applies to a server that has never been reached, which is more likely wrong than down.
	coldRetries = 2
	// maxUselessReplies is low because such replies arrive whole, and are paid for.
	maxUselessReplies = 2
)

// attempts counts the tries at one request on one model.
type attempts struct {
	made int
	// Of those made, adapted were followed by a workaround, and so use up no retry.
	adapted  int
	useless  int
	badCalls int
}

func (a *attempts) note(failure *llm.Error, arrivedWhole bool) {
	a.made++
	if arrivedWhole {
		a.useless++
	}
	if failure.Fault == llm.FaultBadCall {
		a.badCalls++
	}
}

// prepareRetry adapts to a failure and returns the pause before the next attempt, or an error if there is to be none.
func (r *Requester) prepareRetry(refused *llm.Request, failure *llm.Error, tries *attempts) (time.Duration, error) {
	model := r.Model()
	anotherMayDo := failure.Retryable || failure.IsAboutAccount()
	mayBlameImage := refused.HasNewImage() || !r.reached // An old image may be one that this server has never taken.

	switch {
	case r.adapter.Try(refused, failure):
		tries.adapted++
		return 0, nil

	case r.mayRetry(failure, *tries):
		delay := backOff(tries.made-tries.adapted, failure.RetryAfter)
		if failure.IsAboutAccount() {
			r.Throttle.pause(model.Name, delay)
		}
		return delay, nil

	case mayBlameImage && r.adapter.Guess(refused, failure):
		return 0, nil

	case anotherMayDo && len(r.Models) > 1:
		r.fallBack()
		*tries = attempts{}
		message := fmt.Sprintf("%s failed (%v), so %s takes over", model.Name, failure, r.Model().Name)
		r.Emit(event.Warning{Message: message})
		return 0, nil

	default:
		return 0, r.withAdvice(failure)
	}
}

func (r *Requester) mayRetry(failure *llm.Error, tries attempts) bool {
	// A quota that says when it is renewed is sat out, unless another model can do the work now.
	isRenewed := failure.Fault == llm.FaultQuota && failure.RetryAfter > 0 && len(r.Models) == 1
	if !failure.Retryable && !isRenewed || failure.RetryAfter > r.RetryWait {
		return false
	}
	retries := r.Retries
	if failure.Fault == llm.FaultUnreachable && !r.reached {
		retries = min(retries, coldRetries)
	}
	return tries.made-tries.adapted <= retries && tries.useless < maxUselessReplies && tries.badCalls <= maxBadCalls
}

// fallBack gives the rest of the run to the next model.
func (r *Requester) fallBack() {
	r.Models = r.Models[1:]
	r.adapter = llm.NewAdapter(r.Model())
	r.reached = false
}

// correct tells the model what was wrong with its reply, if the failure was that. The same request would most
// likely get the same reply.
func correct(q question, failure *llm.Error) error {
	var problem string
	switch {
	case q.purpose != forWork:
		return nil
	case failure.Fault == llm.FaultEmpty:
		problem = "Your reply arrived empty. "
	case failure.Fault == llm.FaultBadCall:
		problem = "Your reply had a malformed tool call, so nothing was run. "
	default:
		return nil
	}
	return q.history.Add(llm.Say(llm.User, problem+adviceOnLostCall(q.history.Tools)))
}

// backOff is the wait that the server asked for, if it did. Otherwise it doubles with each attempt, less up to
// a quarter so that many clients drift apart.
func backOff(attempt int, asked time.Duration) time.Duration {
	if asked > 0 {
		return asked
	}
	doublings := min(attempt-1, 10)
	delay := min(firstDelay<<doublings, maxDelay)
	return delay - rand.N(delay/4)
}

// withAdvice names the model in a failure, and adds what the user can do about it.
func (r *Requester) withAdvice(failure *llm.Error) error {
	model := r.Model()
	advice := model.Advice[failure.Fault]
	if failure.RetryAfter > r.RetryWait {
		failure.WaitIsTooLong = true
		advice = fmt.Sprintf("the server asks for a wait of %s, which is longer than --max-retry-wait",
			failure.RetryAfter.Round(time.Second))
	}
	if advice == "" {
		return fmt.Errorf("%s: %w", model.Name, failure)
	}
	return fmt.Errorf("%s: %w; %s", model.Name, failure, advice)
}
