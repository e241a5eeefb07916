package cli

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
	"github.com/bamboo/bamboo/internal/ui/pipe"
	"github.com/bamboo/bamboo/internal/watchdog"
)

// runFlags are the flags of `bamboo run`, and of bamboo on its own.
type runFlags struct {
	task           *taskFlags
	stdin          bool
	noStdin        bool
	stats          bool
	continueLatest bool
	resume         string
	input          string

	// picksSession is true if --resume names no session, and there is a person to choose one.
	picksSession bool
	// piped is set once standard input has been read.
	piped []byte
}

func newRunFlags(flags *pflag.FlagSet) *runFlags {
	f := &runFlags{task: newTaskFlags(flags)}
	flags.BoolVar(&f.stdin, "stdin", false, "wait for standard input however long it takes")
	flags.BoolVar(&f.noStdin, "no-stdin", false, "leave standard input unread")
	flags.BoolVar(&f.stats, "stats", false, "report calls, latency, tokens and cache hits at the end")
	flags.BoolVarP(&f.continueLatest, "continue", "c", false, "continue this folder's latest session")
	flags.StringVarP(&f.resume, "resume", "r", "", "continue the session with this `ID`, or its start")
	flags.StringVar(&f.input, "input", ui.FormatText, "input `format`: text, or stream-json to hold a conversation")
	return f
}

// isGiven reports whether a flag is on the command line, even with an empty value.
func (f *runFlags) isGiven(flag string) bool { return f.task.flags.Changed(flag) }

func (f *runFlags) check() error {
	if f.stdin && f.noStdin {
		return errors.New("--stdin and --no-stdin contradict each other; give one")
	}
	return oneOf("--input", f.input, ui.FormatText, ui.FormatStreamJSON)
}

// options returns what the flags ask of an agent in a workspace.
func (f *runFlags) options(workspace string, sink event.Sink) (agent.Options, error) {
	options, err := f.task.options(sink)
	if err != nil {
		return agent.Options{}, err
	}
	session, err := f.sessionToResume(workspace)
	if err != nil {
		return agent.Options{}, usage(err)
	}

	options.Stats = f.stats
	options.Resume = session
	options.NewPrompt = f.isGiven("system-prompt") || f.isGiven("append-system-prompt")
	return options, nil
}

// sessionToResume returns the id of a saved session, or "" for a new one.
func (f *runFlags) sessionToResume(workspace string) (string, error) {
	if !f.continueLatest && !f.isGiven("resume") {
		return "", nil
	}

	namesTwoSessions := f.continueLatest && f.resume != ""
	if namesTwoSessions || f.task.noSession {
		return "", errors.New("give only one of --continue, --resume and --no-session")
	}
	switch {
	case f.continueLatest:
		return journal.Latest(workspace, false)
	case f.picksSession:
		return "", nil
	default:
		return journal.Find(f.resume)
	}
}

func (a *app) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [PROMPT]",
		Short: "Do one task",
		Long: `Do one task and print the answer. Piped input is the prompt, or context for PROMPT.

Exit codes: 0 done; 1 the provider, the disk or bamboo failed; 2 bad usage or configuration;
3 a budget ran out; 4 blocked by a check, a guard or a missing approval; 5 the agent gave up;
6 paused for an approval; 130 and 143 interrupted.`,
		Example: `  bamboo run "add a --json flag to the export command, with a test"
  go test ./... 2>&1 | bamboo run "fix these failures"
  bamboo run -o json --max-cost 0.50 --timeout 10m "update the changelog" | jq .status
  bamboo run --profile chat --attach error.png --output-schema bug.json "describe this bug"`,
	}
	f := newRunFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.run(cmd.Context(), f, strings.Join(args, " "))
	}
	return cmd
}

