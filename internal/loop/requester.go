package loop

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

const (
	firstDelay = 500 * time.Millisecond
	maxDelay   = 30 * time.Second
	// maxRetryAfter is the longest wait that a server may ask for. Past it the request fails.
	maxRetryAfter = 5 * time.Minute
	// coldRetries applies to a server that has never been reached, which is more likely wrong than down.
	coldRetries = 2
	// maxUselessReplies is low because such replies arrive whole, and are paid for.
	maxUselessReplies = 2
	// minReplyRoom is the least output cap sent, however full the window looks.
	minReplyRoom = 512
)

// purpose is what a reply is wanted for. Tools are switched off for all but work.
type purpose int

const (
	forWork purpose = iota
	forClosingAnswer
	forSummary // which is not shown
)

// question is what a reply is asked for.
type question struct {
	history *History
	purpose purpose
	// answerSoFar is the text that the reply is to continue, if the last was cut off.
	answerSoFar string
}

// Requester gets usable replies out of unreliable providers.
type Requester struct {
	// Models is the model in use, then those that take over when its retries run out.
	Models  []*llm.Model
	Options llm.Options
	// MaxTokens caps one reply. It is zero for the model's own default.
	MaxTokens int
	Retries   int
	Budget    *Budget
	Throttle  *Throttle
	Emit      func(event.Body)
	// Recognises, if set, reports whether a call that was written as text is of a tool, by any of its names.
	Recognises func(llm.Call) bool
	// Verbatim takes the text of replies as text, whatever it holds. A recording's replies have been read before.
	Verbatim bool

	// reached is true once the model in use has replied.
	reached            bool
	warnedOfTruncation bool
}

// attempts counts the tries at one request on one model.
type attempts struct {
	made    int
	useless int
}

// Model returns the model in use.
func (r *Requester) Model() *llm.Model { return r.Models[0] }

// outputCap is the limit of one reply.
func (r *Requester) outputCap() int {
	model := r.Model()
	if r.MaxTokens == 0 {
		return model.OutputCap()
	}
	if !model.Assumed && model.MaxOutput > 0 {
		return min(r.MaxTokens, model.MaxOutput)
	}
	return r.MaxTokens
}

// request returns the model's reply to the history. A failed attempt leaves nothing behind but a word on what was
// wrong with the reply, if it was the reply: the whole request is sent again, after a pause, or to the next model.
func (r *Requester) request(ctx context.Context, q question) (*received, error) {
	var tries attempts
	for {
		if err := r.Throttle.wait(ctx, r.Model().Name); err != nil {
			return nil, err
		}
		if err := r.Budget.Check(ctx); err != nil {
			return nil, err
		}
		reply, err := r.attempt(ctx, q)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		failure, fromProvider := errors.AsType[*llm.Error](err)
		if !fromProvider {
			return reply, err
		}

		tries.made++
		if reply != nil {
			tries.useless++
		}
		delay, err := r.prepareRetry(failure, &tries)
		if err != nil {
			return nil, err
		}
		if err := r.Budget.Check(ctx); err != nil {
			return nil, err
		}
		if failure.Correction != "" && q.purpose == forWork {
			if err := q.history.Add(llm.Say(llm.User, failure.Correction)); err != nil {
				return nil, err
			}
		}
		r.Emit(event.Retry{
			Attempt: tries.made + 1,
			DelayMS: delay.Milliseconds(),
			Model:   r.Model().Name,
			Reason:  failure.Error(),
		})
		if err := Sleep(ctx, delay); err != nil {
			return nil, err
		}
	}
}

// prepareRetry adapts to a failure and returns the pause before the next attempt, or an error if there is to be none.
func (r *Requester) prepareRetry(failure *llm.Error, tries *attempts) (time.Duration, error) {
	model := r.Model()
	if failure.Fault == llm.FaultImages && !model.TextOnly {
		model.TextOnly = true
		r.Emit(event.Warning{Message: model.Name + " cannot see images, so they are left out"})
		return 0, nil
	}

	if r.mayRetry(failure, *tries) {
		delay := backOff(tries.made, failure.RetryAfter)
		if failure.Fault == llm.FaultRateLimit {
			r.Throttle.pause(model.Name, delay)
		}
		return delay, nil
	}

	anotherMayDo := failure.Retryable || failure.Fault == llm.FaultQuota
	if anotherMayDo && len(r.Models) > 1 {
		r.Models = r.Models[1:]
		r.reached = false
		*tries = attempts{}
		message := fmt.Sprintf("%s failed (%v), so %s takes over", model.Name, failure, r.Model().Name)
		r.Emit(event.Warning{Message: message})
		return 0, nil
	}
	return 0, withAdvice(model, failure)
}

