package loop

import (
	"cmp"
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
	// maxRetryAfter is the longest wait that a server may ask for; past it the request fails.
	maxRetryAfter = 5 * time.Minute
	// coldRetries applies to a server that has never been reached, which is more likely wrong than down.
	coldRetries = 2
	// minReplyRoom is the least output cap sent, however full the window looks.
	minReplyRoom = 512
)

// Purpose is what a reply is wanted for. Tools are switched off for all but work.
type Purpose int

// The purposes.
const (
	ForWork Purpose = iota
	ForAnswer
	ForSummary // which is not shown
)

// Asker gets usable replies out of unreliable providers.
type Asker struct {
	// Models is the model in use, then those that take over when its retries run out.
	Models    []*llm.Model
	Options   llm.Options
	MaxTokens int // zero for the model's own default
	Retries   int
	Budget    *Budget
	Throttle  *Throttle
	Emit      func(event.Body)

	reached, warnedOfCut bool
}

// Model returns the model in use.
func (a *Asker) Model() *llm.Model { return a.Models[0] }

// OutputCap is the limit of one reply.
func (a *Asker) OutputCap() int {
	m := a.Model()
	if a.MaxTokens > 0 && !m.Assumed && m.MaxOutput > 0 {
		return min(a.MaxTokens, m.MaxOutput)
	}
	return cmp.Or(a.MaxTokens, m.OutputCap())
}

// Ask returns the model's reply to the history. A failed attempt leaves nothing behind: the whole
// request is sent again, after a pause, or to the next model.
func (a *Asker) Ask(ctx context.Context, h *History, purpose Purpose) (*llm.Reply, error) {
	for attempt, duds := 1, 0; ; attempt++ {
		if err := cmp.Or(a.Throttle.wait(ctx, a.Model().Name), a.Budget.Check(ctx)); err != nil {
			return nil, err
		}
		reply, err := a.attempt(ctx, h, purpose)
		failure, ok := errors.AsType[*llm.Error](err)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if !ok {
			return reply, err
		}
		m, delay := a.Model(), time.Duration(0)
		if reply != nil { // complete but useless, and paid for
			duds++
		}
		switch {
		case failure.Fault == llm.FaultImages && !m.TextOnly:
			m.TextOnly = true
			a.Emit(event.Warning{Message: m.Name + " cannot see images, so they are left out"})
		case failure.Retryable && attempt <= a.retries(failure) && duds < 2 && failure.RetryAfter <= maxRetryAfter:
			if delay = backOff(attempt, failure.RetryAfter); failure.Fault == llm.FaultRateLimit {
				a.Throttle.pause(m.Name, delay)
			}
		case len(a.Models) > 1 && (failure.Retryable || failure.Fault == llm.FaultQuota):
			a.Models, attempt, duds, a.reached = a.Models[1:], 0, 0, false
			a.Emit(event.Warning{Message: fmt.Sprintf("%s failed (%v), so %s takes over", m.Name, failure, a.Model().Name)})
		default:
			return nil, advise(m, failure)
		}
		if err := a.Budget.Check(ctx); err != nil {
			return nil, err
		}
		a.Emit(event.Retry{Attempt: attempt + 1, DelayMS: delay.Milliseconds(), Model: a.Model().Name, Reason: failure.Error()})
		if err := Sleep(ctx, delay); err != nil {
			return nil, err
		}
	}
}

// attempt makes one request. A reply that arrived whole but is of no use comes with an error.
func (a *Asker) attempt(ctx context.Context, h *History, purpose Purpose) (*llm.Reply, error) {
	m, size := a.Model(), h.Tokens()
	req := &llm.Request{
		System: h.System, Tools: h.Tools, Messages: h.Messages,
		NoTools: purpose != ForWork, TextOnly: m.TextOnly, MaxTokens: a.OutputCap(), Options: a.Options,
	}
	if purpose == ForSummary {
		req.Format = nil
	}
	if !m.Assumed { // many servers refuse a cap that does not fit beside the prompt
		req.MaxTokens = min(req.MaxTokens, max(m.ContextWindow-size, minReplyRoom))
	}
	reply, err := m.Client.Stream(ctx, req, func(d llm.Delta) {
		switch {
		case purpose == ForSummary:
		case d.Thinking:
			a.Emit(event.ThinkingDelta{Text: d.Text})
		default:
			a.Emit(event.TextDelta{Text: d.Text})
		}
	})
	if err != nil {
		return nil, err
	}
	if reply == nil || reply.Message == nil { // from a client that is not bamboo's
		return nil, errors.New("the model's client returned neither a message nor an error")
	}
	a.reached, reply.Message.Role = true, llm.Assistant
	a.count(h, reply, size)
	switch {
	case reply.Stop == llm.StopOverflow:
		return nil, &llm.Error{Fault: llm.FaultOverflow, Message: "the context window filled up during the reply"}
	case reply.Stop == llm.StopInvalid:
		return reply, &llm.Error{Message: "the provider could not keep the reply to its schema", Retryable: true}
	case reply.Stop == llm.StopEnd && len(reply.Message.Parts)+len(reply.Message.Calls) == 0:
		return reply, &llm.Error{Message: "the model gave an empty reply", Retryable: true}
	}
	return reply, nil
}

// count charges a reply to the budget. Estimate is what the prompt was thought to hold.
func (a *Asker) count(h *History, reply *llm.Reply, estimate int) {
	m := a.Model()
	used := event.Usage{Usage: reply.Usage, Model: m.Name}
	switch prompt := reply.Usage.Prompt(); {
	case reply.Free:
		h.Counted = len(h.Messages)
	case prompt == 0:
		used.Input, used.Output, used.Estimated = estimate, cmp.Or(used.Output, reply.Message.Tokens()), true
		h.Measured, h.Counted = estimate, len(h.Messages) // so that no step goes over the whole history
	case m.Truncates && prompt < estimate/2 && estimate > m.ContextWindow/2:
		if !a.warnedOfCut {
			a.warnedOfCut = true
			a.Emit(event.Warning{Message: fmt.Sprintf("the server read %d of about %d tokens and may have dropped the rest; "+
				"restart Ollama with OLLAMA_CONTEXT_LENGTH=64000 or more", prompt, estimate)})
		}
	default:
		h.Measured, h.Counted = prompt, len(h.Messages)
	}
	if m.Price != nil {
		used.CostUSD = new(m.Price.Cost(used.Usage, a.Options.Cache))
	}
	a.Budget.Charge(used.Usage, used.CostUSD)
	a.Emit(used)
}

func (a *Asker) retries(failure *llm.Error) int {
	if failure.Fault == llm.FaultUnreachable && !a.reached {
		return min(a.Retries, coldRetries)
	}
	return a.Retries
}

// backOff doubles with each attempt, less up to a quarter so that many clients drift apart.
func backOff(attempt int, asked time.Duration) time.Duration {
	if asked > 0 {
		return asked
	}
	delay := min(firstDelay<<min(attempt-1, 10), maxDelay)
	return delay - rand.N(delay/4)
}

func advise(m *llm.Model, failure *llm.Error) error {
	advice := m.Advice[failure.Fault]
	if failure.RetryAfter > maxRetryAfter {
		advice = "the server asks for a wait of " + failure.RetryAfter.Round(time.Second).String()
	}
	if advice == "" {
		return fmt.Errorf("%s: %w", m.Name, failure)
	}
	return fmt.Errorf("%s: %w; %s", m.Name, failure, advice)
}
