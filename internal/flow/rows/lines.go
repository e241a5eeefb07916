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
}

func newLineReader(source io.Reader, charset text.Charset, warn func(string)) (*lineReader, error) {
	// Wait only for as much as a byte order mark, since a pipe may be slow. An error comes again at the first read.
	raw := bufio.NewReader(source)
	_, _ = raw.Peek(len(byteOrderMark))
	start, _ := raw.Peek(raw.Buffered())

	encoding, err := text.Sniff(start)
	if err != nil {
		return nil, err
	}
	return &lineReader{source: bufio.NewReader(encoding.Reader(raw)), charset: charset, warn: warn}, nil
}

// next returns a line without its ending. After [errLongLine], reading can go on with the line that follows.
func (r *lineReader) next() (string, error) {
	if len(r.unread) > 0 {
		line := r.unread[0]
		r.unread = r.unread[1:]
		r.number++
		return line, nil
	}

	line, err := r.readToLineEnd()
	if err != nil {
		return "", err
	}
	r.number++
	if len(line) > maxRowSize {
		return "", errLongLine
	}
	return r.decode(line), nil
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

	r.warnOnce("not UTF-8, so it and others like it are read as Windows-1252; --encoding names another")
	decoded, _ := charmap.Windows1252.NewDecoder().Bytes(line) // it accepts any bytes
	return string(decoded)
}

// warnOnce says what is wrong with the last line, unless an earlier one has had a warning.
func (r *lineReader) warnOnce(fault string) {
	if r.warn != nil {
		r.warn(fmt.Sprintf("line %d is %s", r.number, fault))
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
