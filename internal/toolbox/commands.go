package toolbox

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/screen"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools/shell"
)

// This file is for commands that the user wrote, such as a check or a flow's step. They are no calls of a
// model's, so they do not pass the gate. But they may run the agent's work, so the sandbox holds them.

// Runner starts a program of bamboo's own in the sandbox, with no way to the network, unless the sandbox is off.
func (b *Toolbox) Runner() proc.Runner {
	if b.Rights.Confines("") {
		return b.shell.Sandbox
	}
	return proc.Unconfined{}
}

// Capture runs a line's command in the sandbox, unless that is off or the line is excepted from it.
func (b *Toolbox) Capture(
	ctx context.Context, line string, command proc.Command, limit time.Duration,
) (proc.Captured, shell.Hindrance, error) {
	b.findSecretsBefore(line)
	captured, hindrance, err := b.shell.Capture(ctx, command, b.Rights.Confines(line), limit)
	b.findSecretsAfter(captured.Stdout + "\n" + captured.Stderr)
	return captured, hindrance, err
}

// Environ is the environment of commands: bamboo's own less its secrets, plus the profile's.
func (b *Toolbox) Environ() []string { return slices.Clip(b.shell.Env) }

// RunCheck runs a line in the workspace as the shell tool would, with the longest time that the tool allows.
func (b *Toolbox) RunCheck(ctx context.Context, line string, confined bool) (shell.Exit, error) {
	program := shell.Program{
		Line:       line,
		Argv:       proc.Shell(line),
		Dir:        b.Config.Workspace,
		Unconfined: !confined,
		CallID:     "verify",
		ByUser:     true,
	}
	b.findSecretsBefore(line)
	exit, err := b.shell.Run(ctx, program, b.shell.MaxTimeout)
	b.findSecretsAfter(exit.Output)
	return exit, err
}

// CleanerFor is called before a line of the user's runs outside the gate. It returns what makes that line's output
// fit to give to the model.
func (b *Toolbox) CleanerFor(line string) func(output string) (string, error) {
	b.findSecretsBefore(line)
	return func(output string) (string, error) {
		b.findSecretsAfter(output)
		drawn := screen.Render(b.Gate.Hide(output)) // A secret that is partly drawn over could no longer be found.
		return b.Gate.Clean("shell", text.Valid(drawn), b.shell.MaxOutput)
	}
}

// findSecretsBefore learns the secrets that a line could print.
func (b *Toolbox) findSecretsBefore(line string) {
	b.Gate.Finder.Search()
	b.Gate.Finder.ReadNamedIn(b.Config.Workspace, line)
}

// findSecretsAfter learns the secrets that have appeared while a line ran, so that its output can be redacted.
func (b *Toolbox) findSecretsAfter(output string) {
	b.Gate.Finder.Refresh()
	b.Gate.Finder.ReadQuotedIn(b.Config.Workspace, output)
}

// ScreenPatch redacts a patch of the agent's work, and warns if it would then not give the same files.
func (b *Toolbox) ScreenPatch(patch string) (string, error) {
	screened, err := b.Gate.RedactPatch("shell", patch)
	if err == nil && screened != patch {
		b.warn("the patch has " + secret.Mask + " in place of a secret; put that right when you apply it")
	}
	return screened, err
}

// ReportExcesses tells the user of the jobs that a limit has killed since those were last read.
func (b *Toolbox) ReportExcesses() { b.shell.ReportExcesses() }

// ProbeSandbox starts the sandbox to see what it can do.
func (b *Toolbox) ProbeSandbox() (sandbox.Support, error) { return b.shell.Sandbox.Support() }

// RequireSandbox refuses a run in which every command would have to be denied.
func (b *Toolbox) RequireSandbox() error {
	if b.Rights.Policy.Sandbox != policy.Missing || b.options.Approver != nil {
		return nil
	}
	if !b.offersCommands() && b.Config.Profile.Verify == "" {
		return nil
	}
	return fmt.Errorf("commands cannot be confined here (%w), and there is nobody to ask about each one; "+
		"if this machine is itself disposable, pass --sandbox none", sandbox.Available())
}
