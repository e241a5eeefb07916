package knowledge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// A passage ends at a heading, at a blank line once it has minTokens, and anywhere at maxTokens.
const (
	minTokens    = 150
	maxTokens    = 350
	maxLineBytes = 1000 // a longer line becomes several passages
)

// Passage is a piece of a document. Its lines count from 1.
type Passage struct {
	Source  string `json:"source"`
	Heading string `json:"heading"`
	First   int    `json:"start_line"`
	Last    int    `json:"end_line"`
	Text    string `json:"text"`
}

type format int

const (
	plain format = iota
	markdown
	paged // with a form feed before each page
)

type splitter struct {
	passages []Passage
	open     Passage
	lines    []string
	tokens   int
	hasBody  bool
	titles   [6]string
	fence    string
	page     int
}

func split(content string, f format) []Passage {
	s := &splitter{page: 1}
	lines := strings.Split(text.LF(content), "\n")
	for i, line := range lines {
		switch {
		case f == paged && (i == 0 || strings.Contains(line, "\f")):
			s.end()
			s.page += strings.Count(line, "\f")
			s.open.Heading, line = fmt.Sprint("page ", s.page), strings.ReplaceAll(line, "\f", "")
		case f == markdown && s.heading(line, lines[min(i+1, len(lines)-1)], i == 0 || strings.TrimSpace(lines[i-1]) == ""):
			s.add(i+1, line)
			s.hasBody = false
			continue
		case strings.TrimSpace(line) == "" && s.tokens >= minTokens && s.fence == "":
			s.end()
		}
		for len(line) > maxLineBytes {
			piece := text.HeadWords(line, maxLineBytes)
			if len(piece) < maxLineBytes/2 {
				piece = text.Head(line, maxLineBytes)
			}
			s.add(i+1, piece)
			s.end()
			line = line[len(piece):]
		}
		s.add(i+1, line)
	}
	s.end()
	return s.passages
}

// heading starts a section if the line is the title of one, and reports whether it is.
func (s *splitter) heading(line, next string, afterBlank bool) bool {
	trimmed, under := strings.TrimSpace(line), strings.TrimSpace(next)
	if strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") {
		switch rest := strings.TrimLeft(trimmed, trimmed[:1]); {
		case s.fence == "" && !strings.Contains(rest, "`"):
			s.fence = strings.TrimSuffix(trimmed, rest)
		case rest == "" && strings.HasPrefix(trimmed, s.fence):
			s.fence = ""
		}
		return false
	}
	title := strings.TrimLeft(line, "#")
	level := len(line) - len(title)
	switch {
	case s.fence != "" || trimmed == "":
		return false
	case level >= 1 && level <= len(s.titles) && strings.HasPrefix(title, " "):
	case afterBlank && len(under) >= 3 && (strings.Trim(under, "=") == "" || strings.Trim(under, "-") == ""):
		level, title = 1+strings.Count(under[:1], "-"), line
	default:
		return false
	}
	if s.hasBody { // a heading with nothing under it stays with the next
		s.end()
	}
	clear(s.titles[level-1:])
	if bare := strings.TrimRight(strings.TrimSpace(title), "#"); strings.HasSuffix(bare, " ") { // closing marks, unlike the one in C#
		title = bare
	}
	s.titles[level-1] = text.Clip(strings.TrimSpace(title), 200)
	s.open.Heading = strings.Join(slices.DeleteFunc(slices.Clone(s.titles[:]), func(t string) bool { return t == "" }), " > ")
	return true
}

func (s *splitter) add(number int, line string) {
	size := llm.EstimateTokens(line) + 1
	if s.hasBody && s.tokens+size > maxTokens {
		s.end()
	}
	blank := strings.TrimSpace(line) == ""
	if blank && len(s.lines) == 0 {
		return
	} else if len(s.lines) == 0 {
		s.open.First = number
	}
	if s.lines, s.tokens = append(s.lines, line), s.tokens+size; !blank {
		s.open.Last, s.hasBody = number, true
	}
}

func (s *splitter) end() {
	if s.open.Text = strings.TrimRight(strings.Join(s.lines, "\n"), " \t\n"); s.open.Text != "" {
		s.passages = append(s.passages, s.open)
	}
	s.lines, s.tokens, s.hasBody = nil, 0, false
}
