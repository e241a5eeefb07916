package file

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/screen"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// maxCellOutputBytes is the most that is shown of all the outputs of one cell.
	maxCellOutputBytes = 2000
	notebookHeading    = "[a notebook, shown as cells; file_edit changes their source as it is shown here, " +
		"and a script can add or remove them]\n"
)

func isNotebookName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".ipynb") }

// notebookCells returns the cells of a Jupyter notebook, each with its place in the content. It returns false for
// what is not one, so that a damaged notebook can be read and mended as text.
func notebookCells(content string) ([]gjson.Result, bool) {
	if text.TooDeep([]byte(content)) || !gjson.Valid(content) {
		return nil, false
	}
	list := gjson.Get(content, "cells")
	if !list.IsArray() {
		return nil, false
	}
	var cells []gjson.Result
	for _, cell := range list.ForEach {
		cells = append(cells, cell)
	}
	return cells, true
}

// joined returns a notebook's text, which is a string or a list of lines.
func joined(value gjson.Result) string {
	var out strings.Builder
	for _, line := range value.Array() {
		out.WriteString(line.String())
	}
	return out.String()
}

// renderCells gives each cell's source and the start and end of its output, with no encoded data.
func renderCells(cells []gjson.Result, redact Screen) (string, error) {
	embedded := regexp.MustCompile(`;base64,[A-Za-z0-9+/=]{200,}`)
	withoutData := func(content string) string { return embedded.ReplaceAllString(content, ";base64,[left out]") }

	var out strings.Builder
	out.WriteString(notebookHeading)
	for i, cell := range cells {
		fmt.Fprintf(&out, "[cell %d: %s]\n", i+1, cell.Get("cell_type").Str)
		out.WriteString(endLine(withoutData(joined(cell.Get("source")))))

		var outputs strings.Builder
		for _, output := range cell.Get("outputs").Array() {
			outputs.WriteString(endLine(outputText(output)))
		}
		if outputs.Len() == 0 {
			continue
		}
		screened, err := renderOutput(outputs.String(), redact)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&out, "[output of cell %d]\n%s", i+1, withoutMiddle(withoutData(screened)))
	}
	return out.String(), nil
}

// renderOutput screens a cell's output both before and after it is drawn, since colours can split a secret, and one
// that has been partly drawn over, or is then cut, would not be recognised.
func renderOutput(output string, redact Screen) (string, error) {
	screened, err := redact("file_read", output)
	if err != nil || screen.IsPlain(screened) {
		return screened, err
	}
	return redact("file_read", screen.Render(screened))
}

func outputText(output gjson.Result) string {
	switch output.Get("output_type").Str {
	case "stream":
		return joined(output.Get("text"))
	case "error":
		lines := []string{output.Get("ename").Str + ": " + output.Get("evalue").Str}
		for _, line := range output.Get("traceback").Array() {
			lines = append(lines, line.Str)
		}
		return strings.Join(lines, "\n")
	}

	var shown strings.Builder
	var others []string
	for mediaType, data := range output.Get("data").ForEach {
		if mediaType.Str == "text/plain" || mediaType.Str == "text/markdown" {
			shown.WriteString(endLine(joined(data)))
		} else {
			others = append(others, mediaType.Str)
		}
	}
	if len(others) > 0 {
		shown.WriteString("[not shown: " + strings.Join(others, ", ") + "]")
	}
	return shown.String()
}

func withoutMiddle(output string) string {
	if len(output) <= maxCellOutputBytes {
		return output
	}
	head := text.HeadWords(output, maxCellOutputBytes/2)
	tail := text.TailWords(output, maxCellOutputBytes/2)
	note := text.LeftOut.With(text.Size(len(output) - len(head) - len(tail)))
	return endLine(head) + note + "\n" + tail
}

func endLine(content string) string {
	if content == "" || strings.HasSuffix(content, "\n") {
		return content
	}
	return content + "\n"
}

