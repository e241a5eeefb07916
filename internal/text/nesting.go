package text

import (
	"bytes"
	"fmt"
	"iter"
)

// MaxNesting is how deep the arrays and objects may be in any JSON or YAML that bamboo takes in. It leaves room for
// bamboo's own records around a value, within what jq and other readers of those can parse.
const MaxNesting = 200

// fatalNesting is half of what encoding/json can parse. A value that is deeper may fail once it is inside another.
const fatalNesting = 5000

// ErrTooDeep is the fault of a value that is nested past [MaxNesting].
var ErrTooDeep = fmt.Errorf("it is nested more than %d levels deep", MaxNesting)

// TooDeep reports whether JSON, which need not be valid, is nested past [MaxNesting].
func TooDeep(data []byte) bool { return deeperThan(data, MaxNesting) }

// Parsable returns JSON as it is, unless it is so deep that it could not be read again. It is then cut at
// [MaxNesting].
func Parsable(data []byte) []byte {
	if !deeperThan(data, fatalNesting) {
		return data
	}
	return CutNesting(data, MaxNesting)
}

// CutNesting puts a note in place of each array or object that is nested past the limit.
func CutNesting(data []byte, limit int) []byte {
	if !deeperThan(data, limit) {
		return data
	}

	var out []byte
	keptFrom := 0
	for at, depth := range brackets(data) {
		switch {
		case depth != limit+1:
		case opens(data[at]):
			out = append(out, data[keptFrom:at]...)
			keptFrom = len(data)
		default:
			out = append(out, `"[cut: nested too deep]"`...)
			keptFrom = at + 1
		}
	}
	return append(out, data[keptFrom:]...)
}

func deeperThan(data []byte, limit int) bool {
	if len(data) <= limit || bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= limit {
		return false
	}
	for _, depth := range brackets(data) {
		if depth > limit {
			return true
		}
	}
	return false
}

// brackets yields the offset of each bracket and brace outside strings, with the depth of the array or object that
// it belongs to. The outermost has depth 1.
func brackets(data []byte) iter.Seq2[int, int] {
	return func(yield func(at, depth int) bool) {
		depth := 0
		inString := false
		for at := 0; at < len(data); at++ {
			switch c := data[at]; {
			case c == '"':
				inString = !inString
			case inString && c == '\\':
				at++ // The escaped character may be a quote.
			case !inString && opens(c):
				depth++
				if !yield(at, depth) {
					return
				}
			case !inString && (c == ']' || c == '}'):
				if !yield(at, depth) {
					return
				}
				depth--
			}
		}
	}
}

func opens(c byte) bool { return c == '[' || c == '{' }
