package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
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

// configure returns the configuration that the flags ask for.
func (f *runFlags) configure(sink event.Sink) (*agent.Config, error) {
	c, err := f.taskFlags.configure(sink)
	if err != nil {
		return nil, err
	}
	c.Stats = f.stats
	c.NewPrompt = len(*f.values["system-prompt"])+len(*f.values["append-system-prompt"]) > 0
	c.Resume, err = f.session(c.Workspace)
	return c, usage(err)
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
	c, err := f.configure(a.ui().Print)
	if err != nil {
		return err
	}
	c.Approver, c.OmitCalls, a.ui().Structured = a.approver(), a.output == ui.FormatText, c.Schema != nil
	ctx, cancel := c.WithTimeout(ctx)
	defer cancel()
	// Everything that can be refused is tried before stdin is read, since a pipe cannot be read twice.
	request, err := agent.NewRequest(prompt, f.attach)
	if err != nil {
		return usage(err)
	}
	if c.SlashCommands = request.HasPrompt() || f.input == ui.FormatStreamJSON; f.input == ui.FormatStreamJSON {
		return a.converse(ctx, c, request)
	}
	runner, err := agent.New(ctx, c)
	if err != nil {
		return err
	}
	defer runner.Close()
	a.ui().Checked = runner.MayRewriteAnswer()
	warn := func(message string) { c.Events(event.Event{Agent: c.Name, Body: event.Warning{Message: message}}) }
	if request.Piped, err = f.readStdin(ctx, request.HasPrompt() || runner.Unfinished(), warn); err != nil {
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
func (a *app) converse(ctx context.Context, c *agent.Config, first *agent.Request) error {
	if a.output != ui.FormatStreamJSON {
		return usage(errors.New("--input stream-json answers with events; leave out -o, or make it stream-json"))
	}
	front := pipe.New(c)
	runner, err := agent.New(ctx, c)
	if err != nil {
		return err
	}
	defer runner.Close()
	if m := first.Message(); len(m.Parts) > 0 {
		c.Inbox.Put(m)
	}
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
