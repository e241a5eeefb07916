package compact

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
)

const (
	maskedOutput = "[4 kB removed to save space]"
	wantHeading  = "summary: Earlier work was compacted. This is your summary of it; " +
		"carry on with the latest request.\n\n"
	wantDroppedNote = "Earlier steps were dropped to save space. " +
		"Look at the files to see how things stand, and carry on with the latest request."
)

// threeRounds returns a history in which each round takes 1,034 tokens, and each request 9.
func threeRounds() []*llm.Message {
	return []*llm.Message{
		request("one"),
		call("a"), result(4000, "a"),
		request("two"),
		call("b"), result(4000, "b"),
		call("c"), result(4000, "c"),
	}
}

func newJob(history []*llm.Message, target, limit int) *Job {
	return &Job{
		Original: history,
		Messages: slices.Clone(history),
		Target:   target,
		Limit:    limit,
	}
}

// checkEnough applies a stage that must not fail, and checks whether it says that it has done enough.
func checkEnough(t *testing.T, stage Stage, job *Job, want bool) {
	t.Helper()
	enough, err := stage.Compact(t.Context(), job)
	if err != nil {
		t.Fatalf("%s: %v", stage.Name(), err)
	}
	if enough != want {
		t.Errorf("%s did enough: %t, want %t (%d tokens are left)", stage.Name(), enough, want, Size(job.Messages))
	}
}

func TestMaskKeepsTheRoundsThatFitInHalfTheTarget(t *testing.T) {
	job := newJob(threeRounds(), 4200, 8400)
	checkEnough(t, Mask{}, job, true)
	checkOutline(t, job.Messages,
		"request: one", "call a", maskedOutput, "request: two", "call b", "4000 bytes", "call c", "4000 bytes")

	job = newJob(threeRounds(), 4100, 8200)
	checkEnough(t, Mask{}, job, true)
	checkOutline(t, job.Messages,
		"request: one", "call a", maskedOutput, "request: two", "call b", maskedOutput, "call c", "4000 bytes")
}

func TestMaskKeepsTheLastRoundEvenIfThatMissesTheTarget(t *testing.T) {
	job := newJob(threeRounds(), 100, 10_000)
	checkEnough(t, Mask{}, job, false)
	checkOutline(t, job.Messages,
		"request: one", "call a", maskedOutput, "request: two", "call b", maskedOutput, "call c", "4000 bytes")
}

func TestMaskRemovesOnlyLongOutputLongArgumentsAndImagesOfResults(t *testing.T) {
	short := strings.Repeat("s", 200)
	long := strings.Repeat("l", 201)
	const note = "[201 bytes removed to save space]"
	picture := llm.Part{Image: &llm.Image{MediaType: "image/png"}}

	// history fills in the places that masking changes.
	history := func(maskable string, resultImage llm.Part) []*llm.Message {
		return []*llm.Message{
			{Role: llm.User, Kind: llm.KindRequest, Parts: []llm.Part{{Text: long}, picture}},
			{
				Role:  llm.Assistant,
				Parts: []llm.Part{{Text: long}},
				Calls: []llm.Call{
					llm.NewCall("a", "write", `{"n":1.50,"short":"`+short+`","list":["`+maskable+`"]}`),
					{ID: "b", Name: "write", Input: []byte("{}"), Malformed: maskable},
				},
			},
			{
				Role:    llm.User,
				Results: []llm.Result{{CallID: "a", Text: short}, {CallID: "b", Text: maskable, IsError: true}},
				Parts:   []llm.Part{resultImage},
			},
			call("c"),
			result(4000, "c"),
		}
	}
	want := history(note, llm.Part{Text: "[image removed to save space]"})

	// A second pass must find nothing more to do.
	job := newJob(history(long, picture), 0, 0)
	for range 2 {
		checkEnough(t, Mask{}, job, false)
		if !reflect.DeepEqual(job.Messages, want) {
			t.Fatalf("got\n%s, want\n%s", llm.JSON(job.Messages), llm.JSON(want))
		}
	}
}

// fakeModel writes summaries. It fails once with each of its errors before it answers.
type fakeModel struct {
	summary  string
	failures []error
	// histories and prompts are what it was sent each time: all but the last message, and the last.
	histories [][]*llm.Message
	prompts   []string
}

