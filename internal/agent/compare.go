package agent

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// compare describes how a result differs from the recorded one, if it does.
func (p *player) compare(now event.ToolEnd) string {
	then := p.current.results[now.ID].Result
	before, after := steady(then.Text, then.IsError, p.Cwd), steady(now.Output, now.IsError, p.workspace)
	if before, after = common(before, after); before == after {
		return ""
	}
	_, hunks, _ := strings.Cut(text.Diff("", before, after), "\n@@")
	return fmt.Sprintf("the result of %s %s differs from the recording\n--- recorded\n+++ now\n@@%s",
		now.Name, text.Clip(string(now.Input), 200), text.Abridge(strings.TrimSuffix(hunks, "\n"), 10_000))
}

// common reduces two trimmed results to the lines that both kept, and their number in all. Where the
// cut falls depends on the length of paths and timings.
func common(a, b string) (string, string) {
	x, y := tools.Untrim(a), tools.Untrim(b)
	if x == nil || y == nil {
		return a, b
	}
	head, tail := min(len(x.Head), len(y.Head)), min(len(x.Tail), len(y.Tail))
	join := func(t *tools.Trimmed) string {
		return strings.Join(slices.Concat(t.Head[:head], []string{fmt.Sprintf("[cut here; %d lines in all]", t.Lines)}, t.Tail[len(t.Tail)-tail:]), "\n")
	}
	return join(x), join(y)
}

// steady rewrites a result without what differs between any two runs.
func steady(result string, failed bool, workspace string) string {
	result = movePaths(text.LF(result), workspace, "$WORKSPACE")
	result = regexp.MustCompile(`\b(\d+h)?(\d+m)?\d+([.,]\d+)? ?(ns|µs|us|ms|s|secs?|seconds?)\b|\(cached\)|\b\d\d:\d\d(:\d\d(\.\d+)?|\s)`).ReplaceAllLiteralString(result, "$TIME")
	if failed {
		result = "(an error)\n" + result
	}
	return strings.TrimSuffix(result, "\n") + "\n"
}

// movePaths replaces a folder's path wherever it is a whole path or the start of one.
func movePaths(s, from, to string) string {
	if len(from) < 2 || !strings.Contains(s, from) {
		return s
	}
	whole := regexp.MustCompile(`(^|[^\w./-]|//|\s-\w)` + regexp.QuoteMeta(from) + `($|[^\w.-]|\.(?:\s|$))`)
	marked := whole.ReplaceAllString(whole.ReplaceAllString(s, "$1\x00$2"), "$1\x00$2") // twice, for neighbours that share a separator
	return strings.ReplaceAll(marked, "\x00", to)
}
