package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/flow/rows"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/watchdog"
)

// batchInput is the input of a batch, once its header has been read.
type batchInput struct {
	rows rows.Source
	// table is nil without --table.
	table *batchTable
}

func (f *batchFlags) nameOfInput() string {
	if f.input == "-" {
		return "standard input"
	}
	return f.input
}

func (f *batchFlags) openInput(ctx context.Context) (*os.File, error) {
	if f.input == "-" {
		return os.Stdin, nil
	}
	file, err := watchdog.Do(ctx, func() (*os.File, error) { return os.Open(f.input) }) // A named pipe waits.
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", f.input, paths.Cause(err))
	}
	return file, nil
}

func closeUnlessStdin(file *os.File) {
	if file != os.Stdin {
		_ = file.Close() // It has only been read.
	}
}

// readInput finds whatever is wrong with the files of a batch before any row is paid for, and sets the batch's total
// if that can be known. It writes nothing.
func (a *app) readInput(ctx context.Context, f *batchFlags, batch *flow.Batch, file *os.File) (*batchInput, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if err := f.checkOutputs(info); err != nil {
		return nil, err
	}
	if isNamedAsTable(f.out) {
		a.ui().Warn(fmt.Sprintf("--out writes JSON Lines, even to %s; for a spreadsheet, use --table", f.out))
	}
	options := f.rowOptions(batch)
	options.Warn = a.ui().Warn
	options.Note = a.noteUnlessQuiet
	options.IsPipe = !info.Mode().IsRegular() && f.table == "" // A table waits for all the rows anyway.

	return unlessCancelled(ctx, func() (*batchInput, error) {
		if f.table != "" {
			table, err := a.readTable(f, batch, file, options)
			if err != nil {
				return nil, err
			}
			batch.Total = len(table.input.Rows)
			return &batchInput{rows: table.input.Source(), table: table}, nil
		}

		reader, err := rows.NewReader(file, options)
		if err != nil {
			return nil, err
		}
		if info.Mode().IsRegular() {
			batch.Total = reader.Survey(io.NewSectionReader(file, 0, info.Size()))
		}
		return &batchInput{rows: reader}, nil
	})
}

func (f *batchFlags) rowOptions(batch *flow.Batch) rows.Options {
	return rows.Options{
		Name:      f.nameOfInput(),
		Charset:   f.config.Charset(),
		Sheet:     f.sheet,
		HeaderRow: f.headerRow,
		Needed:    batch.NeededFields(),
	}
}

// checkOutputs makes sure that the input, the results and the table are three files.
func (f *batchFlags) checkOutputs(input os.FileInfo) error {
	if out, err := os.Stat(f.out); err == nil && os.SameFile(input, out) {
		return fmt.Errorf("--out is %s itself; name another file", f.nameOfInput())
	}
	if table, err := os.Stat(f.table); err == nil && os.SameFile(input, table) {
		return fmt.Errorf("--table is %s itself; name another file", f.nameOfInput())
	}

	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	if f.table != "" && paths.Real(folder, f.table) == paths.Real(folder, f.out) {
		return fmt.Errorf("--out and --table are both %s; give --out a file such as results.jsonl", f.table)
	}
	return nil
}

func isNamedAsTable(path string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".xlsx", ".xls"}, strings.ToLower(filepath.Ext(path)))
}

// unlessCancelled stops waiting for read when ctx ends. A read of a pipe cannot be cancelled, so that may outlive it.
func unlessCancelled[T any](ctx context.Context, read func() (T, error)) (T, error) {
	type reading struct {
		value T
		err   error
	}
	done := make(chan reading, 1)
	go func() {
		value, err := read()
		done <- reading{value: value, err: err}
	}()

	select {
	case finished := <-done:
		return finished.value, finished.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}
