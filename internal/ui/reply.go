package ui

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	// maxHeldLines is how long a block can get before it is printed in parts. A table is held whole, for its widths.
	maxHeldLines = 20
	// maxPreviewLines and maxPreviewSize bound the work of one frame, however long the block has grown.
	maxPreviewLines = 12
	maxPreviewSize  = 2000
)

// listMarker matches the start of an item of a list. Its group is the item's number, if it has one.
var listMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[ \t]*(?:[-*+]|(\d{1,9})[.)])[ \t]+`)
})

// Reply renders Markdown as it streams. Each block, item of a list and line of code is rendered for good once it is
// whole, and is then forgotten, so the work is in proportion to the length of the text.
type Reply struct {
	out Stream
	// isThinking is true of text that is shown dim and as it is.
	isThinking bool

	// unfinished is the last line, which has yet to end. Block is the whole lines before it that are not rendered.
	unfinished strings.Builder
	block      []string
	fence      *fencedCode
	// numbers has, by indentation, the latest number of each list that is open. It is nil outside lists.
	numbers map[int]int

	finished []string
	hasBegun bool
	needsGap bool
}

// NewReply starts a model's reply.
func NewReply(out Stream) *Reply {
	return &Reply{out: out}
}

// NewThinking starts a model's thinking.
func NewThinking(out Stream) *Reply {
	return &Reply{out: out, isThinking: true}
}

// Add takes the next piece, and returns the lines that it finishes. Only those of code can be wider than the stream.
// Nothing in the text can reach the terminal as a control.
func (r *Reply) Add(piece string) []string {
	for part := range strings.Lines(text.Printable(strings.ReplaceAll(piece, "\r", ""))) {
		content, endsLine := strings.CutSuffix(part, "\n")
		r.unfinished.WriteString(content)
		if endsLine {
			r.endLine()
		}
	}
	return r.takeFinished()
}

// End returns the rest.
func (r *Reply) End() []string {
	if r.unfinished.Len() > 0 {
		r.endLine()
	}
	if r.fence != nil {
		r.emit(r.fence.takeHeld())
	}
	r.endBlock()
	return r.takeFinished()
}

// Preview shows the end of what is not finished, as it would look if the reply ended here.
func (r *Reply) Preview() []string {
	lines := r.previewBlock()
	if r.needsGap && len(lines) > 0 {
		return slices.Insert(lines, 0, "")
	}
	return lines
}

func (r *Reply) previewBlock() []string {
	if isTable(r.block) {
		return r.previewTable()
	}
	lines := slices.Clone(LastLines(r.block, maxPreviewLines))
	if r.fence != nil {
		lines = slices.Clone(LastLines(r.fence.held, maxPreviewLines))
	}
	if r.unfinished.Len() > 0 {
		lines = append(lines, r.unfinished.String())
	}
	for i, line := range lines {
		lines[i] = steadyTail(line)
	}

	switch {
	case len(lines) == 0:
		return nil
	case r.fence != nil:
		return Wrap(strings.Join(r.fence.paint(lines), "\n"), r.width())
	default:
		return r.render(lines)
	}
}

// previewTable only counts the rows, and shows the start of the latest. Their widths are not known yet, and a terminal
// that is made narrower would wrap each of them, and push some into its scrollback, where nothing can be erased.
func (r *Reply) previewTable() []string {
	const headLines, shownWidth = 2, 40
	latest := text.OneLine(text.Head(cmp.Or(r.unfinished.String(), r.block[len(r.block)-1]), maxPreviewSize))
	count := "a table of " + text.Count(len(r.block)-headLines, "row") + " so far"
	return []string{r.out.Paint(Dim, count), r.out.Paint(Dim, ansi.Truncate(latest, shownWidth, "…"))}
}

// steadyTail shortens a long line in steps, so that it does not wrap differently with each piece that is added.
func steadyTail(line string) string {
	const step = maxPreviewSize / 2
	start := max(len(line)/step-1, 0) * step
	for start > 0 && !utf8.RuneStart(line[start]) {
		start--
	}
	return line[start:]
}

func (r *Reply) endLine() {
	line := r.unfinished.String()
	r.unfinished.Reset()

	switch {
	case r.fence != nil:
		r.addCode(line)
	case strings.TrimSpace(line) == "":
		r.endBlock()
		r.needsGap = r.hasBegun
	case r.isThinking:
		r.emit(r.render([]string{line}))
	default:
		r.addProse(line)
	}
}

func (r *Reply) addCode(line string) {
	lines, isClosed := r.fence.add(line)
	r.emit(lines)
	if isClosed {
		r.fence = nil
	}
}

func (r *Reply) addProse(line string) {
	const indentOfCode = 4
	if isCode := r.numbers == nil && indentOf(line) >= indentOfCode; isCode && len(r.block) < maxHeldLines {
		r.block = append(r.block, line)
		return
	}

	marker := listMarker().FindString(line)
	switch {
	case isTableRule(line) && len(r.block) > 0 && !isTable(r.block):
		r.startTable()
		marker = ""
	case marker != "":
		r.endBlock()
		line = r.openItem(line)
		marker = listMarker().FindString(line)
	case len(r.block) == 0 && indentOf(line) == 0:
		r.numbers = nil
	case len(r.block) >= maxHeldLines && !isTable(r.block):
		r.endBlock()
	}

	fence := openFence(r.out, strings.Repeat(" ", len(marker))+line[len(marker):])
	if fence == nil {
		r.block = append(r.block, line)
		return
	}
	r.endBlock()
	r.fence = fence
	r.emit([]string{marker + r.out.Paint(Dim, strings.TrimSpace(line[len(marker):]))})
}

// startTable makes the last line the head of a table, and so the start of a block.
func (r *Reply) startTable() {
	last := len(r.block) - 1
	head := r.block[last]
	r.block = r.block[:last]
	r.endBlock()
	r.block = []string{head}
}

// openItem gives an item the number that it would have if its whole list were rendered at once.
func (r *Reply) openItem(line string) string {
	indent := indentOf(line)
	if r.numbers == nil {
		r.numbers = map[int]int{}
	}
	for open := range r.numbers {
		if open > indent {
			delete(r.numbers, open)
		}
	}

	written := listMarker().FindStringSubmatch(line)[1]
	number, err := strconv.Atoi(written)
	if err != nil {
		delete(r.numbers, indent)
		return line
	}
	if previous, isLater := r.numbers[indent]; isLater {
		number = max(number, previous+1)
	}
	r.numbers[indent] = number
	return strings.Replace(line, written, strconv.Itoa(number), 1)
}

func (r *Reply) endBlock() {
	if len(r.block) > 0 {
		r.emit(r.render(r.block))
		r.block = nil
	}
}

// render takes whole lines. Within a list they keep their indentation, which anywhere else could make them code.
func (r *Reply) render(lines []string) []string {
	if r.isThinking {
		return Wrap(r.out.Paint(Dim, strings.Join(lines, "\n")), r.width())
	}

	indent := 0
	if r.numbers != nil {
		indent = indentOf(lines[0])
	}
	var source strings.Builder
	for _, line := range lines {
		if isTable(lines) {
			line = escapePipesInCode(line)
		}
		source.WriteString(line[min(indentOf(line), indent):] + "\n")
	}
	margin := strings.Repeat(" ", min(indent, r.width()/2))
	return Indent(renderMarkdown(r.out, source.String(), r.width()-len(margin)), margin, margin)
}

// width leaves the last column free, since terminals differ in what writing there does.
func (r *Reply) width() int {
	return r.out.Width() - 1
}

func (r *Reply) emit(lines []string) {
	if len(lines) == 0 {
		return
	}
	if r.needsGap {
		r.finished = append(r.finished, "")
	}
	r.finished = append(r.finished, lines...)
	r.hasBegun = true
	r.needsGap = false
}

func (r *Reply) takeFinished() []string {
	finished := r.finished
	r.finished = nil
	return finished
}

// indentOf counts the spaces and tabs at the start of a line.
func indentOf(line string) int {
	return len(line) - len(strings.TrimLeft(line, " \t"))
}
