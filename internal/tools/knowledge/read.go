package knowledge

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/pdf"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools/web"
)

const maxTextBytes = 10_000_000

// rawDocument is a file or a page before its text has been extracted.
type rawDocument struct {
	source      string
	title       string
	contentType string
	data        []byte
}

func (raw rawDocument) isHTML() bool {
	return strings.Contains(raw.contentType, "html")
}

// format returns the layout of the document's text, once that is extracted. HTML is extracted as Markdown.
func (raw rawDocument) format() textFormat {
	switch {
	case bytes.HasPrefix(raw.data, []byte(pdf.Signature)):
		return pagedFormat
	case raw.isHTML(), strings.Contains(raw.contentType, "markdown"), strings.HasSuffix(raw.source, ".md"):
		return markdownFormat
	default:
		return plainFormat
	}
}

// readFile makes a document of a file. Its title is its name and the name of its folder.
func (b *Base) readFile(ctx context.Context, path string) (*document, error) {
	extension := strings.ToLower(filepath.Ext(path))
	limit := maxTextBytes
	if extension == ".pdf" {
		limit = pdf.MaxFileBytes
	}
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() || info.Size() > int64(limit) {
			return nil, &paths.FileError{Path: path, Err: fmt.Errorf("it is not a file of up to %s", text.Size(limit))}
		}
	}
	data, err := paths.ReadFile(path, limit)
	if err != nil {
		return nil, err
	}

	folder := filepath.Base(filepath.Dir(path))
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return b.readDocument(ctx, rawDocument{
		source:      path,
		title:       folder + " " + name,
		contentType: contentTypeOf(extension),
		data:        data,
	})
}

func contentTypeOf(extension string) string {
	switch extension {
	case ".html", ".htm", ".xhtml":
		return "text/html"
	case ".md", ".markdown", ".mdx", ".rst":
		return "text/markdown"
	default:
		return ""
	}
}

// readDocument extracts a document's text and splits it. What is secret is masked before any of it is stored.
func (b *Base) readDocument(ctx context.Context, raw rawDocument) (*document, error) {
	content, err := b.extractText(ctx, raw)
	if err != nil {
		return nil, &paths.FileError{Path: raw.source, Err: err}
	}
	title, err := b.extractTitle(raw)
	if err != nil {
		return nil, &paths.FileError{Path: raw.source, Err: err}
	}
	content, err = b.screen(text.Valid(content))
	if err != nil {
		return nil, &paths.FileError{Path: raw.source, Err: err}
	}

	return &document{
		source:   raw.source,
		root:     raw.source,
		title:    title,
		digest:   sha256.Sum256([]byte(content)),
		passages: split(content, raw.format()),
	}, nil
}

func (b *Base) extractText(ctx context.Context, raw rawDocument) (string, error) {
	if raw.format() == pagedFormat {
		return pdf.Text(ctx, b.Runner(), b.Workspace, raw.data)
	}
	return web.BodyText(raw.data, raw.contentType)
}

// extractTitle returns the document's title, followed by the screened text of its title element if it has one.
func (b *Base) extractTitle(raw rawDocument) (string, error) {
	if !raw.isHTML() {
		return raw.title, nil
	}
	match := regexp.MustCompile(`(?is)<title>(.*?)</title>`).FindSubmatch(raw.data)
	if match == nil {
		return raw.title, nil
	}
	return b.screen(raw.title + " " + html.UnescapeString(string(match[1])))
}
