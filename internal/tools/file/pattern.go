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

// pattern is a regular expression matched line by line. Go's engine is far slower than a substring
// search, so it runs only on lines that hold one of the literals that any match must contain, and
// that pass the sieve.
type pattern struct {
	re       *regexp.Regexp
	sieve    *sieve
	literals [][]byte // empty if every line must be tried
	folded   bool     // the literals are lower case, to be found in lower-cased text
	lower    []byte   // room for that text
}

func compilePattern(expr string, ignoreCase bool) (*pattern, error) {
	flags := syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	tree, err := syntax.Parse(expr, flags)
	if err != nil {
		return nil, fmt.Errorf("the pattern is not valid RE2 (%w); put \\ before ( [ { . * + ? to match them as text", err)
	}
	if ignoreCase {
		expr = "(?i)" + expr
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	p := &pattern{sieve: newSieve(program), folded: folds(tree)}
	for _, literal := range required(tree.Simplify(), p.folded) {
		p.literals = append(p.literals, []byte(literal))
	}
	p.re, err = regexp.Compile(expr)
	return p, err
}

// fork returns a copy for another goroutine.
func (p *pattern) fork() *pattern {
	if p == nil {
		return nil
	}
	own := *p
	own.sieve, own.lower = newSieve(p.sieve.program), nil
	return &own
}

func folds(re *syntax.Regexp) bool {
	return re.Flags&syntax.FoldCase != 0 || slices.ContainsFunc(re.Sub, folds)
}

// required returns literals of which every match of re contains at least one, or nil.
func required(re *syntax.Regexp, folded bool) []string {
	const maxLiterals = 16
	switch re.Op {
	case syntax.OpLiteral:
		literal := string(re.Rune)
		if strings.ContainsFunc(literal, func(r rune) bool { return r == utf8.RuneError || folded && r >= utf8.RuneSelf }) {
			return nil
		}
		if folded {
			literal = strings.ToLower(literal)
		}
		return []string{literal}
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0], folded)
	case syntax.OpConcat:
		var best []string
		for _, sub := range re.Sub {
			if literals := required(sub, folded); shortest(literals) > shortest(best) {
				best = literals
			}
		}
		return best
	case syntax.OpAlternate:
		var all []string
		for _, sub := range re.Sub {
			literals := required(sub, folded)
			if all = append(all, literals...); literals == nil || len(all) > maxLiterals {
				return nil
			}
		}
		return all
	default:
		return nil
	}
}

func shortest(literals []string) int {
	if len(literals) == 0 {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b string) int { return len(a) - len(b) }))
}

func (p *pattern) occursIn(data []byte) bool {
	for range p.lines(data) {
		return true
	}
	return false
}

// lines yields the start of each line of data that matches.
func (p *pattern) lines(data []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		haystack, literals := data, p.literals
		if p.folded && len(literals) > 0 {
			p.lower = lowerASCII(p.lower, data)
			if haystack = p.lower; bytes.Contains(data, []byte("\u017f")) || bytes.Contains(data, []byte("\u212a")) {
				literals = nil // the long s and the Kelvin sign fold to ASCII letters
			}
		}
		next := slices.Repeat([]int{-1}, len(literals)) // where each literal is next found
		for at := 0; at < len(data); {
			for i, literal := range literals {
				if next[i] >= at {
					continue
				}
				if next[i] = len(data); len(literal) <= len(data)-at {
					if found := bytes.Index(haystack[at:], literal); found >= 0 {
						next[i] = at + found
					}
				}
			}
			if len(literals) > 0 {
				hit := slices.Min(next)
				if hit == len(data) {
					return
				}
				at = bytes.LastIndexByte(data[:hit], '\n') + 1
			}
			line, after := lineAt(data, at)
			if p.sieve.mayMatch(line) && p.re.Match(line) && !yield(at) {
				return
			}
			at = after
		}
	}
}

// lineAt returns the line that starts at start, without its ending, and the start of the next.
func lineAt(data []byte, start int) (line []byte, next int) {
	line, _, _ = bytes.Cut(data[start:], []byte("\n"))
	return bytes.TrimSuffix(line, []byte("\r")), start + len(line) + 1
}

// lowerASCII keeps every offset as it is, which bytes.ToLower does not. It does eight bytes at a time.
func lowerASCII(room, data []byte) []byte {
	const each, top = 0x0101010101010101, 0x8080808080808080
	lower := append(append(room[:0], data...), make([]byte, 7)...)
	for rest := lower; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		fromA, pastZ := word&^top+(0x80-'A')*each, word&^top+(0x7f-'Z')*each // told by each byte's top bit
		binary.LittleEndian.PutUint64(rest, word|fromA&^pastZ&^word&top>>2)
	}
	return lower[:len(data)]
}
