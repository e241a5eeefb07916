package hooks

import (
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

// Event is a moment in a run.
type Event string

// The events.
const (
	PreRun        Event = "preRun"
	PreIteration  Event = "preIteration"
	PreModel      Event = "preModel"
	PostModel     Event = "postModel"
	PreToolUse    Event = "preToolUse"
	PostToolUse   Event = "postToolUse"
	PostIteration Event = "postIteration"
	PreCompact    Event = "preCompact"
	PostCompact   Event = "postCompact"
	Decide        Event = "decide"
	PostRun       Event = "postRun"
	OnError       Event = "onError"
	OnPause       Event = "onPause"
)

// Only hooks written for Claude Code are told of these two events.
const (
	Asking  Event = "asking"  // A call needs approval.
	Closing Event = "closing" // The session is ending.
)

// profileEvents lists the events that a profile can name.
var profileEvents = []Event{
	PreRun,
	PreIteration,
	PreModel,
	PostModel,
	PreToolUse,
	PostToolUse,
	PostIteration,
	PreCompact,
	PostCompact,
	Decide,
	PostRun,
	OnError,
	OnPause,
}

// ParseEvent reads an event's name in any letter case.
func ParseEvent(name string) (Event, error) {
	var names []string
	for _, event := range profileEvents {
		if strings.EqualFold(name, string(event)) {
			return event, nil
		}
		names = append(names, string(event))
	}
	return "", fmt.Errorf("unknown hook event %q; %s", name, text.Suggest(name, names))
}

// isGuard reports whether the event's hooks stand in the way of something, and so must not fail unnoticed.
func (e Event) isGuard() bool {
	switch e {
	case PreRun, PreIteration, PreModel, PreToolUse, PreCompact, Decide:
		return true
	default:
		return false
	}
}
