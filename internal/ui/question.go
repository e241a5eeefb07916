package ui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/text"
)

// formHeight is about how many rows the choices and the field take.
const formHeight = 6

// Question is one that a person answers with yes, always or no.
type Question struct {
	// Details are the lines that show what it is about.
	Details []string
	Text    string
	// Yes, Always and No say what each answer does. Always is empty if it is not offered.
	Yes    string
	Always string
	No     string
}

// choice is an answer, and the letter that gives it.
type choice struct {
	letter string
	effect string
}

// Permission returns the question about a call, which shows in full what the call would do.
func (s Stream) Permission(request event.PermissionRequest) Question {
	heading := []string{
		s.Paint(Accent, "? ") + s.Paint(Bold, text.OneLine(request.Name)) + " needs your approval",
		s.Paint(Dim, "  "+text.OneLine(request.Reason)),
	}
	question := Question{
		Details: append(heading, Indent(s.preview(request), "  ", "  ")...),
		Text:    "Allow?",
		Yes:     "allow",
		No:      "refuse",
	}
	if s.Live && s.rowsOf(question.Details) > s.Height()-formHeight {
		question.Details = append(question.Details, s.Paint(Accent, "  This is long: scroll up to read all of it."))
	}
	if len(request.Always) > 0 {
		question.Always = "always allow " + rules(request) + " here"
	}
	return question
}

// rowsOf counts the rows that lines take on the terminal.
func (s Stream) rowsOf(lines []string) int {
	width := s.Width()
	rows := len(lines)
	for _, line := range lines {
		rows += ansi.StringWidth(line) / width
	}
	return rows
}

func rules(request event.PermissionRequest) string {
	return text.OneLine(strings.Join(request.Always, ", "))
}

func (s Stream) preview(request event.PermissionRequest) []string {
	switch {
	case request.Preview == "":
		return []string{Subject(request.Input)}
	case request.IsDiff:
		return s.Diff(request.Preview)
	default:
		return strings.Split(text.Printable(request.Preview), "\n")
	}
}

// DescribeAnswer returns the line that records how a call was answered, with any rule that is saved.
func (s Stream) DescribeAnswer(request event.PermissionRequest, answer gate.Approval) string {
	switch {
	case answer.Always:
		return s.Paint(Green, "  allowed, and saved for this workspace: ") + rules(request)
	case answer.Allow:
		return s.Paint(Green, "  allowed once")
	case answer.Reason != "":
		return s.Paint(Red, "  refused: ") + text.OneLine(answer.Reason)
	default:
		return s.Paint(Red, "  refused")
	}
}

func (q Question) choices() []choice {
	yes := choice{letter: "y", effect: q.Yes}
	no := choice{letter: "n", effect: q.No}
	if q.Always == "" {
		return []choice{yes, no}
	}
	return []choice{yes, {letter: "a", effect: q.Always}, no}
}

// Line is the whole question, for a terminal that cannot redraw.
func (q Question) Line() string {
	var parts []string
	for _, offered := range q.choices() {
		parts = append(parts, offered.letter+" "+offered.effect)
	}
	return q.Text + " [" + strings.Join(parts, partSeparator) + partSeparator + "or a reason not to] "
}

// Parse reads what a person has entered. Only a letter or a word that stands alone can agree, and any other text
// refuses, with itself as the reason. An empty line is no answer, nor is an "always" that was not offered.
func (q Question) Parse(entered string) (answer gate.Approval, isAnswer bool) {
	entered = strings.TrimSpace(entered)
	switch strings.ToLower(entered) {
	case "":
		return gate.Approval{}, false
	case "y", "yes":
		return gate.Approval{Allow: true}, true
	case "a", "always":
		isOffered := q.Always != ""
		return gate.Approval{Allow: isOffered, Always: isOffered}, isOffered
	}

	// "No tests, please" needs its first word, and "no, use make" does not.
	firstWord, rest, _ := strings.Cut(entered, " ")
	switch strings.ToLower(firstWord) {
	case "n", "n,", "n:", "no,", "no:", "no.":
		return gate.Approval{Reason: strings.TrimSpace(rest)}, true
	}
	if strings.EqualFold(entered, "no") {
		return gate.Approval{}, true
	}
	return gate.Approval{Reason: entered}, true
}
