package web

import (
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

type response struct {
	code   int
	header http.Header
	body   []byte
	cut    error // why the body is not whole
}

// result presents the response to a model. Links in a page are made absolute from page, if given.
func (r *response) result(page *url.URL) tools.Result {
	var out strings.Builder
	fmt.Fprintf(&out, "HTTP %d %s\n", r.code, http.StatusText(r.code))
	for _, name := range []string{"Content-Type", "Location", "Link", "Retry-After", "Allow"} {
		if value := r.header.Get(name); value != "" {
			fmt.Fprintf(&out, "%s: %s\n", name, value)
		}
	}
	result := tools.Result{IsError: r.code >= 400}
	content, err := r.text(page)
	if err != nil {
		content = fmt.Sprintf("[%s of binary data]", text.Size(len(r.body)))
		if image, err := llm.NewImage(r.body); err == nil {
			content, result.After = "[an image; it follows these results]", []llm.Part{{Image: image}}
		}
	}
	if result.Text = out.String() + "\n" + content; r.cut != nil {
		result.Text += fmt.Sprintf("\n[the response is cut short: %v]", r.cut)
	}
	return result
}

func (r *response) text(page *url.URL) (string, error) {
	contentType := r.header.Get("Content-Type")
	mediaType, _, _ := mime.ParseMediaType(contentType)
	content, _, err := text.Decode(r.body)
	// A declared charset is believed. A guess is used only for what is not UTF-8 anyway.
	if encoding, name, declared := charset.DetermineEncoding(r.body, contentType); name != "utf-8" &&
		(declared || err == nil && !utf8.ValidString(text.Head(content, max(len(content)-utf8.UTFMax, 0)))) {
		content, err = encoding.NewDecoder().String(string(r.body))
	}
	if err != nil || mediaType != "text/html" && mediaType != "application/xhtml+xml" {
		return strings.TrimPrefix(content, "\ufeff"), err
	}
	if page == nil {
		return markdown(content, ""), nil
	}
	return markdown(content, page.String()), nil
}

// Text decodes a body from its character set, and turns HTML into Markdown.
func Text(body []byte, contentType string) (string, error) {
	return (&response{header: http.Header{"Content-Type": {contentType}}, body: body}).text(nil)
}
