package file

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bamboo/bamboo/internal/text"
)

var (
	errNotFound  = errors.New("old_string was not found")
	errAmbiguous = errors.New("and must match one")
)

// match is a stretch of a file with LF endings, and what replaces it.
type match struct {
	start, end int
	with       string
}

// edit replaces old in content, and says where. Line endings play no part in matching; those
// outside the replaced text stay as they are, and new lines take the ending of their neighbours.
func edit(content, old, replacement string, all bool) (result, where string, err error) {
	view, old, replacement := text.LF(content), text.LF(old), text.LF(replacement)
	matches := findExact(view, old, replacement)
	if len(matches) == 0 {
		matches, all = findReindented(view, old, replacement), false
		where = ", keeping the file's own indentation"
	}
	switch {
	case len(matches) == 0:
		return "", "", errNotFound
	case len(matches) > 1 && !all:
		return "", "", fmt.Errorf("old_string matches %d places (lines %s), %w", len(matches), lineList(view, matches), errAmbiguous)
	case !all && where == "" && strings.Contains(view[matches[0].start+1:], old):
		return "", "", errors.New("old_string matches overlapping places; add neighbouring lines to pick one")
	case len(content)+len(matches)*(len(replacement)-len(old)) > maxEditSize:
		return "", "", fmt.Errorf("it would be over the limit of %s", text.Size(maxEditSize))
	}
	if !utf8.ValidString(content) {
		if err := checkLegacy(view, old+replacement, matches); err != nil {
			return "", "", err
		}
	}
	if len(matches) > 1 {
		return splice(content, matches), fmt.Sprintf(" in %d places", len(matches)), nil
	}
	return splice(content, matches), " at line " + lineList(view, matches) + where, nil
}

func findExact(view, old, replacement string) []match {
	var matches []match
	for at := 0; ; {
		i := strings.Index(view[at:], old)
		if i < 0 {
			return matches
		}
		at += i + len(old)
		matches = append(matches, match{at - len(old), at, replacement})
	}
}

// checkLegacy refuses an edit that would damage a file in an unknown encoding such as Latin-1 or GBK.
func checkLegacy(view, written string, matches []match) error {
	if strings.ContainsFunc(written, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return errors.New("it is not UTF-8, so only ASCII text can be edited in it; convert it with iconv first")
	}
	for _, m := range matches {
		// In GBK and Shift JIS the second byte of a character can look like an ASCII letter. The
		// bytes before it tell: whole characters leave an even number with the high bit set.
		high := 0
		for high < m.start && view[m.start-high-1] >= utf8.RuneSelf {
			high++
		}
		if high%2 == 1 && view[m.start] >= '@' {
			return errors.New("it is not UTF-8, and old_string may start inside one of its characters; start at the next word")
		}
	}
	return nil
}

// splice applies matches, whose offsets ignore the CR of each CRLF, to content.
func splice(content string, matches []match) string {
	var out strings.Builder
	raw, seen := 0, 0 // the same place in content and in its LF view
	advance := func(to int) string {
		from := raw
		for ; seen < to; seen++ {
			if strings.HasPrefix(content[raw:], "\r\n") {
				raw++
			}
			raw++
		}
		return content[from:raw]
	}
	usual := mostlyCRLF(content)
	for _, m := range matches {
		out.WriteString(advance(m.start))
		windows := usual
		if strings.Contains(m.with, "\n") {
			if i := strings.IndexByte(content[raw:], '\n'); i >= 0 {
				windows = i > 0 && content[raw+i-1] == '\r'
			}
		}
		if windows {
			m.with = crlf(m.with)
		}
		out.WriteString(m.with)
		advance(m.end)
	}
	return out.String() + content[raw:]
}

func lineList(view string, matches []match) string {
	var numbers []string
	for _, m := range matches[:min(len(matches), 10)] {
		numbers = append(numbers, strconv.Itoa(strings.Count(view[:m.start], "\n")+1))
	}
	return strings.Join(slices.Compact(numbers), ", ")
}
