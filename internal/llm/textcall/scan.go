package textcall

import (
	"errors"
	"strings"
	"sync"
)

// scanner goes once through a reply in Markdown, and keeps apart its markup, its code and its prose.
type scanner struct {
	parser
	// These are the setting's answers. Each is asked for once at most.
	asksAboutCalls func() bool
	asksForData    func() bool
	formatIsACall  func() bool
	isEcho         func(markup string) bool

	knowsOtherName func(Call) bool

	// lineStart and lineEnd enclose the line that the cursor is in.
	lineStart int
	lineEnd   int
	// unsearched is where the prose begins that has not yet been searched for a call's JSON.
	unsearched int

	// prose holds what came before each run of calls, and proseStart is the end of the last run.
	prose      []string
	proseStart int
	// shown is the first call that was only shown, though it was no quotation. It counts if there is no other.
	shown Reading
}

func newScanner(reply string, tools toolSet, setting Setting) *scanner {
	return &scanner{
		parser:         parser{cursor: cursor{text: reply}, tools: tools},
		asksAboutCalls: sync.OnceValue(setting.asksAboutCalls),
		asksForData:    sync.OnceValue(setting.asksForData),
		formatIsACall:  sync.OnceValue(setting.formatIsACall),
		isEcho:         setting.isEcho,
		knowsOtherName: setting.KnowsOtherName,
		lineEnd:        -1,
	}
}

func (s *scanner) scan() Reading {
	for s.findNext() {
		start := s.at
		switch {
		case s.text[start] == '`' || s.text[start] == '~':
			s.readCode()
		case s.text[start] == '>' && s.beginsLine(start):
			s.at = s.lineEnd
			s.noteCode(start, s.text[start:s.at])
		case startsWithMarker(s.rest()):
			if problem := s.readMarkup(); problem != nil {
				return s.attemptAt(start, problem)
			}
		default:
			s.at++
		}
	}

	if len(s.calls) > 0 {
		return Reading{Calls: s.calls, Prose: joinProse(append(s.prose, s.text[s.proseStart:]))}
	}
	s.searchProse(len(s.text))
	return s.shown
}

// findNext moves to the next character that may begin code, a block quote or markup.
func (s *scanner) findNext() bool {
	distance := strings.IndexAny(s.rest(), "`~>"+markerStarts)
	if distance < 0 {
		return false
	}
	s.at += distance
	if s.at > s.lineEnd {
		s.lineStart = strings.LastIndexByte(s.text[:s.at], '\n') + 1
		line, _, _ := strings.Cut(s.rest(), "\n")
		s.lineEnd = s.at + len(line)
	}
	return true
}

// lineBefore returns what stands on the present line before a place, without the blanks at its end.
func (s *scanner) lineBefore(at int) string { return strings.TrimRight(s.text[s.lineStart:at], " \t") }

func (s *scanner) beginsLine(at int) bool { return s.lineBefore(at) == "" }

func (s *scanner) attemptAt(start int, problem error) Reading {
	before := s.text[s.proseStart:max(start, s.proseStart)]
	return Reading{Problem: problem, Prose: joinProse(append(s.prose, before))}
}

// readCode reads a code span or a fenced block, or else the backticks or tildes that turn out to open neither.
func (s *scanner) readCode() {
	const fenceLength = 3
	start := s.at
	ticks := s.takeWhile(s.text[start : start+1])
	restOfLine := s.text[s.at:s.lineEnd]

	if ticks[0] == '`' && len(ticks) <= fenceLength {
		if code, _, closed := strings.Cut(restOfLine, ticks); closed {
			s.at += len(code) + len(ticks)
			s.noteCode(start, code)
			return
		}
	}
	if len(ticks) < fenceLength || ticks[0] == '~' && !s.beginsLine(start) {
		return
	}

	language := s.takeWhile("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_")
	code, closed := s.readFenced(ticks)
	isMislabelled := language != QuotingFence && s.tools.isOnlyCalls(code) && s.tools.namedIn(code)
	if mayHoldCalls(language) || isMislabelled || !closed {
		s.noteCode(start, code)
	} else {
		s.passOver(start)
	}
}

