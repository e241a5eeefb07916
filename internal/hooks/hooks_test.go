package hooks

import (
	"context"
	"strings"
	"testing"
)

func TestGoHooksChainAndFailClosed(t *testing.T) {
	var warnings []string
	s := &Set{Warn: func(w string) { warnings = append(warnings, w) }}
	add := func(event Event, matcher string, f Func) {
		if err := s.Add(Entry{Hook: f, Event: event, Matcher: matcher}); err != nil {
			t.Fatal(err)
		}
	}
	suffix := func(_ context.Context, in *Input) (Output, error) {
		return Output{Output: new(*in.ToolResponse + "!")}, nil
	}
	crash := func(context.Context, *Input) (Output, error) { panic("boom") }
	add(PostToolUse, "a|b", suffix)
	add(PostToolUse, "", crash)
	add(PostToolUse, "^a.*", suffix)
	add(PreToolUse, "a", crash)

	if out := s.Fire(t.Context(), Input{Event: PostToolUse, ToolName: "a", ToolResponse: new("x")}); out.Blocked() || *out.Output.Output != "x!!" || len(warnings) != 1 {
		t.Errorf("%+v; warnings: %q", out, warnings)
	}
	if out := s.Fire(t.Context(), Input{Event: PreToolUse, ToolName: "a"}); !out.Blocked() || !strings.Contains(out.Reason, "boom") {
		t.Errorf("%+v", out)
	}
	if out := s.Fire(t.Context(), Input{Event: PreToolUse, ToolName: "ab"}); out.Blocked() {
		t.Error("a name matched more than itself")
	}
}
