package ui

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// tailLines is how many lines are shown under a running command, and maxLiveOutput how many bytes are kept.
	tailLines     = 5
	maxLiveOutput = 100_000
)

// Activity follows a run's events, and so knows what is under way. Its zero value is ready for use.
type Activity struct {
	Work

	// started counts the turn's sub-agents by name. Suffixes has "#2" and so on, by the call that started each.
	started  map[string]int
	suffixes map[string]string
}

// Work is what is under way at one moment.
type Work struct {
	// Calls are in the order in which they began, but each of a sub-agent's follows the call that started it.
	Calls []RunningCall
	// doing says what the model is at.
	doing string
}

// RunningCall is a call that has yet to end.
type RunningCall struct {
	Title string
	// Output is the latest that it has printed.
	Output string

	id      string
	parent  string
	started time.Time
}

// Snapshot returns a copy of the work that later events do not change.
func (a *Activity) Snapshot() Work {
	return Work{Calls: slices.Clone(a.Calls), doing: a.doing}
}

// Follow takes the next event. It returns it as it is to be shown, in which sub-agents of one name are numbered.
func (a *Activity) Follow(e event.Event) event.Event {
	e.Agent += a.suffixes[e.ParentCall]
	switch body := e.Body.(type) {
	case event.ToolStart:
		a.number(body)
		body.Input = a.withSuffix(body.Name, body.ID, body.Input)
		a.start(e, body)
	case event.ToolOutput:
		if i := a.find(e.ParentCall, body.ID); i >= 0 {
			a.Calls[i].Output = text.Tail(a.Calls[i].Output+body.Text, maxLiveOutput)
		}
	case event.ToolEnd:
		if i := a.find(e.ParentCall, body.ID); i >= 0 {
			a.Calls = slices.Delete(a.Calls, i, i+1)
		}
		body.Input = a.withSuffix(body.Name, body.ID, body.Input)
		e.Body = body
	}
	if e.Caller == "" {
		a.followModel(e.Body)
	}
	return e
}

func (a *Activity) followModel(body event.Body) {
	switch body := body.(type) {
	case event.ThinkingDelta:
		a.doing = "thinking"
	case event.TextDelta:
		a.doing = "writing"
	case event.CallProgress:
		a.doing = "writing " + cmp.Or(text.OneLine(body.Name), "a call") + partSeparator + text.Size(body.Bytes)
	case event.Retry:
		a.doing = "waiting to retry"
	case event.Message:
		a.doing = ""
	case *event.Result:
		*a = Activity{}
	}
}

// number gives the second sub-agent of a name, and each later one, a suffix.
func (a *Activity) number(call event.ToolStart) {
	if call.Name != "agent" {
		return
	}
	if a.started == nil {
		a.started = map[string]int{}
		a.suffixes = map[string]string{}
	}
	name := gjson.GetBytes(call.Input, "agent").String()
	a.started[name]++
	if count := a.started[name]; count > 1 {
		a.suffixes[call.ID] = "#" + strconv.Itoa(count)
	}
}

func (a *Activity) withSuffix(tool, callID string, input json.RawMessage) json.RawMessage {
	if tool != "agent" || a.suffixes[callID] == "" {
		return input
	}
	name := gjson.GetBytes(input, "agent").String()
	numbered, err := sjson.SetBytes(input, "agent", name+a.suffixes[callID])
	if err != nil {
		return input
	}
	return numbered
}

func (a *Activity) start(e event.Event, call event.ToolStart) {
	running := RunningCall{
		Title:   CallTitle(call.Name, call.Input),
		id:      call.ID,
		parent:  e.ParentCall,
		started: time.Now(),
	}
	place := len(a.Calls)
	if e.Caller != "" {
		running.Title = text.OneLine(e.Agent) + " › " + running.Title
		for i, other := range a.Calls {
			if other.id == e.ParentCall || other.parent == e.ParentCall {
				place = i + 1
			}
		}
	}
	a.Calls = slices.Insert(a.Calls, place, running)
}

func (a *Activity) find(parent, id string) int {
	return slices.IndexFunc(a.Calls, func(call RunningCall) bool { return call.parent == parent && call.id == id })
}

// Doing says in a few words what the run is waiting for.
func (w Work) Doing() string {
	if len(w.Calls) > 0 {
		return "running " + text.Count(len(w.Calls), "call")
	}
	return cmp.Or(w.doing, "working")
}

// Lines shows each call, and below it the last of its output. Those tails get what the titles leave of the height.
func (w Work) Lines(out Stream, width, height int) []string {
	printing := 0
	for _, call := range w.Calls {
		if call.Output != "" {
			printing++
		}
	}
	tailHeight := min((height-len(w.Calls))/max(printing, 1), tailLines)

	var lines []string
	for _, call := range w.Calls {
		margin := ""
		if call.parent != "" {
			margin = "  "
		}
		took := " " + time.Since(call.started).Truncate(time.Second).String()
		title := margin + out.Paint(Accent, "• ") + call.Title
		lines = append(lines, ansi.Truncate(title, width-len(took), "…")+out.Paint(Dim, took))
		for _, line := range call.tail(tailHeight) {
			lines = append(lines, out.Paint(Dim, ansi.Truncate(margin+"  "+line, width, "…")))
		}
	}
	return LastLines(lines, height)
}

func (c RunningCall) tail(height int) []string {
	const enoughForAnyTail = 4000
	if c.Output == "" {
		return nil
	}
	latest := ExpandTabs(text.Printable(text.LF(text.Tail(c.Output, enoughForAnyTail))))
	return LastLines(splitLines(strings.TrimRight(latest, " \n")), height)
}
