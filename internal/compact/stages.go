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

// worthMasking is the size below which a text costs little more than the note that would replace it.
const worthMasking = 200

// Mask removes the output of old calls, and long arguments. The model still sees what it did and
// said, and can repeat a call.
type Mask struct{}

// Name implements [Stage].
func (Mask) Name() string { return "mask" }

// Compact implements [Stage].
func (Mask) Compact(_ context.Context, job *Job) (bool, error) {
	shorten(job.Messages[:recent(job.Messages, job.room()/2)], func(s string) string {
		if len(s) <= worthMasking {
			return s
		}
		return fmt.Sprintf("[%s removed to save space]", text.Size(len(s)))
	})
	return Size(job.Messages) <= job.Target, nil
}

// shorten replaces each message of a tool round with one whose results and arguments have been
// through cut, and that has no images.
func shorten(messages []*llm.Message, cut func(string) string) {
	for i, m := range messages {
		if len(m.Calls)+len(m.Results) == 0 {
			continue
		}
		short := &llm.Message{Role: m.Role, Results: slices.Clone(m.Results), Calls: slices.Clone(m.Calls), Parts: slices.Clone(m.Parts)}
		for j := range short.Results {
			short.Results[j].Text = cut(short.Results[j].Text)
		}
		for j, call := range short.Calls {
			short.Calls[j].Input, short.Calls[j].Malformed = text.MapJSON(call.Input, cut), cut(call.Malformed)
		}
		for j, p := range short.Parts {
			if p.Image != nil {
				short.Parts[j] = llm.Part{Text: "[image removed to save space]"}
			}
		}
		messages[i] = short
	}
}

// Summary has the model write down what the older part of the conversation established.
type Summary struct{}

const summaryRequest = `The conversation so far is about to be replaced by your summary of it. Call no tools. In under %d words, write what you will need to carry on: what has been done and learnt, the files involved and their state, decisions and their reasons, what failed, and the next steps. Keep exact names, paths, commands and error messages. The user's requests are kept, so do not repeat them.`

// Name implements [Stage].
func (Summary) Name() string { return "summary" }

// Compact implements [Stage].
func (Summary) Compact(ctx context.Context, job *Job) (bool, error) {
	cut := recent(job.Messages, job.room()/3)
	old := job.Messages[:cut]
	if !slices.ContainsFunc(old, func(m *llm.Message) bool { return m.Role == llm.Assistant }) {
		return false, nil
	}
	allowance := min(max(job.Limit/8, 100), 4000)
	request := llm.Say(llm.User, fmt.Sprintf(summaryRequest, allowance/2))
	// The unmasked history says more, and is in the provider's cache. It may not fit.
	source := old
	if len(job.Original) == len(job.Messages) && Size(job.Original[:cut]) <= job.Limit {
		source = job.Original[:cut]
	}
	summary, err := job.Summarise(ctx, append(slices.Clip(source), request))
	if e, ok := errors.AsType[*llm.Error](err); ok && e.Fault == llm.FaultOverflow && Size(source) > Size(old) {
		summary, err = job.Summarise(ctx, append(slices.Clip(old), request))
	}
	if err == nil && strings.TrimSpace(summary) == "" {
		err = errors.New("the model wrote no summary")
	}
	if err != nil {
		return false, err
	}
	note := llm.Say(llm.User, "Earlier work was compacted. This is your summary of it; carry on with the latest request.\n\n"+text.Abridge(summary, 8*allowance))
	note.Kind = llm.KindSummary
	job.Messages = slices.Concat(Requests(old), []*llm.Message{note}, job.Messages[cut:])
	return Size(job.Messages) <= job.Limit, nil
}

// Drop removes the oldest rounds and, if what is left is still too large, shortens that.
type Drop struct{}

const dropped = "Earlier steps were dropped to save space. Look at the files to see how things stand, and carry on with the latest request."

// Name implements [Stage].
func (Drop) Name() string { return "drop" }

// Compact implements [Stage].
func (Drop) Compact(_ context.Context, job *Job) (bool, error) {
	cut := recent(job.Messages, job.room()*2/3)
	kept := slices.DeleteFunc(slices.Clone(job.Messages[:cut]), func(m *llm.Message) bool { return m.Kind == "" })
	if len(kept) < cut {
		kept = append(kept, llm.Say(llm.User, dropped))
	}
	job.Messages = append(kept, job.Messages[cut:]...)
	for size := 64_000; Size(job.Messages) > max(job.Target, job.Limit*3/4) && size >= worthMasking; size /= 2 {
		shorten(job.Messages, func(s string) string { return text.Abridge(s, size) })
	}
	if Size(job.Messages) > job.Limit {
		job.Messages = append(Requests(job.Messages), llm.Say(llm.User, dropped))
	}
	return Size(job.Messages) <= job.Limit, nil
}
