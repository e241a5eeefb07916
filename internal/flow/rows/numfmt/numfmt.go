// Package numfmt shows a number as a spreadsheet does under a format code, such as #,##0.00 or d mmm yyyy.
//
// A file does not say in what region it is viewed, so the decimal mark is a point and names are English. What depends
// on the width of a column is left out: there is no padding, and General has all of a number's digits.
package numfmt

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	// maxCodeLength is Excel's own limit, in characters.
	maxCodeLength = 255
	// significantDigits is how many a spreadsheet shows. Those beyond are the noise of binary fractions.
	significantDigits = 15
)

var tokenPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.`)
})

// Format is a parsed code.
type Format struct {
	sections []section
}

// section is the part of a code that is for some numbers, such as the negative ones.
type section struct {
	tokens []token
	// operator and operand are those of a condition like [>=100]. The operator is empty if there is none.
	operator string
	operand  float64
}

// token is a placeholder, a mark, or text to show.
type token struct {
	// symbol is the token in lower case. It is empty if the token is quoted, and so means nothing.
	symbol string
	// text is what it shows where it has no meaning.
	text string
}

// Parse reads a code. One that no spreadsheet would take is General.
func Parse(code string) *Format {
	if code == "" || len([]rune(code)) > maxCodeLength {
		code = "General"
	}
	sections := []section{{}}
	for _, written := range tokenPattern().FindAllString(code, -1) {
		if written == ";" {
			sections = append(sections, section{})
		} else {
			sections[len(sections)-1].add(written)
		}
	}

	// A fourth section, or one with an @, is for cells of text.
	sections = sections[:min(len(sections), 3)]
	sections = slices.DeleteFunc(sections, func(s section) bool { return s.index("@") >= 0 })
	return &Format{sections: sections}
}

func (s *section) add(written string) {
	if len(written) == 1 {
		s.tokens = append(s.tokens, token{symbol: strings.ToLower(written), text: written})
		return
	}
	switch written[0] {
	case '"':
		s.tokens = append(s.tokens, token{text: strings.Trim(written, `"`)})
	case '\\':
		s.tokens = append(s.tokens, token{text: written[1:]})
	case '_': // a space as wide as the next character
		s.tokens = append(s.tokens, token{text: " "})
	case '*': // a character that fills the column
	case '[':
		s.addBracketed(strings.Trim(written, "[]"))
	default:
		s.tokens = append(s.tokens, token{symbol: strings.ToLower(written), text: written})
	}
}

// addBracketed takes a currency, a condition or a unit of elapsed time. Colours and the rest show nothing.
func (s *section) addBracketed(content string) {
	lower := strings.ToLower(content)
	operand := strings.TrimLeft(content, "<=>")
	switch {
	case strings.HasPrefix(content, "$"):
		currency, _, _ := strings.Cut(content[1:], "-")
		s.tokens = append(s.tokens, token{text: currency})
	case operand != content:
		s.operator = strings.TrimSuffix(content, operand)
		s.operand, _ = strconv.ParseFloat(operand, 64) // Zero will do for one that is not a number.
	case slices.Contains([]string{"h", "hh", "m", "mm", "s", "ss"}, lower):
		s.tokens = append(s.tokens, token{symbol: "[" + lower + "]"})
	}
}

// index returns the place of the first token with one of the symbols, or -1.
func (s *section) index(symbols ...string) int {
	return slices.IndexFunc(s.tokens, func(t token) bool { return slices.Contains(symbols, t.symbol) })
}

// IsDate reports whether the format shows a day, or a part of one such as its month.
func (f *Format) IsDate() bool {
	return len(f.sections) > 0 && f.sections[0].showsDay()
}

// Show returns a finite number as it appears in a cell. A date counts days as in the 1900 system.
func (f *Format) Show(value float64) string {
	s, showsSign := f.sectionFor(value)
	if s == nil {
		return general(value)
	}
	if s.isDateOrTime() {
		return strings.TrimSpace(s.showTime(value))
	}

	shown := strings.TrimSpace(s.showNumber(math.Abs(value)))
	if value < 0 && showsSign && strings.ContainsAny(shown, "123456789") {
		return "-" + shown
	}
	return shown
}

// sectionFor returns nil if there is none for the value. A section for negative numbers has its own way to mark them.
func (f *Format) sectionFor(value float64) (s *section, showsSign bool) {
	count := len(f.sections)
	switch {
	case count == 0:
		return nil, true
	case f.sections[0].operator != "":
		return f.firstThatHolds(value)
	case value < 0 && count > 1:
		return &f.sections[1], false
	case value == 0 && count > 2:
		return &f.sections[2], false
	default:
		return &f.sections[0], true
	}
}

func (f *Format) firstThatHolds(value float64) (s *section, showsSign bool) {
	for i := range f.sections {
		s := &f.sections[i]
		if s.holds(value) {
			isForNegatives := strings.HasPrefix(s.operator, "<") && s.operator != "<>" && s.operand <= 0
			return s, !isForNegatives
		}
	}
	return nil, true
}

func (s *section) holds(value float64) bool {
	switch {
	case s.operator == "":
		return true
	case value < s.operand:
		return strings.Contains(s.operator, "<")
	case value > s.operand:
		return strings.Contains(s.operator, ">")
	default:
		return strings.Contains(s.operator, "=")
	}
}

// general shows a number that has no format.
func general(value float64) string {
	rounded, _ := strconv.ParseFloat(scientific(value), 64)
	if size := math.Abs(rounded); size != 0 && (size < 1e-9 || size >= 1e21) {
		return strconv.FormatFloat(rounded, 'E', -1, 64)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// scientific writes the significant digits of a number, with an exponent.
func scientific(value float64) string {
	return strconv.FormatFloat(value, 'e', significantDigits-1, 64)
}
