package compact

import (
	"context"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// abridgedRequest is the size in bytes to which [LightenRequests] cuts a text.
const abridgedRequest = 2000

// Cut returns the messages in about so many tokens, by the stages that need no model.
func Cut(messages []*llm.Message, tokens int) []*llm.Message {
	job := &Job{Original: messages, Target: tokens, Limit: tokens}
	Run(context.Background(), []Stage{Mask{}, Drop{}}, job, nil) // Neither stage waits or fails.
	return job.Messages
}

// LightenRequests is the last resort, for when what a provider refuses is in the user's own messages. All images are
// removed. A request that never got a reply, and that the user has since followed with another, loses its middle.
func LightenRequests(messages []*llm.Message) []*llm.Message {
	removeImage := func(*llm.Image) llm.Part { return llm.Part{Text: text.ImageRemoved.With()} }

	var lightened, unanswered []*llm.Message
	for _, message := range messages {
		light := message.WithImagesAs(removeImage)
		lightened = append(lightened, light)
		switch {
		case message.Kind == llm.KindRequest:
			unanswered = append(unanswered, light)
		case isReply(message), message.Kind == llm.KindSummary, message.Text() == droppedNote:
			unanswered = nil // Compaction leaves no reply after the old requests.
		}
	}

	for _, superseded := range unanswered[:max(len(unanswered)-1, 0)] {
		for i, part := range superseded.Parts {
			superseded.Parts[i].Text = cutMiddle(part.Text, abridgedRequest)
		}
	}
	return lightened
}