func (r *Requester) mayRetry(failure *llm.Error, tries attempts) bool {
	if !failure.Retryable || failure.RetryAfter > maxRetryAfter {
		return false
	}
	retries := r.Retries
	if failure.Fault == llm.FaultUnreachable && !r.reached {
		retries = min(retries, coldRetries)
	}
	return tries.made <= retries && tries.useless < maxUselessReplies
}

// attempt makes one request. A reply that arrived whole but is of no use comes with an error.
func (r *Requester) attempt(ctx context.Context, q question) (*received, error) {
	promptTokens := q.history.Tokens()
	request := r.newRequest(q.history, promptTokens, q.purpose)
	arrival := r.newArrival(request, q)
	whole, err := r.Model().Client.Stream(ctx, request, arrival.add)
	if err != nil {
		return nil, err
	}
	if whole == nil || whole.Message == nil { // The client may be a Go program's own.
		return nil, errors.New("the model's client returned neither a message nor an error")
	}
	r.reached = true
	whole.Message.Role = llm.Assistant
	reply := arrival.finish(whole)
	r.count(q.history, whole, promptTokens)

	empty := len(reply.Message.Parts) == 0 && len(reply.Message.Calls) == 0 && reply.badCall == nil
	switch {
	case reply.Stop == llm.StopOverflow:
		return nil, &llm.Error{Fault: llm.FaultOverflow, Message: "the context window filled up during the reply"}
	case reply.Stop == llm.StopInvalid:
		return reply, &llm.Error{Message: "the provider could not keep the reply to its schema", Retryable: true}
	case reply.Stop == llm.StopEnd && empty:
		return reply, &llm.Error{
			Message:    "the model gave an empty reply",
			Retryable:  true,
			Correction: "Your reply arrived empty. " + adviceOnLostCall(request.Tools),
		}
	}
	return reply, nil
}

func (r *Requester) newRequest(history *History, promptTokens int, purpose purpose) *llm.Request {
	model := r.Model()
	request := &llm.Request{
		System:    history.System,
		Tools:     history.Tools,
		Messages:  history.Messages,
		NoTools:   purpose != forWork,
		TextOnly:  model.TextOnly,
		MaxTokens: r.outputCap(),
		Options:   r.Options,
	}
	if purpose == forSummary {
		request.Format = nil
	}
	if !model.Assumed { // Many servers refuse a cap that does not fit beside the prompt.
		room := max(model.ContextWindow-promptTokens, minReplyRoom)
		request.MaxTokens = min(request.MaxTokens, room)
	}
	return request
}

// count charges a reply to the budget, and notes the history's size. Estimate is what the prompt was thought to hold.
func (r *Requester) count(history *History, reply *llm.Reply, estimate int) {
	model := r.Model()
	used := event.Usage{Usage: reply.Usage, Model: model.Name}
	reported := reply.Usage.Prompt()
	switch {
	case reply.Free:
		history.setSize(history.Measured)
	case reported == 0:
		used.Estimated = true
		used.Input = estimate
		if used.Output == 0 {
			used.Output = reply.Message.Tokens()
		}
		history.setSize(estimate) // This spares each step from going over the whole history.
	case model.Truncates && reported < estimate/2 && estimate > model.ContextWindow/2:
		r.warnOfTruncation(reported, estimate)
	default:
		history.setSize(reported)
	}

	if model.Price != nil {
		used.CostUSD = new(model.Price.Cost(used.Usage, r.Options.Cache))
	}
	r.Budget.Charge(used.Usage, used.CostUSD)
	r.Emit(used)
}

func (r *Requester) warnOfTruncation(read, sent int) {
	if r.warnedOfTruncation {
		return
	}
	r.warnedOfTruncation = true
	message := fmt.Sprintf("the server read %d of about %d tokens and may have dropped the rest; "+
		"restart Ollama with OLLAMA_CONTEXT_LENGTH=64000 or more", read, sent)
	r.Emit(event.Warning{Message: message})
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
func withAdvice(model *llm.Model, failure *llm.Error) error {
	advice := model.Advice[failure.Fault]
	if failure.RetryAfter > maxRetryAfter {
		advice = "the server asks for a wait of " + failure.RetryAfter.Round(time.Second).String()
	}
	if advice == "" {
		return fmt.Errorf("%s: %w", model.Name, failure)
	}
	return fmt.Errorf("%s: %w; %s", model.Name, failure, advice)
}
