// Package screen works out what a terminal would show of a program's output.
package screen

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	bell     = '\a'
	escape   = '\x1b'
	shiftOut = '\x0e'
	shiftIn  = '\x0f'

	// Height and Width are the size of the terminal that a command can be given.
	Height = 50
	Width  = 200

	// maxParameter is the largest count or position that a sequence can give.
	maxParameter = 1000
)

// Render returns the text that output from a pipe would leave on a terminal with no right edge. Text that is not
// drawn over stays as it is, with its tabs, its CRLFs and any bytes that are not UTF-8.
// Time and memory are linear in the size of the output.
func Render(output string) string {
	if IsPlain(output) {
		return output
	}
	return render(output, false)
}

// RenderTerminal is [Render] for the output of a terminal that is [Width] columns wide. Lines end in LF alone, and
// those that the terminal has wrapped are whole again.
func RenderTerminal(output string) string {
	if IsPlain(output) {
		return strings.ReplaceAll(output, "\r\n", "\n")
	}
	return render(output, true)
}

// IsPlain reports whether output has nothing that moves the cursor back, and nothing that a terminal would not show.
func IsPlain(output string) bool {
	return !strings.ContainsAny(output, "\a\b\x0e\x0f\x1b") &&
		strings.Count(output, "\r") == strings.Count(output, "\r\n")
}

// Unfinished returns the length of the sequence or character in the middle of which output ends, or zero.
func Unfinished(output string) int {
	const longestSequence = 4096
	end := output[max(len(output)-longestSequence, 0):]
	if start := strings.LastIndexByte(end, escape); start >= 0 {
		if _, finished := sequenceLength(end[start:]); !finished {
			return len(end) - start
		}
	}
	for length := 1; length < utf8.UTFMax && length <= len(end); length++ {
		if !utf8.FullRuneInString(end[len(end)-length:]) {
			return length
		}
	}
	return 0
}

func render(output string, fromTerminal bool) string {
	s := newScreen(output, fromTerminal)
	for at := 0; at < len(output); {
		length := 1
		switch output[at] {
		case '\n':
			s.newLine(at > 0 && output[at-1] == '\r')
		case '\r':
			s.column = 0
		case '\b':
			s.column = max(s.column-1, 0)
		case '\t':
			s.tab(at)
		case bell, shiftOut, shiftIn:
		case escape:
			var finished bool
			length, finished = sequenceLength(output[at:])
			if finished {
				s.obey(output[at+1 : at+length])
			}
		default:
			length = s.print(at)
		}
		at += length
	}
	return s.text()
}

// sequenceLength measures the escape sequence at the start of output. One that is malformed ends before the byte
// that does not belong, and none takes in a line's end, so a stray escape cannot swallow the rest of the output.
func sequenceLength(output string) (length int, finished bool) {
	if len(output) < 2 {
		return len(output), false
	}
	switch output[1] {
	case ']', 'P', 'X', '^', '_': // A title, a link or an image
		return stringLength(output)
	case '[':
		return lengthToFinal(output, 2, '?')
	default:
		return lengthToFinal(output, 1, '/')
	}
}

// lengthToFinal passes over the bytes from a space up to lastInner, and takes the one that ends the sequence.
func lengthToFinal(output string, at int, lastInner byte) (length int, finished bool) {
	for at < len(output) && output[at] >= ' ' && output[at] <= lastInner {
		at++
	}
	if at == len(output) {
		return at, false
	}
	if output[at] > lastInner && output[at] <= '~' {
		at++
	}
	return at, true
}

// stringLength leaves the usual terminator, which is an escape and a backslash, to be a sequence of its own.
func stringLength(output string) (length int, finished bool) {
	end := strings.IndexAny(output[2:], "\a\n\x1b")
	if end < 0 {
		return len(output), false
	}
	return 2 + end, true
}

// obey acts on a sequence, given without its escape. Those that change no text, such as colours, are ignored.
func (s *screen) obey(sequence string) {
	switch sequence {
	case "7", "[s":
		s.saveCursor()
	case "8", "[u":
		s.restoreCursor()
	case "M":
		s.moveToRow(s.row - 1)
	case "D":
		s.moveToRow(s.row + 1)
	case "E":
		s.newLine(false)
	case "c":
		s.reset()
	case "[?1049h", "[?1047h", "[?47h":
		s.enterAlternate()
	case "[?1049l", "[?1047l", "[?47l":
		s.leaveAlternate()
	default:
		if len(sequence) > 1 && sequence[0] == '[' {
			s.obeyControl(sequence[len(sequence)-1], sequence[1:len(sequence)-1])
		}
	}
}

func (s *screen) obeyControl(command byte, parameters string) {
	if command == 'm' || strings.Trim(parameters, "0123456789;") != "" {
		return
	}
	first, second, _ := strings.Cut(parameters, ";")
	count := max(parameter(first), 1)

	switch command {
	case 'A':
		s.moveToRow(s.row - count)
	case 'B', 'e':
		s.moveToRow(s.row + count)
	case 'C', 'a':
		s.moveToColumn(s.column + count)
	case 'D':
		s.moveToColumn(s.column - count)
	case 'E':
		s.moveToRow(s.row + count)
		s.column = 0
	case 'F':
		s.moveToRow(s.row - count)
		s.column = 0
	case 'G', '`':
		s.moveToColumn(count - 1)
	case 'd':
		s.moveToRow(s.top() + min(count, Height) - 1)
	case 'H', 'f':
		s.moveToRow(s.top() + min(count, Height) - 1)
		s.moveToColumn(parameter(second) - 1)
	case 'J':
		s.eraseInScreen(parameter(first))
	case 'K':
		s.eraseInRow(parameter(first))
	case 'X':
		s.blank(s.column, s.column+count)
	case 'P':
		s.deleteCells(count)
	case '@':
		s.insertCells(count)
	case 'M':
		s.deleteRows(count)
	case 'L':
		s.insertRows(count)
	}
}

func parameter(digits string) int {
	if digits == "" {
		return 0
	}
	value, _ := strconv.Atoi(digits) // One that is too large comes back as the largest.
	return min(value, maxParameter)
}
