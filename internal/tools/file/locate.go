package file

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bamboo/bamboo/internal/patch"
	"github.com/bamboo/bamboo/internal/text"
)

// maxAnchorMatches is the most lines that a chunk's anchor may match.
const maxAnchorMatches = 100

// passes are the ever looser forms in which lines are compared. The first that finds a match decides.
var passes = [...]func(string) string{
	func(line string) string { return line },
	func(line string) string { return strings.TrimRight(line, blanks) },
	strings.TrimSpace,
	plainForm,
}

// plainForm trims a line, and makes its typographic dashes, quotes and spaces ASCII.
func plainForm(line string) string {
	if isASCII(line) {
		return strings.TrimSpace(line)
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case '\u2010' <= r && r <= '\u2015', r == '\u2212':
			return '-'
		case '\u2018' <= r && r <= '\u201b':
			return '\''
		case '\u201c' <= r && r <= '\u201f':
			return '"'
		case '\u2002' <= r && r <= '\u200a', r == '\u00a0', r == '\u202f', r == '\u205f', r == '\u3000':
			return ' '
		}
		return r
	}, line))
}

// missingLinesError reports lines of a patch that the file does not have. It follows the name of a chunk.
type missingLinesError struct {
	lines  []string
	reason string
}

func (e *missingLinesError) Error() string { return e.reason }

// lineFile is a file's content as lines in which to find chunks.
type lineFile struct {
	lines []string
	// endings has one for each line, even for a last line that had none.
	endings []string
	// forms holds the content for each pass that has been needed.
	forms [len(passes)]*lineForm
}

// lineForm is lines as one text, with a line break before and after each, so that a run of them is a substring.
type lineForm struct {
	text string
	// breaks has the offset of each line break.
	breaks []int
}

func newLineFile(content string) *lineFile {
	usual := "\n"
	if mostlyCRLF(content) {
		usual = "\r\n"
	}
	file := &lineFile{}
	for line := range strings.Lines(content) {
		line, ending := cutEnding(line)
		file.lines = append(file.lines, line)
		file.endings = append(file.endings, cmp.Or(ending, usual))
	}
	return file
}

func cutEnding(s string) (rest, ending string) {
	for _, ending := range []string{"\r\n", "\n"} {
		if rest, ok := strings.CutSuffix(s, ending); ok {
			return rest, ending
		}
	}
	return s, ""
}

// endingNear returns the ending for a new line that goes before the one at an index.
func (f *lineFile) endingNear(at int) string {
	if len(f.endings) == 0 {
		return "\n"
	}
	return f.endings[max(at-1, 0)]
}

func newLineForm(lines []string, pass int) *lineForm {
	var joined strings.Builder
	breaks := make([]int, 0, len(lines)+1)
	for _, line := range lines {
		breaks = append(breaks, joined.Len())
		joined.WriteByte('\n')
		joined.WriteString(passes[pass](line))
	}
	breaks = append(breaks, joined.Len())
	joined.WriteByte('\n')
	return &lineForm{text: joined.String(), breaks: breaks}
}

// find returns the lines, from one index and before another, at which wanted starts. It stops at limit of them.
func (f *lineFile) find(wanted []string, from, to, limit int) []int {
	for pass := range passes {
		if f.forms[pass] == nil {
			f.forms[pass] = newLineForm(f.lines, pass)
		}
		form := f.forms[pass]
		needle := newLineForm(wanted, pass).text
		end := form.breaks[min(to-1+len(wanted), len(f.lines))] + 1

		var starts []int
		for next := from; next < to && len(starts) < limit; next++ {
			offset := strings.Index(form.text[form.breaks[next]:end], needle)
			if offset < 0 {
				break
			}
			next, _ = slices.BinarySearch(form.breaks, form.breaks[next]+offset)
			starts = append(starts, next)
		}
		if len(starts) > 0 {
			return starts
		}
	}
	return nil
}

