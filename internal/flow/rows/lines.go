package rows

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxRowSize    = 10_000_000
	byteOrderMark = "\ufeff"
	dosEndOfFile  = '\x1a'
	// longLine stands for a line that is over the limit. No other has an ending in it.
	longLine = "\n"
)

var errLongLine = fmt.Errorf("the row is over the limit of %s", text.Size(maxRowSize))

// lineReader reads numbered lines as UTF-8, whatever their encoding and their endings.
type lineReader struct {
	source  *bufio.Reader
	charset text.Charset
	number  int          // of the last line that was returned
	unread  []string     // lines that were put back
	afterCR bool         // the last byte was a CR, so an LF now belongs to the same ending
	warn    func(string) // nil once it has been called

	// history has each line so far, for as long as the header is being looked for.
	history      []string
	keepsHistory bool
}

// newLineReader is given the first bytes of the source, which are still to be read from it.
func newLineReader(source io.Reader, start []byte, charset text.Charset, warn func(string)) (*lineReader, error) {
	encoding, err := text.Sniff(start)
	if err != nil {
		return nil, err
	}
	return &lineReader{
		source:       bufio.NewReader(encoding.Reader(source)),
		charset:      charset,
		warn:         warn,
		keepsHistory: true,
	}, nil
}

// next returns a line without its ending. After [errLongLine], reading can go on with the line that follows.
func (r *lineReader) next() (string, error) {
	if len(r.unread) == 0 {
		if err := r.readAhead(); err != nil {
			return "", err
		}
	}
	line := r.unread[0]
	r.unread = r.unread[1:]
	r.number++
	if line == longLine {
		return "", errLongLine
	}
	return line, nil
}

// readAhead adds the source's next line to those that are unread.
func (r *lineReader) readAhead() error {
	raw, err := r.readToLineEnd()
	if err != nil {
		return err
	}
	line := longLine
	if len(raw) <= maxRowSize {
		line = r.decode(raw)
	}
	r.unread = append(r.unread, line)
	if r.keepsHistory {
		r.history = append(r.history, line)
	}
	return nil
}

// hasMoreAtHand reports whether something that is not blank has arrived and is still to be returned.
func (r *lineReader) hasMoreAtHand() bool {
	arrived, _ := r.source.Peek(r.source.Buffered()) // What is buffered can be had without fail.
	return len(r.unread) > 0 || len(bytes.TrimSpace(arrived)) > 0
}

// rewind goes back to the first line. That can be done once.
func (r *lineReader) rewind() {
	r.unread = r.history
	r.number = 0
	r.history = nil
	r.keepsHistory = false
}

// readToLineEnd reads up to an LF, a CRLF, a CR or the end of the source. Of a line that is too long, it keeps one
// byte more than the limit.
func (r *lineReader) readToLineEnd() ([]byte, error) {
	var line []byte
	for {
		c, err := r.source.ReadByte()
		if errors.Is(err, io.EOF) && len(line) > 0 {
			return line, nil
		}
		if err != nil {
			return nil, err
		}

		endsCRLF := r.afterCR && c == '\n'
		r.afterCR = c == '\r'
		if endsCRLF {
			continue
		}
		if c == '\n' || c == '\r' {
			return line, nil
		}
		if len(line) <= maxRowSize {
			line = append(line, c)
		}
	}
}

// decode takes a line as UTF-8 if it is valid, and otherwise as the charset or, with none, as Windows-1252.
func (r *lineReader) decode(line []byte) string {
	line = bytes.TrimPrefix(line, []byte(byteOrderMark))
	if utf8.Valid(line) {
		return string(line)
	}

	if r.charset != "" {
		decoded := r.charset.Decode(string(line))
		if fault := r.charset.Fault(string(line), decoded); fault != "" {
			r.warnOnce(fault)
		}
		return decoded
	}

	decoded, _ := charmap.Windows1252.NewDecoder().Bytes(line) // it accepts any bytes
	if r.warn != nil {
		r.warnOnce(fmt.Sprintf("not UTF-8, so it and others like it are read as Windows-1252, giving %q; "+
			"if that is wrong, name the file's encoding, as with --encoding gbk", firstForeignWords(string(decoded))))
	}
	return string(decoded)
}

// firstForeignWords returns the start of the first word that is not ASCII, and a little of what follows.
func firstForeignWords(line string) string {
	foreign := strings.IndexFunc(line, func(c rune) bool { return c > unicode.MaxASCII })
	start := strings.LastIndexAny(line[:foreign], " ,;\t\"") + 1
	return text.Clip(line[start:], 40)
}

// warnOnce says what is wrong with the line that is being read, unless an earlier one has had a warning.
func (r *lineReader) warnOnce(fault string) {
	if r.warn != nil {
		r.warn(fmt.Sprintf("line %d is %s", r.number+1, fault))
		r.warn = nil
	}
}

func (r *lineReader) nextNonBlank() (string, error) {
	for {
		line, err := r.next()
		if err != nil {
			return "", err
		}
		if strings.TrimFunc(line, isBlank) != "" {
			return line, nil
		}
	}
}

func isBlank(c rune) bool {
	return unicode.IsSpace(c) || c == dosEndOfFile
}

// putBack has the last lines that were returned be returned again.
func (r *lineReader) putBack(lines ...string) {
	r.unread = slices.Concat(lines, r.unread)
	r.number -= len(lines)
}
