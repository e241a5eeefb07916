// Package compact makes a conversation smaller, in stages that each lose more than the last.
//
// Every stage keeps the user's requests word for word, and keeps or drops a call together with its
// result. The project's rules are in the system prompt, which no stage sees.
package compact

import (
	"context"
	"errors"
	"slices"

	"github.com/bamboo/bamboo/internal/llm"
)

// Job is a compaction under way. Sizes are estimated tokens of the messages alone.
type Job struct {
	// Original is the history as it was. Messages starts as a copy without reasoning, which is bound
	// to the history as it was. A stage may replace messages in it, and must not change them.
	Original, Messages []*llm.Message
	// Target is the size to reach, well under the limit so that compaction is rare.
	Target int
	// Limit is the size that will do if no more can be freed without a heavy loss.
	Limit int
	// Summarise asks the model to answer the last of the messages, with its tools switched off.
	Summarise func(context.Context, []*llm.Message) (string, error)
}

// Stage is one way of making room.
type Stage interface {
	Name() string
	// Compact shrinks job.Messages and reports whether that is enough. After an error the next stage is tried.
	Compact(ctx context.Context, job *Job) (enough bool, err error)
}

// Stages returns the standard pipeline.
func Stages() []Stage { return []Stage{Mask{}, Summary{}, Drop{}} }

// Run applies stages until one has done enough, and returns the names of those that ran.
func Run(ctx context.Context, stages []Stage, job *Job, warn func(stage string, err error)) (ran []string) {
	job.Messages = make([]*llm.Message, len(job.Original))
	for i, m := range job.Original {
		job.Messages[i] = m.Neutral()
	}
	for _, stage := range stages {
		enough, err := stage.Compact(ctx, job)
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			warn(stage.Name(), err)
		case enough:
			return append(ran, stage.Name())
		default:
			ran = append(ran, stage.Name())
		}
	}
	return ran
}

// Size estimates the tokens in messages.
func Size(messages []*llm.Message) int { return (&llm.Request{Messages: messages}).Tokens() }

// Requests returns the user's own messages.
func Requests(messages []*llm.Message) []*llm.Message {
	return slices.DeleteFunc(slices.Clone(messages), func(m *llm.Message) bool { return m.Kind != llm.KindRequest })
}

// recent returns where the part to keep begins: at a reply, so that no call is parted from its
// result, and as early as budget allows. The last reply is kept in any case.
func recent(messages []*llm.Message, budget int) int {
	start := len(messages)
	for i, m := range slices.Backward(messages) {
		if m.Kind != llm.KindRequest {
			budget -= m.Tokens()
		}
		if budget < 0 && start < len(messages) {
			break
		}
		if m.Role == llm.Assistant {
			start = i
		}
	}
	return start
}

// room is what the target leaves once the requests are counted.
func (j *Job) room() int { return max(j.Target-Size(Requests(j.Messages)), 0) }

// Check reports why a provider would refuse the messages as a conversation.
func Check(messages []*llm.Message) error {
	if len(messages) == 0 || slices.Contains(messages, nil) || messages[0].Role != llm.User || messages[len(messages)-1].Role != llm.User {
		return errors.New("the messages must start and end with the user's")
	}
	var calls []llm.Call
	for _, m := range messages {
		if !slices.EqualFunc(calls, m.Results, func(c llm.Call, r llm.Result) bool { return c.ID == r.CallID }) {
			return errors.New("a call has been parted from its result")
		}
		calls = m.Calls
	}
	return nil
}
