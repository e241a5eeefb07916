package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

const summaryRequest = "The conversation so far is about to be replaced by your summary of it. Call no tools. " +
	"In under %d words, write what you will need to carry on: what has been done and learnt, " +
	"the files involved and their state, decisions and their reasons, what failed, and the next steps. " +
	"Keep exact names, paths, commands and error messages. The user's requests are kept, so do not repeat them."

const summaryHeading = "Earlier work was compacted. This is your summary of it; carry on with the latest request.\n\n"

// A summary is allowed an eighth of the limit, within these bounds.
const (
	minSummaryTokens = 100
	maxSummaryTokens = 4000
)

// Both of these are generous: the model is asked for fewer words than would fit, and its summary is cut
// only when it is far over.
const (
	tokensPerWord = 2
	bytesPerToken = 8
)

// Summary has the model write down what the older part of the conversation established.
type Summary struct {
	// Keep, if set, is the user's words on what matters. All of the conversation is then summarised.
	Keep string
}

// Name implements [Stage].
func (Summary) Name() string {
	return "summary"
}

// Compact implements [Stage].
func (s Summary) Compact(ctx context.Context, job *Job) (bool, error) {
	old, recent := splitRecent(job.Messages, job.room()/3)
	if s.Keep != "" {
		old, recent = job.Messages, nil
	}
	if !slices.ContainsFunc(old, isReply) {
		return false, nil
	}

	allowance := min(max(job.Limit/8, minSummaryTokens), maxSummaryTokens)
	request := fmt.Sprintf(summaryRequest, allowance/tokensPerWord)
	if s.Keep != "" {
		request += "\nThe user adds: " + s.Keep
	}
	summary, err := job.askForSummary(ctx, old, llm.Say(llm.User, request))
	if err != nil {
		return false, err
	}
	if strings.TrimSpace(summary) == "" {
		return false, errors.New("the model wrote no summary")
	}

	note := llm.Say(llm.User, summaryHeading+text.Abridge(summary, allowance*bytesPerToken))
	note.Kind = llm.KindSummary
	job.Messages = slices.Concat(Requests(old), []*llm.Message{note}, recent)
	return Size(job.Messages) <= job.Limit, nil
}

// askForSummary has the model summarise old, which is the start of j.Messages. The model is shown the
// same messages as they were before masking if those fit: they say more, and are in the provider's cache.
func (j *Job) askForSummary(ctx context.Context, old []*llm.Message, request *llm.Message) (string, error) {
	summarise := func(history []*llm.Message) (string, error) {
		return j.Summarise(ctx, append(slices.Clip(history), request))
	}

	// Once a stage has added or removed messages, the two histories no longer line up.
	if len(j.Original) != len(j.Messages) {
		return summarise(old)
	}
	unmasked := j.Original[:len(old)]
	if Size(unmasked) > j.Limit {
		return summarise(old)
	}

	// The size is only an estimate, so the provider may still refuse.
	summary, err := summarise(unmasked)
	if isOverflow(err) && Size(old) < Size(unmasked) {
		return summarise(old)
	}
	return summary, err
}

func isReply(message *llm.Message) bool {
	return message.Role == llm.Assistant
}

func isOverflow(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	return ok && failure.IsAboutSize()
}
