package template

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// maxWidth is package fmt's own limit for a width or a precision.
	maxWidth = 1_000_000
	// maxDigits bounds a number that is to be converted, since the text 1e999999999 stands for a very long one.
	maxDigits = 10_000
)

// printf is [fmt.Sprintf] for JSON values. JSON has one kind of number and CSV has only text, so each value is
// converted to the type that its verb takes. What fmt would mark with %! in its result is an error here, as the
// result goes unread into a prompt or a command.
func printf(args []any) (any, error) {
	format := asText(args[0])
	values := &printfValues{all: args[1:]}

	var out strings.Builder
	for rest := format; rest != ""; {
		literal, afterPercent, found := strings.Cut(rest, "%")
		out.WriteString(literal)
		if !found {
			break
		}

		d, ok := parseDirective(afterPercent)
		if !ok {
			return nil, fmt.Errorf("%s ends before its verb; write %%%% for a percent sign", quoteValue(format))
		}
		printed, err := d.print(values)
		if err != nil {
			return nil, fmt.Errorf("%%%s %w", d.written, err)
		}
		out.WriteString(printed)
		if out.Len() > maxSize {
			return nil, resultTooLarge()
		}
		rest = afterPercent[len(d.written):]
	}

	if values.next < len(values.all) && !values.reordered {
		unused := values.all[values.next]
		return nil, fmt.Errorf("%s has no verb for the value %s", quoteValue(format), quoteValue(unused))
	}
	return out.String(), nil
}

// printfValues hands out the values that follow a format.
type printfValues struct {
	all       []any
	next      int
	reordered bool // the format has chosen one by number, and so need not use them all
}

// take returns the value at a position that counts from 1, or the next value if the position is empty.
func (v *printfValues) take(position string) (any, error) {
	if position != "" {
		number, _ := strconv.Atoi(position) // one that overflows is out of range below
		v.next = number - 1
		v.reordered = true
	}
	if v.next < 0 || v.next >= len(v.all) {
		return nil, fmt.Errorf("has no value to print; the format is given %s (write %%%% for a percent sign)",
			text.Count(len(v.all), "value"))
	}
	value := v.all[v.next]
	v.next++
	return value, nil
}

// directive is what follows a percent sign in a format, such as -8.2f or [2]*[1]d.
type directive struct {
	written   string
	flags     string
	width     size
	precision size
	position  string // of its value, if that is given in brackets
	verb      rune
}

// size is a width or a precision. Its zero value is one that was left out.
type size struct {
	digits   string
	isStar   bool   // it is taken from a value
	position string // of that value, if that is given in brackets
}

// parseDirective reads the directive at the start of s, and reports false if s ends before the verb.
func parseDirective(s string) (directive, bool) {
	var d directive
	rest := s
	d.flags, rest = cutRun(rest, "+-# 0")
	d.width, rest = cutSize(rest)
	if afterDot, ok := strings.CutPrefix(rest, "."); ok {
		d.precision, rest = cutSize(afterDot)
		if d.precision == (size{}) {
			d.precision.digits = "0"
		}
	}
	d.position, rest = cutPosition(rest)
	if rest == "" {
		return directive{}, false
	}

	verb, verbLength := utf8.DecodeRuneInString(rest)
	d.verb = verb
	d.written = s[:len(s)-len(rest)+verbLength]
	return d, true
}

func cutSize(s string) (size, string) {
	position, afterPosition := cutPosition(s)
	if rest, ok := strings.CutPrefix(afterPosition, "*"); ok {
		return size{isStar: true, position: position}, rest
	}
	digits, rest := cutRun(s, decimalDigits)
	return size{digits: digits}, rest
}

// cutPosition takes a number in brackets off the start of s, if there is one.
func cutPosition(s string) (position, rest string) {
	inside, opened := strings.CutPrefix(s, "[")
	digits, afterDigits := cutRun(inside, decimalDigits)
	rest, closed := strings.CutPrefix(afterDigits, "]")
	if !opened || digits == "" || !closed {
		return "", s
	}
	return digits, rest
}

// cutRun splits s after the characters at its start that are in the set.
func cutRun(s, set string) (run, rest string) {
	rest = strings.TrimLeft(s, set)
	return s[:len(s)-len(rest)], rest
}

