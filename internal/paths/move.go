package paths

import (
	"regexp"
	"strings"
)

// Move replaces a folder's path in some text, wherever it is a whole path or the start of one.
func Move(content, from, to string) string {
	if len(from) < 2 || !strings.Contains(content, from) {
		return content
	}
	const (
		before = `(^|[^\w./-]|//|\s-\w)`
		after  = `($|[^\w.-]|\.(?:\s|$))`
		// marker stands in for the new path, which may itself hold the old one.
		marker = "\x00"
	)
	whole := regexp.MustCompile(before + regexp.QuoteMeta(from) + after)

	// It takes two passes, since neighbours may share the separator between them.
	for range 2 {
		content = whole.ReplaceAllString(content, "${1}"+marker+"${2}")
	}
	return strings.ReplaceAll(content, marker, to)
}
