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
	// Original is the history as it was.
	Original []*llm.Message
	// Messages starts as a copy of Original without reasoning, which is bound to the history as it was.
	// A stage may replace messages in it, but must not change a message.
	Messages []*llm.Message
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
func Stages() []Stage {
	return []Stage{Mask{}, Summary{}, Drop{}}
}

// Run applies stages until one has done enough, and returns the names of those that ran without an
// error. It returns nil if ctx ends first.
func Run(ctx context.Context, stages []Stage, job *Job, warn func(stage string, err error)) []string {
	job.Messages = make([]*llm.Message, len(job.Original))
	for i, message := range job.Original {
		job.Messages[i] = message.Neutral()
	}

	var ran []string
	for _, stage := range stages {
		enough, err := stage.Compact(ctx, job)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			warn(stage.Name(), err)
			continue
		}

		ran = append(ran, stage.Name())
		if enough {
			break
		}
	}
	return ran
}

// Size estimates the tokens in messages.
func Size(messages []*llm.Message) int {
	request := llm.Request{Messages: messages}
	return request.Tokens()
}

// Requests returns the user's own messages, in a new slice.
func Requests(messages []*llm.Message) []*llm.Message {
	var requests []*llm.Message
	for _, message := range messages {
		if message.Kind == llm.KindRequest {
			requests = append(requests, message)
		}
	}
	return requests
}

// Check reports why a provider would refuse the messages as a conversation.
func Check(messages []*llm.Message) error {
	if slices.Contains(messages, nil) || !startsAndEndsWithUser(messages) {
		return errors.New("the messages must start and end with the user's")
	}

	answers := func(call llm.Call, result llm.Result) bool { return call.ID == result.CallID }
	var pending []llm.Call
	for _, message := range messages {
		if !slices.EqualFunc(pending, message.Results, answers) {
			return errors.New("a call has been parted from its result")
		}
		pending = message.Calls
	}
	return nil
}

func startsAndEndsWithUser(messages []*llm.Message) bool {
	if len(messages) == 0 {
		return false
	}
	return messages[0].Role == llm.User && messages[len(messages)-1].Role == llm.User
}

// room is what the target leaves once the requests are counted.
func (j *Job) room() int {
	return max(j.Target-Size(Requests(j.Messages)), 0)
}

// splitRecent divides the messages into an old part and a recent part, as large as the budget allows.
// The recent part starts at a reply, so that no call is parted from its result, and holds the last
// reply in any case. Requests are kept wherever they are, so they do not count against the budget.
func splitRecent(messages []*llm.Message, budget int) (old, recent []*llm.Message) {
	start := len(messages)
	for i, message := range slices.Backward(messages) {
		if message.Kind != llm.KindRequest {
			budget -= message.Tokens()
		}
		hasReply := start < len(messages)
		if budget < 0 && hasReply {
			break
		}
		if message.Role == llm.Assistant {
			start = i
		}
	}
	return messages[:start], messages[start:]
}
