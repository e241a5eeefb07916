package cli

import (
	"context"
	"errors"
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
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/watchdog"
)

type batchFlags struct {
	task   *taskFlags
	engine *engineFlags

	input     string
	sheet     string
	headerRow int

	prompt   string
	idField  string
	worktree bool

	out    string
	table  string
	limit  int
	dryRun bool
	force  bool

	// These are set by [app.loadBatchConfig] and [batchFlags.openResults].
	config  *config.Config
	results *flow.Results
}

func newBatchFlags(flags *pflag.FlagSet) *batchFlags {
	f := &batchFlags{}
	flags.StringVar(&f.out, "out", "", "write the results to `FILE` as JSON Lines, and resume from it")
	flags.StringVar(&f.table, "table", "", "write the input with the answers beside it to a .csv or .xlsx `FILE`")
	flags.StringVar(&f.prompt, "prompt", "", "make each prompt from a `TEMPLATE` like 'Classify: {{.title}}'")
	flags.StringVar(&f.idField, "id-field", "", "the `FIELD` that identifies a row (default id, else its line number)")
	flags.StringVar(&f.sheet, "sheet", "", "the `NAME` or number of a workbook's sheet (default the first with values)")
	flags.IntVar(&f.headerRow, "header-row", 0, "the columns are named on line `N` (by default that is looked for)")
	flags.IntVar(&f.limit, "limit", 0, "do only the first `N` rows that are still to be done")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the prompts that would be sent, and send and write nothing")
	flags.BoolVar(&f.force, "force", false, "do again the rows that --out has as finished")
	flags.BoolVar(&f.worktree, "worktree", false, "give each row a git worktree of HEAD, and return its patch")

	// A paused batch stores its argument as a flag.
	flags.StringVar(&f.input, "stored-input", "", "")
	flags.Lookup("stored-input").Hidden = true

	f.task = newTaskFlags(flags)
	f.engine = newEngineFlags(flags, f.task.profileFlags)
	return f
}

func (a *app) batchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "batch FILE",
		Short: "Do a task for each row of JSON Lines, CSV or a workbook",
		Long: "Do a task for each row of FILE, or of standard input for -. " +
			"A row has a prompt, and may have an id, a cwd\n" +
			"and a verify command; or --prompt makes one from any fields. Run again with the same --out, it does\n" +
			"only the rows that are not ok or have changed. " +
			"--max-cost, --max-total-tokens and --timeout are for all rows together.\n\n" +
			"Exit codes: 0 every row is ok; 3 the budget ran out; 6 a row waits for an approval; 1 otherwise.",
		Example: `  bamboo batch rows.jsonl --jobs 8 --out results.jsonl
  bamboo batch tickets.csv --profile chat --prompt 'Classify: {{.title}}' --max-cost 2 --out labels.jsonl
  bamboo batch tickets.xlsx --prompt 'Classify: {{.summary}}' --dry-run --limit 3
  bamboo batch tickets.xlsx --prompt 'Classify: {{.summary}}' --out labels.jsonl --table labels.xlsx`,
		Args: cobra.ExactArgs(1),
	}

	f := newBatchFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f.input = args[0]
		if err := f.checkNumbers(cmd.Flags()); err != nil {
			return usage(err)
		}
		if f.dryRun {
			return a.planBatch(cmd.Context(), f)
		}
		return a.runBatch(cmd.Context(), f)
	}
	return cmd
}

// checkNumbers refuses a zero too, which in a script would otherwise mean every row.
func (f *batchFlags) checkNumbers(flags *pflag.FlagSet) error {
	if flags.Changed("limit") && f.limit < 1 {
		return errors.New("--limit must be 1 or more; --dry-run sends nothing")
	}
	if flags.Changed("header-row") && f.headerRow < 1 {
		return errors.New("--header-row must be 1 or more; the first line is 1")
	}
	return nil
}

func (a *app) runBatch(ctx context.Context, f *batchFlags) error {
	if err := a.requireEngine(f.engine); err != nil {
		return err
	}
	ctx, opened, err := a.openBatch(ctx, f)
	if err != nil {
		return err
	}
	defer closeUnlessStdin(opened.file)
	batch := opened.batch

	options := opened.options
	options.Launch = f.newLaunch()
	run, err := a.startEngine(ctx, f.engine, f.config, options)
	if err != nil {
		return err
	}
	defer run.close()
	if err := run.runner.Engine.Check(ctx, &batch.Common); err != nil {
		return err
	}

	input, err := a.readInput(ctx, f, batch, opened.file)
	if err != nil {
		return usageUnlessStopped(ctx, err)
	}
	if input.table != nil {
		if err := input.table.prepare(f); err != nil {
			return usage(err)
		}
	}
	output := a.served.rowsTo(run.tracker)
	results, err := watchdog.Do(ctx, func() (*flow.Results, error) { return f.openResults(output) })
	if err != nil {
		return usageUnlessStopped(ctx, err)
	}
	a.warnOfDifferences(ctx, f, results)

	if err := run.findPauses(f.engine, f.config, options.Launch.Group); err != nil {
		return err
	}
	return a.concludeBatch(f, run, func() *flow.BatchReport {
		report := run.runner.RunBatch(ctx, batch, input.rows, results)
		if report.ExitCode == 0 && report.OK+report.Kept == 0 {
			run.tracker.Warn(f.nameOfInput() + " has no rows, so nothing was done")
		}
		if input.table != nil {
			input.table.write(results, report)
		}
		return report
	})
}

// openedBatch is a batch whose input is open, and has yet to be read.
type openedBatch struct {
	batch *flow.Batch
	// options are those of the rows' agents.
	options agent.Options
	file    *os.File
}

