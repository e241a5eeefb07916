package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/slash"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/undo"
)

// turn is the work on one request, whichever roles do it.
type turn struct {
	steps *loop.Turn
	tally *tally
	// recorder is nil until the request is in the history.
	recorder *undo.Recorder

	// requested is when the request came, and started is that moment moved on by the length of any pause.
	requested time.Time
	started   time.Time
	// usedBefore and costBefore are what earlier turns had spent.
	usedBefore llm.Usage
	costBefore *float64

	// handedOnBy names the agents that have handed the turn on.
	handedOnBy []string
	// reopened are the calls that an earlier process left open, while they are being dispatched.
	reopened []approval.Call
	// answerHeld is true if the latest reply has not been shown, since a hook has yet to judge it.
	answerHeld bool

	// These come from the checks on the answer.
	revisions int
	// hadFeedback is true once the answer has gone back with what a hook said, and with no objection.
	hadFeedback bool
	output      json.RawMessage
	verified    *event.Verify
	verdict     *event.Goal
	// hinderedAtStep is the count of replies at which the sandbox last got in the way of the verify command.
	hinderedAtStep int
}

// Run works on one request until it is answered or something stops it. The result says which. It
// is for the caller to emit, once that has finished its own work. With [Options.Paused] the request is not read.
func (a *Agent) Run(ctx context.Context, request *llm.Message) *event.Result {
	result, _ := a.run(ctx, request)
	return result
}

// run also returns the error that ended the turn.
func (a *Agent) run(ctx context.Context, request *llm.Message) (*event.Result, error) {
	ctx = withCaller(ctx, a)
	return a.traced(ctx, func(ctx context.Context) (*event.Result, error) {
		return a.endTurn(ctx, a.work(ctx, request))
	})
}

// work takes a turn as far as its answer. Even after an error there is a turn to end.
func (a *Agent) work(ctx context.Context, request *llm.Message) error {
	var err error
	if a.options.Paused == nil {
		err = a.beginTurn(ctx, request)
	} else {
		err = a.goOn(ctx)
	}
	if requested, ok := errors.AsType[*handoff](err); ok {
		err = a.handOver(ctx, requested)
	}
	if err != nil {
		return err
	}
	return a.followHandoffs(ctx, func(ctx context.Context) error { return a.strategy()(ctx, a.turn.steps) })
}

// Step is [Agent.Run] a step at a time, with no strategy. The result is nil until the turn has ended.
// A request begins a turn or joins the one under way, and may otherwise be nil.
func (a *Agent) Step(ctx context.Context, request *llm.Message) *event.Result {
	ctx = withCaller(ctx, a)
	result, _ := a.traced(ctx, func(ctx context.Context) (*event.Result, error) {
		done, err := a.step(ctx, request)
		if err == nil && !done {
			return nil, nil
		}
		return a.endTurn(ctx, err)
	})
	return result
}

func (a *Agent) step(ctx context.Context, request *llm.Message) (done bool, err error) {
	if a.turn == nil {
		if err := a.beginTurn(ctx, request); err != nil {
			return false, err
		}
	} else if request != nil {
		a.inbox.Put(request)
	}
	done, err = a.turn.steps.Advance(a.spans.inRole(ctx))
	if requested, ok := errors.AsType[*handoff](err); ok {
		return false, a.handOver(ctx, requested)
	}
	return done, err
}

// Stepping reports whether [Agent.Step] has a turn under way.
func (a *Agent) Stepping() bool { return !a.watch.isAbandoned() && a.turn != nil }

