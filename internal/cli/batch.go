package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/flow/rows"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/watchdog"
)

type batchFlags struct {
	task     *taskFlags
	engine   *engineFlags
	out      string
	prompt   string
	idField  string
	worktree bool
}

func newBatchFlags(flags *pflag.FlagSet) *batchFlags {
	f := &batchFlags{}
	flags.StringVar(&f.out, "out", "", "write the results to `FILE`, and resume from it")
	flags.StringVar(&f.prompt, "prompt", "", "make each prompt from a `TEMPLATE` like 'Classify: {{.title}}'")
	flags.StringVar(&f.idField, "id-field", "", "the `FIELD` that identifies a row (default id, else its line number)")
	flags.BoolVar(&f.worktree, "worktree", false, "give each row a git worktree of HEAD, and return its patch")
	f.task = newTaskFlags(flags)
	f.engine = newEngineFlags(flags, f.task.profileFlags)
	return f
}

func (a *app) batchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "batch FILE",
		Short: "Do a task for each row of JSON Lines or CSV",
		Long: "Do a task for each row of FILE, or of standard input for -. " +
			"A row has a prompt, and may have an id, a cwd\n" +
			"and a verify command; or --prompt makes one from any fields. Run again with the same --out, it does\n" +
			"only the rows that are not ok or have changed. " +
			"--max-cost, --max-total-tokens and --timeout are for all rows together.\n\n" +
			"Exit codes: 0 every row is ok; 3 the budget ran out; 6 a row waits for an approval; 1 otherwise.",
		Example: `  bamboo batch rows.jsonl --jobs 8 --out results.jsonl
  bamboo batch tickets.csv --profile chat --prompt 'Classify: {{.title}}' --max-cost 2 --out labels.jsonl`,
		Args: cobra.ExactArgs(1),
	}

	f := newBatchFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.runBatch(cmd.Context(), f, args[0])
	}
	return cmd
}

func (a *app) runBatch(ctx context.Context, f *batchFlags, path string) error {
	if err := a.requireEngine(f.engine); err != nil {
		return err
	}
	ctx, c, err := a.loadBatchConfig(ctx, f)
	if err != nil {
		return err
	}
	options, err := watchdog.Do(ctx, func() (agent.Options, error) { return f.task.options(a.warnings) })
	if err != nil {
		return err
	}
	batch, err := f.newBatch(ctx, options, c.Charset())
	if err != nil {
		return err
	}

	input := os.Stdin
	if path != "-" {
		batch.Common.Job = filepath.Base(path)
		input, err = watchdog.Do(ctx, func() (*os.File, error) { return os.Open(path) }) // A named pipe waits.
		if err != nil {
			return usageUnlessStopped(ctx, fmt.Errorf("cannot read %s: %w", path, paths.Cause(err)))
		}
		defer input.Close()
	}

	options.Launch = f.newLaunch(c)
	run, err := a.startEngine(ctx, f.engine, c, options)
	if err != nil {
		return err
	}
	defer run.close()
	if err := run.runner.Engine.Check(ctx, &batch.Common); err != nil {
		return err
	}

	reader, err := f.openRows(ctx, run, batch, input, path, c.Charset())
	if err != nil {
		return usageUnlessStopped(ctx, err)
	}
	results, err := watchdog.Do(ctx, func() (*flow.Results, error) { return f.openResults(run.tracker) })
	if err != nil {
		return usageUnlessStopped(ctx, err)
	}

	if err := run.findPauses(f.engine, c, options.Launch.Group); err != nil {
		return err
	}
	return a.finishBatch(f, run, func() *flow.BatchReport {
		report := run.runner.RunBatch(ctx, batch, reader, results)
		if report.ExitCode == 0 && report.OK+report.Kept == 0 {
			run.tracker.Warn(nameOfInput(path) + " has no rows, so nothing was done")
		}
		return report
	})
}

// loadBatchConfig returns a context with the time limit of the whole batch, and the configuration of its rows.
func (a *app) loadBatchConfig(ctx context.Context, f *batchFlags) (context.Context, *config.Config, error) {
	ctx = a.limitTime(ctx, flaggedTimeout(f.task.overrides()))
	c, err := watchdog.Do(ctx, func() (*config.Config, error) { return load(f.engine.taskSource(), a.warnings) })
	return ctx, c, err
}

