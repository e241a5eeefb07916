package replay

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// output is the result of a call, as it was recorded or as it is now.
type output struct {
	text      string
	failed    bool
	cut       *event.Cut
	workspace string
}

// compare describes how a result differs from the recorded one. It is empty if they agree.
func (p *player) compare(end event.ToolEnd) string {
	result := p.reply.entry.ResultOf(end.ID)
	if result == nil {
		return "" // The call is not from the recording.
	}
	then := output{text: result.Text, failed: result.IsError, cut: result.Cut, workspace: p.turn.circumstances.Cwd}
	now := output{text: end.Output, failed: end.IsError, cut: end.Cut, workspace: p.workspace}
	if then.wasCut() && now.wasCut() {
		then.text, now.text = commonEnds(then, now)
	}

	before, after := then.steady(), now.steady()
	if before == after {
		return ""
	}
	_, hunks, _ := strings.Cut(text.Diff("", before, after), "\n@@")
	return fmt.Sprintf("the result of %s %s differs from the recording\n--- recorded\n+++ now\n@@%s",
		end.Name, text.Clip(string(end.Input), 200), text.Abridge(strings.TrimSuffix(hunks, "\n"), 10_000))
}

// wasCut also checks that the cut lies within the text, since a journal may have been edited.
func (o output) wasCut() bool {
	return o.cut != nil && o.cut.At >= 0 && o.cut.At <= strings.Count(o.text, "\n")
}

// ends returns the lines before and after the cut.
func (o output) ends() (head, tail []string) {
	lines := strings.Split(o.text, "\n")
	return lines[:o.cut.At], lines[o.cut.At+1:]
}

// commonEnds reduces two trimmed results to the lines that both kept, and the number that each had in all.
// Where a cut falls depends on the length of paths and timings.
func commonEnds(a, b output) (string, string) {
	headA, tailA := a.ends()
	headB, tailB := b.ends()
	headLines := min(len(headA), len(headB))
	tailLines := min(len(tailA), len(tailB))

	reduce := func(head, tail []string, cut *event.Cut) string {
		notice := fmt.Sprintf("[cut here; %d lines in all]", len(head)+cut.Lines+len(tail))
		return strings.Join(slices.Concat(head[:headLines], []string{notice}, tail[len(tail)-tailLines:]), "\n")
	}
	return reduce(headA, tailA, a.cut), reduce(headB, tailB, b.cut)
}

var timings = sync.OnceValue(func() *regexp.Regexp {
	const (
		duration  = `\b(\d+h)?(\d+m)?\d+([.,]\d+)? ?(ns|µs|us|ms|s|secs?|seconds?)\b`
		cached    = `\(cached\)`
		timeOfDay = `\b\d\d:\d\d(:\d\d(\.\d+)?|\s)`
	)
	return regexp.MustCompile(duration + "|" + cached + "|" + timeOfDay)
})

// steady returns the text without what differs between any two runs.
func (o output) steady() string {
	steadied := paths.Move(text.LF(o.text), o.workspace, "$WORKSPACE")
	steadied = timings().ReplaceAllLiteralString(steadied, "$TIME")
	if o.failed {
		steadied = "(an error)\n" + steadied
	}
	return strings.TrimSuffix(steadied, "\n") + "\n"
}
