package file

import (
	"bufio"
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
	defaultLines = 2000
	maxLineBytes = 2000
	noticeRoom   = 150 // kept free for the closing notice, so that the gate need not trim
)

type readArgs struct {
	Path   string `json:"file_path" jsonschema:"Relative to the workspace"`
	Offset int    `json:"offset,omitempty" jsonschema:"First line; only for a long file"`
	Limit  int    `json:"limit,omitempty" jsonschema:"Lines to read; default 2000"`
}

func (f *Files) prepareRead(a readArgs) (*tools.Action, error) {
	if a.Offset < 0 || a.Limit < 0 {
		return nil, errors.New("offset and limit count lines, and cannot be negative")
	}
	if a.Limit == 0 {
		a.Limit = defaultLines
	}
	path, err := f.resolve(a.Path)
	return &tools.Action{Path: path, Run: func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
		result, err := f.read(ctx, path, max(a.Offset, 1), a.Limit)
		if err != nil {
			return result, f.explain("read", path, err)
		}
		return result, nil
	}}, err
}

func (f *Files) read(ctx context.Context, path tools.Path, first, limit int) (tools.Result, error) {
	file, info, err := f.open(path, os.O_RDONLY)
	if err != nil {
		return tools.Result{}, err
	}
	defer file.Close()
	hash := sha256.New()
	source := bufio.NewReaderSize(io.TeeReader(file, hash), 64<<10)
	start, _ := source.Peek(text.SniffLen) // a real failure shows again below
	encoding, err := text.Sniff(start)
	var result tools.Result
	switch {
	case llm.IsImage(start) && err != nil:
		result, err = f.readImage(path, source)
	case err != nil:
		return result, fmt.Errorf("%w (%s); inspect it with a shell command", err, text.Size(info.Size()))
	default:
		var content io.Reader
		if content, err = f.screened(encoding.Reader(source), info.Size()); err == nil {
			result.Text, err = f.page(ctx, bufio.NewReaderSize(content, 64<<10), first, limit)
		}
	}
	if err == nil && info.Size() <= maxEditSize {
		_, err = io.CopyN(io.Discard, source, maxEditSize+1)
		if errors.Is(err, io.EOF) {
			f.remember(path, digest(hash.Sum(nil)))
			err = nil
		}
	}
	return result, err
}

// screened applies [Files.Screen] to a file that fits in memory. A larger one is left to the gate.
func (f *Files) screened(source io.Reader, size int64) (io.Reader, error) {
	if size > maxEditSize {
		return source, nil
	}
	data, err := paths.ReadAll(source, 2*maxEditSize) // UTF-16 grows when decoded
	if err != nil {
		return nil, err
	}
	content, err := f.Screen("file_read", string(data))
	return strings.NewReader(content), err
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

// page numbers up to limit lines from first on, in constant memory.
func (f *Files) page(ctx context.Context, source *bufio.Reader, first, limit int) (string, error) {
	var out strings.Builder
	for n := 1; ; n++ {
		line, dropped, err := nextLine(ctx, source)
		switch {
		case errors.Is(err, io.EOF) && n == 1:
			return "[the file is empty]", nil
		case errors.Is(err, io.EOF) && n <= first:
			return "", fmt.Errorf("offset %d is past its end; it has %s", first, text.Count(n-1, "line"))
		case errors.Is(err, io.EOF):
			return out.String(), nil
		case err != nil:
			return "", err
		case n < first:
			continue
		}
		if line = fmt.Sprintf("%d\t%s", n, text.Valid(line)); dropped > 0 {
			line += fmt.Sprintf(" [line clipped: %s more]", text.Size(dropped))
		}
		if n-first == limit || n > first && out.Len()+len(line)+noticeRoom > f.MaxOutput {
			return out.String() + fmt.Sprintf("[more follows; continue with offset %d]", n), nil
		}
		out.WriteString(line + "\n")
	}
}

// nextLine returns the start of a line without its ending, and the number of bytes left out.
func nextLine(ctx context.Context, source *bufio.Reader) (line string, dropped int, err error) {
	for more := true; more; {
		var piece []byte
		if ctx.Err() != nil {
			return "", 0, context.Cause(ctx)
		}
		if piece, more, err = source.ReadLine(); err != nil && dropped == 0 {
			return "", 0, err
		}
		if line == "" {
			line = text.HeadWords(string(piece[:min(len(piece), maxLineBytes+1)]), maxLineBytes)
			dropped -= len(line)
		}
		dropped += len(piece)
	}
	return line, dropped, nil
}
