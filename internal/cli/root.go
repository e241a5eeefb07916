// Package cli is the command tree, with a file for each command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
	"github.com/bamboo/bamboo/internal/watchdog"
)

// app is one invocation.
type app struct {
	// These are the flags that every command takes.
	output  string
	color   string
	quiet   bool
	verbose bool

	args   []string
	broker flow.Broker
	cancel context.CancelCauseFunc
	stdout *watchdog.Writer
	stderr *watchdog.Writer
	// printer is made at its first use, once the flags are known.
	printer     *ui.Printer
	makePrinter sync.Once
	timeLimit   *timeLimit
	cleanUp     *cleanUpAllowance
	traces      traces
	// served is nil unless the invocation does a run of `bamboo serve`. IsInner is true if it does that within the
	// server's process.
	served  *servedRun
	isInner bool
	// argsAccepted is set once a command's flags and arguments have been parsed and checked.
	argsAccepted bool
	// outputErr is the error that kept standard output from being written.
	outputErr error
}

// exitCode is the error of a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Main runs a command line and returns its exit code. Broker is nil in the program that links none.
func Main(args []string, broker flow.Broker) int {
	relaxCollector()

	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	cleanUp := newCleanUpAllowance()
	stopWatching := watchSignals(cancel, cleanUp)
	defer stopWatching()

	a := &app{
		args:      args,
		broker:    broker,
		cancel:    cancel,
		stdout:    watchdog.NewWriter(os.Stdout),
		stderr:    watchdog.NewWriter(os.Stderr),
		timeLimit: newTimeLimit(),
		cleanUp:   cleanUp,
	}
	ctx = a.traces.begin(ctx, func(warning string) { a.ui().Warn(warning) })
	defer a.traces.end()
	defer proc.StopAll()
	return int(a.withinTimeLimit(func() exitCode { return a.execute(ctx) }))
}

// execute runs the command that the arguments name.
func (a *app) execute(ctx context.Context) exitCode {
	root := a.rootForArgs()
	root.SetArgs(a.args)
	if named, _, _ := root.Find(a.args); named == root {
		root.SetArgs(withEmptyResume(a.args))
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.argsAccepted {
		a.output = outputFormatIn(a.args)
		err = usage(fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath()))
	}

	code := a.exitCodeFor(ctx, err)
	if code == 0 && a.outputErr != nil {
		result := event.NewResult(a.outputErr)
		a.ui().Print(event.Event{Agent: "bamboo", Body: result})
		return exitCode(result.ExitCode)
	}
	return code
}

// exitCodeFor returns the exit code for what a command returned. It prints the error if the command has not.
func (a *app) exitCodeFor(ctx context.Context, err error) exitCode {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return code
	}
	if errors.Is(err, watchdog.ErrUnread) {
		return event.ExitLimit // Whatever the command returns, reportUnread says so.
	}

	// After a signal or a failed write, the command's own error is only a consequence.
	if cause := context.Cause(ctx); cause != nil {
		err = cause
	}
	result := event.NewResult(err)
	code := exitCode(result.ExitCode)
	if a.timeLimit.settle(code) {
		a.ui().Print(event.Event{Agent: "bamboo", Body: result})
	} else {
		a.ui().Note("bamboo: " + result.Message) // The error is that of printing the outcome.
	}
	return code
}

// Commands returns the command tree, to describe and not to run.
func Commands() *cobra.Command { return new(app).root() }

// rootForArgs returns as much of the command tree as the arguments can reach. Scripts start `bamboo run` over and
// over, and the other commands have hundreds of flags between them.
func (a *app) rootForArgs() *cobra.Command {
	if len(a.args) == 0 || a.args[0] != "run" {
		return a.root()
	}
	root := a.bareRoot()
	root.AddCommand(a.runCommand())
	return root
}

