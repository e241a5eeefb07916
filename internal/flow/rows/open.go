package rows

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

// These are the first bytes of an .xlsx file, and of an .xls file or one with a password.
const (
	zipStart         = "PK\x03"
	oldWorkbookStart = "\xd0\xcf\x11"
)

// Options say how a file is to be read.
type Options struct {
	// Name is for messages, and its extension is a hint.
	Name    string
	Charset text.Charset
	// Sheet is the name or the number of a workbook's sheet. By default it is the first that has values.
	Sheet string
	// HeaderRow is the line that names the columns. If it is zero, the header is looked for.
	HeaderRow int
	// Needed names the columns that will be read, and so tells the header from a title above it.
	Needed []string
	// IsPipe is true if reading ahead could mean waiting.
	IsPipe bool
	// Warn is told what may have been misread, and Note what was chosen. Either may be nil.
	Warn func(string)
	Note func(string)
}

func (o *Options) warn(format string, args ...any) {
	if o.Warn != nil {
		o.Warn(fmt.Sprintf(format, args...))
	}
}

func (o *Options) note(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}

// NewReader reads as far as the first row, to see what kind of file the source is and where its header is. Of a
// workbook it reads all.
func NewReader(source io.Reader, options Options) (*Reader, error) {
	// Wait only for as much as a byte order mark, since a pipe may be slow. An error comes again at the first read.
	buffered := bufio.NewReader(source)
	_, _ = buffered.Peek(len(byteOrderMark))
	start, _ := buffered.Peek(buffered.Buffered())

	r := &Reader{options: options}
	var err error
	switch {
	case bytes.HasPrefix(start, []byte(zipStart)):
		err = r.openWorkbook(buffered)
	case bytes.HasPrefix(start, []byte(oldWorkbookStart)):
		err = errors.New("it is an old .xls workbook, or has a password; save it as .xlsx with none, or as CSV")
	case options.Sheet != "":
		err = errors.New("it is not an .xlsx workbook, so it has no sheets; leave out --sheet")
	default:
		err = r.openText(buffered, start)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", options.Name, err)
	}
	return r, nil
}

func (r *Reader) openText(source io.Reader, start []byte) error {
	lines, err := newLineReader(source, start, r.options.Charset, r.options.Warn)
	if err != nil {
		return fmt.Errorf("%w; save it as CSV, .xlsx or JSON Lines", err)
	}
	r.lines = lines

	first, err := lines.nextNonBlank()
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	case startsJSONDocument(first):
		return errors.New("it is one JSON document, and a batch has an object on each line; convert it with jq -c")
	case isWebPage(r.options.Name, first):
		return errors.New("it is a web page or XML with a workbook's name; export CSV, or save it as .xlsx in Excel")
	case !isJSONLines(r.options.Name, first):
		return r.readHeader(newCSVSource(lines, first))
	case r.options.HeaderRow > 0:
		return errors.New("it is JSON Lines, which has no header; leave out --header-row")
	default:
		lines.rewind()
		return nil
	}
}

// isWebPage tells what some trackers export for Excel.
func isWebPage(fileName, firstLine string) bool {
	namedAsWorkbook := strings.HasPrefix(strings.ToLower(filepath.Ext(fileName)), ".xls")
	return namedAsWorkbook && strings.HasPrefix(strings.TrimSpace(firstLine), "<")
}

// startsJSONDocument reports whether a first line opens an array, or an object that goes on over several lines.
func startsJSONDocument(line string) bool {
	line = strings.TrimSpace(line)
	return line == "[" || line == "{" || strings.HasPrefix(line, "[{")
}

func isJSONLines(fileName, firstLine string) bool {
	switch strings.ToLower(filepath.Ext(fileName)) {
	case ".jsonl", ".ndjson":
		return true
	case ".csv":
		return false
	default:
		return strings.HasPrefix(strings.TrimSpace(firstLine), "{")
	}
}
