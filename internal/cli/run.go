package cli

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/ui"
	"github.com/bamboo/bamboo/internal/ui/pipe"
)

type runFlags struct {
	*taskFlags
	stdin, noStdin, stats bool
	input                 string
	resume                string
	latest                bool
	resuming              func() bool
}

func (a *app) runFlags(flags *pflag.FlagSet) *runFlags {
	f := &runFlags{taskFlags: newTaskFlags(flags)}
	flags.BoolVar(&f.stdin, "stdin", false, "wait for standard input however long it takes")
	flags.BoolVar(&f.noStdin, "no-stdin", false, "leave standard input unread")
	flags.BoolVar(&f.stats, "stats", false, "report calls, latency, tokens and cache hits at the end")
	flags.BoolVarP(&f.latest, "continue", "c", false, "continue this folder's latest session")
	flags.StringVarP(&f.resume, "resume", "r", "", "continue the session with this `ID`, or its start")
	flags.StringVar(&f.input, "input", ui.FormatText, "input `format`: text, or stream-json to hold a conversation")
	f.resuming = func() bool { return f.latest || flags.Changed("resume") }
	return f
}

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [PROMPT]",
		Short: "Do one task",
		Long: `Do one task and print the answer. Piped input is the prompt, or context for PROMPT.

Exit codes: 0 done; 1 the provider, the disk or bamboo failed; 2 bad usage or configuration;
3 a budget ran out; 4 blocked by a check, a guard or a missing approval; 130 and 143 interrupted.`,
		Example: `  bamboo run "add a --json flag to the export command, with a test"
  go test ./... 2>&1 | bamboo run "fix these failures"
  bamboo run -o json --max-cost 0.50 --timeout 10m "update the changelog" | jq .status
  bamboo run --profile chat --attach error.png --output-schema bug.json "describe this bug"`,
	}
	f := a.runFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.run(cmd.Context(), f, strings.Join(args, " ")) }
	return cmd
}

// options returns what the flags ask of an agent in a workspace.
func (f *runFlags) options(workspace string, sink event.Sink) (agent.Options, error) {
	options, err := f.taskFlags.options(sink)
	if err != nil {
		return options, err
	}
	options.Stats = f.stats
	options.NewPrompt = len(*f.values["system-prompt"])+len(*f.values["append-system-prompt"]) > 0
	options.Resume, err = f.session(workspace)
	return options, usage(err)
}

func (a *app) run(ctx context.Context, f *runFlags, prompt string) error {
	if f.stdin && f.noStdin {
		return usage(errors.New("--stdin and --no-stdin contradict each other; give one"))
	}
	if err := oneOf("--input", f.input, ui.FormatText, ui.FormatStreamJSON); err != nil {
		return usage(err)
	} else if f.input == ui.FormatStreamJSON && a.output == ui.FormatText {
		a.output = ui.FormatStreamJSON
	}
	c, err := f.load(a.ui().Print)
	if err != nil {
		return err
	}
	options, err := f.options(c.Workspace, a.ui().Print)
	if err != nil {
		return err
	}
	options.Approver = a.approver()
	options.OmitCalls = a.output == ui.FormatText
	a.ui().Structured = options.Schema != nil
	ctx, cancel := loop.WithTimeout(ctx, time.Duration(c.Profile.Limits.Timeout))
	defer cancel()
	// Everything that can be refused is tried before stdin is read, since a pipe cannot be read twice.
	attached, err := compose.Attach(f.attach)
	if err != nil {
		return usage(err)
	}
	request := compose.Request{Prompt: prompt, Attached: attached}
	if f.input == ui.FormatStreamJSON {
		return a.converse(ctx, c, options, request.Message())
	}
	options.SlashCommands = request.HasPrompt()
	runner, err := agent.New(ctx, c, options)
	if err != nil {
		return err
	}
	defer runner.Close()
	if request.Piped, err = f.readStdin(ctx, request.HasPrompt() || runner.Unfinished(), runner.Warn); err != nil {
		return err
	}
	if !request.HasPrompt() && strings.TrimSpace(request.Piped) == "" {
		if !runner.Unfinished() {
			return usage(errors.New(`there is no prompt; give one, as in: bamboo run "explain main.go", or pipe it in`))
		}
		request.Prompt = "Carry on from where you were stopped."
	}
	result := runner.Run(ctx, request.Message())
	runner.Close() // so that whoever reads the result finds nothing still running
	return a.finish(c.Name, result)
}

// converse holds a conversation in JSON lines. A prompt on the command line is its first request.
func (a *app) converse(ctx context.Context, c *config.Config, options agent.Options, first *llm.Message) error {
	if a.output != ui.FormatStreamJSON {
		return usage(errors.New("--input stream-json answers with events; leave out -o, or make it stream-json"))
	}
	if len(first.Parts) == 0 {
		first = nil
	}
	front := pipe.New(c.Name, options.Events, first)
	runner, err := agent.New(ctx, c, front.Connect(options))
	if err != nil {
		return err
	}
	defer runner.Close()
	if last := front.Serve(ctx, runner, os.Stdin); last != nil {
		return exitCode(last.ExitCode)
	}
	return nil
}

// session returns the id of the session to resume, if any.
func (f *runFlags) session(workspace string) (string, error) {
	switch {
	case !f.resuming():
		return "", nil
	case f.noSession || f.latest && f.resume != "":
		return "", errors.New("give only one of --continue, --resume and --no-session")
	case f.latest:
		return journal.Latest(workspace, false)
	}
	return journal.Find(f.resume)
}