// print takes the values that the directive needs. An error reads on from the directive's own text.
func (d directive) print(values *printfValues) (string, error) {
	if d.verb == '%' {
		return "%", nil
	}
	options, err := d.options(values)
	if err != nil {
		return "", err
	}
	value, err := values.take(d.position)
	if err != nil {
		return "", err
	}
	operand, err := convertFor(d.verb, value)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%"+options+string(d.verb), operand), nil
}

// options returns the flags, the width and the precision, with a number in place of each star.
func (d directive) options(values *printfValues) (string, error) {
	options := d.flags
	if d.width != (size{}) {
		value, err := d.width.value(values)
		if err != nil {
			return "", err
		}
		width, ok := integerBetween(value, -maxWidth, maxWidth)
		if !ok {
			return "", mismatch(fmt.Sprintf("a whole number up to %d as its width", maxWidth), value)
		}
		if width != 0 { // 0 would be read as a flag, as the sign of a negative width rightly is
			options += strconv.FormatInt(width, 10)
		}
	}

	if d.precision != (size{}) {
		value, err := d.precision.value(values)
		if err != nil {
			return "", err
		}
		precision, ok := integerBetween(value, 0, maxWidth)
		if !ok {
			return "", mismatch(fmt.Sprintf("a whole number from 0 to %d as its precision", maxWidth), value)
		}
		options += "." + strconv.FormatInt(precision, 10)
	}
	return options, nil
}

func (s size) value(values *printfValues) (any, error) {
	if s.isStar {
		return values.take(s.position)
	}
	return s.digits, nil
}

// convertFor returns a value in a Go type that fmt prints with the verb.
func convertFor(verb rune, value any) (any, error) {
	switch verb {
	case 's', 'q':
		return asText(value), nil
	case 'v':
		switch value.(type) {
		case int64, float64: // so that padding with zeros goes after the sign
			return value, nil
		}
		return asText(value), nil
	case 'd', 'b', 'o', 'O':
		return toInteger(value)
	case 'x', 'X':
		_, isNumber := asDecimal(value)
		if s, isString := value.(string); isString && !isNumber {
			return s, nil // its bytes are printed
		}
		return toInteger(value)
	case 'e', 'E', 'f', 'F', 'g', 'G':
		return toFloat(value)
	case 'c', 'U':
		code, ok := integerBetween(value, 0, utf8.MaxRune)
		if !ok {
			return nil, mismatch("the number of a character", value)
		}
		return code, nil
	case 't':
		word := asText(value)
		if word != "true" && word != "false" {
			return nil, mismatch("true or false", value)
		}
		return word == "true", nil
	default:
		return nil, fmt.Errorf("is not a verb, so it cannot print %s; write %%%% for a percent sign", quoteValue(value))
	}
}

// toInteger returns an int64, or a *big.Int if it takes one to keep every digit.
func toInteger(value any) (any, error) {
	number, ok := asDecimal(value)
	if !ok || !number.isWhole() {
		return nil, mismatch("a whole number", value)
	}
	if number.length() > maxDigits {
		return nil, tooManyDigits(value)
	}
	integer, _ := number.bigFloat().Int(nil)
	if integer.IsInt64() {
		return integer.Int64(), nil
	}
	return integer, nil
}

// toFloat returns a float64, or a *big.Float if it takes one to keep every digit.
func toFloat(value any) (any, error) {
	number, ok := asDecimal(value)
	if !ok {
		return nil, mismatch("a number", value)
	}
	if number.length() > maxDigits {
		return nil, tooManyDigits(value)
	}
	if small, ok := number.float64(); ok {
		return small, nil
	}
	return number.bigFloat(), nil
}

func integerBetween(value any, lowest, highest int64) (int64, bool) {
	converted, err := toInteger(value)
	if err != nil {
		return 0, false
	}
	integer, ok := converted.(int64)
	return integer, ok && lowest <= integer && integer <= highest
}

func mismatch(needed string, value any) error {
	return fmt.Errorf("needs %s, not %s", needed, quoteValue(value))
}

func tooManyDigits(value any) error {
	return mismatch(fmt.Sprintf("a number of at most %d digits", maxDigits), value)
}

// quoteValue shows a value in an error, as JSON, so that null and the empty string can be seen.
func quoteValue(value any) string {
	return text.Clip(string(llm.JSON(value)), 80)
}