// bareRoot returns the root with only what every command inherits from it.
func (a *app) bareRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   `bamboo ["REQUEST"]`,
		Short: "A coding and ops agent that can be left alone with a job",
		Long: "bamboo gives a language model file and shell tools and sets it to work,\n" +
			"in a terminal, a pipe, CI or cron. On its own it starts a conversation, and takes the\n" +
			"flags of `bamboo run`; with piped input it acts as that.",
		Example: `  bamboo
  bamboo "fix the bug in the parser"
  bamboo run "why does TestParse fail?"
  git diff | bamboo run --profile reviewer "review this"
  bamboo doctor`,
		Version:           buildInfo().Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.checkCommonFlags,
	}

	common := root.PersistentFlags()
	common.StringVarP(&a.output, "output", "o", ui.FormatText, "output `format`: text, json or stream-json")
	common.StringVar(&a.color, "color", "auto", "`when` to use colour: auto, always or never")
	common.BoolVarP(&a.quiet, "quiet", "q", false, "show no progress")
	common.BoolVarP(&a.verbose, "verbose", "v", false, "also show thinking and the output of tools")

	printHelp := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		showQueueVariables(cmd.Flags())
		printHelp(cmd, args)
	})
	return root
}

// root returns the whole command tree.
func (a *app) root() *cobra.Command {
	root := a.bareRoot()

	// The help lists only the commonest of these flags here, and all of them under run.
	f := newRunFlags(root.Flags())
	commonest := []string{"model", "profile", "continue", "resume", "permission-mode", "cwd", "max-cost", "attach"}
	root.Flags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = !slices.Contains(commonest, flag.Name) })
	root.Flags().Lookup("resume").Usage = "continue the session with this `ID`, or pick one if none follows"
	root.Args = func(cmd *cobra.Command, args []string) error {
		if a.opensREPL(f) && isRequest(args) {
			return nil
		}
		return subcommandOnly(cmd, args)
	}
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if a.opensREPL(f) {
			return a.repl(cmd.Context(), f, strings.Join(args, " "))
		}
		return a.run(cmd.Context(), f, "")
	}

	addUnder(root, "Give it work", a.runCommand(), a.batchCommand(), a.flowCommand(), a.cronCommand(), a.serveCommand())
	addUnder(root, "Look back",
		a.sessionsCommand(), a.undoCommand(), a.approvalsCommand(), a.usageCommand(), a.replayCommand())
	addUnder(root, "Set it up",
		a.loginCommand(), a.logoutCommand(), a.modelsCommand(), a.profileCommand(), a.trustCommand(), a.doctorCommand())
	addUnder(root, "Tools and their rules", a.toolsCommand(), a.policyCommand(), a.mcpCommand(), a.knowledgeCommand())
	addUnder(root, "Serve other programs", a.acpCommand(), a.workerCommand())
	root.AddCommand(a.versionCommand())
	addCompletion(root)
	return root
}

// addUnder adds commands that the help lists under one heading.
func addUnder(root *cobra.Command, heading string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: heading, Title: heading + ":"})
	for _, cmd := range commands {
		cmd.GroupID = heading
		root.AddCommand(cmd)
	}
}

// checkCommonFlags is the last check before any command runs.
func (a *app) checkCommonFlags(*cobra.Command, []string) error {
	if err := oneOf("--color", a.color, "auto", "always", "never"); err != nil {
		return err
	}
	if err := oneOf("--output", a.output, ui.FormatText, ui.FormatJSON, ui.FormatStreamJSON); err != nil {
		return err
	}
	a.argsAccepted = true
	return nil
}

// group returns a command that only holds others.
func group(name, short, example string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: example,
		Args:    subcommandOnly,
		RunE:    showHelp,
	}
	cmd.AddCommand(children...)
	return cmd
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// subcommandOnly refuses any argument, since one that named a subcommand would not have reached this command.
func subcommandOnly(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	word := args[0]

	var names []string
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}

	_, isTypo := text.Nearest(word, names)
	if !isTypo && !cmd.HasParent() {
		return fmt.Errorf("unknown command %q; to give a task, use `bamboo run PROMPT`", text.Clip(word, 60))
	}
	return fmt.Errorf("unknown command %q; %s", word, text.Suggest(word, names))
}

// oneOf checks that a flag has one of the allowed values.
func oneOf(flag, value string, allowed ...string) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("%s: %q is not allowed; %s", flag, value, text.Suggest(value, allowed))
	}
	return nil
}

// outputFormatIn finds the output format in a command line that did not parse, so that a script that
// asked for JSON gets its one object even then.
func outputFormatIn(args []string) string {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	output := flags.StringP("output", "o", ui.FormatText, "")
	_ = flags.Parse(args) // What was parsed before an error still counts.
	return *output
}

// usage marks err, which may be nil, as a fault of flags or configuration.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return event.UsageError{Err: err}
}
