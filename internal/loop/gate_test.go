package loop

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
)

func gateFor(run func(context.Context) (tools.Result, error)) *Gate {
	tool := tools.Typed("t", "", func(struct{}) (*tools.Action, error) { return &tools.Action{Run: run}, nil })
	return &Gate{Tools: tools.Set{tool}, Parallel: 3, MaxOutput: 1000, Secrets: &secret.Set{}, Emit: func(event.Body) {}}
}

func TestAPanicIsAnErrorResult(t *testing.T) {
	g := gateFor(func(context.Context) (tools.Result, error) { panic("boom") })
	if r := g.Dispatch(t.Context(), []llm.Call{llm.NewCall("1", "t", "")}, false).Results[0]; !r.IsError || !strings.Contains(r.Text, "boom") {
		t.Errorf("%+v", r)
	}
}

// The third call to start cancels the round, so exactly three may ever have run.
func TestParallelLimitAndCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var started atomic.Int32
	g := gateFor(func(ctx context.Context) (tools.Result, error) {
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
	results := g.Dispatch(ctx, calls, false).Results
	for i, call := range calls {
		if r := results[i]; r.CallID != call.ID || (r.Text == "ran") != (i < 3) || r.IsError != (i >= 3) {
			t.Errorf("call %d: %+v", i, r)
		}
	}
}
