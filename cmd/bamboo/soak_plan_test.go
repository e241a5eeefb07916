//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"syscall"
	"time"

	"github.com/bamboo/bamboo/internal/modeltest"
)

const (
	// soakRetries is how often a run of the soak retries a request that has failed.
	soakRetries = 2
	// soakSendBacks is how often in a row bamboo sends back a call written as text.
	soakSendBacks = 3
)

// soakPlan is all that will happen in one run, from which its outcome follows.
type soakPlan struct {
	model string
	// replies answer the requests in order. The last one ends the run.
	replies []soakReply
	outcome string

	// signal, unless it is zero, is sent signalDelay after the request that replies[signalAt] answers.
	signal      syscall.Signal
	signalAt    int
	signalDelay time.Duration
}

// soakReply is a reply, and what must come of it.
type soakReply struct {
	turn modeltest.Turn
	// errorKind is the kind of error that a run ends with if this reply uses up its retries. It is empty for a reply
	// that the provider delivers.
	errorKind string
	// isSentBack is true if it has a call written as text that must not run.
	isSentBack bool
	// logs is the line that its call adds to the file named log, if it has such a call and that runs.
	logs string
	// question is set if that call needs approval.
	question *soakQuestion
}

// soakQuestion is what becomes of a pause.
type soakQuestion struct {
	allow     bool
	kill      killPoint
	killDelay time.Duration
}

// killPoint is when bamboo is killed, around an approval. Some are named after the hook that holds it there.
type killPoint string

const (
	notKilled      killPoint = ""
	killedAtPause  killPoint = "onPause"
	killedAtAnswer killPoint = "preToolUse"
	killedInCall   killPoint = "call"
	killedAfterUse killPoint = "preModel"
	// killedAnyTime is killDelay after the answering process starts, or at its first request if that is sooner.
	killedAnyTime killPoint = "any time"
)

