// Package patch reads the format in which GPT models write changes to files, also from a shell line.
package patch

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	// maxSize is the largest patch, and maxSections the most sections that it may have.
	maxSize     = 20_000_000
	maxSections = 200

	beginMarker     = "*** Begin Patch"
	endMarker       = "*** End Patch"
	moveMarker      = "*** Move to:"
	endOfFileMarker = "*** End of File"
)

// Operation is what a section does to its file. Its value opens the section.
type Operation string

// The operations.
const (
	Add    Operation = "*** Add File:"
	Delete Operation = "*** Delete File:"
	Update Operation = "*** Update File:"
)

// Section is the part of a patch that is about one file.
type Section struct {
	Operation Operation
	Path      string
	// Content is that of an added file.
	Content string
	// MoveTo and Chunks are those of an update. Either may be empty.
	MoveTo string
	Chunks []Chunk

	// header and moveHeader are the indexes of the lines that give Path and MoveTo.
	header, moveHeader int
}

// Chunk is a run of lines to find in a file, and what to make of them.
type Chunk struct {
	// Anchors are lines that come before it in the file, such as those of a class and then its method.
	Anchors []string
	Lines   []Line
	// AtEnd ties it to the end of the file.
	AtEnd bool
}

// Line is one line of a chunk.
type Line struct {
	Kind Kind
	Text string
}

// Kind is the first character of a chunk's line.
type Kind byte

// The kinds of line.
const (
	Context Kind = ' '
	Removed Kind = '-'
	Added   Kind = '+'
)

// Old returns the lines that the chunk expects.
func (c Chunk) Old() []string { return c.without(Added) }

// New returns the lines that it leaves.
func (c Chunk) New() []string { return c.without(Removed) }

func (c Chunk) without(kind Kind) []string {
	var lines []string
	for _, line := range c.Lines {
		if line.Kind != kind {
			lines = append(lines, line.Text)
		}
	}
	return lines
}

// parser reads the lines from at up to end, which is the index of the end marker.
type parser struct {
	lines   []string
	at, end int
}

// Parse reads a patch. Its errors say how to mend it.
func Parse(patch string) ([]Section, error) {
	if len(patch) > maxSize {
		return nil, fmt.Errorf("the patch is over the limit of %s; send it in parts", text.Size(maxSize))
	}
	if strings.Contains(patch, "\x00") {
		return nil, errors.New("the patch holds a NUL byte; it can change only text")
	}
	p := &parser{lines: splitLines(patch)}
	if err := p.findMarkers(); err != nil {
		return nil, err
	}

	var sections []Section
	for p.skipBlankLines(); p.at < p.end; p.skipBlankLines() {
		if len(sections) == maxSections {
			return nil, fmt.Errorf("the patch has more than %d files; send it in parts", maxSections)
		}
		section, err := p.section()
		if err != nil {
			return nil, err
		}
		sections = append(sections, section)
	}
	if len(sections) == 0 {
		return nil, fmt.Errorf("the patch names no file; %s", sectionAdvice)
	}
	return sections, nil
}

// Paths lists the files that a patch names, or none if it does not parse.
func Paths(patch string) []string {
	sections, _ := Parse(patch)
	var all []string
	for _, section := range sections {
		all = append(all, section.Path)
		if section.MoveTo != "" {
			all = append(all, section.MoveTo)
		}
	}
	return all
}

const sectionAdvice = "start each file with `*** Add File: PATH`, `*** Update File: PATH` or `*** Delete File: PATH`"

func splitLines(patch string) []string { return strings.Split(text.LF(patch), "\n") }

// wrapping matches the line that opens a here-document, and captures its delimiter.
var wrapping = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:apply_patch\s*)?<<-?\s*['"]?(\w+)['"]?$`)
})

// findMarkers narrows the parser to what lies between the markers.
func (p *parser) findMarkers() error {
	p.end = len(p.lines)
	p.trimBlankLines()
	if p.end-p.at > 2 {
		opening := wrapping().FindStringSubmatch(p.trimmed(p.at))
		if opening != nil && p.trimmed(p.end-1) == opening[1] {
			p.at++
			p.end--
			p.trimBlankLines()
		}
	}

	const alone = "send the patch alone, and any command in a call of its own"
	if p.at == p.end || p.trimmed(p.at) != beginMarker {
		return fmt.Errorf("the first line must be `%s` and the last `%s`; %s; between them, %s",
			beginMarker, endMarker, alone, sectionAdvice)
	}
	p.at++
	if p.at == p.end || p.trimmed(p.end-1) != endMarker {
		return fmt.Errorf("the last line must be `%s`, with no + before it; %s", endMarker, alone)
	}
	p.end--
	return nil
}

func (p *parser) trimmed(i int) string { return strings.TrimSpace(p.lines[i]) }

func (p *parser) skipBlankLines() {
	for p.at < p.end && p.trimmed(p.at) == "" {
		p.at++
	}
}

func (p *parser) trimBlankLines() {
	p.skipBlankLines()
	for p.end > p.at && p.trimmed(p.end-1) == "" {
		p.end--
	}
}

