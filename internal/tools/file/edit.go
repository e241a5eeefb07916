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

// maxListedMatches is the most matches whose lines are listed in a message.
const maxListedMatches = 10

var (
	errNotFound = errors.New("old_string was not found")
	// errAmbiguous ends a sentence that says how many places old_string matches.
	errAmbiguous = errors.New("and must match one")
)

// match is a stretch of a file's view, and what replaces it. The view is the content with LF endings.
type match struct {
	start, end  int
	replacement string
}

// edit replaces old in content, and says where. Line endings play no part in matching; those
// outside the replaced text stay as they are, and new lines take the ending of their neighbours.
func edit(content, old, replacement string, all bool) (result, where string, err error) {
	view := text.LF(content)
	old = text.LF(old)
	replacement = text.LF(replacement)

	matches, reindented, err := findMatches(view, old, replacement, all)
	if err != nil {
		return "", "", err
	}

	growth := len(matches) * (len(replacement) - len(old))
	if len(content)+growth > maxEditSize {
		return "", "", fmt.Errorf("it would be over the limit of %s", text.Size(maxEditSize))
	}
	if !utf8.ValidString(content) {
		if err := checkLegacyEncoding(view, old+replacement, matches); err != nil {
			return "", "", err
		}
	}
	return splice(content, matches), describeMatches(view, matches, reindented), nil
}

// findMatches returns the places to change. If old is nowhere as it was written, it is looked for with
// other indentation, and must then match one place whatever all says.
func findMatches(view, old, replacement string, all bool) (matches []match, reindented bool, err error) {
	matches = findExact(view, old, replacement)
	if len(matches) == 0 {
		matches = findReindented(view, old, replacement)
		reindented = true
	}

	switch {
	case len(matches) == 0:
		return nil, false, errNotFound
	case all && !reindented:
		return matches, false, nil
	case len(matches) > 1:
		return nil, false, fmt.Errorf("old_string matches %d places (lines %s), %w",
			len(matches), lineList(view, matches), errAmbiguous)
	case !reindented && strings.Contains(view[matches[0].start+1:], old):
		return nil, false, errors.New("old_string matches overlapping places; add neighbouring lines to pick one")
	default:
		return matches, reindented, nil
	}
}

// findExact finds every occurrence of old that does not overlap the one before.
func findExact(view, old, replacement string) []match {
	var matches []match
	from := 0
	for {
		i := strings.Index(view[from:], old)
		if i < 0 {
			return matches
		}
		start := from + i
		end := start + len(old)
		matches = append(matches, match{start: start, end: end, replacement: replacement})
		from = end
	}
}

// checkLegacyEncoding refuses an edit that would damage a file in an unknown encoding such as Latin-1 or GBK.
func checkLegacyEncoding(view, written string, matches []match) error {
	if !isASCII(written) {
		return errors.New("it is not UTF-8, so only ASCII text can be edited in it unless --encoding fits all of it")
	}
	for _, match := range matches {
		if mayBeSecondByte(view, match.start) {
			return errors.New(
				"it is not UTF-8, and old_string may start inside one of its characters; start at the next word")
		}
	}
	return nil
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// mayBeSecondByte reports whether the byte at offset may be the second of a character in GBK or Shift
// JIS, where that can be any byte from @ up. The bytes before it tell: whole characters leave an even
// number with the high bit set.
func mayBeSecondByte(view string, offset int) bool {
	highBytes := 0
	for i := offset - 1; i >= 0 && view[i] >= utf8.RuneSelf; i-- {
		highBytes++
	}
	return highBytes%2 == 1 && view[offset] >= '@'
}

// splice applies matches, whose offsets are those of the view, to content.
func splice(content string, matches []match) string {
	var out strings.Builder
	out.Grow(len(content) + len(matches)*len(matches[0].replacement))
	cursor := viewCursor{content: content}
	usuallyCRLF := mostlyCRLF(content)

	lineEnd := -1 // In the content. A long line may have many matches, and its ending is looked for only once.
	isCRLF := false
	for _, match := range matches {
		out.WriteString(cursor.advanceTo(match.start))
		if cursor.inContent > lineEnd {
			line, _, hasEnding := strings.Cut(cursor.rest(), "\n")
			lineEnd = cursor.inContent + len(line)
			isCRLF = usuallyCRLF
			if hasEnding {
				isCRLF = strings.HasSuffix(line, "\r")
			}
		}
		replacement := match.replacement
		if isCRLF && strings.Contains(replacement, "\n") {
			replacement = toCRLF(replacement)
		}
		out.WriteString(replacement)
		cursor.advanceTo(match.end)
	}
	out.WriteString(cursor.rest())
	return out.String()
}

// viewCursor is one place in both a file's content and its view, which lacks the CR of each CRLF.
type viewCursor struct {
	content   string
	inContent int
	inView    int
}

// advanceTo moves to an offset in the view, and returns the content that it has passed.
func (c *viewCursor) advanceTo(offset int) string {
	from := c.inContent
	for c.inView < offset {
		if strings.HasPrefix(c.rest(), "\r\n") {
			c.inContent++
		}
		c.inContent++
		c.inView++
	}
	return c.content[from:c.inContent]
}

func (c *viewCursor) rest() string { return c.content[c.inContent:] }

func mostlyCRLF(s string) bool { return 2*strings.Count(s, "\r\n") > strings.Count(s, "\n") }

func toCRLF(s string) string { return strings.ReplaceAll(text.LF(s), "\n", "\r\n") }

// describeMatches says where an edit was made, in words that follow the name of the file.
func describeMatches(view string, matches []match, reindented bool) string {
	if len(matches) > 1 {
		return fmt.Sprintf(" in %d places", len(matches))
	}
	where := " at line " + lineList(view, matches)
	if reindented {
		where += ", keeping the file's own indentation"
	}
	return where
}

// lineList lists the lines in which the first few matches start.
func lineList(view string, matches []match) string {
	if len(matches) > maxListedMatches {
		matches = matches[:maxListedMatches]
	}
	var numbers []string
	for _, match := range matches {
		line := strings.Count(view[:match.start], "\n") + 1
		numbers = append(numbers, strconv.Itoa(line))
	}
	return strings.Join(slices.Compact(numbers), ", ")
}