// beginTurn adds a request to the history, as the hooks leave it. Even after an error there is a turn to end.
func (a *Agent) beginTurn(ctx context.Context, request *llm.Message) error {
	a.openTurn()
	if err := a.expandCommand(ctx, request); err != nil {
		return err
	}
	if err := a.checkFit(request); err != nil {
		return err
	}
	a.announceTurn()
	if err := a.turn.steps.Admit(ctx, request); err != nil {
		return err
	}
	a.spans.whole.Load().SetInput(request)
	if a.options.Schema != nil && !a.planning {
		request.AddText(a.options.Schema.Instruction())
	}
	a.notePlanning(request)

	if err := a.withdrawApprovals(); err != nil {
		return err
	}
	if err := a.recordRequest(request); err != nil {
		return err
	}
	a.startRecording()
	return a.reachRequired(ctx, a.role)
}

func (a *Agent) openTurn() {
	a.role.forgetLastReply()
	a.turn = &turn{
		steps: &loop.Turn{
			Loop:      a.role.loop,
			History:   a.history,
			Inbox:     a.inbox,
			AfterStep: a.afterStep,
			Pausing:   a.pausing(),
			Planning:  a.onlyLooks(),
		},
		tally:     a.events.startTally(a.options.OmitCalls),
		requested: time.Now(),
		started:   time.Now(),
	}
	a.turn.usedBefore, a.turn.costBefore = a.budget.Spent()
}

func (a *Agent) announceTurn() {
	model := a.role.model()
	a.emit(event.RunStart{
		Session:       a.session.id,
		Model:         model.Name,
		Cwd:           a.role.config.Workspace,
		Tools:         a.role.toolbox.Gate.Tools.Names(),
		ContextWindow: model.ContextWindow,
	})
}

// startRecording is called once the journal has the turn, which must from then on be ended there too.
func (a *Agent) startRecording() {
	a.watch.noteRecorded(a.session.journal, a.role.config.Workspace)
	a.turn.recorder = a.newRecorder()
	a.turn.steps.Recorder = a.turn.recorder
}

func (a *Agent) expandCommand(ctx context.Context, request *llm.Message) error {
	if !a.options.SlashCommands {
		return nil
	}
	err := slash.Expand(ctx, a.role.toolbox, request, gate.Turn{Planning: a.planning})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return event.UsageError{Err: err}
}

// checkFit refuses a request that no compaction could make room for.
func (a *Agent) checkFit(request *llm.Message) error {
	model := a.role.model()
	alone := llm.Request{System: a.history.System, Tools: a.history.Tools, Messages: []*llm.Message{request}}
	size := alone.Tokens()
	if model.Assumed || size <= model.ContextWindow {
		return nil
	}
	return event.UsageError{Err: fmt.Errorf("the request is about %d tokens, and the context window of %s is %d; "+
		"send less, or name a file and let the agent search it", size, model.Name, model.ContextWindow)}
}

// endTurn checks the answer of a turn that has not failed, and records how it ended. It returns the result,
// and the error that the result stands for.
func (a *Agent) endTurn(ctx context.Context, err error) (*event.Result, error) {
	defer func() { a.turn = nil }()
	if err == nil {
		err = a.review(ctx)
	}
	if err == nil {
		err = a.turn.checkApprovals()
	}

	ctx, release := a.watch.windDown(ctx, a.turn.steps.Answer)
	defer release()
	a.releaseAnswer()
	a.role.toolbox.ReportRefusals()
	a.role.toolbox.ReportExcesses()
	a.role.toolbox.Rights.TakeBack()
	if snapshotErr := a.finishRecording(); snapshotErr != nil {
		err = snapshotErr
	}
	err = a.storePause(err)

	result := a.newResult(err)
	if objection := a.fireEndHooks(ctx, result); objection != nil && err == nil {
		err = objection
		result = a.newResult(err)
	}
	if a.turn.recorder != nil {
		if journalErr := a.session.journal.End(result, a.role.config.Workspace); journalErr != nil {
			err = journalErr
			result = a.newResult(err)
		}
		a.endPause(result)
	}
	if a.metrics != nil {
		result.Stats = a.metrics.Stats()
	}
	return result, err
}

