package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/flow/rows"
	"github.com/bamboo/bamboo/internal/paths"
)

type batchFlags struct {
	*taskFlags
	*manyFlags
	batch       flow.Batch
	out, prompt string
}

func (a *app) batchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "batch FILE", Short: "Do a task for each row of JSON Lines or CSV",
		Long: `Do a task for each row of FILE, or of standard input for -. A row has a prompt, and may have an id, a cwd
and a verify command; or --prompt makes one from any fields. Run again with the same --out, it does
only the rows that are not ok or have changed. --max-cost, --max-total-tokens and --timeout are for all rows together.

Exit codes: 0 every row is ok; 3 the budget ran out; 1 otherwise.`,
		Example: `  bamboo batch rows.jsonl --jobs 8 --out results.jsonl
  bamboo batch tickets.csv --profile chat --prompt 'Classify: {{.title}}' --max-cost 2 --out labels.jsonl`,
		Args: cobra.ExactArgs(1),
	}
	f, flags := &batchFlags{}, cmd.Flags()
	flags.StringVar(&f.out, "out", "", "write the results to `FILE`, and resume from it")
	flags.StringVar(&f.prompt, "prompt", "", "make each prompt from a `TEMPLATE` like 'Classify: {{.title}}'")
	flags.StringVar(&f.batch.IDField, "id-field", "", "the `FIELD` that identifies a row (default id, else its line number)")
	flags.BoolVar(&f.batch.Like.Worktree, "worktree", false, "give each row a git worktree of HEAD, and return its patch")
	f.taskFlags = newTaskFlags(flags)
	f.manyFlags = newManyFlags(flags, f.profileFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.batch(cmd.Context(), f, args[0]) }
	return cmd
}

func (a *app) batch(ctx context.Context, f *batchFlags, path string) error {
	if err := a.choose(f.manyFlags); err != nil {
		return err
	}
	c, err := f.load(a.warnings)
	if err != nil {
		return err
	}
	options, err := f.options(a.warnings)
	if err != nil {
		return err
	}
	f.batch.Like.Attach, err = compose.Attach(f.attach)
	if err != nil {
		return usage(err)
	}
	if options.Schema != nil {
		f.batch.Like.Schema = options.Schema.JSON()
	}
	source := os.Stdin
	if path != "-" {
		if source, err = os.Open(path); err != nil {
			return usage(fmt.Errorf("cannot read %s: %w", path, paths.Cause(err)))
		}
		defer source.Close()
	}
	m, err := a.startMany(ctx, f.manyFlags, f.profileFlags, c, options)
	if err != nil {
		return err
	}
	defer m.release()
	if err := m.Engine.Check(m.ctx, &f.batch.Like); err != nil {
		return err
	}
	reader, err := f.openRows(m, source, path)
	results := flow.Stream(m.Tracker)
	if err == nil && f.out != "" {
		results, err = flow.OpenResults(f.out)
	}
	if err != nil {
		return cmp.Or(context.Cause(m.ctx), usage(err))
	}
	m.OnlyFailures = true
	report := m.RunBatch(m.ctx, &f.batch, reader, results)
	if m.Close(report.Summary); f.out != "" {
		err = a.report(report, "")
	}
	return cmp.Or[error](err, exitCode(report.ExitCode))
}

// openRows counts the rows first, if they are in a file, so that progress can tell the time left.
func (f *batchFlags) openRows(m *many, source *os.File, path string) (*rows.Reader, error) {
	info, err := source.Stat()
	if err != nil {
		return nil, err
	} else if out, err := os.Stat(f.out); err == nil && os.SameFile(info, out) {
		return nil, fmt.Errorf("--out is %s itself; name another file", path)
	}
	if info.Mode().IsRegular() && m.Log.Live {
		counted, err := rows.NewReader(io.NewSectionReader(source, 0, info.Size()), path, nil)
		for ; err == nil; f.batch.Total++ {
			_, err = counted.Next()
		}
		f.batch.Total--
	}
	var reader *rows.Reader
	opened := make(chan error, 1)
	go func() { // a read of a pipe cannot be cancelled, so this may outlive the function
		var err error
		reader, err = rows.NewReader(source, path, m.Warn)
		opened <- err
	}()
	select {
	case err = <-opened:
	case <-m.ctx.Done():
		return nil, context.Cause(m.ctx)
	}
	if err != nil {
		return nil, err
	}
	return reader, f.batch.Prepare(f.prompt, reader.Columns)
}
