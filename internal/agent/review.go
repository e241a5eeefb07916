package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/tools/shell"
)

// maxVerifyOutput is the most of a failed check's output that the model and the result get.
const maxVerifyOutput = 10_000

// rejection is the error of a check that has found fault with the answer, which a revision may put right.
type rejection struct {
	// stop is how the turn ends if none does.
	stop *event.Stop
	// advice tells the model what to do.
	advice *llm.Message
}

func (r *rejection) Error() string { return r.stop.Error() }
func (r *rejection) Unwrap() error { return r.stop }

// review sends the answer back, a bounded number of times, until it passes its checks.
func (a *Agent) review(ctx context.Context) error {
	t := a.turn
	for {
		err := a.checkAnswer(ctx)
		rejected, ok := errors.AsType[*rejection](err)
		if !ok || t.revisions >= a.role.toolbox.Rights.Limits.Revisions {
			return err
		}

		t.revisions++
		t.forgetPasses()
		if a.isJudge() {
			a.Warn("the judge is asked again: " + rejected.stop.Message)
		} else {
			a.Warn("the answer goes back for revision: " + rejected.stop.Message)
		}
		if err := a.history.Add(rejected.advice); err != nil {
			return err
		}
		if err := a.followHandoffs(ctx, t.steps.Run); err != nil {
			return err
		}
	}
}

// forgetPasses drops the checks that have passed, which would vouch for work that is about to change.
func (t *turn) forgetPasses() {
	if t.verified != nil && t.verified.Passed {
		t.verified = nil
	}
	if t.verdict != nil && t.verdict.Met {
		t.verdict = nil
	}
}

// checkAnswer runs the checks. A judge is paid only for work that has passed the others, and the hooks have the last
// word. The schema comes again after them, as they may rewrite the answer.
func (a *Agent) checkAnswer(ctx context.Context) error {
	checks := []func(context.Context) error{a.checkSchema, a.verify, a.judge, a.decide, a.checkSchema}
	if a.onlyLooks() {
		checks = []func(context.Context) error{a.decide} // There is no work to check yet.
	}
	for _, check := range checks {
		err := check(ctx)
		if err == nil {
			continue
		}
		a.turn.output = nil
		if ctx.Err() != nil { // The check did not fail; it was cut short.
			return context.Cause(ctx)
		}
		return err
	}
	return nil
}

func (a *Agent) checkSchema(context.Context) error {
	if a.options.Schema == nil {
		return nil
	}
	output, err := a.options.Schema.Check(a.turn.steps.Answer)
	if err == nil && a.isJudge() {
		err = checkVerdictIsPlain(a.turn.steps.Answer, output)
	}
	if err == nil {
		a.turn.output = output
		return nil
	}
	return &rejection{
		stop: &event.Stop{
			Reason:  event.ReasonSchema,
			Message: "the answer does not fit the output schema: " + err.Error(),
		},
		advice: llm.Say(llm.User,
			"Your answer does not fit the schema: "+err.Error()+"\nReply with the corrected JSON alone."),
	}
}

// Verify runs the verify command in the middle of a turn, for a strategy that wants its effects.
// That the check fails is no error.
func (a *Agent) Verify(ctx context.Context) error {
	err := a.verify(ctx)
	if _, failed := errors.AsType[*rejection](err); failed {
		return nil
	}
	return err
}

// verifyLine is the user's own command, which outlasts a handoff.
func (a *Agent) verifyLine() string {
	return cmp.Or(a.first.Profile.Verify, a.role.config.Profile.Verify)
}

func (a *Agent) verify(ctx context.Context) error {
	line := a.verifyLine()
	if line == "" {
		return nil
	}
	box := a.role.toolbox
	confined := box.Rights.Confines(line)
	if confined && box.Rights.Policy.Sandbox == policy.Missing {
		if !a.mayVerifyUnconfined(ctx, line) {
			return &event.Stop{Reason: event.ReasonVerify, Message: "the verify command was not approved"}
		}
		confined = false
	}
	changedFiles, err := a.changedCheckFiles(ctx, line)
	if err != nil {
		return err
	}
	endCheck, err := a.turn.recorder.BeginCheck(ctx)
	if err != nil {
		return err
	}
	defer endCheck()

	started := time.Now()
	exit, err := a.runCheck(ctx, line, confined)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		return err
	}
	verified := &event.Verify{
		Passed:       exit.OK(),
		ExitCode:     exit.Code,
		DurationMS:   time.Since(started).Milliseconds(),
		ChangedFiles: changedFiles,
	}
	a.turn.verified = verified
	verified.Output, err = box.Gate.Clean("shell", exit.Result().Text, maxVerifyOutput)
	if err != nil {
		return err
	}
	a.emit(*verified)
	if !verified.Passed {
		return a.rejectFailedCheck(line, exit, verified.Output)
	}
	if len(changedFiles) > 0 {
		a.Warn(describeChangedCheck(changedFiles))
	}
	return nil
}

