package flow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow/rows"
)

// answer is as much of a result as a table shows.
type answer struct {
	hash    string
	status  string
	text    string
	output  gjson.Result
	message string
}

func answerIn(line []byte) answer {
	return answer{
		hash:    gjson.GetBytes(line, "input_hash").Str,
		status:  gjson.GetBytes(line, "status").Str,
		text:    gjson.GetBytes(line, "text").Str,
		output:  gjson.GetBytes(line, "output"),
		message: gjson.GetBytes(line, "message").Str,
	}
}

// KeepAnswers has the results hold in memory what [Batch.Tabulate] needs, of earlier runs and of this one.
func (r *Results) KeepAnswers() error {
	r.answers = map[string]answer{}
	for id, entry := range r.entries {
		line := make([]byte, entry.size)
		if _, err := r.file.ReadAt(line, entry.offset); err != nil {
			return fmt.Errorf("cannot read the results: %w", err)
		}
		r.answers[id] = answerIn(line)
	}
	return nil
}

// Tabulation is the content of a table.
type Tabulation struct {
	// records are a header, and then each row of the input with its answer beside it.
	records        [][]rows.Cell
	inputSeparator string
	// answered counts the rows that are ok. Saved counts the ok results, among which may be some for other tasks.
	answered int
	saved    int
}

// Tabulate puts the results beside the input.
func (b *Batch) Tabulate(input *rows.Table, results *Results) *Tabulation {
	answers := b.answersTo(input, results)
	columns := b.answerColumns(answers)

	// The input's headings stay as they are, and it is the answers' that give way.
	headings := slices.Clone(input.Headings)
	for _, column := range columns {
		headings = append(headings, column.heading)
	}
	headings = slices.Concat(input.Headings, rows.Distinct(headings)[len(input.Headings):])

	var header []rows.Cell
	for _, heading := range headings {
		header = append(header, rows.Cell{Text: heading})
	}
	table := &Tabulation{records: [][]rows.Cell{header}, inputSeparator: input.Separator, saved: results.countOK()}
	for i, row := range input.Rows {
		cells := slices.Clone(row.Cells)
		for _, column := range columns {
			cells = append(cells, column.cellOf(answers[i]))
		}
		table.records = append(table.records, cells)
		if answers[i].status == string(event.StatusOK) {
			table.answered++
		}
	}
	return table
}

// answersTo returns one for each row. A result that is for the row as it used to be is no answer to it.
func (b *Batch) answersTo(input *rows.Table, results *Results) []answer {
	ids := StreamResults(nil)
	var answers []answer
	for _, row := range input.Rows {
		task := b.newRowTask(row)
		task.takeID(ids)
		found := results.answers[task.Name]
		switch {
		case task.err != nil:
			found = answer{status: string(event.StatusError), message: task.fault().Error()}
		case found.hash != task.hash:
			found = answer{status: statusPending}
		}
		answers = append(answers, found)
	}
	return answers
}

// answerColumn is a column that a table adds to those of the input.
type answerColumn struct {
	heading string
	cellOf  func(answer) rows.Cell
}

func textColumn(heading string, textOf func(answer) string) answerColumn {
	return answerColumn{heading: heading, cellOf: func(a answer) rows.Cell { return rows.Cell{Text: textOf(a)} }}
}

// answerColumns ends with the message only if some row has one.
func (b *Batch) answerColumns(answers []answer) []answerColumn {
	columns := []answerColumn{textColumn("status", func(a answer) string { return a.status })}
	if b.Common.Schema == nil {
		columns = append(columns, textColumn("text", func(a answer) string { return strings.TrimSpace(a.text) }))
	} else {
		columns = append(columns, b.outputColumns(answers)...)
	}
	if slices.ContainsFunc(answers, func(a answer) bool { return a.message != "" }) {
		columns = append(columns, textColumn("message", func(a answer) string { return a.message }))
	}
	return columns
}

// outputColumns has the schema's fields in its order, then any others that answers have. An answer that is not an
// object has a column to itself.
func (b *Batch) outputColumns(answers []answer) []answerColumn {
	var columns []answerColumn
	hasColumn := map[string]bool{}
	addField := func(key, _ gjson.Result) bool {
		if !hasColumn[key.Str] {
			hasColumn[key.Str] = true
			columns = append(columns, fieldColumn(key.Str))
		}
		return true
	}

	gjson.GetBytes(b.Common.Schema, "properties").ForEach(addField)
	hasBareOutput := false
	for _, a := range answers {
		if a.output.IsObject() {
			a.output.ForEach(addField)
		} else if a.output.Type != gjson.Null {
			hasBareOutput = true
		}
	}
	if hasBareOutput || len(columns) == 0 {
		columns = append(columns, answerColumn{heading: "output", cellOf: bareOutputCell})
	}
	return columns
}

func fieldColumn(name string) answerColumn {
	path := gjson.Escape(name)
	return answerColumn{heading: name, cellOf: func(a answer) rows.Cell { return rows.CellOf(a.output.Get(path)) }}
}

func bareOutputCell(a answer) rows.Cell {
	if a.output.IsObject() {
		return rows.Cell{}
	}
	return rows.CellOf(a.output)
}
