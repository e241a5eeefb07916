package web

import (
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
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
	// bodyErr says why the body is not whole, if it is not.
	bodyErr error
	// showsAllHeaders is true where they are likely to be what was wanted. Those of a page are mostly noise.
	showsAllHeaders bool
}

func (r *response) isSuccess() bool { return r.code >= 200 && r.code < 300 }

// redirectTarget returns where a response from page redirects to, and reports whether it does.
func (r *response) redirectTarget(page *url.URL) (*url.URL, bool) {
	location := r.header.Get("Location")
	if r.code < 300 || r.code >= 400 || location == "" {
		return nil, false
	}
	target, err := page.Parse(location)
	return target, err == nil
}

// result presents the response to a model. Links in a page are made absolute from page, if given.
func (r *response) result(page *url.URL) tools.Result {
	var out strings.Builder
	fmt.Fprintf(&out, "HTTP %d %s\n", r.code, http.StatusText(r.code))
	for _, name := range r.shownHeaders() {
		for _, value := range r.header.Values(name) {
			fmt.Fprintf(&out, "%s: %s\n", name, value)
		}
	}

	content, after := r.content(page)
	out.WriteString("\n" + content)
	if r.bodyErr != nil {
		out.WriteString("\n" + text.CutShort.With(r.bodyErr))
	}
	return tools.Result{Text: out.String(), IsError: r.code >= 400, After: after}
}

// shownHeaders leaves out the date, so that the same answer gives the same result.
func (r *response) shownHeaders() []string {
	names := []string{"Content-Type", "Location", "Link", "Retry-After", "Allow"}
	if !r.showsAllHeaders {
		return names
	}
	for _, name := range slices.Sorted(maps.Keys(r.header)) {
		if name != "Date" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// content returns the body as text, or else a note of what it is. An image is returned as well.
func (r *response) content(page *url.URL) (string, []llm.Part) {
	// An image is looked for first, since some servers declare a character set for everything.
	image, imageErr := llm.NewImage(r.body)
	if imageErr == nil {
		return "[an image; it follows these results]", []llm.Part{{Image: image}}
	}
	if _, err := text.Sniff(r.body); err != nil && llm.IsImage(r.body) {
		return fmt.Sprintf("[%s that cannot be shown: %v]", text.Size(len(r.body)), imageErr), nil
	}

	address := ""
	if page != nil {
		address = page.String()
	}
	if content, err := bodyText(r.body, r.header.Get("Content-Type"), address); err == nil {
		return content, nil
	}
	return text.BinaryData.With(text.Size(len(r.body))), nil
}

// BodyText decodes a body from its character set, and turns HTML into Markdown.
func BodyText(body []byte, contentType string) (string, error) {
	return bodyText(body, contentType, "")
}

// bodyText is [BodyText] with the address from which links are made absolute, if that is not empty.
func bodyText(body []byte, contentType, address string) (string, error) {
	content, err := decode(body, contentType)
	if err != nil {
		return "", err
	}

	mediaType, _, _ := mime.ParseMediaType(contentType)
	if mediaType == "text/html" || mediaType == "application/xhtml+xml" {
		return markdown(content, address), nil
	}
	return strings.TrimPrefix(content, "\ufeff"), nil
}

// decode converts a body to UTF-8. A declared character set is believed. A guess is used only for
// text that is not UTF-8 anyway.
func decode(body []byte, contentType string) (string, error) {
	content, _, err := text.Decode(body)
	encoding, name, declared := charset.DetermineEncoding(body, contentType)
	if name == "utf-8" {
		return content, err
	}

	needsGuess := err == nil && !isUTF8(content)
	if declared || needsGuess {
		return encoding.NewDecoder().String(string(body))
	}
	return content, err
}

// isUTF8 leaves out the last few bytes, since a body may have been cut inside a character.
func isUTF8(content string) bool {
	return utf8.ValidString(text.Head(content, max(len(content)-utf8.UTFMax, 0)))
}
