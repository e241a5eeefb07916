package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/schema"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/toolbox"
	"github.com/bamboo/bamboo/internal/tools/shell"
)

const (
	// maxFailureOutput is how much of a failed command's output goes into the message about it.
	maxFailureOutput = 2000
	// maxStderr is how much of a command's standard error is kept, from its two ends. It fits in a value of a command.
	maxStderr = 64_000

	// exitBrokenPipe is what a shell reports of a program that SIGPIPE has ended.
	exitBrokenPipe   = 141
	brokenPipeAdvice = "that is SIGPIPE: a reader such as `head` has closed its pipe early, which fails the step " +
		"under strict's pipefail; have it read all its input, or put `set +o pipefail` before that line"
)

// runCommand does a task that is a shell line, and then its checks.
func runCommand(ctx context.Context, assigned assignment, task *Task) Outcome {
	box, done, err := agent.OpenToolbox(assigned.config, assigned.options)
	if err != nil {
		return Failed(err)
	}
	defer done()

	started := time.Now()
	step := &commandStep{box: box, task: task, folder: assigned.folder, denied: []event.Denied{}}
	stdout, rest, err := step.runLine(ctx, task.Command)
	var output json.RawMessage
	if err == nil {
		output, err = structuredOutput(stdout, assigned.options.Schema)
	}
	if err == nil && task.Verify != "" {
		err = step.verify(ctx)
	}

	result := event.NewResult(err)
	result.Text = stdout
	result.Output = output
	result.Denied = step.denied
	result.CostUSD = new(0.0)
	result.DurationMS = time.Since(started).Milliseconds()
	return Outcome{Result: result, Command: rest}
}

// structuredOutput returns standard output if it is JSON, which it must be if there is a schema.
func structuredOutput(stdout string, wanted *schema.Schema) (json.RawMessage, error) {
	if wanted == nil {
		if !json.Valid([]byte(stdout)) || text.TooDeep([]byte(stdout)) {
			return nil, nil
		}
		return json.RawMessage(stdout), nil
	}
	output, err := wanted.Check(stdout)
	if err != nil {
		return nil, &event.Stop{
			Reason:  event.ReasonSchema,
			Message: "its output does not fit the schema: " + err.Error(),
		}
	}
	return output, nil
}

// commandStep runs the lines of one task.
type commandStep struct {
	box    *toolbox.Toolbox
	task   *Task
	folder string
	// denied are the connections that the sandbox has refused them.
	denied []event.Denied
}

func (s *commandStep) verify(ctx context.Context) error {
	_, _, err := s.runLine(ctx, s.task.Verify)
	if err == nil || ctx.Err() != nil {
		return err
	}
	return &event.Stop{Reason: event.ReasonVerify, Message: fmt.Sprintf("`%s` failed: %v", s.task.Verify, err)}
}

// runLine runs a line that the flow's author wrote, and returns its redacted output even if it fails.
// As with --verify, the sandbox holds it and the policy has no say.
func (s *commandStep) runLine(ctx context.Context, line string) (string, *CommandOutcome, error) {
	box := s.box
	command := proc.Command{
		Argv: proc.Shell(line),
		Dir:  s.folder,
		Env:  append(box.Environ(), s.task.Env...),
	}
	if s.task.Strict {
		command.Argv = slices.Insert(command.Argv, 1, "-e", "-o", "pipefail")
	}
	box.Gate.Finder.ReadNamedIn(s.folder, line)

	// A step's own timeout is on ctx, and must come first so that it gives the status.
	limit := cmp.Or(2*s.task.Timeout, time.Duration(box.Config.Profile.Tools.Shell.MaxTimeout))
	ran, hindrance, runErr := box.Capture(ctx, line, command, limit)
	s.denied = append(s.denied, hindrance.Denied()...)

	box.Gate.Finder.ReadQuotedIn(s.folder, ran.Stdout+"\n"+ran.Stderr)

	rest := &CommandOutcome{}
	if runErr == nil {
		rest.ExitCode = &ran.Code
	}
	stdout, err := s.redact(ran.Stdout)
	if err != nil {
		return "", rest, err
	}
	stderr, _ := s.redact(ran.Stderr) // What a guardrail blocks comes back empty.
	rest.Stderr = text.Abridge(stderr, maxStderr)

	switch {
	case runErr != nil:
		return stdout, rest, runErr
	case ran.Code == exitBrokenPipe && s.task.Strict:
		failure := fmt.Errorf("%w [%s]", describeExit(box, ran), brokenPipeAdvice)
		return stdout, rest, withCauses(failure, hindrance)
	case ran.Code != 0:
		return stdout, rest, withCauses(describeExit(box, ran), hindrance)
	}
	return stdout, rest, nil
}

func (s *commandStep) redact(output string) (string, error) {
	return s.box.Gate.Redact("shell", text.Valid(strings.TrimRight(output, "\r\n")))
}

// withCauses adds to a command's failure what the sandbox had to do with it.
func withCauses(failure error, hindrance shell.Hindrance) error {
	for _, cause := range hindrance.Causes() {
		failure = fmt.Errorf("%w [%s]", failure, cause)
	}
	return failure
}

// describeExit quotes the end of a failed command's standard error, or else of its output.
func describeExit(box *toolbox.Toolbox, ran proc.Captured) error {
	said := cmp.Or(strings.TrimSpace(ran.Stderr), strings.TrimSpace(ran.Stdout))
	said, _ = box.Gate.Redact("shell", text.Valid(said)) // What a guardrail blocks comes back empty.
	if said == "" {
		return fmt.Errorf("exit code %d", ran.Code)
	}
	return fmt.Errorf("exit code %d: %s", ran.Code, text.Tail(said, maxFailureOutput))
}