// openBatch does what a batch and its dry run begin with. The context that it returns has the batch's time limit.
// The caller closes the file.
func (a *app) openBatch(ctx context.Context, f *batchFlags) (context.Context, *openedBatch, error) {
	ctx, _, err := a.loadBatchConfig(ctx, f)
	if err != nil {
		return nil, nil, err
	}
	batch, options, err := a.newBatch(ctx, f)
	if err != nil {
		return nil, nil, err
	}
	file, err := f.openInput(ctx)
	if err != nil {
		return nil, nil, usageUnlessStopped(ctx, err)
	}
	return ctx, &openedBatch{batch: batch, options: options, file: file}, nil
}

// loadBatchConfig returns a context with the time limit of the whole batch, and the configuration of its rows.
func (a *app) loadBatchConfig(ctx context.Context, f *batchFlags) (context.Context, *config.Config, error) {
	ctx = a.limitTime(ctx, flaggedTimeout(f.task.overrides()))
	c, err := watchdog.Do(ctx, func() (*config.Config, error) { return load(f.engine.taskSource(), a.warnings) })
	f.config = c
	return ctx, c, err
}

// newLaunch returns how the batch was started. All runs into one file of results are one group, so that each finds
// the rows that the others have left paused.
func (f *batchFlags) newLaunch() *approval.Launch {
	var args storedArgs
	args.addPaths("out", f.out)
	args = append(args, f.tableArgs()...)
	launch := f.engine.newLaunch(f.config, approval.CommandBatch, args...)
	launch.Group = journal.NewID()
	if f.out != "" {
		out, _ := filepath.Abs(f.out) // It fails only if the current folder is gone.
		launch.Group = paths.Real("", out)
	}
	return launch
}

// finishBatch is [app.concludeBatch] for a process that goes on with paused rows.
func (a *app) finishBatch(f *batchFlags, run *engineRun, doRows func() *flow.BatchReport) error {
	return a.concludeBatch(f, run, func() *flow.BatchReport {
		report := doRows()
		if f.table != "" {
			a.renewTable(f, report)
		}
		return report
	})
}

// concludeBatch does the rows, unless it is stuck past the time limit, and says how that ended.
func (a *app) concludeBatch(f *batchFlags, run *engineRun, doRows func() *flow.BatchReport) error {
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

// reportBatch says how a batch ended, and returns its exit code.
func (a *app) reportBatch(f *batchFlags, run *engineRun, report *flow.BatchReport) error {
	a.served.endBatch(report)
	for _, line := range report.DescribeRepeats() {
		a.noteUnlessQuiet(line)
	}
	if report.Limited {
		a.noteUnlessQuiet(f.describeLimit())
	}
	run.tracker.Close(report.Summary)

	// Without --out, standard output holds the results and nothing else.
	if f.out != "" {
		if err := a.report(report, ""); err != nil {
			return err
		}
	}
	return exitCode(report.ExitCode)
}

func (f *batchFlags) describeLimit() string {
	return fmt.Sprintf("stopped at --limit %d; leave that out to do all the rows", f.limit)
}

func (a *app) noteUnlessQuiet(line string) {
	if !a.quiet {
		a.ui().Note(line)
	}
}

// usageUnlessStopped returns the reason why ctx has ended or, if it has not, err as a fault of usage.
func usageUnlessStopped(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return usage(err)
}

// newBatch returns a batch with what the flags give all its rows, and the options of their agents.
func (a *app) newBatch(ctx context.Context, f *batchFlags) (*flow.Batch, agent.Options, error) {
	options, err := watchdog.Do(ctx, func() (agent.Options, error) { return f.task.options(a.warnings) })
	if err != nil {
		return nil, options, err
	}
	attached, err := f.task.attachments(ctx, f.config.Charset())
	if err != nil {
		return nil, options, err
	}

	batch := &flow.Batch{
		Common:  flow.Task{Attach: attached, Worktree: f.worktree},
		IDField: f.idField,
		Limit:   f.limit,
		Force:   f.force,
		Warn:    a.ui().Warn,
	}
	if f.input != "-" {
		batch.Common.Job = filepath.Base(f.input)
	}
	if options.Schema != nil {
		batch.Common.Schema = options.Schema.JSON()
	}
	return batch, options, usage(batch.SetPrompt(f.prompt))
}

// openResults opens the file that --out names. Without one, results are written to stdout.
func (f *batchFlags) openResults(stdout io.Writer) (*flow.Results, error) {
	results := flow.StreamResults(stdout)
	if f.out != "" {
		var err error
		results, err = flow.OpenResults(f.out)
		if err != nil {
			return nil, err
		}
	}
	f.results = results
	results.SetProfile(&f.config.Profile.Profile)
	if f.table == "" {
		return results, nil
	}
	return results, results.KeepAnswers()
}

// warnOfDifferences says so if the finished rows that will be kept were made with another model or system prompt.
func (a *app) warnOfDifferences(ctx context.Context, f *batchFlags, results *flow.Results) {
	if f.force || !results.HasFinishedRows() {
		return
	}
	for _, difference := range results.Differences(f.modelName(ctx)) {
		a.ui().Warn(fmt.Sprintf("%s has %s; finished rows are kept, and --force does them again", f.out, difference))
	}
}

// modelName returns the model that the rows will have, or nothing if only a worker knows or none can be used.
func (f *batchFlags) modelName(ctx context.Context) string {
	resolver := f.config.Resolver(&secret.Set{})
	if provider, id, err := resolver.Parse(f.config.Profile.Model); err == nil {
		return provider.Name + "/" + id
	}
	if f.engine.name != engineLocal {
		return ""
	}
	models, err := resolver.Models(ctx)
	if err != nil {
		return ""
	}
	for _, model := range models {
		model.Disconnect()
	}
	return models[0].Name
}
