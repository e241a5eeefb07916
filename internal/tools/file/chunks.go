package file

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bamboo/bamboo/internal/patch"
)

// patcher makes a file's new content from the chunks of a patch, which come in the file's order.
type patcher struct {
	file *lineFile
	// copied counts the lines of the file that have been dealt with. The context after a change is not among them, so
	// the next chunk may share it. cursor is past that context too.
	copied, cursor int
	out            strings.Builder
	// misindented is true once a chunk that adds lines has matched only with its indentation ignored.
	misindented bool
}

// applyChunks returns the new content, and says where it differs. Lines that stay keep every byte, new lines take the
// ending of their neighbours, and a file that had no line break at its end gets none.
func applyChunks(content string, chunks []patch.Chunk) (result, where string, err error) {
	p := &patcher{file: newLineFile(content)}
	isLegacy := !utf8.ValidString(content)
	var changedAt []string
	for i, chunk := range chunks {
		if isLegacy && !isASCII(strings.Join(chunk.New(), "")) {
			return "", "", errors.New("it is not UTF-8, so only ASCII text can be edited in it; " +
				"its encoding must be named with --encoding")
		}
		chunk, start, err := p.place(chunk)
		if err != nil {
			return "", "", fmt.Errorf("chunk %d %w", i+1, err)
		}
		if first := p.apply(chunk, start); first >= 0 {
			changedAt = append(changedAt, strconv.Itoa(first+1))
		}
	}
	p.copyUpTo(len(p.file.lines))

	result = p.out.String()
	if content != "" && !strings.HasSuffix(content, "\n") {
		result, _ = cutEnding(result)
	}
	switch {
	case len(changedAt) == 1:
		where = " at line " + changedAt[0]
	case len(changedAt) > maxListedMatches:
		where = fmt.Sprintf(" in %d places", len(changedAt))
	case len(changedAt) > 1:
		where = " at lines " + strings.Join(changedAt, ", ")
	}
	if p.misindented {
		where += " (the file is not indented as your chunk was; the new lines are as you wrote them, so check them)"
	}
	return result, where, nil
}

// place finds the line at which a chunk starts. It may shorten the chunk.
func (p *patcher) place(chunk patch.Chunk) (patch.Chunk, int, error) {
	start, err := p.file.locate(chunk, p.cursor)
	if _, missing := errors.AsType[*missingLinesError](err); !missing {
		return chunk, start, err
	}
	if start, err := p.file.locate(chunk, p.copied); err == nil {
		return chunk, start, nil
	}

	// Models take the line break at the end of a file for one more, empty line.
	last := len(chunk.Lines) - 1
	if chunk.Lines[last] == (patch.Line{Kind: patch.Context}) && len(chunk.Old()) > 1 {
		shorter := patch.Chunk{Anchors: chunk.Anchors, Lines: chunk.Lines[:last], AtEnd: true}
		if start, err := p.file.locate(shorter, p.copied); err == nil {
			return shorter, start, nil
		}
	}
	if start, err := p.file.locate(chunk, 0); err == nil {
		return chunk, 0, fmt.Errorf("matches at line %d, above the end of the chunk before it; "+
			"put the chunks in the file's order, and join those that overlap", start+1)
	}
	return chunk, 0, err
}

// apply returns the index of the first line that the chunk changes, or -1.
func (p *patcher) apply(chunk patch.Chunk, start int) int {
	old := chunk.Old()
	found := p.file.lines[start : start+len(old)]
	style, reindents := styleOf(found, old)
	indentDiffers := !slices.EqualFunc(found, old, sameIndent)
	first := -1
	at := start
	for _, line := range chunk.Lines {
		if line.Kind == patch.Context {
			at++
			continue
		}
		if first < 0 {
			first = at
		}
		p.copyUpTo(at)
		if line.Kind == patch.Removed {
			at++
			p.copied = at
			continue
		}
		if reindents {
			line.Text = style.reindent(line.Text, false)
		} else if indentDiffers {
			p.misindented = true
		}
		p.out.WriteString(line.Text + p.file.endingNear(at))
	}
	p.cursor = at
	return first
}

func (p *patcher) copyUpTo(end int) {
	for ; p.copied < end; p.copied++ {
		p.out.WriteString(p.file.lines[p.copied] + p.file.endings[p.copied])
	}
}

func sameIndent(a, b string) bool {
	return strings.TrimSpace(a) == "" || parseLine(a).indent == parseLine(b).indent
}

// styleOf reports whether a chunk has written the file's tabs as spaces, or the reverse, and so must be reindented.
func styleOf(found, written []string) (indentStyle, bool) {
	if slices.EqualFunc(found, written, sameIndent) {
		return indentStyle{}, false
	}
	for _, width := range tabWidths {
		sameDepth := func(a, b string) bool {
			return parseLine(a).shape(width).columns == parseLine(b).shape(width).columns
		}
		if slices.EqualFunc(found, written, sameDepth) {
			startsWithTab := func(line string) bool { return strings.HasPrefix(line, "\t") }
			return indentStyle{tabWidth: width, useTabs: slices.ContainsFunc(found, startsWithTab)}, true
		}
	}
	return indentStyle{}, false
}
