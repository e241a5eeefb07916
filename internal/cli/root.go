// Package cli is the command tree, with a file for each command.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// app is one invocation.
type app struct {
	output, color  string
	quiet, verbose bool

	args    []string
	broker  flow.Broker
	cancel  context.CancelCauseFunc
	printer *ui.Printer
	// begun is set once a command's flags and arguments have been accepted.
	begun bool
	// lostOutput is the error that kept standard output from being written.
	lostOutput error
}

// exitCode is the error of a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// Main runs a command line and returns its exit code. Broker is nil in the program that links none.
func Main(args []string, broker flow.Broker) int {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	defer watchSignals(cancel)()
	a := &app{args: args, broker: broker, cancel: cancel}
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.begun {
		a.output = outputIn(args)
		err = usage(fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath()))
	}
	code, reported := errors.AsType[exitCode](err)
	if err != nil && !reported {
		code = a.finish("bamboo", event.NewResult(cmp.Or(context.Cause(ctx), err)))
	}
	if a.lostOutput != nil && code == 0 {
		code = a.finish("bamboo", event.NewResult(a.lostOutput))
	}
	return int(code)
}

// Commands returns the command tree, to describe and not to run.
func Commands() *cobra.Command { return new(app).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "bamboo",
		Short: "A coding and ops agent that can be left alone with a job",
		Long:  "bamboo gives a language model file and shell tools and sets it to work,\nin a terminal, a pipe, CI or cron. On its own it starts a conversation, and takes the\nflags of `bamboo run`; with piped input it acts as that.",
		Example: `  bamboo
  bamboo run "why does TestParse fail?"
  git diff | bamboo run --profile reviewer "review this"
  bamboo doctor`,
		Version:       buildInfo().Version,
		Args:          subcommandOnly,
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			err := cmp.Or(oneOf("--color", a.color, "auto", "always", "never"), oneOf("--output", a.output, ui.FormatText, ui.FormatJSON, ui.FormatStreamJSON))
			a.begun = err == nil
			return err
		},
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.output, "output", "o", ui.FormatText, "output `format`: text, json or stream-json")
	flags.StringVar(&a.color, "color", "auto", "`when` to use colour: auto, always or never")
	flags.BoolVarP(&a.quiet, "quiet", "q", false, "show no progress")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "also show thinking and the output of tools")
	run := a.runFlags(root.Flags())
	root.Flags().VisitAll(func(f *pflag.Flag) { f.Hidden = true }) // they are listed under run
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if ui.IsTerminal(os.Stdin) && ui.IsTerminal(os.Stdout) && a.output == ui.FormatText && run.input == ui.FormatText {
			return a.repl(cmd.Context(), run)
		}
		return a.run(cmd.Context(), run, "")
	}
	root.AddCommand(a.runCommand(), a.batchCommand(), a.flowCommand(), a.workerCommand(), a.sessionsCommand(), a.undoCommand(), a.replayCommand(), a.acpCommand(), a.mcpCommand(), a.knowledgeCommand(), a.cronCommand())
	root.AddCommand(a.toolsCommand(), a.policyCommand(), a.trustCommand(), a.profileCommand(), a.modelsCommand(), a.doctorCommand(), a.versionCommand())
	addCompletion(root)
	return root
}

// group is a command that only holds others.
func group(name, short, example string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: short, Example: example, Args: subcommandOnly,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(children...)
	return cmd
}

func subcommandOnly(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var names []string
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	if _, near := text.Nearest(args[0], names); !near && !cmd.HasParent() {
		return fmt.Errorf("unknown command %q; to give a task, use `bamboo run PROMPT`", text.Clip(args[0], 60))
	}
	return fmt.Errorf("unknown command %q; %s", args[0], text.Suggest(args[0], names))
}

func oneOf(flag, value string, allowed ...string) error {
	if !slices.Contains(allowed, value) {
		return fmt.Errorf("%s: %q is not allowed; %s", flag, value, text.Suggest(value, allowed))
	}
	return nil
}

// outputIn finds the output format in a command line that did not parse, so that a script that
// asked for JSON gets its one object even then.
func outputIn(args []string) string {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	output := flags.StringP("output", "o", ui.FormatText, "")
	_ = flags.Parse(args) // as far as it goes
	return *output
}

// usage marks err, which may be nil, as a fault of flags or configuration.
func usage(err error) error {
	if err == nil {
		return nil
	}
	return event.UsageError{Err: err}
}
