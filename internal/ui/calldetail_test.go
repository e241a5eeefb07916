package ui

import (
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/event"
)

func TestAFailedCommandShowsItsFailure(t *testing.T) {
	for _, failure := range []string{
		"--- FAIL: TestParse (0.00s)",
		"./main.go:12:3: undefined: x",
		"E       assert 2 == 3",
		"error[E0308]: mismatched types",
		"src/a.ts(3,1): error TS2322: no",
		"AssertionError: 1 != 2",
	} {
		noise := strings.Repeat("ok   some/errors/package 0.1s\n", 50)
		call := event.ToolCall{Name: "shell", IsError: true, Output: noise + failure + "\n" + noise + "[exit code 1]"}
		lines := Stream{}.Describe(event.Event{Body: event.ToolEnd{ToolCall: call}}, false)
		if len(lines) != 6 || lines[1] != "  "+failure || lines[4] != "  [exit code 1]" {
			t.Errorf("for %q:\n%s", failure, strings.Join(lines, "\n"))
		}
	}
}