func (m *fakeModel) summarise(_ context.Context, messages []*llm.Message) (string, error) {
	attempt := len(m.prompts)
	last := len(messages) - 1
	m.histories = append(m.histories, messages[:last])
	m.prompts = append(m.prompts, messages[last].Text())

	if attempt < len(m.failures) {
		return "", m.failures[attempt]
	}
	return m.summary, nil
}

func (m *fakeModel) checkAttempts(t *testing.T, want int) {
	t.Helper()
	if len(m.prompts) != want {
		t.Fatalf("the model was asked %d times, want %d", len(m.prompts), want)
	}
}

// maskedJob returns a job on [threeRounds] in which the first two rounds have been masked, to no avail.
func maskedJob(t *testing.T, limit int, model *fakeModel) *Job {
	t.Helper()
	job := newJob(threeRounds(), 500, limit)
	job.Summarise = model.summarise
	checkEnough(t, Mask{}, job, false)
	return job
}

var (
	unmaskedOldPart = []string{"request: one", "call a", "4000 bytes", "request: two", "call b", "4000 bytes"}
	maskedOldPart   = []string{"request: one", "call a", maskedOutput, "request: two", "call b", maskedOutput}
)

func TestSummaryTakesThePlaceOfOldRounds(t *testing.T) {
	model := &fakeModel{summary: "did a and b"}
	job := maskedJob(t, 4000, model)

	checkEnough(t, Summary{}, job, true)

	checkOutline(t, job.Messages, "request: one", "request: two", wantHeading+"did a and b", "call c", "4000 bytes")
	model.checkAttempts(t, 1)
	checkOutline(t, model.histories[0], unmaskedOldPart...)
}

func TestSummaryTakesInAnEarlierSummary(t *testing.T) {
	model := &fakeModel{summary: "newer"}
	history := []*llm.Message{
		request("one"), earlierSummary("older"),
		call("a"), result(4000, "a"),
		call("b"), result(4000, "b"),
	}
	job := newJob(history, 500, 4000)
	job.Summarise = model.summarise

	checkEnough(t, Summary{}, job, true)

	checkOutline(t, model.histories[0], "request: one", "summary: older", "call a", "4000 bytes")
	checkOutline(t, job.Messages, "request: one", wantHeading+"newer", "call b", "4000 bytes")
}

func TestSummaryIsNotEnoughOverTheLimit(t *testing.T) {
	checkEnough(t, Summary{}, maskedJob(t, 1000, &fakeModel{summary: "did a and b"}), false)
}

func TestSummaryIsOfTheMaskedHistoryIfTheOriginalIsTooLarge(t *testing.T) {
	model := &fakeModel{summary: "did a and b"}
	checkEnough(t, Summary{}, maskedJob(t, 2000, model), true)

	model.checkAttempts(t, 1)
	checkOutline(t, model.histories[0], maskedOldPart...)
}

func TestSummaryIsOfTheCurrentHistoryIfAStageHasRemovedMessages(t *testing.T) {
	model := &fakeModel{summary: "did b"}
	job := maskedJob(t, 4000, model)
	job.Messages = slices.Delete(job.Messages, 1, 3)

	checkEnough(t, Summary{}, job, true)
	checkOutline(t, model.histories[0], "request: one", "request: two", "call b", maskedOutput)
}

func TestSummaryTriesTheMaskedHistoryAfterAnOverflow(t *testing.T) {
	model := &fakeModel{summary: "did a and b", failures: []error{&llm.Error{Fault: llm.FaultOverflow}}}
	checkEnough(t, Summary{}, maskedJob(t, 4000, model), true)

	model.checkAttempts(t, 2)
	checkOutline(t, model.histories[0], unmaskedOldPart...)
	checkOutline(t, model.histories[1], maskedOldPart...)
}

func TestAFailedSummaryChangesNothing(t *testing.T) {
	overflow := &llm.Error{Fault: llm.FaultOverflow, Message: "too long"}
	cases := map[string]struct {
		model *fakeModel
		want  string
	}{
		"an error":                        {model: &fakeModel{failures: []error{errors.New("boom")}}, want: "boom"},
		"a blank summary":                 {model: &fakeModel{summary: " \n"}, want: "the model wrote no summary"},
		"an overflow with nothing masked": {model: &fakeModel{failures: []error{overflow}}, want: "too long"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			job := newJob(threeRounds(), 500, 4000)
			job.Summarise = c.model.summarise

			enough, err := Summary{}.Compact(t.Context(), job)

			if enough || err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %t and the error %v, want false and %q", enough, err, c.want)
			}
			c.model.checkAttempts(t, 1)
			checkOutline(t, job.Messages, outline(threeRounds())...)
		})
	}
}

