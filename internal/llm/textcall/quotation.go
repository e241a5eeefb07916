package textcall

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file tells an attempt at a call from a quotation of one. Nothing here can make a call run. To take a
// quotation for an attempt costs one more request, in which the model can mark it as one with [QuotingFence].
// To take an attempt for a quotation ends a run well that did nothing. So doubt counts as an attempt.

// QuotingFence is the language of a code block that is always a quotation.
const QuotingFence = "text"

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	// These match the words with which a reply leads up to a call.
	announces    = pattern(`(?i)\b(I['’]ll|I will|I need to|I(['’]m| am) going to|let me|let['’]s)\b`)
	offersToShow = pattern(`(?i)\b(show you|illustrate)\b`)
	illustrates  = pattern(`(?i)\b((for|an) example|for instance|such as|(format|syntax) is|looks? like this)\b|` +
		`\be\.g\.|\b(example|looks|looks? like):|\blooks like$`)

	// A request that matches both of these is about how calls are written.
	mentionsCalls  = pattern(`(?i)(tool|function)[ _-]?(call|use\b)|<function=|<invoke|"arguments"|\bhermes\b`)
	wantsAnAccount = pattern(`(?i)\b(what|how|why|show|explain|describe|document|example|format|syntax|markup|` +
		`quote|pars(e|es|er|ing))\b`)

	mentionsJSON = pattern(`(?i)(^|\s)json\b`)

	// A request that matches this needs tools, whatever its subject.
	wantsWork = pattern(`(?i)\b(fix|repair|debug|implement|refactor|rename|edit|update)\b`)
)

// asksAboutCalls reports whether the user wants to be told or shown how calls are written.
func (s Setting) asksAboutCalls() bool {
	return mentionsCalls().MatchString(s.Request) && wantsAnAccount().MatchString(s.Request) && !s.asksForWork()
}

func (s Setting) asksForData() bool {
	return s.Format != nil || mentionsJSON().MatchString(s.Request) && !s.asksForWork()
}

func (s Setting) asksForWork() bool { return wantsWork().MatchString(s.Request) }

// isEcho reports whether a call stands in the output of a tool, as when the model repeats a file that it has read.
// The lines are looked for one by one, since the output may have numbered them.
func (s Setting) isEcho(call string) bool {
	return slices.ContainsFunc(s.Outputs, func(output string) bool {
		for line := range strings.Lines(call) {
			var found bool
			_, output, found = strings.Cut(output, strings.TrimSpace(line))
			if !found {
				return false
			}
		}
		return true
	})
}

// formatIsACall reports whether the answer's schema has the keys of a call. Whether JSON of that shape is a good
// answer is then for the schema to say.
func (s Setting) formatIsACall() bool {
	inFormat := func(key string) bool { return bytes.Contains(s.Format, []byte(`"`+key+`"`)) }
	return slices.ContainsFunc(nameKeys, inFormat) && slices.ContainsFunc(argumentKeys, inFormat)
}

// mayHoldCalls reports whether a model that meant to call a tool might mark its code block with this language.
func mayHoldCalls(language string) bool {
	language = strings.ToLower(language)
	return slices.Contains([]string{"", "json", "jsonc", "xml"}, language) ||
		strings.HasPrefix(language, "tool") || strings.HasPrefix(language, "function")
}

// leadIn returns the last line of words before a place, or the end of that line if it is long.
func (s *scanner) leadIn(at int) string {
	const maxLength = 200
	before := strings.TrimRight(s.text[max(0, at-maxLength):at], "{["+whitespace)
	return before[strings.LastIndexByte(before, '\n')+1:]
}

// isAnnounced reports whether the reply says that it is about to act.
func (s *scanner) isAnnounced(start int) bool {
	leadIn := s.leadIn(start)
	return announces().MatchString(leadIn) && !offersToShow().MatchString(leadIn)
}

// isIllustration reports whether the reply says that an example follows.
func (s *scanner) isIllustration(start int) bool {
	leadIn := s.leadIn(start)
	return offersToShow().MatchString(leadIn) || illustrates().MatchString(leadIn) && !s.isAnnounced(start)
}

// isQuotedBareCall judges a call without markup, in code or among words. That is how small models try to call,
// so the reply or the request must show it to be a quotation.
func (s *scanner) isQuotedBareCall(start int) bool {
	return s.isIllustration(start) || s.asksAboutCalls() && !s.isAnnounced(start)
}

// isQuotedCode judges markup in code. That is how markup is quoted, unless the reply ends with it and has not led up
// to it.
func (s *scanner) isQuotedCode(start, end int) bool {
	after := cursor{text: s.text, at: end}
	leadIn := s.leadIn(start)
	isIntroduced := leadIn != "" && !endsInAny(leadIn, ".!") || s.isIllustration(start)
	standsAlone := !isIntroduced && after.atEnd()
	return !s.isAnnounced(start) && (!standsAlone || s.asksAboutCalls())
}

// mayBeQuoted reports whether markup that is outside code, and could be run, had better not be.
func (s *scanner) mayBeQuoted(start, end int) bool {
	if s.isIllustration(start) {
		return true
	}
	indented := start-s.lineStart >= len("    ") && s.beginsLine(start) && s.leadIn(start) != ""
	afterBacktick := strings.HasSuffix(s.text[:start], "`") && !strings.HasSuffix(s.text[:start], "```")
	return (indented || afterBacktick || s.isInSentence(start, end)) && !s.isAnnounced(start)
}

// mayBeAnExample reports whether markup comes in an account of how calls are written. It may as well be a call.
func (s *scanner) mayBeAnExample(start int) bool {
	return s.leadIn(start) != "" && !s.isAnnounced(start) && s.asksAboutCalls()
}

// isQuotedMarkup judges the markup that [scanner.mayBeQuoted] has kept from running.
func (s *scanner) isQuotedMarkup(start, end int) bool {
	return s.asksAboutCalls() || s.isIllustration(start) && s.isInSentence(start, end)
}

// isInSentence reports whether a sentence leads up to some markup and goes on after it.
func (s *scanner) isInSentence(start, end int) bool {
	before := s.lineBefore(start)
	after := strings.TrimLeft(s.text[end:], " \t\r")
	opened := before != "" && !endsInAny(before, ".!?>")
	return opened && after != "" && after[0] != '\n'
}

// isQuotedSketch judges markup outside code that names no offered tool, such as a form with placeholders.
func (s *scanner) isQuotedSketch(start int) bool {
	if s.isAnnounced(start) {
		return false
	}
	line := strings.TrimRight(s.text[start:s.lineEnd], whitespace)
	endsInWords := !endsInAny(line, `>}]"`)
	return s.isIllustration(start) || s.asksAboutCalls() || endsInWords && !s.beginsLine(start)
}

// isBareMarkup reports whether a marker that is followed by no call is an attempt all the same: it begins a line
// that ends in a tag, or the reply stops at it. Otherwise a sentence mentions it.
func (s *scanner) isBareMarkup(start int) bool {
	if !s.beginsLine(start) {
		return s.isAnnounced(start) && s.atEnd()
	}
	if startsWith(s.text[start:], "<|channel|>") || startsWith(s.text[start:], "<|start|>") {
		return false // gpt-oss writes its answers in this markup too.
	}
	line := strings.TrimRight(s.text[start:s.lineEnd], whitespace)
	return endsInAny(line, ">]") && (s.isAnnounced(start) || !s.isIllustration(start) && !s.asksAboutCalls())
}
