package file

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/pdf"
)

// maxNotebookSize is the largest notebook that is shown as cells.
const maxNotebookSize = 100_000_000

// document is the text that a read pages through, already screened unless it is too large to hold.
type document struct {
	content io.Reader
	// note follows the lines, if it is not empty.
	note string
}

// isPDF lets a file that is named as one have something before its signature, as viewers do. Any other needs a
// version after the signature, or it is only text that starts with the same word.
func isPDF(name string, start []byte) bool {
	const maxLeadIn = 1024
	leadIn, rest, found := bytes.Cut(start, []byte(pdf.Signature))
	if !found {
		return false
	}
	if strings.EqualFold(filepath.Ext(name), ".pdf") {
		return len(leadIn) < maxLeadIn
	}
	hasVersion := len(rest) > 0 && '0' <= rest[0] && rest[0] <= '9'
	return len(leadIn) == 0 && hasVersion
}

// pdfDocument marks where each page begins. That adds no line, so the numbers are those of a knowledge search.
func (f *Files) pdfDocument(ctx context.Context, source io.Reader, screen Screen) (document, error) {
	data, err := paths.ReadAll(source, pdf.MaxFileBytes)
	if err != nil {
		return document{}, err
	}
	content, err := pdf.Text(ctx, f.Runner(), f.Workspace, data)
	if err != nil {
		return document{}, err
	}
	content, err = screen("file_read", content)
	if err != nil {
		return document{}, err
	}

	pages := strings.Split(strings.TrimSuffix(content, "\f"), "\f")
	for i := 1; i < len(pages); i++ {
		pages[i] = fmt.Sprintf("[page %d] %s", i+1, pages[i])
	}
	return document{content: strings.NewReader(strings.Join(pages, ""))}, nil
}

// textDocument decodes and screens a file that fits in memory. A larger one is left to the gate.
func (f *Files) textDocument(name string, source io.Reader, size int64, screen Screen) (document, error) {
	limit := maxEditSize
	if isNotebookName(name) {
		limit = maxNotebookSize
	}
	if size > int64(limit) {
		return document{content: source}, nil
	}
	data, err := paths.ReadAll(source, 2*limit) // UTF-16 grows when it is decoded.
	if err != nil {
		return document{}, err
	}

	raw := string(data)
	content := f.Charset.Decode(raw)
	note := f.encodingNote(raw, content)
	if isNotebookName(name) {
		if cells, isNotebook := notebookCells(content); isNotebook {
			content, err = renderCells(cells, screen)
		}
	}
	if err != nil {
		return document{}, err
	}

	content, err = screen("file_read", content)
	return document{content: strings.NewReader(content), note: note}, err
}

// encodingNote says what the model should know of a text that is not UTF-8.
func (f *Files) encodingNote(raw, decoded string) string {
	if fault := f.Charset.Fault(raw, decoded); fault != "" {
		return "[the file is " + fault + "]"
	}
	if f.Charset.Applies(raw) {
		return fmt.Sprintf("[decoded from %s]", f.Charset)
	}
	return ""
}
