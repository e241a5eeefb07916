package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
)

func request(words string) *llm.Message {
	message := llm.Say(llm.User, words)
	message.Kind = llm.KindRequest
	return message
}

func earlierSummary(words string) *llm.Message {
	message := llm.Say(llm.User, words)
	message.Kind = llm.KindSummary
	return message
}

// call returns a reply that makes one call for each ID.
func call(ids ...string) *llm.Message {
	message := &llm.Message{Role: llm.Assistant}
	for _, id := range ids {
		message.Calls = append(message.Calls, llm.NewCall(id, "tool", "{}"))
	}
	return message
}

// result returns the message that answers each ID with output of the given size in bytes.
func result(size int, ids ...string) *llm.Message {
	message := &llm.Message{Role: llm.User}
	for _, id := range ids {
		message.Results = append(message.Results, llm.Result{CallID: id, Text: strings.Repeat("x", size)})
	}
	return message
}

// outline gives a line for each message. A result is shown by its size, unless it is a note in brackets.
func outline(messages []*llm.Message) []string {
	var lines []string
	for _, message := range messages {
		switch {
		case len(message.Calls) > 0:
			lines = append(lines, "call "+message.Calls[0].ID)
		case len(message.Results) > 0 && strings.HasPrefix(message.Results[0].Text, "["):
			lines = append(lines, message.Results[0].Text)
		case len(message.Results) > 0:
			lines = append(lines, fmt.Sprintf("%d bytes", len(message.Results[0].Text)))
		case message.Kind != "":
			lines = append(lines, string(message.Kind)+": "+message.Text())
		default:
			lines = append(lines, message.Text())
		}
	}
	return lines
}

func checkOutline(t *testing.T, messages []*llm.Message, want ...string) {
	t.Helper()
	if got := outline(messages); !slices.Equal(got, want) {
		t.Errorf("the messages are\n%q, want\n%q", got, want)
	}
}

// fakeStage gives a fixed answer, after calling its action if it has one.
type fakeStage struct {
	name   string
	enough bool
	err    error
	action func()
}

func (s fakeStage) Name() string {
	return s.name
}

func (s fakeStage) Compact(context.Context, *Job) (bool, error) {
	if s.action != nil {
		s.action()
	}
	return s.enough, s.err
}

// runStages runs a job, and returns the names of the stages that ran and the warnings about the others.
func runStages(ctx context.Context, job *Job, stages ...Stage) (ran, warnings []string) {
	ran = Run(ctx, stages, job, func(stage string, err error) {
		warnings = append(warnings, stage+": "+err.Error())
	})
	return ran, warnings
}

func TestTheStandardStagesGoFromTheLeastLossToTheMost(t *testing.T) {
	var names []string
	for _, stage := range Stages() {
		names = append(names, stage.Name())
	}
	if want := []string{"mask", "summary", "drop"}; !slices.Equal(names, want) {
		t.Errorf("the stages are %q, want %q", names, want)
	}
}

func TestRunGoesPastFailuresAndStopsAtEnough(t *testing.T) {
	ran, warnings := runStages(t.Context(), &Job{},
		fakeStage{name: "too little"},
		fakeStage{name: "broken", enough: true, err: errors.New("boom")},
		fakeStage{name: "enough", enough: true},
		fakeStage{name: "spare", action: func() { t.Error("a stage ran after one that did enough") }},
	)

	if want := []string{"too little", "enough"}; !slices.Equal(ran, want) {
		t.Errorf("ran %q, want %q", ran, want)
	}
	if want := []string{"broken: boom"}; !slices.Equal(warnings, want) {
		t.Errorf("warned %q, want %q", warnings, want)
	}
}

func TestRunNamesEveryStageWhenNoneDoesEnough(t *testing.T) {
	ran, _ := runStages(t.Context(), &Job{}, fakeStage{name: "a"}, fakeStage{name: "b"})
	if want := []string{"a", "b"}; !slices.Equal(ran, want) {
		t.Errorf("ran %q, want %q", ran, want)
	}
}

func TestRunEndsQuietlyWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	ran, warnings := runStages(ctx, &Job{},
		fakeStage{name: "first"},
		fakeStage{name: "interrupted", action: cancel, err: context.Canceled},
		fakeStage{name: "spare", action: func() { t.Error("a stage ran after the cancellation") }},
	)
	if len(ran) > 0 || len(warnings) > 0 {
		t.Errorf("ran %q and warned %q, want neither", ran, warnings)
	}
}

func TestRunDropsReasoningFromItsCopyOnly(t *testing.T) {
	reply := llm.Say(llm.Assistant, "done")
	reply.Native = &llm.Native{Origin: "some model"}
	job := &Job{Original: []*llm.Message{request("go"), reply}}

	runStages(t.Context(), job)

	checkOutline(t, job.Messages, "request: go", "done")
	if job.Messages[1].Native != nil {
		t.Error("the copy still has its reasoning")
	}
	if job.Original[1].Native == nil {
		t.Error("the original has lost its reasoning")
	}
}

func TestSize(t *testing.T) {
	if got := Size(nil); got != 0 {
		t.Errorf("no messages take %d tokens", got)
	}

	// Each message, call and result takes 8 tokens, and text takes one for every 4 bytes.
	messages := []*llm.Message{request("12345678"), call("a"), result(400, "a")}
	want := (8 + 2) + (8 + 8 + 1 + 1) + (8 + 8 + 100)
	if got := Size(messages); got != want {
		t.Errorf("got %d tokens, want %d", got, want)
	}
}

func TestRequests(t *testing.T) {
	messages := []*llm.Message{
		earlierSummary("so far"),
		request("one"),
		llm.Say(llm.Assistant, "done"),
		llm.Say(llm.User, "a remark of bamboo's"),
		request("two"),
	}

	checkOutline(t, Requests(messages), "request: one", "request: two")
	checkOutline(t, messages, "summary: so far", "request: one", "done", "a remark of bamboo's", "request: two")
}

func TestCheck(t *testing.T) {
	const (
		badEnds = "the messages must start and end with the user's"
		parted  = "a call has been parted from its result"
	)
	ask := request("go")
	answer := llm.Say(llm.Assistant, "done")

	cases := []struct {
		name     string
		messages []*llm.Message
		want     string
	}{
		{name: "a request alone", messages: []*llm.Message{ask}},
		{name: "a whole round", messages: []*llm.Message{ask, call("a", "b"), result(1, "a", "b")}},
		{name: "two turns", messages: []*llm.Message{ask, answer, ask}},
		{name: "nothing", want: badEnds},
		{name: "a nil message", messages: []*llm.Message{ask, nil, ask}, want: badEnds},
		{name: "a reply first", messages: []*llm.Message{answer, ask}, want: badEnds},
		{name: "a reply last", messages: []*llm.Message{ask, answer}, want: badEnds},
		{name: "no result", messages: []*llm.Message{ask, call("a"), ask}, want: parted},
		{name: "no call", messages: []*llm.Message{result(1, "a")}, want: parted},
		{name: "a result short", messages: []*llm.Message{ask, call("a", "b"), result(1, "a")}, want: parted},
		{name: "out of order", messages: []*llm.Message{ask, call("a", "b"), result(1, "b", "a")}, want: parted},
		{name: "a late result", messages: []*llm.Message{ask, call("a"), ask, result(1, "a")}, want: parted},
	}
	for _, c := range cases {
		got := ""
		if err := Check(c.messages); err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: the error is %q, want %q", c.name, got, c.want)
		}
	}
}
