package ui

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
)

// These bound the diff or the output that is shown under a call's line.
const (
	maxDetailLines  = 40
	maxRowsInDetail = 3 // rows of the terminal that one line may take
	closingLines    = 3
	maxFailureLines = 8
)

// failureWords matches the lines in which compilers and test runners say what has gone wrong.
var failureWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(FAIL|FAILED|ERROR|[Ee]rror(\[\w+\]| \w+\d)?:|panic:|\w+(Error|Exception)\b|not ok)` +
		`|^E {2,}|^\s*\S+\.\w+:\d+(:\d+)?: `)
})

// callDetail returns the part of a call's diff or output that is worth showing, and says how much that leaves out.
func (s Stream) callDetail(call event.ToolEnd, verbose bool) []string {
	var shown []string
	var hidden int
	hanging := 0
	if showsDiffs := s.Terminal || s.Color || verbose; call.Diff != "" && showsDiffs {
		shown, hidden = s.startOfDiff(call.Diff)
		hanging = len(gutter(0) + "+")
	} else {
		shown, hidden = s.partOfOutput(call, verbose)
	}

	var lines []string
	for _, line := range shown {
		lines = append(lines, s.rowsOfDetail(line, hanging)...)
	}
	if hidden == 0 || len(shown) == 0 {
		return lines
	}
	more := "  … " + text.Count(hidden, "line") + " more"
	if s.OpenKey != "" {
		more += partSeparator + s.OpenKey
	}
	return append(lines, s.Paint(Dim, more))
}

// rowsOfDetail indents a line. On a terminal, the rows after its first hang further in, clear of a diff's numbers.
func (s Stream) rowsOfDetail(line string, hanging int) []string {
	const margin = "  "
	line = ExpandTabs(line)
	if !s.Live || len(margin)+ansi.StringWidth(line) < s.Width() {
		return []string{margin + ansi.Truncate(line, maxRowsInDetail*s.Width(), "…")}
	}

	width := max(s.Width()-1-len(margin)-hanging, minWidth)
	rows := Wrap(ansi.Truncate(ansi.TruncateLeft(line, hanging, ""), maxRowsInDetail*width, "…"), width)
	return Indent(rows, margin+ansi.Truncate(line, hanging, ""), margin+strings.Repeat(" ", hanging))
}

func (s Stream) startOfDiff(diff string) (shown []string, hidden int) {
	const headerLines = 2 // they name the file, as the title has done
	lines := splitLines(diff)
	kept := min(len(lines), headerLines+maxDetailLines)
	shown = s.Diff(strings.Join(lines[:kept], "\n"))
	return shown[min(len(shown), headerLines):], len(lines) - kept
}

func (s Stream) partOfOutput(call event.ToolEnd, verbose bool) (shown []string, hidden int) {
	showsEnd := s.OpenKey != "" && (call.Name == "shell" || call.Name == "code_exec")
	if !verbose && !call.IsError && !showsEnd {
		return nil, 0
	}

	output := splitLines(text.Printable(text.LF(call.Output)))
	switch {
	case verbose:
		shown = output[:min(len(output), maxDetailLines)]
	case !call.IsError:
		shown = splitLines(s.Paint(Dim, strings.Join(LastLines(output, closingLines), "\n")))
	case strings.HasPrefix(output[len(output)-1], "["): // A command's output ends with a note in brackets.
		shown = failureIn(output)
	case s.OpenKey == "":
		return output[:1], 0
	default:
		shown = output[:1]
	}
	return shown, len(output) - len(shown)
}

// failureIn returns the first lines that tell of a failure, each with the indented line that explains it, and then the
// last lines of the output.
func failureIn(output []string) []string {
	closing := LastLines(output, closingLines)

	var telling []string
	followsFailure := false
	for _, line := range output[:len(output)-len(closing)] {
		isFailure := failureWords().MatchString(line)
		if isFailure || followsFailure && indentOf(line) > 0 {
			telling = append(telling, line)
		}
		if len(telling) == maxFailureLines {
			break
		}
		followsFailure = isFailure
	}
	return slices.Concat(telling, closing)
}
