package file

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxLiterals is the most literals that are looked for in place of one expression.
const maxLiterals = 16

// These are the only characters outside ASCII that match an ASCII letter when case is ignored.
const (
	longS      = "\u017f"
	kelvinSign = "\u212a"
)

// pattern is a regular expression that is matched line by line, unless it is multiline. Go's engine is far
// slower than a substring search, so it runs only on lines that hold one of the literals that any match must
// contain, and that pass the sieve. A pattern is for one goroutine.
type pattern struct {
	re    *regexp.Regexp
	sieve *sieve
	// literals is empty if every line must be tried.
	literals [][]byte
	// ignoresCase is true if any part of the expression does. The literals are then in lower case, and
	// are looked for in a lower-case copy of the text, which is kept in lowerBuffer.
	ignoresCase bool
	lowerBuffer []byte

	multiline bool
	// needsMultiline is true if the expression names a line break, which no single line has.
	needsMultiline bool
	isASCII        bool
}

type patternOptions struct {
	ignoreCase bool
	// multiline matches against a whole file, in which . matches a line break, and ^ and $ match at each.
	multiline bool
}

func compilePattern(expr string, options patternOptions) (*pattern, error) {
	flags := syntax.Perl
	if options.ignoreCase {
		flags |= syntax.FoldCase
	}
	tree, err := syntax.Parse(expr, flags)
	if err != nil {
		return nil, fmt.Errorf(
			"the pattern is not valid RE2 (%w); put \\ before ( [ { . * + ? to match them as text", err)
	}
	simplified := tree.Simplify()
	program, err := syntax.Compile(simplified)
	if err != nil {
		return nil, err
	}

	if options.ignoreCase {
		expr = "(?i)" + expr
	}
	if options.multiline {
		expr = "(?ms)" + expr
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, err
	}

	p := &pattern{
		re:             re,
		sieve:          newSieve(program),
		ignoresCase:    foldsCase(tree),
		multiline:      options.multiline,
		needsMultiline: !options.multiline && namesLineBreak(tree),
		isASCII:        isASCII(expr),
	}
	for _, literal := range requiredLiterals(simplified, p.ignoresCase) {
		p.literals = append(p.literals, []byte(literal))
	}
	return p, nil
}

// clone returns a copy for another goroutine.
func (p *pattern) clone() *pattern {
	copied := *p
	copied.sieve = newSieve(p.sieve.program)
	copied.lowerBuffer = nil
	return &copied
}

// foldsCase reports whether any part of re ignores case.
func foldsCase(re *syntax.Regexp) bool {
	return re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Sub, foldsCase)
}

// requiredLiterals returns literals of which every match of re contains at least one, or nil.
func requiredLiterals(re *syntax.Regexp, lowerCase bool) []string {
	switch re.Op {
	case syntax.OpLiteral:
		return searchableLiteral(string(re.Rune), lowerCase)

	case syntax.OpCapture, syntax.OpPlus:
		return requiredLiterals(re.Sub[0], lowerCase)

	case syntax.OpConcat:
		// The literals of any part will do, and longer ones rule out more lines.
		var best []string
		for _, part := range re.Sub {
			literals := requiredLiterals(part, lowerCase)
			if shortestLength(literals) > shortestLength(best) {
				best = literals
			}
		}
		return best

	case syntax.OpAlternate:
		var all []string
		for _, alternative := range re.Sub {
			literals := requiredLiterals(alternative, lowerCase)
			if literals == nil || len(all)+len(literals) > maxLiterals {
				return nil
			}
			all = append(all, literals...)
		}
		return all

	default:
		return nil
	}
}

// searchableLiteral returns the literal as it is looked for, or nil if a substring search could miss it.
func searchableLiteral(literal string, lowerCase bool) []string {
	// To the engine, this character also stands for any byte that is not UTF-8.
	if strings.ContainsRune(literal, utf8.RuneError) {
		return nil
	}
	if !lowerCase {
		return []string{literal}
	}
	// Only the ASCII letters of the text are put in lower case.
	if !isASCII(literal) {
		return nil
	}
	return []string{strings.ToLower(literal)}
}

func shortestLength(literals []string) int {
	if len(literals) == 0 {
		return 0
	}
	shortest := len(literals[0])
	for _, literal := range literals {
		shortest = min(shortest, len(literal))
	}
	return shortest
}