// editFile is [edit], but in a notebook it looks for old in the cells' source first, as a read shows that.
func editFile(name, content, old, replacement string, all bool) (result, where string, err error) {
	if !isNotebookName(name) {
		return edit(content, old, replacement, all)
	}
	cells, isNotebook := notebookCells(content)
	if indexes := cellsHolding(cells, old); len(indexes) > 0 {
		return editCells(content, cells, indexes, editArgs{Old: old, New: replacement, All: all})
	}

	result, where, err = edit(content, old, replacement, all)
	if err == nil && isNotebook && !gjson.Valid(result) {
		return "", "", errors.New("old_string is in no cell's source, and the change would break the notebook's JSON")
	}
	return result, where, err
}

// cellsHolding returns the indexes of the cells that hold old as it is or, failing that, with other indentation.
func cellsHolding(cells []gjson.Result, old string) []int {
	old = text.LF(old)
	var exact, reindented []int
	for i, cell := range cells {
		source := text.LF(joined(cell.Get("source")))
		// A read shows a line break after the last line, which the source seldom has.
		if strings.Contains(endLine(source), old) {
			exact = append(exact, i)
		} else if len(findReindented(endLine(source), old, "")) > 0 {
			reindented = append(reindented, i)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return reindented
}

// editCells changes the source of some cells, and leaves every other byte of the notebook as it is.
func editCells(content string, cells []gjson.Result, indexes []int, a editArgs) (result, where string, err error) {
	var numbers []string
	for _, i := range indexes[:min(len(indexes), maxListedMatches)] {
		numbers = append(numbers, strconv.Itoa(i+1))
	}
	if len(indexes) > 1 && !a.All {
		return "", "", fmt.Errorf("old_string matches in %d cells (%s), and must match one place; quote more lines",
			len(indexes), strings.Join(numbers, ", "))
	}

	var out strings.Builder
	copied := 0
	for _, i := range indexes {
		source := cells[i].Get("source")
		before := joined(source)
		after, _, err := edit(endLine(before), a.Old, a.New, a.All)
		if err != nil {
			// The cause is not wrapped, since the advice for it would quote the JSON.
			return "", "", fmt.Errorf("in cell %d, %s; quote more lines", i+1, err.Error())
		}
		if !strings.HasSuffix(before, "\n") {
			after = strings.TrimSuffix(after, "\n")
		}
		out.WriteString(content[copied:source.Index])
		out.WriteString(encodeSource(after, source))
		copied = source.Index + len(source.Raw)
	}
	out.WriteString(content[copied:])

	if len(indexes) > 1 {
		return out.String(), fmt.Sprintf(" in %d cells", len(indexes)), nil
	}
	return out.String(), " in cell " + numbers[0], nil
}

// encodeSource writes a cell's source in the layout of the one that it replaces.
func encodeSource(source string, old gjson.Result) string {
	if !old.IsArray() {
		return quoteJSON(source)
	}
	if source == "" {
		return "[]"
	}

	const blanks = " \t\r\n"
	inside := old.Raw[1 : len(old.Raw)-1]
	beforeItem := strings.TrimSuffix(inside, strings.TrimLeft(inside, blanks))
	beforeEnd := strings.TrimPrefix(inside, strings.TrimRight(inside, blanks))

	items := slices.Collect(strings.Lines(source))
	for i, line := range items {
		items[i] = beforeItem + quoteJSON(line)
	}
	return "[" + strings.Join(items, ",") + beforeEnd + "]"
}

// quoteJSON leaves <, > and & as they are, as Jupyter does.
func quoteJSON(content string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(content) // A string can always be encoded.
	return strings.TrimSuffix(out.String(), "\n")
}

// checkStaysNotebook keeps what a read has shown of a notebook from being written in its place.
func checkStaysNotebook(name, before, after string) error {
	if !isNotebookName(name) {
		return nil
	}
	_, was := notebookCells(before)
	if _, is := notebookCells(strings.TrimPrefix(after, "\ufeff")); was && !is {
		return fmt.Errorf("%s is a notebook, and this does not fit its JSON; use file_edit to change a cell", name)
	}
	return nil
}