// newLaunch returns how the batch was started. All runs into one file of results are one group, so that each finds
// the rows that the others have left paused.
func (f *batchFlags) newLaunch(c *config.Config) *approval.Launch {
	var args storedArgs
	args.addPaths("out", f.out)
	launch := f.engine.newLaunch(c, approval.CommandBatch, args...)
	launch.Group = journal.NewID()
	if f.out != "" {
		out, _ := filepath.Abs(f.out) // It fails only if the current folder is gone.
		launch.Group = paths.Real("", out)
	}
	return launch
}

// finishBatch does the rows, unless it is stuck past the time limit, and says how that ended.
func (a *app) finishBatch(f *batchFlags, run *engineRun, doRows func() *flow.BatchReport) error {
	run.tracker.OnlyFailures = true
	a.timeLimit.ifStuck(func(cause error) {
		report := run.runner.AbandonedBatch(run.tracker.Counts(), a.timeLimit.started, cause)
		_ = a.reportBatch(f, run, report) // The exit code says that the batch did not end well.
	})
	report := doRows()
	if !a.timeLimit.settle(exitCode(report.ExitCode)) {
		return exitCode(report.ExitCode)
	}
	return a.reportBatch(f, run, report)
}

func nameOfInput(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// reportBatch says how a batch ended, and returns its exit code.
func (a *app) reportBatch(f *batchFlags, run *engineRun, report *flow.BatchReport) error {
	run.tracker.Close(report.Summary)

	// Without --out, standard output holds the results and nothing else.
	if f.out != "" {
		if err := a.report(report, ""); err != nil {
			return err
		}
	}
	return exitCode(report.ExitCode)
}

// usageUnlessStopped returns the reason why ctx has ended or, if it has not, err as a fault of usage.
func usageUnlessStopped(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return usage(err)
}

// newBatch returns a batch with what the flags give all its rows.
func (f *batchFlags) newBatch(ctx context.Context, options agent.Options, charset text.Charset) (*flow.Batch, error) {
	attached, err := f.task.attachments(ctx, charset)
	if err != nil {
		return nil, err
	}

	batch := &flow.Batch{
		Common:  flow.Task{Attach: attached, Worktree: f.worktree},
		IDField: f.idField,
	}
	if options.Schema != nil {
		batch.Common.Schema = options.Schema.JSON()
	}
	return batch, nil
}

// openRows begins to read the input, and prepares the batch for its rows.
func (f *batchFlags) openRows(
	ctx context.Context, run *engineRun, batch *flow.Batch, input *os.File, path string, charset text.Charset,
) (*rows.Reader, error) {
	info, err := input.Stat()
	if err != nil {
		return nil, err
	}
	if out, err := os.Stat(f.out); err == nil && os.SameFile(info, out) {
		return nil, fmt.Errorf("--out is %s itself; name another file", path)
	}

	// With the total, the line that shows progress can tell the time left.
	if info.Mode().IsRegular() && run.tracker.Log.Live {
		batch.Total = countRows(io.NewSectionReader(input, 0, info.Size()), path, charset)
	}

	reader, err := newRowReader(ctx, input, path, charset, run.tracker.Warn)
	if err != nil {
		return nil, err
	}
	if err := batch.Prepare(f.prompt, reader.Columns); err != nil {
		return nil, err
	}
	return reader, nil
}

// countRows counts the rows up to the end or the first error, which the real reading will report.
func countRows(input io.Reader, path string, charset text.Charset) int {
	reader, err := rows.NewReader(input, path, charset, nil)
	if err != nil {
		return 0
	}
	for count := 0; ; count++ {
		if _, err := reader.Next(); err != nil {
			return count
		}
	}
}

// newRowReader is [rows.NewReader], but stops waiting for the first bytes of a pipe when ctx ends.
func newRowReader(
	ctx context.Context, input io.Reader, path string, charset text.Charset, warn func(string),
) (*rows.Reader, error) {
	type opening struct {
		reader *rows.Reader
		err    error
	}
	done := make(chan opening, 1)

	// A read of a pipe cannot be cancelled, so this may outlive the function.
	go func() {
		reader, err := rows.NewReader(input, path, charset, warn)
		done <- opening{reader: reader, err: err}
	}()

	select {
	case opened := <-done:
		return opened.reader, opened.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// openResults opens the file that --out names. Without one, results are written to stdout.
func (f *batchFlags) openResults(stdout io.Writer) (*flow.Results, error) {
	if f.out == "" {
		return flow.StreamResults(stdout), nil
	}
	return flow.OpenResults(f.out)
}
