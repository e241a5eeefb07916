package ui

import (
	"strings"

	"github.com/bamboo/bamboo/internal/highlight"
)

// maxHeldCode is the most lines that wait for the end of a comment or a string.
const maxHeldCode = 100

// fencedCode is a block of code in a reply. Its lines are printed at the left edge, with their tabs and unbroken, so
// that they copy as they were written.
type fencedCode struct {
	out      Stream
	marks    string
	margin   string // what stands before its marks, and so is no part of its lines
	language *highlight.Language
	isDiff   bool
	// held are lines that cannot be coloured until a comment or a string in them has ended.
	held []string
}

// openFence returns nil unless a line opens one.
func openFence(out Stream, line string) *fencedCode {
	marks, info := cutMarks(line)
	isInline := strings.Contains(info, "`")
	if len(marks) < len("```") || isInline {
		return nil
	}
	name, _, _ := strings.Cut(info, " ")
	return &fencedCode{
		out:      out,
		marks:    marks,
		margin:   line[:indentOf(line)],
		language: out.language(highlight.ForName, name),
		isDiff:   name == "diff",
	}
}

// cutMarks splits the backticks or tildes at the start of a line from what follows them.
func cutMarks(line string) (marks, rest string) {
	line = strings.TrimSpace(line)
	mark := "`"
	if strings.HasPrefix(line, "~") {
		mark = "~"
	}
	rest = strings.TrimLeft(line, mark)
	return strings.TrimSuffix(line, rest), strings.TrimSpace(rest)
}

// add takes a line, and returns those that can now be printed.
func (f *fencedCode) add(line string) (lines []string, isClosed bool) {
	const indentOfContent = 4 // Marks that are indented by so much more are part of the code.
	marks, rest := cutMarks(line)
	if rest == "" && strings.HasPrefix(marks, f.marks) && indentOf(line) < len(f.margin)+indentOfContent {
		return append(f.takeHeld(), f.out.Paint(Dim, marks)), true
	}

	f.held = append(f.held, line)
	if f.language != nil && len(f.held) < maxHeldCode && endsInMidToken(strings.Join(f.held, "\n")) {
		return nil, false
	}
	return f.takeHeld(), false
}

func (f *fencedCode) takeHeld() []string {
	if len(f.held) == 0 {
		return nil
	}
	lines := f.paint(f.held)
	f.held = nil
	return lines
}

func (f *fencedCode) paint(lines []string) []string {
	source := make([]string, len(lines))
	for i, line := range lines {
		source[i] = f.withoutMargin(line)
		if f.isDiff {
			source[i] = f.out.Paint(diffLineStyle(source[i]), source[i])
		}
	}
	return f.out.code(f.language, strings.Join(source, "\n"), Plain)
}

func (f *fencedCode) withoutMargin(line string) string {
	shared := 0
	for shared < min(len(line), len(f.margin)) && line[shared] == f.margin[shared] {
		shared++
	}
	return line[shared:]
}

// endsInMidToken guesses, for any language. A wrong guess only delays some lines, or colours them wrongly.
func endsInMidToken(code string) bool {
	isOdd := func(quote string) bool { return strings.Count(code, quote)%2 == 1 }
	isOpen := func(start, end string) bool { return strings.LastIndex(code, start) > strings.LastIndex(code, end) }
	return isOdd(`"""`) || isOdd("'''") || isOdd("`") || isOpen("/*", "*/") || isOpen("<!--", "-->")
}
