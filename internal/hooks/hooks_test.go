package hooks

import (
	"context"
	"strings"
	"testing"
)

func mustAdd(t *testing.T, set *Set, event Event, matcher string, hook Func) {
	t.Helper()
	if err := set.Add(Entry{Hook: hook, Event: event, Matcher: matcher}); err != nil {
		t.Fatal(err)
	}
}

func crash(context.Context, *Input) (Output, error) {
	panic("boom")
}

func TestHooksChainPastAnObserverThatCrashes(t *testing.T) {
	var exclaim Func = func(_ context.Context, in *Input) (Output, error) {
		return Output{Output: new(*in.ToolResponse + "!")}, nil
	}
	var warnings []string
	set := &Set{Warn: func(warning string) { warnings = append(warnings, warning) }}
	mustAdd(t, set, PostToolUse, "a|b", exclaim)
	mustAdd(t, set, PostToolUse, "", crash)
	mustAdd(t, set, PostToolUse, "^a.*", exclaim)

	outcome := set.Fire(t.Context(), Input{Event: PostToolUse, ToolName: "a", ToolResponse: new("x")})

	if outcome.Blocked() {
		t.Errorf("the result was blocked: %+v", outcome)
	}
	if got := *outcome.Output.Output; got != "x!!" {
		t.Errorf("the result is %q, want x!!", got)
	}
	if len(warnings) != 1 {
		t.Errorf("the warnings are %q, want one", warnings)
	}
}

func TestAGuardThatCrashesBlocksOnlyItsOwnTool(t *testing.T) {
	set := &Set{}
	mustAdd(t, set, PreToolUse, "a", crash)

	outcome := set.Fire(t.Context(), Input{Event: PreToolUse, ToolName: "a"})
	if !outcome.Blocked() || !strings.Contains(outcome.Reason, "boom") {
		t.Errorf("got %+v, want a block that gives the cause", outcome)
	}

	outcome = set.Fire(t.Context(), Input{Event: PreToolUse, ToolName: "ab"})
	if outcome.Blocked() {
		t.Error("a name matched more than itself")
	}
}