// count returns the number of lines that match or, for a multiline pattern, the number of matches.
func (p *pattern) count(data []byte) int {
	if p.multiline {
		return len(p.spans(data, maxMultilineMatches))
	}
	count := 0
	for range p.matchingLines(data) {
		count++
	}
	return count
}

func (p *pattern) occursIn(data []byte) bool {
	if p.multiline {
		return len(p.spans(data, 1)) > 0
	}
	for range p.matchingLines(data) {
		return true
	}
	return false
}

// matchingLines yields the offset of each line of data that matches.
func (p *pattern) matchingLines(data []byte) iter.Seq[int] {
	if p.multiline {
		return p.spannedLines(data)
	}
	return func(yield func(int) bool) {
		finder := p.newLiteralFinder(data)
		for from := 0; from < len(data); {
			start, ok := finder.nextLine(from)
			if !ok {
				return
			}
			line, next := lineAt(data, start)
			matches := p.sieve.mayMatch(line) && p.re.Match(line)
			if matches && !yield(start) {
				return
			}
			from = next
		}
	}
}

// literalFinder finds the lines of a text that hold any of some literals. With no literals, it finds every line.
type literalFinder struct {
	text     []byte
	literals [][]byte
	// next holds the offset at which each literal was last found, so that no text is searched twice for it.
	// It is -1 before the first search, and len(text) once there are no more.
	next []int
}

func (p *pattern) newLiteralFinder(data []byte) literalFinder {
	if len(p.literals) == 0 {
		return literalFinder{}
	}
	if p.ignoresCase {
		if bytes.Contains(data, []byte(longS)) || bytes.Contains(data, []byte(kelvinSign)) {
			return literalFinder{}
		}
		p.lowerBuffer = lowerASCII(p.lowerBuffer, data)
		data = p.lowerBuffer
	}
	return literalFinder{text: data, literals: p.literals, next: slices.Repeat([]int{-1}, len(p.literals))}
}

// nextLine returns the offset of the first such line at or after from, which is the start of a line.
func (f *literalFinder) nextLine(from int) (int, bool) {
	if len(f.literals) == 0 {
		return from, true
	}

	for i, literal := range f.literals {
		if f.next[i] < from {
			f.next[i] = f.index(literal, from)
		}
	}
	first := slices.Min(f.next)
	if first == len(f.text) {
		return 0, false
	}
	return lineStart(f.text, first), true
}

func (f *literalFinder) index(literal []byte, from int) int {
	i := bytes.Index(f.text[from:], literal)
	if i < 0 {
		return len(f.text)
	}
	return from + i
}

// lineStart returns the start of the line that holds the byte at offset.
func lineStart(data []byte, offset int) int {
	return bytes.LastIndexByte(data[:offset], '\n') + 1
}

// lineAt returns the line that starts at start, without its ending, and the start of the next.
func lineAt(data []byte, start int) (line []byte, next int) {
	line, _, _ = bytes.Cut(data[start:], []byte("\n"))
	next = start + len(line) + 1
	return bytes.TrimSuffix(line, []byte("\r")), next
}

// lowerASCII copies data into buffer with its ASCII letters in lower case. That keeps every offset as
// it is, which bytes.ToLower does not. It works on eight bytes at a time.
func lowerASCII(buffer, data []byte) []byte {
	const (
		wordSize = 8
		eachByte = 0x0101010101010101
		topBits  = 0x80 * eachByte
	)
	lower := buffer[:0]
	lower = append(lower, data...)
	lower = append(lower, make([]byte, wordSize-1)...) // This pads the last word.

	for rest := lower; len(rest) >= wordSize; rest = rest[wordSize:] {
		word := binary.LittleEndian.Uint64(rest)

		// With the top bits cleared, a sum cannot carry into the next byte, and its top bit is the answer.
		low := word &^ topBits
		atLeastA := low + (0x80-'A')*eachByte
		aboveZ := low + (0x7f-'Z')*eachByte
		isUpper := (atLeastA &^ aboveZ) & topBits &^ word

		// Shifted by two, a top bit becomes 0x20, which is what makes a letter lower case.
		binary.LittleEndian.PutUint64(rest, word|(isUpper>>2))
	}
	return lower[:len(data)]
}