// run tries everything that can be refused before it reads standard input, since a pipe cannot be read twice.
func (a *app) run(ctx context.Context, f *runFlags, prompt string) error {
	if err := f.check(); err != nil {
		return usage(err)
	}
	isConversation := f.input == ui.FormatStreamJSON
	if isConversation && a.output == ui.FormatText {
		a.output = ui.FormatStreamJSON
	}

	paused, err := f.pausedRunToGoOnWith(ctx, prompt, a.ui().Warn)
	if err != nil {
		return err
	}
	if paused != nil {
		if err := f.amend(&paused.Launch); err != nil {
			return usage(err)
		}
		return usageIfInOtherHands(a.goOn(ctx, paused))
	}

	printer := a.ui()
	ctx, c, err := a.loadInTime(ctx, f.task.source(), printer.Print)
	if err != nil {
		return err
	}
	options, err := watchdog.Do(ctx, func() (agent.Options, error) { return f.options(c.Workspace, printer.Print) })
	if err != nil {
		return err
	}
	options.Approver = a.approver()
	options.Live = printer.ShowsLive()
	options.OmitCalls = a.output == ui.FormatText
	printer.Structured = options.Schema != nil

	attached, err := f.task.attachments(ctx, c.Charset())
	if err != nil {
		return err
	}
	request := compose.Request{Prompt: prompt, Attached: attached}
	if isConversation {
		return a.converse(ctx, c, options, request.Message())
	}

	options.SlashCommands = request.HasPrompt()
	options.Launch = newLaunch(approval.CommandRun, c, options)
	runner, err := agent.New(ctx, c, options)
	if err != nil {
		return err
	}
	defer runner.Close()

	message, err := f.completeRequest(ctx, request, runner, c.Charset())
	if err != nil {
		return err
	}
	result := runner.Run(ctx, message)

	// Whoever reads the result must find nothing still running.
	runner.Finish(ctx, result)
	return a.finish(c.Name, result)
}

// pausedRunToGoOnWith returns the run of the session to resume, if that is paused and there is no new request for it.
func (f *runFlags) pausedRunToGoOnWith(ctx context.Context, prompt string, warn func(string)) (*approval.Run, error) {
	resumes := f.continueLatest || f.isGiven("resume")
	hasRequest := prompt != "" || len(f.task.attach) > 0 || f.input == ui.FormatStreamJSON
	if !resumes || hasRequest {
		return nil, nil
	}
	workspace, err := f.task.workspace()
	if err != nil {
		return nil, usage(err)
	}
	session, err := f.sessionToResume(workspace)
	if err != nil {
		return nil, usage(err)
	}
	run, err := pausedRun(session)
	if run == nil {
		return nil, err
	}

	ctx, cancel := loop.WithTimeout(ctx, flaggedTimeout(f.task.overrides()))
	defer cancel()
	piped, err := f.readStdin(ctx, true, warn)
	if err != nil {
		return run, err
	}
	if content, _, err := text.Decode(piped); err == nil && strings.TrimSpace(content) == "" {
		return run, nil
	}
	f.piped = piped
	return nil, nil
}

// amend adds this command's flags to those of a paused run. Its variables have no say.
func (f *runFlags) amend(launch *approval.Launch) error {
	launch.Args = append(launch.Args, f.task.argsGiven()...)
	launch.Stats = launch.Stats || f.stats
	if !f.isGiven("cwd") {
		return nil
	}
	workspace, err := f.task.workspace()
	launch.Workspace = workspace
	return err
}

// completeRequest adds standard input to a request, and returns the message for the agent.
func (f *runFlags) completeRequest(
	ctx context.Context, request compose.Request, runner *agent.Agent, charset text.Charset,
) (*llm.Message, error) {
	canDoWithout := request.HasPrompt() || runner.Unfinished()
	data, err := f.readStdin(ctx, canDoWithout, runner.Warn)
	if err != nil {
		return nil, err
	}
	piped, fault, err := charset.Clean(data)
	if err != nil {
		return nil, unusableInput(err)
	}
	if fault != "" {
		runner.Warn("standard input is " + fault)
	}
	request.Piped = piped

	if request.HasPrompt() || strings.TrimSpace(piped) != "" {
		return request.Message(), nil
	}
	if !runner.Unfinished() {
		return nil, usage(errors.New(
			`there is no prompt; give one, as in: bamboo run "explain main.go", or pipe it in`))
	}
	request.Prompt = compose.CarryOn
	return request.Message(), nil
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

	var code exitCode
	if last := front.Serve(ctx, runner, os.Stdin); last != nil {
		code = exitCode(last.ExitCode)
	}
	a.timeLimit.settle(code)
	runner.CloseInTime(ctx)
	return code
}