// fireEndHooks returns what a postRun hook has against the result, if anything. These hooks are how
// people hear of a bad end, so they run even after a signal or a timeout: ctx is that of the wind-down.
func (a *Agent) fireEndHooks(ctx context.Context, result *event.Result) error {
	if ctx.Err() != nil {
		return nil // The turn was abandoned, and its hooks have been told.
	}
	ended := hooks.Input{
		Model:      result.Model,
		Text:       &result.Text,
		Usage:      &result.Usage,
		DurationMS: &result.DurationMS,
		Status:     string(result.Status),
		StopReason: string(result.StopReason),
		Error:      result.Message,
		Approvals:  result.Approvals,
	}
	if len(result.Approvals) > 0 {
		ended.Event = hooks.OnPause
		a.role.hooks().Fire(ctx, ended)
	}
	if result.Status == event.StatusError {
		ended.Event = hooks.OnError
		a.role.hooks().Fire(ctx, ended)
	}

	ended.Event = hooks.PostRun
	outcome := a.role.hooks().Fire(ctx, ended)
	switch {
	case outcome.Decision == hooks.Halt:
		return gate.Objection(outcome)
	case outcome.Blocked():
		return &rejection{stop: gate.Objection(outcome)}
	}
	return nil
}

func (a *Agent) newResult(err error) *event.Result {
	t := a.turn
	model := a.role.model()
	used, cost := a.budget.Spent()

	result := event.NewResult(err)
	result.Session = a.SavedID()
	result.Model = model.Name
	result.Iterations = t.steps.Iterations
	result.Text = t.steps.Answer
	result.Output = t.output
	result.Verify = t.verified
	result.Goal = t.verdict
	a.listChanged(result)
	result.ToolCalls = t.tally.calls
	result.Denied = t.tally.denied
	result.Approvals = a.approvalsOf(err)
	result.DurationMS = time.Since(t.started).Milliseconds()
	result.Usage = used.Minus(t.usedBefore)
	if cost != nil && (model.Price != nil || result.Usage.Total() > 0) { // A provider may report costs.
		result.CostUSD = new(llm.RoundCost(*cost - *t.costBefore))
	}

	result.Message = a.shared.secrets.Hide(result.Message)
	if result.Error != nil {
		result.Error.Message = result.Message
	}
	return result
}

// listChanged puts in a result the files that the turn has changed. They are not known for a sub-agent, whose
// changes are part of its parent's turn.
func (a *Agent) listChanged(result *event.Result) {
	if a.turn.recorder == nil {
		result.Changed = []string{}
		return
	}
	result.Changed = nil
	if a.inParentTurn() {
		return
	}
	work, err := a.turn.recorder.Work()
	if err != nil || !work.Certain {
		return
	}

	var files []string
	for _, file := range work.Files {
		files = append(files, paths.Show(a.role.config.Workspace, file.Path))
	}
	result.ListChanged(files)
}

// checkApprovals ends a turn as blocked if an approval was lacking, unless the verify command has passed.
func (t *turn) checkApprovals() error {
	unanswered := t.tally.unanswered
	if len(unanswered) == 0 || t.verified != nil {
		return nil
	}
	first := unanswered[0]
	message := fmt.Sprintf("%s needed an approval that nobody could give, the first being %s (%s)",
		text.Count(len(unanswered), "call"), first.Name, first.Rule)
	return &event.Stop{Reason: event.ReasonDenied, Message: message + howToAllow(unanswered)}
}

// howToAllow returns the end of a message that names the flags for all the calls that have any.
func howToAllow(denied []event.Denied) string {
	var flags []string
	for _, call := range denied {
		if call.AllowFlag != "" {
			flags = append(flags, call.AllowFlag)
		}
	}

	switch {
	case len(flags) == 0:
		return ""
	case len(denied) == 1:
		return "; to allow it, pass " + flags[0]
	case len(flags) == len(denied):
		return "; to allow them, pass " + policy.JoinFlags(flags...)
	default:
		return fmt.Sprintf("; to allow %d of them, pass %s", len(flags), policy.JoinFlags(flags...))
	}
}
