package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/flow/rows"
	"github.com/bamboo/bamboo/internal/paths"
)

// batchTable is what --table asks for: the whole input, and the file in which it is to stand beside the answers.
type batchTable struct {
	batch *flow.Batch
	input *rows.Table
	file  *flow.TableFile
	// before is the table that the results gave when it was read.
	before *flow.Tabulation
}

func (a *app) readTable(f *batchFlags, batch *flow.Batch, source io.Reader, options rows.Options) (*batchTable, error) {
	file, err := flow.NewTableFile(f.table, f.out)
	if err != nil {
		return nil, err
	}
	reader, err := rows.NewReader(source, options)
	if err != nil {
		return nil, err
	}
	input, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	if err := file.CheckFits(input); err != nil {
		return nil, err
	}
	results, err := flow.PeekAnswers(f.out)
	if err != nil {
		return nil, err
	}
	table := &batchTable{batch: batch, input: input, file: file, before: batch.Tabulate(input, results)}
	return table, file.Check(table.before)
}

// prepare finds, before the first row, whatever would keep the answers from the table.
func (t *batchTable) prepare(f *batchFlags) error {
	if err := t.file.CheckKeepsAnswers(t.before, f.limit); err != nil {
		return err
	}
	t.before = nil // It is as large as the input.
	if err := t.file.Prepare(); err != nil {
		return err
	}
	if f.out == "" {
		t.batch.Warn("without --out nothing is resumed, so another run will pay for every row again; " +
			"add --out results.jsonl")
	}
	return nil
}

// write adds any failure to the report.
func (t *batchTable) write(results *flow.Results, report *flow.BatchReport) {
	if err := t.file.Write(t.batch.Tabulate(t.input, results), t.batch.Warn); err != nil {
		report.Fail(err)
	}
}

// tableArgs are the flags with which a process that goes on with paused rows can write the table again.
func (f *batchFlags) tableArgs() []string {
	if f.table == "" {
		return nil
	}
	args := storedArgs(f.task.ownArgs())
	args.addPaths("table", f.table)
	if info, err := os.Stat(f.input); err == nil && info.Mode().IsRegular() {
		args.addPaths("stored-input", f.input)
	}
	args.addUnlessEmpty("sheet", f.sheet)
	args.add("header-row", strconv.Itoa(f.headerRow))
	args.addUnlessEmpty("prompt", f.prompt)
	args.addUnlessEmpty("id-field", f.idField)
	args.addToggle("worktree", f.worktree)
	return args
}

// renewTable gives the table the answers of rows that have gone on after a pause. They are done even if it cannot.
func (a *app) renewTable(f *batchFlags, report *flow.BatchReport) {
	if f.out == "" || f.input == "" {
		a.ui().Warn(f.table + " does not have these answers, since the batch had no --out, or read a pipe")
		return
	}
	if err := a.rewriteTable(f, report); err != nil {
		a.ui().Warn(fmt.Sprintf("%s does not have these answers: %v. Run the batch again to write it", f.table, err))
	}
}

func (a *app) rewriteTable(f *batchFlags, report *flow.BatchReport) error {
	// The table is written even if the rows were stopped by a signal or a time limit.
	batch, _, err := a.newBatch(context.Background(), f)
	if err != nil {
		return err
	}
	file, err := os.Open(f.input)
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", f.input, paths.Cause(err))
	}
	defer file.Close()

	table, err := a.readTable(f, batch, file, f.rowOptions(batch))
	if err != nil {
		return err
	}
	table.write(f.results, report)
	return nil
}
