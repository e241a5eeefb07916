package agent

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/tools/shell"
)

// maxVerifyOutput is the most of a failed check's output that the model and the result get.
const maxVerifyOutput = 10_000

// verifyFailed opens the message about a failed check. A replay knows it by these words.
const verifyFailed = "You are not done: the check"

// fault is what a check found wrong with an answer.
type fault struct {
	stop   *event.Stop // how the turn ends if it is not put right
	advice string      // for the model
}

// review sends the answer back, a bounded number of times, until it passes its checks.
func (t *turn) review(ctx context.Context) error {
	for ; ; t.revisions++ {
		found, err := t.check(ctx)
		if err != nil || found == nil {
			return err
		}
		if t.revisions == t.Profile.Limits.Revisions {
			return found.stop
		}
		t.warn("the answer goes back for revision: " + found.stop.Message)
		if err := t.Tell(found.advice); err != nil {
			return err
		}
		if err := t.handingOn(ctx, func() error { return t.Turn.Run(ctx) }); err != nil {
			return err
		}
	}
}

// check runs the checks, cheapest first. The schema comes again last, as a hook may rewrite the answer.
func (t *turn) check(ctx context.Context) (*fault, error) {
	for _, check := range []func(context.Context) (*fault, error){t.checkSchema, t.verify, t.decide, t.checkSchema} {
		if found, err := check(ctx); found != nil || err != nil {
			t.output = nil
			return found, cmp.Or(context.Cause(ctx), err)
		}
	}
	return nil, nil
}

func (t *turn) checkSchema(context.Context) (*fault, error) {
	if t.Schema == nil {
		return nil, nil
	}
	var problem error
	if t.output, problem = t.Schema.Check(t.Answer); problem == nil {
		return nil, nil
	}
	return &fault{
		&event.Stop{Reason: event.ReasonSchema, Message: "the answer does not fit the output schema: " + problem.Error()},
		"Your answer does not fit the schema: " + problem.Error() + "\nReply with the corrected JSON alone.",
	}, nil
}

// verify runs the user's own command. The policy does not judge it, but it runs the agent's work,
// so the sandbox holds it.
func (t *turn) verify(ctx context.Context) (*fault, error) {
	line, rules := cmp.Or(t.command, t.Profile.Verify), t.Gate.Policy
	if line == "" {
		return nil, nil
	}
	unconfined := rules.Sandbox != policy.Confined || rules.Excepts(line)
	if rules.Sandbox == policy.Missing && !rules.Excepts(line) {
		request := event.PermissionRequest{
			ID: "verify", Name: "verify", Input: llm.JSON(map[string]string{"command": line}), Reason: "this machine has no sandbox", Preview: line,
		}
		if t.Emit(request); !t.Approver(ctx, request).Allow {
			return nil, &event.Stop{Reason: event.ReasonVerify, Message: "the verify command was not approved"}
		}
	}
	if err := t.undo.cover(ctx, ""); err != nil {
		return nil, err
	}
	started := time.Now()
	exit, err := t.shell.Run(ctx, shell.Program{Argv: proc.Shell(line), Dir: t.Workspace, Unconfined: unconfined}, t.shell.MaxTimeout)
	if err != nil || ctx.Err() != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	t.verified = &event.Verify{Passed: exit.OK(), ExitCode: exit.Code, DurationMS: time.Since(started).Milliseconds()}
	if t.verified.Output, err = t.Gate.Clean("shell", exit.Result().Text, maxVerifyOutput); err != nil {
		return nil, err
	}
	if t.Emit(*t.verified); exit.OK() {
		return nil, nil
	}
	return &fault{
		&event.Stop{Reason: event.ReasonVerify, Message: fmt.Sprintf("`%s` failed: %s", line, cmp.Or(exit.Stopped, fmt.Sprint("exit code ", exit.Code)))},
		fmt.Sprintf("%s `%s` fails.\n%s\nFix the cause, without weakening the check.", verifyFailed, line, t.verified.Output),
	}, nil
}

func (t *turn) decide(ctx context.Context) (*fault, error) {
	out := t.Gate.Hooks.Fire(ctx, hooks.Input{Event: hooks.Decide, Text: new(t.Answer), Iteration: t.Iterations, Revision: t.revisions})
	switch {
	case out.Decision == hooks.Halt:
		t.Answer = ""
		return nil, loop.Objection(out)
	case out.Blocked():
		return &fault{loop.Objection(out), t.secrets.Hide("Your answer was sent back: " + out.Reason + "\n" + out.Context)}, nil
	case out.Output.Output != nil:
		t.Answer = *out.Output.Output
	}
	return nil, nil
}
