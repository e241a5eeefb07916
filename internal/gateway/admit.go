package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
)

// maxRefusals is how many different refusals are kept until they are taken. Any more are made all the same.
const maxRefusals = 20

var (
	// errUnasked is the answer to a question for which there is nobody.
	errUnasked = errors.New("nobody could be asked")
	// errUnanswered is the answer to one that the program or the call did not outlast.
	errUnanswered = errors.New("the user had not answered yet")
)

// Refusal is a connection that was not made.
type Refusal struct {
	Address string
	// Reason is the rule that refused it, or the person's answer.
	Reason string
	// Flag would allow it. It is empty if none would.
	Flag string
}

// Denied is the refusal as a result lists it.
func (r Refusal) Denied() event.Denied {
	return event.Denied{Name: policy.NetworkRule, Input: inputFor(r.Address), Rule: r.Reason, AllowFlag: r.Flag}
}

// Error is what the program that made the connection is told.
func (r Refusal) Error() string {
	return fmt.Sprintf("the sandbox refused a connection to %s (%s)", r.Address, r.Reason)
}

func inputFor(address string) []byte { return llm.JSON(map[string]string{"host": address}) }

// refusedTo is a refusal, and the address of the command that met it.
type refusedTo struct {
	refusal Refusal
	via     netip.Addr
}

// admit applies the policy to a connection, asking if it must.
func (g *Gateway) admit(ctx context.Context, request egress.Request) error {
	connection := policy.Connection{
		Address:    request.Address,
		Private:    request.Private,
		ToRegistry: sync.OnceValue(func() bool { return g.options.Registries.Includes(ctx, request.Address) }),
	}
	judgement := g.options.Policy.JudgeConnection(connection)
	if judgement.Verdict == policy.Allow {
		return nil
	}

	refusal := Refusal{Address: request.Address, Reason: judgement.Rule, Flag: judgement.Flag}
	if judgement.Verdict == policy.Ask {
		command := g.commandAt(request.Via)
		answer := g.ask(ctx, &Question{
			gateway:    g,
			command:    command,
			connection: connection,
			judgement:  judgement,
			answered:   make(chan error, 1),
		})
		switch {
		case answer == nil && ctx.Err() != nil:
			command.note("a program gave up on " + request.Address + " while the user was asked, who then allowed it")
			return nil
		case answer == nil:
			return nil
		case errors.Is(answer, errUnanswered):
			command.note("the user had not yet answered about " + request.Address + "; another try asks again")
			return answer
		case !errors.Is(answer, errUnasked):
			refusal.Reason = answer.Error()
		}
	}
	g.record(refusedTo{refusal: refusal, via: request.Via})
	return refusal
}

// commandAt returns the command that was given an address.
func (g *Gateway) commandAt(via netip.Addr) *Command {
	g.mu.Lock()
	defer g.mu.Unlock()
	if command := g.commands[via]; command != nil {
		return command
	}
	return g.others
}

// ask waits for the answer to a question, for as long as the program waits for its connection.
func (g *Gateway) ask(ctx context.Context, question *Question) error {
	if answer, settled := question.earlierAnswer(); settled {
		return answer
	}
	if g.options.Ask == nil || !question.command.attended {
		return errUnasked
	}
	select {
	case g.questions <- question:
		return <-question.answered
	case <-ctx.Done():
		return errUnanswered
	}
}

// Questions delivers the connections that wait for an approval. A question belongs to a call, so whoever waits
// for a command on behalf of one must take them too. Until then, they wait.
func (g *Gateway) Questions() <-chan *Question { return g.questions }

// Question is a connection that waits for an approval.
type Question struct {
	gateway    *Gateway
	command    *Command
	connection policy.Connection
	judgement  policy.Judgement
	answered   chan error
}

// Put asks the question as part of a call, and lets the connection go on or fail.
func (q *Question) Put(ctx context.Context, callID string) {
	// Programs open many connections at once, so this one may have been answered while it waited.
	answer, settled := q.earlierAnswer()
	if settled {
		q.answered <- answer
		return
	}
	answer = q.gateway.options.Ask(ctx, q.request(callID))
	if answer != nil && ctx.Err() != nil {
		q.answered <- errUnanswered
		return
	}
	q.remember(answer)
	q.answered <- answer
}

func (q *Question) request(callID string) event.PermissionRequest {
	request := event.PermissionRequest{
		ID:      callID,
		Name:    policy.NetworkRule,
		Input:   inputFor(q.connection.Address),
		Reason:  q.judgement.Rule,
		Preview: "Connect to " + q.connection.Address,
	}
	if q.command.line != "" {
		request.Preview += ", for:\n" + q.command.line
	}
	if !q.judgement.NeedsPerson {
		request.Always = q.judgement.Grants
	}
	return request
}

// remember keeps an approval for the run. A refusal, and any answer to an ask rule, holds for the one command.
func (q *Question) remember(answer error) {
	pattern := q.connection.Pattern()
	q.command.answers.Store(pattern, answer)
	if answer == nil && !q.judgement.NeedsPerson {
		q.gateway.approved.Store(pattern, true)
	}
}

func (q *Question) earlierAnswer() (answer error, settled bool) {
	pattern := q.connection.Pattern()
	if _, approved := q.gateway.approved.Load(pattern); approved && !q.judgement.NeedsPerson {
		return nil, true
	}
	stored, settled := q.command.answers.Load(pattern)
	answer, _ = stored.(error)
	return answer, settled
}

func (g *Gateway) record(refused refusedTo) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.refused) < maxRefusals && !slices.Contains(g.refused, refused) {
		g.refused = append(g.refused, refused)
	}
}

// TakeRefusals returns what has been refused since it was last called: to this command, and to programs that
// no other command answers for.
func (c *Command) TakeRefusals() []Refusal {
	g := c.gateway
	return g.takeRefusals(func(via netip.Addr) bool { return via == c.via || g.commands[via] == nil })
}

// TakeRefusals returns all that has been refused and not yet taken.
func (g *Gateway) TakeRefusals() []Refusal {
	return g.takeRefusals(func(netip.Addr) bool { return true })
}

func (g *Gateway) takeRefusals(wanted func(via netip.Addr) bool) []Refusal {
	g.mu.Lock()
	defer g.mu.Unlock()

	var taken []Refusal
	var left []refusedTo
	for _, refused := range g.refused {
		if wanted(refused.via) {
			taken = append(taken, refused.refusal)
		} else {
			left = append(left, refused)
		}
	}
	g.refused = left
	return taken
}
