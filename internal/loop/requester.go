package loop

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/trace"
	"github.com/bamboo/bamboo/internal/watchdog"
)

// minReplyRoom is the least output cap sent, however full the window looks.
const minReplyRoom = 512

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
	// RetryWait is the longest wait that a server may ask for. Past it the request fails.
	RetryWait time.Duration
	Budget    *Budget
	Throttle  *Throttle
	Emit      func(event.Body)
	// Live has the progress of a long call reported as the model writes it.
	Live bool
	// Recognises, if set, reports whether a call that was written as text is of a tool, by any of its names.
	Recognises func(llm.Call) bool
	// Verbatim takes the text of replies as text, whatever it holds. A recording's replies have been read before.
	Verbatim bool
	// TraceFilter says what a trace may be told of a request's content.
	TraceFilter trace.Filter

	// adapter is for the model in use. It is nil until that is first asked.
	adapter *llm.Adapter
	// reached is true once the model in use has replied.
	reached            bool
	warnedOfTruncation bool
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
// wrong with the reply, if it was the reply: the whole request is sent again, adapted, after a pause, or to the next
// model.
func (r *Requester) request(ctx context.Context, q question) (*received, error) {
	if r.adapter == nil {
		r.adapter = llm.NewAdapter(r.Model())
	}
	defer func() { r.adapter.Discard() }()

	var tries attempts
	for {
		if err := r.Throttle.wait(ctx, r.Model().Name); err != nil {
			return nil, err
		}
		if err := r.Budget.Check(ctx); err != nil {
			return nil, err
		}
		request := r.newRequest(q)
		reply, err := r.tracedAttempt(ctx, q, request, tries.made+1)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		failure, fromProvider := errors.AsType[*llm.Error](err)
		if !fromProvider {
			return reply, err
		}
		if failure.Fault == llm.FaultSafety { // No other try, and no other model, may get around it.
			return refusedReply(failure), nil
		}

		tries.note(failure, reply != nil)
		delay, err := r.prepareRetry(request, failure, &tries)
		if err != nil {
			return nil, err
		}
		if err := r.Budget.Check(ctx); err != nil {
			return nil, err
		}
		if err := correct(q, failure); err != nil {
			return nil, err
		}
		r.Emit(event.Retry{
			Attempt: tries.made + 1,
			DelayMS: delay.Milliseconds(),
			Model:   r.Model().Name,
			Reason:  failure.Error(),
		})
		if err := watchdog.Sleep(ctx, delay); err != nil {
			return nil, err
		}
	}
}

// refusedReply is a provider's safety block, as if the model itself had refused.
func refusedReply(block *llm.Error) *received {
	return &received{Reply: &llm.Reply{
		Message: &llm.Message{Role: llm.Assistant},
		Stop:    llm.StopRefusal,
		Detail:  block.Message,
	}}
}

// tracedAttempt is [Requester.attempt] within a span. The number counts the attempts on one model, from 1.
func (r *Requester) tracedAttempt(
	ctx context.Context, q question, request *llm.Request, number int,
) (*received, error) {
	ctx, span := trace.StartChat(ctx, r.Model(), request, r.TraceFilter)
	span.SetInt("bamboo.request.attempt", number)
	if q.purpose == forSummary {
		span.SetString("bamboo.request.purpose", "compaction")
	}
	reply, err := r.attempt(ctx, q, request, span)
	span.EndChat(ctx, err)
	return reply, err
}

// attempt makes one request. A reply that arrived whole but is of no use comes with an error.
func (r *Requester) attempt(
	ctx context.Context, q question, request *llm.Request, span *trace.Span,
) (*received, error) {
	arrival := r.newArrival(request, q)
	whole, err := r.Model().Client.Stream(ctx, request, span.TimeFirstChunk(arrival.add))
	if err != nil {
		return nil, err
	}
	if whole == nil || whole.Message == nil { // The client may be a Go program's own.
		return nil, errors.New("the model's client returned neither a message nor an error")
	}
	r.reached = true
	whole.Message.Role = llm.Assistant
	reply := arrival.finish(whole)
	span.SetReply(reply.Reply)
	for _, warning := range r.adapter.Keep() {
		r.Emit(event.Warning{Message: r.Model().Name + " " + warning})
	}
	if err := r.count(q.history, whole, span); err != nil {
		return nil, err
	}

	empty := len(reply.Message.Parts) == 0 && len(reply.Message.Calls) == 0 && reply.badCall == nil
	switch {
	case reply.Stop == llm.StopOverflow:
		return nil, &llm.Error{Fault: llm.FaultOverflow, Message: "the context window filled up during the reply"}
	case reply.Stop == llm.StopInvalid:
		return reply, &llm.Error{Message: "the provider could not keep the reply to its schema", Retryable: true}
	case reply.Stop == llm.StopBadCall:
		return nil, &llm.Error{Fault: llm.FaultBadCall, Message: "the model made a malformed call", Retryable: true}
	case reply.Stop == llm.StopEnd && empty:
		return reply, &llm.Error{Fault: llm.FaultEmpty, Message: "the model gave an empty reply", Retryable: true}
	}
	return reply, nil
}

func (r *Requester) newRequest(q question) *llm.Request {
	history := q.history
	model := r.Model()
	request := &llm.Request{
		System:    history.System,
		Tools:     history.Tools,
		Messages:  history.Messages,
		NoTools:   q.purpose != forWork,
		TextOnly:  model.TextOnly,
		MaxTokens: r.outputCap(),
		Options:   r.Options,
	}
	if q.purpose == forSummary {
		request.Format = nil
	}
	if !model.Assumed { // Many servers refuse a cap that does not fit beside the prompt.
		room := max(model.ContextWindow-history.Tokens(), minReplyRoom)
		request.MaxTokens = min(request.MaxTokens, room)
	}
	r.adapter.Fit(request)
	return request
}

// count charges a reply to the budget, and notes the history's size.
func (r *Requester) count(history *History, reply *llm.Reply, span *trace.Span) error {
	model := r.Model()
	estimate := history.Tokens()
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

	used.CostUSD = model.CostOf(used.Usage, r.Options.Cache, reply.CostUSD)
	r.Budget.Charge(used.Usage, used.CostUSD)
	span.SetUsage(used.Usage, used.CostUSD)
	r.Emit(used)
	if used.CostUSD == nil && r.Budget.LimitsCost() {
		return &event.Stop{
			Reason: event.ReasonCost,
			Message: fmt.Sprintf("stopped because %s did not say what its reply cost, so the limit cannot be kept; "+
				"set models.%[1]s.price in a profile", model.Name),
		}
	}
	return nil
}

func (r *Requester) warnOfTruncation(read, sent int) {
	if r.warnedOfTruncation {
		return
	}
	r.warnedOfTruncation = true
	message := fmt.Sprintf("the server read %d of about %d tokens and may have dropped the rest; "+
		"upgrade Ollama, or restart it with OLLAMA_CONTEXT_LENGTH=64000 or more", read, sent)
	r.Emit(event.Warning{Message: message})
}