func TestSummaryAsksNothingWithoutAnOldReply(t *testing.T) {
	model := &fakeModel{summary: "unwanted"}
	job := newJob([]*llm.Message{request("one"), call("a"), result(4000, "a")}, 100, 4000)
	job.Summarise = model.summarise

	checkEnough(t, Summary{}, job, false)

	model.checkAttempts(t, 0)
	checkOutline(t, job.Messages, "request: one", "call a", "4000 bytes")
}

func TestTheLengthOfASummaryFollowsTheLimit(t *testing.T) {
	cases := []struct {
		limit int
		words string
		bytes int
	}{
		{limit: 400, words: "under 50 words", bytes: 800},
		{limit: 4000, words: "under 250 words", bytes: 4000},
		{limit: 1_000_000, words: "under 2000 words", bytes: 32_000},
	}
	for _, c := range cases {
		model := &fakeModel{summary: "start" + strings.Repeat("x", 100_000) + "end"}
		job := maskedJob(t, c.limit, model)
		if _, err := (Summary{}).Compact(t.Context(), job); err != nil {
			t.Fatal(err)
		}

		if !strings.Contains(model.prompts[0], c.words) {
			t.Errorf("limit %d: the prompt is %q, want %q in it", c.limit, model.prompts[0], c.words)
		}
		summary := strings.TrimPrefix(outline(job.Messages)[2], wantHeading)
		if len(summary) != c.bytes {
			t.Errorf("limit %d: %d bytes of the summary were kept, want %d", c.limit, len(summary), c.bytes)
		}
		if !strings.HasPrefix(summary, "start") || !strings.HasSuffix(summary, "end") {
			t.Errorf("limit %d: the summary has lost one of its ends", c.limit)
		}
	}
}

func TestDropKeepsRequestsSummariesAndTheRoundsThatFit(t *testing.T) {
	history := slices.Insert(threeRounds(), 1, earlierSummary("so far"), llm.Say(llm.User, "a remark of bamboo's"))

	job := newJob(history, 3200, 6400)
	checkEnough(t, Drop{}, job, true)
	checkOutline(t, job.Messages,
		"request: one", "summary: so far", "request: two", wantDroppedNote,
		"call b", "4000 bytes", "call c", "4000 bytes")

	job = newJob(history, 3000, 6000)
	checkEnough(t, Drop{}, job, true)
	checkOutline(t, job.Messages,
		"request: one", "summary: so far", "request: two", wantDroppedNote, "call c", "4000 bytes")
}

func TestDropLeavesOneNoteHoweverOftenItRuns(t *testing.T) {
	job := newJob(threeRounds(), 1500, 3000)
	for range 2 {
		checkEnough(t, Drop{}, job, true)
		checkOutline(t, job.Messages, "request: one", "request: two", wantDroppedNote, "call c", "4000 bytes")
	}
}

func TestDropShortensTheLastRoundNoMoreThanItMust(t *testing.T) {
	job := newJob([]*llm.Message{request("one"), call("a"), result(100_000, "a")}, 1500, 3000)

	checkEnough(t, Drop{}, job, true)

	// This is the first of the sizes tried that comes under three quarters of the limit. Nothing has been
	// dropped, so there is no note.
	checkOutline(t, job.Messages, "request: one", "call a", "7990 bytes")
}

func TestDropFallsBackToTheRequestsAlone(t *testing.T) {
	rambling := llm.Say(llm.Assistant, strings.Repeat("x", 10_000))
	job := newJob([]*llm.Message{request("one"), earlierSummary("so far"), rambling, request("two")}, 100, 200)

	checkEnough(t, Drop{}, job, true)
	checkOutline(t, job.Messages, "request: one", "request: two", wantDroppedNote)
}

func TestDropKeepsARequestThatIsOverTheLimit(t *testing.T) {
	words := strings.Repeat("x", 10_000)
	job := newJob([]*llm.Message{request(words), call("a"), result(10, "a")}, 100, 200)

	checkEnough(t, Drop{}, job, false)
	checkOutline(t, job.Messages, "request: "+words, wantDroppedNote)
}
