package file

import (
	"bytes"
	"iter"
	"regexp/syntax"
	"slices"
)

// maxMultilineMatches bounds the matches that are found in one file, since Go's engine returns them all at once.
const maxMultilineMatches = 100_000

// spans returns the start and end of each match in a whole text, which has LF endings.
func (p *pattern) spans(data []byte, limit int) [][]int {
	finder := p.newLiteralFinder(data)
	if _, mayMatch := finder.nextLine(0); !mayMatch {
		return nil
	}
	found := p.re.FindAllIndex(data, limit)

	// No line begins after the last line break.
	isPastEnd := func(span []int) bool { return lineStart(data, span[0]) == len(data) }
	if len(found) > 0 && isPastEnd(found[len(found)-1]) {
		return found[:len(found)-1]
	}
	return found
}

// spannedLines yields the offset of each line that holds part of a match.
func (p *pattern) spannedLines(data []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		next := 0 // This is the start of the first line that has not been yielded.
		for _, span := range p.spans(data, maxMultilineMatches) {
			if span[0] >= next {
				next = lineStart(data, span[0])
			}
			for next < len(data) && (next < span[1] || next <= span[0]) {
				if !yield(next) {
					return
				}
				_, next = lineAt(data, next)
			}
		}
	}
}

// withLF lets \n and $ match in a file with CRLF endings.
func withLF(data []byte) []byte {
	if !bytes.Contains(data, []byte("\r\n")) {
		return data
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

// namesLineBreak reports whether any literal in an expression holds a line break.
func namesLineBreak(re *syntax.Regexp) bool {
	return re.Op == syntax.OpLiteral && slices.Contains(re.Rune, '\n') || slices.ContainsFunc(re.Sub, namesLineBreak)
}
