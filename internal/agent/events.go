package agent

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
)

// maxCallOutput is how much of each call's output a result repeats.
const maxCallOutput = 2000

// eventStream passes a conversation's events to its front end, one at a time, from any goroutine.
type eventStream struct {
	sink    event.Sink
	secrets *secret.Set

	mu sync.Mutex
	// tally is that of the latest turn, and nil before the first.
	tally *tally
}

func (s *eventStream) emit(agent string, body event.Body) {
	s.send(event.Event{Agent: agent, Body: body})
}

func (s *eventStream) send(e event.Event) {
	// These two may quote a server's error, which may quote a key.
	switch body := e.Body.(type) {
	case event.Warning:
		body.Message = s.secrets.Hide(body.Message)
		e.Body = body
	case event.Retry:
		body.Reason = s.secrets.Hide(body.Reason)
		e.Body = body
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tally != nil {
		s.tally.note(e)
	}
	s.sink(e)
}

// startTally begins to gather what the next result will report.
func (s *eventStream) startTally(omitCalls bool) *tally {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tally = &tally{omitCalls: omitCalls, calls: []event.ToolCall{}, denied: []event.Denied{}}
	return s.tally
}

// setJudging says whether the calls from now on are a judge's, which are no part of the work that it judges.
func (s *eventStream) setJudging(judging bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tally.judging = judging
}

func (a *Agent) emit(body event.Body) { a.events.emit(a.role.config.Name, body) }

// Warn tells the user of something that does not end the run.
func (a *Agent) Warn(message string) { a.emit(event.Warning{Message: message}) }

// forward is the sink of a sub-agent.
func (a *Agent) forward(e event.Event) {
	if _, opens := e.Body.(event.RunStart); opens {
		return // A reader would take it for the start of its own turn.
	}
	e.Caller = cmp.Or(e.Caller, a.role.config.Name)
	a.events.send(e)
}

// forwardFrom is [Agent.forward] for the sub-agent that a call has started.
func (a *Agent) forwardFrom(callID string) event.Sink {
	return func(e event.Event) {
		e.ParentCall = cmp.Or(e.ParentCall, callID)
		a.forward(e)
	}
}

// emitFromLoop holds back text that a hook of the role's has yet to see, so that a front end may show every
// piece that reaches it. A reply then comes as one piece after the postModel hooks, and one that could be
// the answer waits for the decide hooks, at the end of the turn. The record of each whole reply goes out at once.
func (a *Agent) emitFromLoop(r *role, body event.Body) {
	judgesAnswer := r.hooks().HasDecidingHook(hooks.Decide)
	holdsText := judgesAnswer || r.hooks().HasDecidingHook(hooks.PostModel)

	switch body := body.(type) {
	case event.Usage:
		a.recordUsage(body)
	case event.TextDelta:
		if holdsText {
			return
		}
	case event.Message:
		workFollows := a.turn.steps.Planning && !a.onlyLooks()
		couldBeAnswer := len(body.Calls) == 0 && !workFollows
		a.turn.answerHeld = judgesAnswer && couldBeAnswer
		if holdsText && !a.turn.answerHeld && body.Text != "" {
			a.events.emit(r.config.Name, event.TextDelta{Text: body.Text})
		}
	}
	a.events.emit(r.config.Name, body)
}

// releaseAnswer sends an answer that was held back, as the checks have left it.
func (a *Agent) releaseAnswer() {
	answer := a.turn.steps.Answer
	if a.turn.answerHeld && answer != "" {
		a.emit(event.TextDelta{Text: answer})
	}
}

// tally gathers what a result reports from the events of a turn.
type tally struct {
	omitCalls bool
	// calls are in call order, whatever order they end in. Those of sub-agents are left out.
	calls []event.ToolCall
	// denied includes the calls of sub-agents, and unanswered is the part that nobody could be asked about.
	denied     []event.Denied
	unanswered []event.Denied
	// log leaves out the calls that are made while judging is true.
	log     callLog
	judging bool
}

func (t *tally) note(e event.Event) {
	listed := e.Caller == "" && !t.omitCalls
	switch body := e.Body.(type) {
	case event.ToolStart:
		if listed {
			t.calls = append(t.calls, event.ToolCall{ID: body.ID})
		}
	case event.ToolEnd:
		t.noteDenial(body)
		if !t.judging {
			t.log.add(e, body)
		}
		if listed {
			t.noteResult(body.ToolCall)
		}
	case event.ConnectionRefused:
		t.noteRefusal(body.Denied)
	}
}

// noteRefusal lists a host once, however many commands have tried it.
func (t *tally) noteRefusal(refused event.Denied) {
	isSame := func(listed event.Denied) bool {
		return listed.Name == refused.Name && bytes.Equal(listed.Input, refused.Input)
	}
	if !slices.ContainsFunc(t.denied, isSame) {
		t.denied = append(t.denied, refused)
	}
}

func (t *tally) noteDenial(end event.ToolEnd) {
	if !end.Denied() {
		return
	}
	denied := event.Denied{Name: end.Name, Input: end.Input, Rule: end.Rule, AllowFlag: end.AllowFlag}
	t.denied = append(t.denied, denied)
	if end.Decision == event.Unanswered {
		t.unanswered = append(t.unanswered, denied)
	}
}

func (t *tally) noteResult(ended event.ToolCall) {
	ended.Output = text.Abridge(ended.Output, maxCallOutput)
	for i, call := range slices.Backward(t.calls) { // Some servers use the same ids in every reply.
		if call.ID == ended.ID {
			t.calls[i] = ended
			return
		}
	}
}