func newSoakPlan(seed int) soakPlan {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	plan := soakPlan{model: models[pick(random, modeltest.Protocols)]}

	kinds := []func(*rand.Rand, int) soakReply{randomFault, randomCalls, randomTextCall, randomBadText, randomQuestion}
	kind := pick(random, kinds)
	for n := range 1 + random.IntN(7) {
		if random.IntN(3) > 0 { // Runs of one kind are what use up the retries.
			kind = pick(random, kinds)
		}
		plan.replies = append(plan.replies, kind(random, n))
	}
	plan.end(random)

	plan.signal = pick(random, []syscall.Signal{
		0, 0, 0, 0, 0, 0, 0, 0, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL,
	})
	plan.signalAt = random.IntN(plan.firstStop() + 1)
	plan.signalDelay = time.Duration(random.IntN(20_000)) * time.Microsecond
	return plan
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

// end works out the outcome. It cuts the replies after one that must end the run, or else adds one that does.
func (p *soakPlan) end(random *rand.Rand) {
	faults := 0
	sentBack := 0
	for i, reply := range p.replies {
		switch {
		case reply.errorKind != "":
			faults++
		case reply.isSentBack:
			faults = 0
			sentBack++
		default:
			faults = 0
			sentBack = 0
		}

		if faults > soakRetries {
			p.outcome = "exit code 1, error: " + reply.errorKind
		}
		if sentBack > soakSendBacks {
			p.outcome = "exit code 1, error: provider"
		}
		if p.outcome != "" {
			p.replies = p.replies[:i+1]
			return
		}
	}

	last := modeltest.Turn{Text: "finished"}
	p.outcome = "exit code 0, ok: finished"
	if random.IntN(6) == 0 {
		last = modeltest.Turn{Calls: []modeltest.Call{{Name: "give_up", Args: `{"reason": "stuck"}`}}}
		p.outcome = "exit code 5, failed: stuck"
	}
	p.replies = append(p.replies, soakReply{turn: last})
}

// firstStop is the index of the reply at which the first process ends.
func (p soakPlan) firstStop() int {
	question := slices.IndexFunc(p.replies, func(reply soakReply) bool { return reply.question != nil })
	if question < 0 {
		return len(p.replies) - 1
	}
	return question
}

// idleTimeout is short only if a reply stalls. Otherwise a busy machine could add faults that are not in the plan.
func (p soakPlan) idleTimeout() string {
	if slices.ContainsFunc(p.replies, func(reply soakReply) bool { return reply.turn.Stall }) {
		return "2s"
	}
	return "5m"
}

// logging is a call that adds its number to the log.
func logging(n int) modeltest.Call { return shell(fmt.Sprintf("echo %d | tee -a log", n)).Calls[0] }

// randomFault is one of the provider's.
func randomFault(random *rand.Rand, n int) soakReply {
	const (
		invalidEvent = "event: message_start\ndata: {\"type\": [}\n\n"
		strayEvent   = `data: {"type":"content_block_delta","index":7,"delta":{},"choices":[null]}` + "\n\n\x00\xff"
	)
	calls := []modeltest.Call{logging(n)}
	return pick(random, []soakReply{
		{errorKind: "rate_limit", turn: modeltest.Turn{Status: http.StatusTooManyRequests}},
		{errorKind: "provider", turn: modeltest.Turn{Status: 500 + random.IntN(4)}},
		{errorKind: "provider", turn: modeltest.Turn{Status: 529, Body: "<html>overloaded"}},
		{errorKind: "provider", turn: modeltest.Turn{Text: "half", Calls: calls, Cut: true}},
		{errorKind: "provider", turn: modeltest.Turn{Calls: calls, AsText: "hermes", Cut: true}},
		{errorKind: "provider", turn: modeltest.Turn{Thinking: "hm", Text: "half", Cut: true, Stall: true}},
		{errorKind: "provider", turn: modeltest.Turn{Body: invalidEvent}},
		{errorKind: "provider", turn: modeltest.Turn{Body: strayEvent}},
	})
}

// randomCalls are native ones, which may fail.
func randomCalls(random *rand.Rand, n int) soakReply {
	background := shell(fmt.Sprintf("sleep 600 & echo %d", n)).Calls[0]
	truncated := modeltest.Call{Name: "shell", Args: `{"command": "tr`}
	unknown := modeltest.Call{Name: "nothing", Args: fmt.Sprintf(`{"n": %d}`, n)}
	serverCrash := modeltest.Call{Name: "mcp__fake__crash", Args: "{}"}
	serverEcho := modeltest.Call{Name: "mcp__fake__echo", Args: fmt.Sprintf(`{"a": %d}`, n)}
	line := fmt.Sprint(n)
	return pick(random, []soakReply{
		{turn: modeltest.Turn{Calls: []modeltest.Call{truncated, unknown}}},
		{turn: modeltest.Turn{Calls: []modeltest.Call{serverEcho}}},
		{logs: line, turn: modeltest.Turn{Calls: []modeltest.Call{serverCrash, logging(n)}}},
		{logs: line, turn: modeltest.Turn{Thinking: "next", Calls: []modeltest.Call{logging(n), background}}},
		{logs: line, turn: modeltest.Turn{Calls: []modeltest.Call{logging(n)}}},
	})
}

// randomTextCall is one that must be recovered.
func randomTextCall(random *rand.Rand, n int) soakReply {
	turn := modeltest.Turn{Calls: []modeltest.Call{logging(n)}, AsText: pick(random, modeltest.TextForms())}
	return soakReply{logs: fmt.Sprint(n), turn: turn}
}

// randomBadText is a reply that plainly means to call, and must be sent back.
func randomBadText(random *rand.Rand, n int) soakReply {
	asJSON := modeltest.TextForm("json").Write([]modeltest.Call{logging(n)})
	return soakReply{isSentBack: true, turn: pick(random, []modeltest.Turn{
		{Text: "I will run this now:\n```json\n" + asJSON + "\n```"},
		{Text: `<tool_call>{"name": "shell", "arguments": {"command": </tool_call>`},
		{Calls: []modeltest.Call{logging(n), {Name: "nothing"}}, AsText: "hermes"},
	})}
}

// randomQuestion has a call that needs approval, perhaps written as text or beside one that does not.
func randomQuestion(random *rand.Rand, n int) soakReply {
	question := &soakQuestion{
		allow: random.IntN(4) > 0,
		kill: pick(random, []killPoint{
			notKilled, notKilled, killedAtPause, killedAtAnswer, killedInCall, killedAfterUse, killedAnyTime,
		}),
		killDelay: time.Duration(random.IntN(80_000)) * time.Microsecond,
	}
	if !question.allow && question.kill == killedInCall {
		question.kill = notKilled
	}

	turn := shell(fmt.Sprintf("printf '%d\\n' >> log; sh hold.sh %s", n, killedInCall))
	switch random.IntN(3) {
	case 0:
		turn.AsText = pick(random, modeltest.TextForms())
	case 1:
		turn.Calls = append(turn.Calls, shell(fmt.Sprintf("echo beside %d", n)).Calls...)
	}
	return soakReply{turn: turn, logs: fmt.Sprint(n), question: question}
}
