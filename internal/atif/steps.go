package atif

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
)

const statusUnfinished event.Status = "unfinished"

// How far a call without a result got.
const (
	openNotStarted = "not_started"
	openStarted    = "started"
	openWaiting    = "waiting_for_approval"
)

// builder folds the records of a journal into steps.
type builder struct {
	trajectory *Trajectory
	imageDir   string

	// agent and model are those that hold the conversation.
	agent string
	model string
	// reply is the latest step that has calls.
	reply *step
	// unclaimed are the agent's own usage records that no step has yet.
	unclaimed []*journal.Record
	// spenders are the sessions below this one that have got a reply.
	spenders []string
}

func (b *builder) apply(record *journal.Record) error {
	turns := &b.trajectory.Extra.Turns
	switch record.Type {
	case journal.TypeSession:
		b.trajectory.Agent.Model = record.Model
	case journal.TypePrompt:
		b.addPrompt(record)
	case journal.TypeTurn:
		b.claimLeftovers("discarded")
		*turns = append(*turns, &turn{Status: statusUnfinished})
		b.agent = record.Agent
		b.model = record.Model
	case journal.TypeHandoff:
		b.agent = record.Agent
		b.model = record.Model
	case journal.TypeUsage:
		if record.From == "" {
			b.unclaimed = append(b.unclaimed, record)
		} else if !slices.Contains(b.spenders, record.From) {
			b.spenders = append(b.spenders, record.From)
		}
	case journal.TypeMessage:
		return b.addMessage(record)
	case journal.TypeCall:
		b.noteStart(record.Call)
	case journal.TypeResult:
		return b.addResult(record)
	case journal.TypePause:
		for _, id := range record.Open {
			if _, outcome := b.find(id); outcome != nil {
				outcome.Extra.Open = openWaiting
			}
		}
	case journal.TypeCompact:
		b.addCompaction(record)
	case journal.TypeResume:
		b.setStatus(statusUnfinished, "")
	case journal.TypeEnd:
		b.claimLeftovers("discarded")
		b.setStatus(record.Status, record.StopReason)
	case journal.TypeUndo:
		if record.Undone > 0 && record.Undone <= len(*turns) {
			(*turns)[record.Undone-1].Undone = true
		}
	}
	return nil
}

func (b *builder) setStatus(status event.Status, reason event.Reason) {
	if turns := b.trajectory.Extra.Turns; len(turns) > 0 {
		turns[len(turns)-1].Status = status
		turns[len(turns)-1].StopReason = reason
	}
}

func (b *builder) addStep(source string, at time.Time, message content) *step {
	next := &step{
		ID:      len(b.trajectory.Steps) + 1,
		Time:    at,
		Source:  source,
		Message: message,
		Extra:   stepExtra{Turn: len(b.trajectory.Extra.Turns)},
	}
	b.trajectory.Steps = append(b.trajectory.Steps, next)
	return next
}

// addPrompt adds a system prompt, and those of its tools that no earlier one had.
func (b *builder) addPrompt(record *journal.Record) {
	b.addStep(fromSystem, record.Time, plain(record.System)).Extra.Kind = "prompt"
	defined := &b.trajectory.Agent.Tools
	for _, tool := range record.Tools {
		if !slices.ContainsFunc(*defined, func(known toolDefinition) bool { return known.Function.Name == tool.Name }) {
			*defined = append(*defined, toolDefinition{
				Type:     "function",
				Function: function{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema},
			})
		}
	}
}

func (b *builder) addMessage(record *journal.Record) error {
	message := record.Message
	said, err := contentOf(message.Parts, b.imageDir)
	if err != nil {
		return err
	}
	switch {
	case message.Role == llm.Assistant:
		b.addCalls(b.addReply(record.Time, said), message)
	case message.Kind == llm.KindRequest:
		b.addStep(fromUser, record.Time, said)
	default: // The model gets bamboo's own remarks in the user's place.
		b.addStep(fromSystem, record.Time, said).Extra.Kind = string(message.Kind)
	}
	return nil
}

// addReply adds a step of the agent's, which takes what has been spent since the last, on retries too.
func (b *builder) addReply(at time.Time, said content) *step {
	reply := b.addStep(fromAgent, at, said)
	reply.Extra.Agent = b.agent
	var spent journal.Spend
	for _, usage := range b.unclaimed {
		spent = spent.Plus(usage.Spend())
		b.model = cmp.Or(usage.Model, b.model)
	}
	reply.Model = b.model
	if len(b.unclaimed) > 0 {
		reply.Metrics = metricsOf(spent)
		reply.Requests = len(b.unclaimed)
	}
	b.unclaimed = nil
	return reply
}

// claimLeftovers gives an empty step to replies that were paid for but are not in the conversation.
func (b *builder) claimLeftovers(kind string) {
	if len(b.unclaimed) > 0 {
		b.addReply(b.unclaimed[len(b.unclaimed)-1].Time, nil).Extra.Kind = kind
	}
}

// addCalls also gives each call its place in the observation, so that the results are in the order of the calls.
func (b *builder) addCalls(reply *step, message *llm.Message) {
	reply.Reasoning = reasoningIn(message.Native)
	for _, made := range message.Calls {
		arguments := made.Input
		if !bytes.HasPrefix(arguments, []byte("{")) {
			arguments = json.RawMessage("{}")
		}
		reply.Calls = append(reply.Calls, &call{
			ID:        made.ID,
			Name:      made.Name,
			Arguments: arguments,
			Extra:     callExtra{Malformed: made.Malformed},
		})
		open := &result{CallID: made.ID, Extra: resultExtra{Open: openNotStarted}}
		reply.Observation.Results = append(reply.Observation.Results, open)
		b.reply = reply
	}
}

// find returns a call of the latest reply and its result, or nil for both.
func (b *builder) find(callID string) (*call, *result) {
	if b.reply != nil {
		for i, made := range b.reply.Calls {
			if made.ID == callID {
				return made, b.reply.Observation.Results[i]
			}
		}
	}
	return nil, nil
}

func (b *builder) noteStart(started *llm.Call) {
	made, outcome := b.find(started.ID)
	if made == nil {
		return
	}
	outcome.Extra.Open = openStarted
	if !bytes.Equal(started.Input, made.Arguments) {
		made.Extra.RanWith = started.Input
	}
}

func (b *builder) addResult(record *journal.Record) error {
	_, outcome := b.find(record.Result.CallID)
	if outcome == nil {
		return nil
	}
	after, err := contentOf(record.After, b.imageDir)
	outcome.Content = append(plain(record.Result.Text), after...)
	outcome.Extra = resultExtra{Ruling: record.Ruling, IsError: record.Result.IsError, Interrupted: record.Interrupted}
	outcome.ended = record.Time
	return err
}

// addCompaction marks the place, with the summary if there is one. The steps before it stay.
func (b *builder) addCompaction(record *journal.Record) {
	b.claimLeftovers("summary")
	said := plain("The conversation was compacted.")
	for _, message := range record.Messages {
		if message.Kind == llm.KindSummary {
			said = plain(message.Text())
		}
	}
	b.addStep(fromSystem, record.Time, said).Extra.Kind = "compaction"
}
