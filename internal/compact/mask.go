package compact

import (
	"context"
	"slices"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// shortText is the size in bytes up to which a text costs little more than a note in its place would.
const shortText = 200

// Mask removes the output of old calls, and long arguments. The model still sees what it did and
// said, and can repeat a call.
type Mask struct{}

// Name implements [Stage].
func (Mask) Name() string {
	return "mask"
}

// Compact implements [Stage].
func (Mask) Compact(_ context.Context, job *Job) (bool, error) {
	old, _ := splitRecent(job.Messages, job.room()/2)
	shortenRounds(old, maskLongText)
	return Size(job.Messages) <= job.Target, nil
}

func maskLongText(s string) string {
	if len(s) <= shortText {
		return s
	}
	return text.Removed.With(text.Size(len(s)))
}

// shortenRounds puts a shortened copy in place of each message that has calls or results.
func shortenRounds(messages []*llm.Message, shorten func(string) string) {
	for i, message := range messages {
		if len(message.Calls) > 0 || len(message.Results) > 0 {
			messages[i] = shortenedCopy(message, shorten)
		}
	}
}

// shortenedCopy returns a copy of a message that has no images, and whose results and arguments have
// been through shorten.
func shortenedCopy(message *llm.Message, shorten func(string) string) *llm.Message {
	short := &llm.Message{
		Role:    message.Role,
		Results: slices.Clone(message.Results),
		Calls:   slices.Clone(message.Calls),
		Parts:   slices.Clone(message.Parts),
	}
	for i, result := range short.Results {
		short.Results[i].Text = shorten(result.Text)
	}
	for i, call := range short.Calls {
		short.Calls[i].Input = text.MapJSON(call.Input, shorten)
		short.Calls[i].Malformed = shorten(call.Malformed)
	}
	for i, part := range short.Parts {
		if part.Image != nil {
			short.Parts[i] = llm.Part{Text: text.ImageRemoved.With()}
		}
	}
	return short
}