// locate returns the one line, at cursor or later, where a chunk can start. Its error follows the name of the chunk.
func (f *lineFile) locate(chunk patch.Chunk, cursor int) (int, error) {
	old := chunk.Old()
	end := len(f.lines)
	var starts []int
	switch {
	case len(old) == 0 && (chunk.AtEnd || len(chunk.Anchors) == 0):
		return end, nil
	case chunk.AtEnd:
		if start := end - len(old); start >= cursor {
			starts = f.find(old, start, start+1, 1)
		}
	case len(chunk.Anchors) == 0:
		starts = f.find(old, cursor, end, maxListedMatches)
	default:
		anchors, err := f.findAnchors(chunk.Anchors, cursor)
		if err != nil {
			return 0, err
		}
		starts = f.findBelow(anchors, old, cursor)
	}

	switch {
	case len(starts) == 1:
		return starts[0], nil
	case len(starts) > 1:
		return 0, ambiguousChunk(starts)
	case chunk.AtEnd:
		return 0, &missingLinesError{lines: old, reason: "was not found at the end of the file"}
	case len(chunk.Anchors) > 0:
		return 0, &missingLinesError{lines: old, reason: "was not found below its @@ line"}
	}
	return 0, &missingLinesError{lines: old, reason: "was not found"}
}

func ambiguousChunk(starts []int) error {
	var numbers []string
	for _, start := range starts[:min(len(starts), maxListedMatches)] {
		numbers = append(numbers, strconv.Itoa(start+1))
	}
	return fmt.Errorf("matches more than one place (lines %s); give it more lines of context, "+
		"or put a line that comes shortly before it, and only there, after its @@", strings.Join(numbers, ", "))
}

// findAnchors returns the lines that the last of a chunk's anchors may be. The first may lie above the cursor, since
// several chunks may name one class.
func (f *lineFile) findAnchors(anchors []string, cursor int) ([]int, error) {
	var found []int
	for i, anchor := range anchors {
		var next []int
		if i == 0 {
			next = f.findAnchor(anchor, cursor, len(f.lines))
		}
		if i == 0 && len(next) == 0 {
			next = f.findAnchor(anchor, 0, cursor)
		}
		for _, outer := range found {
			next = append(next, f.findAnchor(anchor, outer+1, f.blockEnd(outer))...)
		}
		if len(next) == 0 && i > 0 {
			next = f.findAnchor(anchor, found[0]+1, len(f.lines))
		}

		if len(next) == 0 {
			reason := fmt.Sprintf("has %q after its @@, which was not found", text.HeadWords(anchor, maxQuotedBytes))
			return nil, &missingLinesError{lines: []string{anchor}, reason: reason}
		}
		if len(next) > maxAnchorMatches {
			return nil, fmt.Errorf("has a line after its @@ that matches over %d places; name a rarer one, or none",
				maxAnchorMatches)
		}
		found = next
	}
	return found, nil
}

// findAnchor takes the start of a line, such as "def parse", if no whole line matches.
func (f *lineFile) findAnchor(anchor string, from, to int) []int {
	if found := f.find([]string{anchor}, from, to, maxAnchorMatches+1); len(found) > 0 {
		return found
	}
	var found []int
	anchor = strings.TrimSpace(anchor)
	for i := from; i < to && len(found) <= maxAnchorMatches; i++ {
		if strings.HasPrefix(strings.TrimSpace(f.lines[i]), anchor) {
			found = append(found, i)
		}
	}
	return found
}

// findBelow returns where old may start, given the lines that its anchor may be. A match in an anchor's own block
// comes before any further down. With no old lines, the place is right below the anchor.
func (f *lineFile) findBelow(anchors []int, old []string, cursor int) []int {
	var starts []int
	for _, anchor := range anchors {
		if len(old) == 0 {
			if anchor+1 >= cursor {
				starts = append(starts, anchor+1)
			}
			continue
		}
		// The chunk may repeat its anchor as context, or start with the line that closes the block.
		to := min(f.blockEnd(anchor)+1, len(f.lines))
		inBlock := f.find(old, max(anchor, cursor), to, maxListedMatches)
		if len(inBlock) > 1 && inBlock[0] <= anchor+1 && inBlock[1] > anchor+1 {
			inBlock = inBlock[:1] // With its anchor right above it, it matches only there.
		}
		starts = append(starts, inBlock...)
	}
	if len(starts) == 0 && len(old) > 0 {
		return f.find(old, max(anchors[0], cursor), len(f.lines), maxListedMatches)
	}
	slices.Sort(starts)
	return slices.Compact(starts)
}

// blockEnd returns the index of the first line below one that is indented no deeper. Blank lines do not count, nor do
// those that open a body, such as a lone brace or the end of a long signature.
func (f *lineFile) blockEnd(start int) int {
	depth := len(parseLine(f.lines[start]).indent)
	for i := start + 1; i < len(f.lines); i++ {
		line := parseLine(f.lines[i])
		opensBody := line.text == "{" || strings.HasPrefix(line.text, ")") && line.text != ")"
		if line.text != "" && !opensBody && len(line.indent) <= depth {
			return i
		}
	}
	return len(f.lines)
}
