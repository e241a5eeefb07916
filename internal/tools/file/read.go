package file

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	defaultLines   = 2000
	maxLineBytes   = 2000
	readBufferSize = 64 << 10
	// noticeRoom is kept free for the closing notice, so that the gate need not trim the result.
	noticeRoom = 150
)

type readArgs struct {
	Path   string `json:"file_path" jsonschema:"Relative to the workspace"`
	Offset int    `json:"offset,omitempty" jsonschema:"First line; only for a long file"`
	Limit  int    `json:"limit,omitempty" jsonschema:"Lines to read; default 2000"`
}

// lineRange is the lines that a read asks for. They count from 1.
type lineRange struct {
	first int
	limit int
}

func (f *Files) prepareRead(a readArgs) (*tools.Action, error) {
	if a.Offset < 0 || a.Limit < 0 {
		return nil, errors.New("offset and limit count lines, and cannot be negative")
	}
	path, err := f.resolve(a.Path)
	if err != nil {
		return nil, err
	}
	lines := lineRange{first: max(a.Offset, 1), limit: cmp.Or(a.Limit, defaultLines)}

	run := func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		result, err := f.read(ctx, path, lines, f.screenFor(permit))
		if err != nil {
			return tools.Result{}, f.explain("read", path, err)
		}
		return result, nil
	}
	return &tools.Action{Path: path, Run: run}, nil
}

// read shows a file, and remembers the digest of all of it, even if only a part is shown.
func (f *Files) read(ctx context.Context, path tools.Path, lines lineRange, screen Screen) (tools.Result, error) {
	file, info, err := f.open(path, os.O_RDONLY)
	if err != nil {
		return tools.Result{}, err
	}
	defer file.Close()

	hash := sha256.New()
	source := bufio.NewReaderSize(io.TeeReader(file, hash), readBufferSize)
	result, err := f.present(ctx, path, source, info.Size(), lines, screen)
	if err != nil {
		return tools.Result{}, err
	}

	// A file that is too large to be changed needs no digest. Nor does one that has grown to be.
	if info.Size() > maxEditSize {
		return result, nil
	}
	unread, err := io.Copy(io.Discard, io.LimitReader(source, maxEditSize+1))
	if err != nil {
		return tools.Result{}, err
	}
	if unread <= maxEditSize {
		f.remember(path, digest(hash.Sum(nil)))
	}
	return result, nil
}

// present returns the content of a file as numbered lines or as an image.
func (f *Files) present(
	ctx context.Context, path tools.Path, source *bufio.Reader, size int64, lines lineRange, screen Screen,
) (tools.Result, error) {
	start, _ := source.Peek(text.SniffLen) // A real failure shows again in the next read.
	encoding, err := text.Sniff(start)

	var doc document
	switch {
	case isPDF(path.Named, start):
		doc, err = f.pdfDocument(ctx, source, screen)
	case err == nil:
		doc, err = f.textDocument(path.Named, encoding.Reader(source), size, screen)
	case llm.IsImage(start):
		return f.readImage(path, source)
	default:
		err = fmt.Errorf("%w (%s); inspect it with a shell command", err, text.Size(size))
	}
	if err != nil {
		return tools.Result{}, err
	}

	page, err := f.page(ctx, doc, lines)
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Result{Text: page}, nil
}

func (f *Files) readImage(path tools.Path, source io.Reader) (tools.Result, error) {
	data, err := paths.ReadAll(source, llm.MaxImageFile)
	if err != nil {
		return tools.Result{}, err
	}
	image, err := llm.NewImage(data)
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Result{
		Text:  fmt.Sprintf("%s is an image; it follows these results.", f.show(path)),
		After: []llm.Part{{Text: "The image " + f.show(path) + ":"}, {Image: image}},
	}, nil
}

// page numbers the lines that are asked for, in constant memory. It stops early at [Files.MaxOutput],
// but always shows one line.
func (f *Files) page(ctx context.Context, doc document, lines lineRange) (string, error) {
	source := bufio.NewReaderSize(doc.content, readBufferSize)
	note := doc.note

	var out strings.Builder
	for number := 1; ; number++ {
		line, clipped, err := nextLine(ctx, source)
		switch {
		case errors.Is(err, io.EOF) && number == 1:
			return "[the file is empty]", nil
		case errors.Is(err, io.EOF) && number <= lines.first:
			return "", fmt.Errorf("offset %d is past its end; it has %s", lines.first, text.Count(number-1, "line"))
		case errors.Is(err, io.EOF):
			return out.String() + note, nil
		case err != nil:
			return "", err
		case number < lines.first:
			continue
		}

		// A file that is too large to hold is decoded here, a line at a time.
		decoded := f.Charset.Decode(line)
		note = cmp.Or(note, f.encodingNote(line, decoded))

		numbered := fmt.Sprintf("%d\t%s", number, text.Valid(decoded))
		if clipped > 0 {
			numbered += " " + text.RestOfLine.With(text.Size(clipped))
		}

		shown := number - lines.first
		isFull := shown > 0 && out.Len()+len(numbered)+len(note)+noticeRoom > f.MaxOutput
		if shown == lines.limit || isFull {
			return out.String() + endLine(note) + text.MoreFollows.With(number), nil
		}
		out.WriteString(numbered + "\n")
	}
}

// nextLine returns the start of a line without its ending, and the number of bytes left out.
func nextLine(ctx context.Context, source *bufio.Reader) (line string, clipped int, err error) {
	if ctx.Err() != nil {
		return "", 0, context.Cause(ctx)
	}
	piece, continues, err := source.ReadLine()
	if err != nil {
		return "", 0, err
	}
	length := len(piece)

	// One byte past the limit is enough for HeadWords to choose its cut.
	if len(piece) > maxLineBytes {
		piece = piece[:maxLineBytes+1]
	}
	line = text.HeadWords(string(piece), maxLineBytes)

	// The rest of a line that is longer than the buffer is only counted.
	for continues {
		if ctx.Err() != nil {
			return "", 0, context.Cause(ctx)
		}
		piece, continues, _ = source.ReadLine() // An error ends this line, and shows again at the next.
		length += len(piece)
	}
	return line, length - len(line), nil
}
