package knowledge

import (
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// A passage ends at a heading, at a blank line once it has minTokens, and anywhere at maxTokens.
const (
	minTokens = 150
	maxTokens = 350
)

const (
	// maxLineBytes is the longest line that is kept whole. A longer one becomes several passages.
	maxLineBytes    = 1000
	maxHeadingLevel = 6
	maxTitleLength  = 200
)

// Passage is a piece of a document. Its lines count from 1.
type Passage struct {
	Source  string `json:"source"`
	Heading string `json:"heading"`
	First   int    `json:"start_line"`
	Last    int    `json:"end_line"`
	Text    string `json:"text"`
}

// textFormat is how a text marks its sections.
type textFormat int

const (
	plainFormat    textFormat = iota // It has no sections.
	markdownFormat                   // A heading starts each section.
	pagedFormat                      // A form feed starts each page after the first.
)

// split cuts a text into passages. It leaves their Source empty.
func split(content string, format textFormat) []Passage {
	s := &splitter{
		source: strings.Split(text.LF(content), "\n"),
		page:   1,
	}
	for i, line := range s.source {
		number := i + 1
		if format == markdownFormat {
			if level, title := s.headingAt(i); level > 0 {
				s.addHeading(number, line, level, title)
				continue
			}
		}

		switch {
		case format == pagedFormat && (i == 0 || strings.Contains(line, "\f")):
			s.turnPages(strings.Count(line, "\f"))
			line = strings.ReplaceAll(line, "\f", "")
		case isBlank(line) && s.tokens >= minTokens && s.fence == "":
			s.endPassage()
		}
		s.addBodyLine(number, line)
	}
	s.endPassage()
	return s.passages
}

// splitter is the state of one call of [split].
type splitter struct {
	source   []string // the lines of the whole text
	passages []Passage

	// These describe the passage that is being gathered.
	current Passage
	lines   []string
	tokens  int
	hasBody bool // whether any text follows its last heading

	// These describe the place that has been reached in the text.
	titles [maxHeadingLevel]string // the title of the section at each level
	fence  string                  // the marks that opened the code block, if it is in one
	page   int
}

func isBlank(line string) bool {
	return strings.TrimSpace(line) == ""
}

// headingAt returns the level and the title of the Markdown heading on line i, or a level of 0 if there is none.
// It must be called for every line in order, because it keeps track of code blocks, which hold no headings.
func (s *splitter) headingAt(i int) (level int, title string) {
	line := s.source[i]
	trimmed := strings.TrimSpace(line)
	if strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") {
		s.trackFence(trimmed)
		return 0, ""
	}
	if s.fence != "" || trimmed == "" {
		return 0, ""
	}

	afterMarks := strings.TrimLeft(line, "#")
	marks := len(line) - len(afterMarks)
	if marks >= 1 && marks <= maxHeadingLevel && strings.HasPrefix(afterMarks, " ") {
		return marks, afterMarks
	}

	startsParagraph := i == 0 || isBlank(s.source[i-1])
	if !startsParagraph {
		return 0, ""
	}
	next := s.source[min(i+1, len(s.source)-1)]
	return underlineLevel(next), line
}

// trackFence opens or closes a code block, at a line that starts with three backticks or tildes.
func (s *splitter) trackFence(line string) {
	info := strings.TrimLeft(line, line[:1])
	switch {
	case s.fence == "" && !strings.Contains(info, "`"):
		s.fence = strings.TrimSuffix(line, info)
	case info == "" && strings.HasPrefix(line, s.fence):
		s.fence = ""
	}
}

// underlineLevel returns the level of the heading that a line underlines, or 0 if it is not an underline.
func underlineLevel(line string) int {
	line = strings.TrimSpace(line)
	switch {
	case len(line) < 3:
		return 0
	case strings.Trim(line, "=") == "":
		return 1
	case strings.Trim(line, "-") == "":
		return 2
	default:
		return 0
	}
}

// addHeading starts a section with its heading's line. A heading with nothing under it stays with the next one.
func (s *splitter) addHeading(number int, line string, level int, title string) {
	if s.hasBody {
		s.endPassage()
	}

	clear(s.titles[level-1:])
	s.titles[level-1] = cleanTitle(title)
	var trail []string
	for _, title := range s.titles {
		if title != "" {
			trail = append(trail, title)
		}
	}
	s.current.Heading = strings.Join(trail, " > ")

	s.addLine(number, line)
	s.hasBody = false
}

// cleanTitle drops a heading's closing marks, and clips it. Closing marks follow a space, unlike the one in C#.
func cleanTitle(title string) string {
	title = strings.TrimSpace(title)
	withoutMarks := strings.TrimRight(title, "#")
	if strings.HasSuffix(withoutMarks, " ") {
		title = strings.TrimSpace(withoutMarks)
	}
	return text.Clip(title, maxTitleLength)
}

// turnPages ends the passage, and heads the next one with the page that is count pages further on.
func (s *splitter) turnPages(count int) {
	s.endPassage()
	s.page += count
	s.current.Heading = fmt.Sprint("page ", s.page)
}

// addBodyLine adds a line that is not a heading. One that is too long is cut, between words where it can be.
func (s *splitter) addBodyLine(number int, line string) {
	for len(line) > maxLineBytes {
		piece := text.HeadWords(line, maxLineBytes)
		if len(piece) < maxLineBytes/2 {
			piece = text.Head(line, maxLineBytes)
		}
		s.addLine(number, piece)
		s.endPassage()
		line = line[len(piece):]
	}
	s.addLine(number, line)
}

// addLine adds a line to the passage, or to a new one if this one is full. No passage starts with a blank line.
func (s *splitter) addLine(number int, line string) {
	tokens := llm.EstimateTokens(line) + 1
	if s.hasBody && s.tokens+tokens > maxTokens {
		s.endPassage()
	}

	blank := isBlank(line)
	if len(s.lines) == 0 {
		if blank {
			return
		}
		s.current.First = number
	}
	s.lines = append(s.lines, line)
	s.tokens += tokens
	if !blank {
		s.current.Last = number
		s.hasBody = true
	}
}

// endPassage keeps the passage that has been gathered, unless it is empty. The next one has the same heading.
func (s *splitter) endPassage() {
	s.current.Text = strings.TrimRight(strings.Join(s.lines, "\n"), " \t\n")
	if s.current.Text != "" {
		s.passages = append(s.passages, s.current)
	}
	s.lines = nil
	s.tokens = 0
	s.hasBody = false
}