// fault reports the line that the parser is at.
func (p *parser) fault(advice string) error {
	return fmt.Errorf("line %d of the patch is %q; %s", p.at+1, text.HeadWords(p.lines[p.at], 200), advice)
}

func (p *parser) section() (Section, error) {
	operation, path, ok := readHeader(p.trimmed(p.at))
	switch {
	case !ok:
		return Section{}, p.fault(sectionAdvice)
	case path == "":
		return Section{}, p.fault("give a path after the colon")
	}
	section := Section{Operation: operation, Path: path, header: p.at}
	p.at++

	var err error
	switch operation {
	case Add:
		section.Content, err = p.content()
	case Update:
		err = p.update(&section)
	case Delete:
	}
	return section, err
}

func readHeader(line string) (operation Operation, path string, ok bool) {
	for _, operation := range []Operation{Add, Delete, Update} {
		if path, ok := strings.CutPrefix(line, string(operation)); ok {
			return operation, strings.TrimSpace(path), true
		}
	}
	return "", "", false
}

// content reads an added file. An empty line between two of its lines is one of them.
func (p *parser) content() (string, error) {
	var content strings.Builder
	emptyLines := 0
	for ; p.at < p.end; p.at++ {
		line, isAdded := strings.CutPrefix(p.lines[p.at], "+")
		_, _, isHeader := readHeader(p.trimmed(p.at))
		switch {
		case isAdded:
			content.WriteString(strings.Repeat("\n", emptyLines) + line + "\n")
			emptyLines = 0
		case isHeader:
			return content.String(), nil
		case p.trimmed(p.at) == "":
			emptyLines++
		case p.trimmed(p.at) != endOfFileMarker:
			return "", p.fault("each line of an added file must start with +")
		}
	}
	return content.String(), nil
}

func (p *parser) update(section *Section) error {
	if target, ok := strings.CutPrefix(p.trimmed(p.at), moveMarker); ok {
		section.MoveTo = strings.TrimSpace(target)
		section.moveHeader = p.at
		if section.MoveTo == "" {
			return p.fault("give a path after the colon")
		}
		p.at++
	}

	for !p.endsSection() {
		if p.lines[p.at] == "" && (len(section.Chunks) > 0 || p.onlyEmptyBeforeNextPart()) {
			p.at++
			continue
		}
		chunk, err := p.chunk()
		if err != nil {
			return err
		}
		section.Chunks = append(section.Chunks, chunk)
	}

	if section.MoveTo == "" && !section.changesLines() {
		return fmt.Errorf("the update of %s changes nothing; start each line to remove with -, and each to add with +",
			text.Clip(section.Path, 200))
	}
	return nil
}

func (s *Section) changesLines() bool {
	for _, chunk := range s.Chunks {
		for _, line := range chunk.Lines {
			if line.Kind != Context {
				return true
			}
		}
	}
	return false
}

// endsSection takes an indented header for context, since a file may have such a line.
func (p *parser) endsSection() bool {
	_, _, isHeader := readHeader(p.lines[p.at])
	return p.at == p.end || isHeader
}

func (p *parser) endsChunk() bool { return p.endsSection() || strings.HasPrefix(p.lines[p.at], "@@") }

// onlyEmptyBeforeNextPart reports whether the parser is at empty lines that only set two parts apart. If so, it moves
// to the last of them.
func (p *parser) onlyEmptyBeforeNextPart() bool {
	ahead := *p
	for ahead.lines[ahead.at] == "" {
		ahead.at++
	}
	if !ahead.endsChunk() {
		return false
	}
	p.at = ahead.at - 1
	return true
}

// lineNumbers matches the ranges of a unified diff, which say nothing here: models count lines badly.
var lineNumbers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^-\d+(,\d+)? \+\d+(,\d+)?( @@|$)`)
})

func (p *parser) chunk() (Chunk, error) {
	var chunk Chunk
	for ; strings.HasPrefix(p.lines[p.at], "@@"); p.at++ {
		anchor := strings.TrimPrefix(p.lines[p.at][len("@@"):], " ")
		if strings.TrimSpace(anchor) != "" && !lineNumbers().MatchString(anchor) {
			chunk.Anchors = append(chunk.Anchors, strings.TrimSuffix(anchor, " @@"))
		}
	}

	emptyLines := 0 // They are context, unless nothing of the chunk follows them.
	for ; !p.endsChunk() && !chunk.AtEnd; p.at++ {
		line := p.lines[p.at]
		if line == "" {
			emptyLines++
			continue
		}
		for ; emptyLines > 0; emptyLines-- {
			chunk.Lines = append(chunk.Lines, Line{Kind: Context})
		}

		switch kind := Kind(line[0]); {
		case kind == Context || kind == Removed || kind == Added:
			chunk.Lines = append(chunk.Lines, Line{Kind: kind, Text: line[1:]})
		case strings.TrimSpace(line) == endOfFileMarker:
			chunk.AtEnd = true
		case line != `\ No newline at end of file`:
			return Chunk{}, p.fault("each line of an update must start with a space (to keep it), - or +, " +
				"and each chunk with @@")
		}
	}
	if len(chunk.Lines) == 0 {
		return Chunk{}, p.fault("the chunk before it has no lines; give some, or leave out its @@")
	}
	return chunk, nil
}
