package loop

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
)

func gateFor(run func(context.Context, tools.Permit) (tools.Result, error)) *Gate {
	tool := tools.Typed("t", "", func(struct{}) (*tools.Action, error) { return &tools.Action{Run: run}, nil })
	return &Gate{Tools: tools.Set{tool}, Hooks: &hooks.Set{}, Policy: &policy.Policy{Mode: policy.Auto}, Journal: (*journal.Writer)(nil), Parallel: 3, MaxOutput: 1000, Secrets: &secret.Set{}, Emit: func(event.Body) {}}
}

func TestAPanicIsAnErrorResult(t *testing.T) {
	g := gateFor(func(context.Context, tools.Permit) (tools.Result, error) { panic("boom") })
	answer, err := g.Dispatch(t.Context(), []llm.Call{llm.NewCall("1", "t", "")}, false)
	if r := answer.Results[0]; err != nil || !r.IsError || !strings.Contains(r.Text, "boom") {
		t.Errorf("%+v", r)
	}
}

// The third call to start cancels the round, so exactly three may ever have run.
func TestParallelLimitAndCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var started atomic.Int32
	g := gateFor(func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
		if started.Add(1) == 3 {
			cancel()
		}
		<-ctx.Done()
		return tools.Textf("ran")
	})
	var calls []llm.Call
	for _, id := range "abcdefgh" {
		calls = append(calls, llm.NewCall(string(id), "t", ""))
	}
	answer, _ := g.Dispatch(ctx, calls, false)
	for i, call := range calls {
		if r := answer.Results[i]; r.CallID != call.ID || (r.Text == "ran") != (i < 3) || r.IsError != (i >= 3) {
			t.Errorf("call %d: %+v", i, r)
		}
	}
}
