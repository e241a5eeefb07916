package gate

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
)

// gateFor returns a gate with one tool, named probe.
func gateFor(t *testing.T, run func(context.Context, tools.Permit) (tools.Result, error)) *Gate {
	probe := tools.Typed("probe", "", func(struct{}) (*tools.Action, error) {
		return &tools.Action{Run: run}, nil
	})
	return &Gate{
		Tools:     tools.Set{probe},
		Hooks:     &hooks.Set{},
		Policy:    &policy.Policy{Mode: policy.Auto},
		Secrets:   &secret.Set{},
		Parallel:  3,
		MaxOutput: 1000,
		SpillDir:  t.TempDir(),
		Emit:      func(event.Body) {},
	}
}

func TestAPanicIsAnErrorResult(t *testing.T) {
	gate := gateFor(t, func(context.Context, tools.Permit) (tools.Result, error) { panic("boom") })
	outcomes, err := gate.Dispatch(t.Context(), Turn{}, []llm.Call{llm.NewCall("1", "probe", "")})
	result := outcomes[0].Result()
	if err != nil || !result.IsError || !strings.Contains(result.Text, "boom") {
		t.Errorf("got %+v and the error %v", result, err)
	}
}

// The third call to start cancels the round, so exactly three may ever have run.
func TestParallelLimitAndCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var started atomic.Int32
	gate := gateFor(t, func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
		if started.Add(1) == 3 {
			cancel()
		}
		<-ctx.Done()
		return tools.Textf("ran")
	})
	var calls []llm.Call
	for _, id := range "abcdefgh" {
		calls = append(calls, llm.NewCall(string(id), "probe", ""))
	}

	outcomes, _ := gate.Dispatch(ctx, Turn{}, calls)
	for i, call := range calls {
		result := outcomes[i].Result()
		shouldRun := i < 3
		if result.CallID != call.ID || (result.Text == "ran") != shouldRun || result.IsError == shouldRun {
			t.Errorf("call %d: %+v", i, result)
		}
	}
}

// What a tool prints may look like anything that the gate would write itself.
func TestAnOutcomeSaysWhatTheGateDidToTheOutput(t *testing.T) {
	cases := []struct {
		output      string
		silent, cut bool
	}{
		{output: "", silent: true},
		{output: "[no output]"},
		{output: "a\n[5 lines, 1 kB, cut here; read them]\nb"},
		{output: strings.Repeat("line\n", 1000), cut: true},
	}
	for _, c := range cases {
		gate := gateFor(t, func(context.Context, tools.Permit) (tools.Result, error) {
			return tools.Result{Text: c.output}, nil
		})
		outcome := gate.Call(t.Context(), llm.NewCall("1", "probe", ""))
		cut := outcome.End.Cut
		if outcome.Silent != c.silent || (cut != nil) != c.cut {
			t.Errorf("%.20q: silent is %t and cut is %+v", c.output, outcome.Silent, cut)
		}
		if cut == nil {
			continue
		}
		lines := strings.Split(outcome.End.Output, "\n")
		kept := strings.Count(outcome.End.Output, "line\n")
		if !strings.Contains(lines[cut.At], "cut here") || kept+cut.Lines != 1000 {
			t.Errorf("the cut %+v does not describe:\n%s", cut, outcome.End.Output)
		}
	}
}
