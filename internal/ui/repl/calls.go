package repl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

const (
	maxRememberedCalls = 500
	// maxWholeOutput is the largest file of trimmed output that is shown, in bytes.
	maxWholeOutput = 10_000_000
)

// endedCall is what can be opened of a call.
type endedCall struct {
	title  string
	state  string
	output string
	diff   string
	// file has the whole output if that was trimmed.
	file string
}

func remember(calls []endedCall, e event.Event, ended event.ToolEnd) []endedCall {
	call := endedCall{title: ui.CallTitle(ended.Name, ended.Input), output: ended.Output, diff: ended.Diff}
	if e.Caller != "" {
		call.title = text.OneLine(e.Agent) + " › " + call.title
	}
	if ended.IsError {
		call.state = "failed"
	}
	if ended.Cut != nil {
		call.file = ended.Cut.File
	}
	calls = append(calls, call)
	return calls[max(len(calls)-maxRememberedCalls, 0):]
}

// callBrowser is the picker of a call to open.
type callBrowser struct {
	*picker
	calls []endedCall
}

// newCallBrowser lists the calls, the latest first. It returns nil if there are none.
func newCallBrowser(current progress) *callBrowser {
	calls := slices.Clone(current.ended)
	for _, running := range current.Calls {
		calls = append(calls, endedCall{title: running.Title, state: "running", output: running.Output})
	}
	if len(calls) == 0 {
		return nil
	}

	var items []item
	for i, call := range slices.Backward(calls) {
		items = append(items, item{value: strconv.Itoa(i), label: call.title, description: call.state})
	}
	return &callBrowser{picker: newPicker("Open which call?", items), calls: calls}
}

func (b *callBrowser) chosen() endedCall {
	index, _ := strconv.Atoi(b.menu.selected().value)
	return b.calls[index]
}

// whole returns the call's diff, if it has one, and all of its output.
func (c endedCall) whole(out ui.Stream) []string {
	lines := []string{"", out.Paint(ui.Bold, c.title)}
	if c.diff != "" {
		lines = append(lines, out.Diff(c.diff)...)
	}

	output := c.output
	if c.file != "" {
		untrimmed, err := paths.ReadText(c.file, maxWholeOutput)
		if err != nil {
			lines = append(lines, out.Paint(ui.Dim, text.OneLine("only what the model got is left: "+err.Error())))
		}
		output = cmp.Or(untrimmed, output)
	}
	output = strings.TrimRight(text.Printable(text.LF(output)), "\n")
	return append(lines, cmp.Or(output, out.Paint(ui.Dim, "no output yet")))
}