// readFenced reads up to the closing fence, or else to the end of the reply. That fence has a line of its own,
// or comes straight after a call.
func (s *scanner) readFenced(fence string) (code string, closed bool) {
	start := s.at
	for line := range strings.Lines(s.rest()) {
		s.at += len(line)
		before, endsInFence := strings.CutSuffix(strings.TrimSpace(line), fence)
		before = strings.TrimRight(before, fence[:1])
		if endsInFence && (before == "" || endsInAny(before, "}]>")) {
			return strings.TrimRight(s.text[start:s.at], fence[:1]+whitespace), true
		}
	}
	return s.text[start:], false
}

// readMarkup keeps the calls that are to be run, and returns the problem with an attempt that cannot be.
func (s *scanner) readMarkup() error {
	start := s.at
	earlier := len(s.calls)
	end, problem := s.markup()
	if len(s.calls) == earlier && (problem == nil || errors.Is(problem, errNoCall)) {
		if s.isBareMarkup(start) {
			return errNoCall
		}
		return nil
	}
	if problem == nil {
		problem = s.tools.check(s.calls[earlier:], s.knowsOtherName)
	}

	if problem != nil {
		s.calls = s.calls[:earlier]
		return s.judgeUnreadable(start, problem)
	}
	switch {
	case s.mayBeQuoted(start, end):
		s.calls = s.calls[:earlier]
		s.noteShown(start, s.isQuotedMarkup(start, end))
	case s.mayBeAnExample(start):
		s.calls = s.calls[:earlier]
		s.noteShown(start, false)
	case earlier == 0 && s.isEcho(s.text[start:end]):
		return errEcho
	default:
		s.prose = append(s.prose, s.text[s.proseStart:start])
		s.proseStart = end
	}
	s.passOver(start)
	return nil
}

// judgeUnreadable returns the problem with markup, unless the reply only quotes it.
func (s *scanner) judgeUnreadable(start int, problem error) error {
	s.at = max(s.at, s.lineEnd)
	if s.tools.namedIn(s.text[start:s.at]) || !s.isQuotedSketch(start) {
		return problem
	}
	s.passOver(start)
	return nil
}

// noteCode looks for a call in a piece of code that the cursor has just passed.
func (s *scanner) noteCode(start int, code string) {
	s.passOver(start)
	switch {
	case s.tools.isData(code):
	case hasMarker(code) && s.tools.namedIn(code):
		s.noteShown(start, s.isQuotedCode(start, s.at))
	case !s.formatIsACall() && s.tools.findBareCall(code) >= 0:
		s.noteShown(start, s.isQuotedBareCall(start))
	case s.tools.isOnlyCalls(code) && !isPython(code) && s.tools.seemsMeantAsCall(code): // They name no offered tool.
		s.noteShown(start, s.asksForData() || s.asksAboutCalls() || s.isQuotedCode(start, s.at))
	}
}

// isPython reports whether calls are in Python's form, which with any other name than a tool's is just code.
func isPython(calls string) bool {
	return strings.HasSuffix(strings.TrimRight(calls, "]"+whitespace), ")")
}

// passOver notes that what lies between start and the cursor is not prose.
func (s *scanner) passOver(start int) {
	s.searchProse(start)
	s.unsearched = s.at
}

// searchProse looks for a call without markup in the prose before a place.
func (s *scanner) searchProse(end int) {
	if found := s.tools.findBareCall(s.text[s.unsearched:end]); found >= 0 && !s.formatIsACall() {
		start := s.unsearched + found
		s.noteShown(start, s.isQuotedBareCall(start))
	}
}

func (s *scanner) noteShown(start int, isQuotation bool) {
	if !isQuotation && s.shown.Problem == nil {
		s.shown = s.attemptAt(start, errOnlyShown)
	}
}

func hasMarker(s string) bool {
	for at := range len(s) {
		if strings.IndexByte(markerStarts, s[at]) >= 0 && startsWithMarker(s[at:]) {
			return true
		}
	}
	return false
}

func endsInAny(s, characters string) bool {
	return s != "" && strings.IndexByte(characters, s[len(s)-1]) >= 0
}