// rejectFailedCheck sends the answer back with the output of its check. If the sandbox has hindered the check, the
// agent's work may still be the cause, so the agent gets to look. But an answer that comes back with nothing tried is
// its word that the sandbox is to blame, and further rounds would only repeat that.
func (a *Agent) rejectFailedCheck(line string, exit shell.Exit, output string) error {
	how := cmp.Or(exit.Stopped, fmt.Sprint("exit code ", exit.Code))
	stop := &event.Stop{Reason: event.ReasonVerify, Message: fmt.Sprintf("`%s` failed: %s", line, how)}
	remedy := "Fix the cause, without weakening the check."

	if causes := exit.Hindrance.Causes(); len(causes) > 0 {
		stop.Message += "; " + strings.Join(causes, "; ")
		remedy = "The sandbox got in its way. If your own change led to that, or something else fails too, " +
			"put it right without weakening the check. " +
			"Otherwise change nothing, and tell the user what the check needs."

		t := a.turn
		triedNothing := t.hinderedAtStep > 0 && t.steps.Iterations == t.hinderedAtStep+1
		if triedNothing {
			return stop
		}
		t.hinderedAtStep = t.steps.Iterations
	}

	advice := llm.Say(llm.User, fmt.Sprintf("You are not done: the check `%s` fails.\n%s\n%s", line, output, remedy))
	advice.Kind = llm.KindCheck
	return &rejection{stop: stop, advice: advice}
}

// mayVerifyUnconfined asks a person, since the command runs the agent's work and nothing here can hold it.
func (a *Agent) mayVerifyUnconfined(ctx context.Context, line string) bool {
	if a.options.Approver == nil {
		return false
	}
	question := event.PermissionRequest{
		ID:      "verify",
		Name:    "verify",
		Input:   llm.JSON(map[string]string{"command": line}),
		Reason:  "this machine has no sandbox",
		Preview: line,
	}
	a.emit(question)
	return a.options.Approver(ctx, question).Allow
}

// decide lets the decide hooks accept, rewrite, send back or discard the answer. A verdict is none of theirs:
// they get the answer that it is about.
func (a *Agent) decide(ctx context.Context) error {
	if a.isJudge() {
		return nil
	}
	steps := a.turn.steps
	outcome := a.role.hooks().Fire(ctx, hooks.Input{
		Event:     hooks.Decide,
		Text:      new(steps.Answer),
		Iteration: steps.Iterations,
		Revision:  a.turn.revisions,
	})
	switch {
	case outcome.Decision == hooks.Halt:
		steps.Answer = ""
		return gate.Objection(outcome)
	case outcome.Blocked():
		advice := a.shared.secrets.Hide("Your answer was sent back: " + outcome.Reason + "\n" + outcome.Context)
		return &rejection{stop: gate.Objection(outcome), advice: llm.Say(llm.User, advice)}
	case outcome.Output.Output != nil:
		steps.Answer = *outcome.Output.Output
	}
	return a.passOnFeedback(outcome.Feedback)
}

// passOnFeedback gives the model what a hook has to say of an answer that it does not object to.
func (a *Agent) passOnFeedback(feedback string) error {
	if feedback == "" {
		return nil
	}
	// It must not use up the revisions, or a check that then failed would fail the run.
	hasSpareRevision := a.turn.revisions+1 < a.role.toolbox.Rights.Limits.Revisions
	if a.turn.hadFeedback || !hasSpareRevision {
		a.Warn("the model is not told what a hook says of this answer: " + feedback)
		return nil
	}
	a.turn.hadFeedback = true
	return &rejection{
		stop:   &event.Stop{Reason: event.ReasonHook, Message: "a hook has more to say: " + feedback},
		advice: llm.Say(llm.User, "A hook says, before you finish: "+feedback),
	}
}
