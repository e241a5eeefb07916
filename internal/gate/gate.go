// Package gate is the one way by which a call reaches its tool, whoever makes it.
//
// A call is put into our form, validated, shown to the preToolUse hooks, validated again, screened by the input
// guardrails, judged by the policy, journaled and run. Its result is shown to the postToolUse hooks, screened by
// the output guardrails, trimmed and journaled. Every call gets exactly one result, though one that waits
// for an approval gets it from a later process.
package gate

import (
	"context"
	"fmt"
	"sync"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/trace"
)

// Gate is an agent's tools and the guards in front of them. It holds nothing that belongs to a turn.
type Gate struct {
	Tools tools.Set
	// Withheld names the tools that filters have taken away, so that a call of one is not taken for a call of another.
	Withheld   []string
	Hooks      *hooks.Set
	Guardrails tools.Guardrails
	Policy     *policy.Policy
	Secrets    *secret.Set
	// Finder, if set, adds the secrets of the workspace and the environment to Secrets.
	Finder *secret.Finder
	// Resumed is true if the conversation was under way before this gate.
	Resumed bool
	// Undo, if set, is what is known of files for a call outside any turn.
	Undo tools.Undo

	// OnlyLook refuses every call that could change something or would need approval, whatever rules and hooks allow.
	OnlyLook bool
	// Approver is nil if there is nobody to ask.
	Approver Approver
	// QuestionLock is held while a question is open. Gates that have one person behind them share it.
	QuestionLock *sync.Mutex
	// Remember is given the rules that a person has allowed for good.
	Remember func(rules []string)

	// Parallel is how many calls of one reply may run at once.
	Parallel int
	// MaxOutput is the size to which a result is trimmed. The whole of it is then saved in SpillDir.
	MaxOutput int
	SpillDir  string
	Emit      func(event.Body)
	// Live has a command's output reported while it runs, as far as that can be redacted.
	Live bool

	approvedHosts sync.Map
	masks         maskAdvice
}

// Turn is what the gate needs from the turn that calls belong to. The zero value suits a call outside any turn.
type Turn struct {
	// Journal, if set, records each call before it runs and each result as it comes.
	Journal Journal
	// Recorder, if set, makes the calls' changes to files undoable.
	Recorder Recorder
	// History is the conversation that has led to the calls.
	History []*llm.Message
	// Planning refuses every call that could change something.
	Planning bool
	// Pausing, if set, lets a question wait when there is nobody to ask.
	Pausing *Pausing
	// Reopened is set if these are calls that an earlier process has left open.
	Reopened Reopened
}

// Recorder keeps what is needed to undo a turn.
type Recorder interface {
	// Undo returns what is known of files, or nil if nothing can be undone.
	Undo(context.Context) tools.Undo
	// BeginCall is told of each call that is about to run, and end is called after it. An error ends the turn.
	BeginCall(context.Context, *tools.Action) (end func(), err error)
}

// Journal is the record of a session's calls. An error from it ends the turn.
type Journal interface {
	Call(llm.Call) error
	Result(Outcome) error
}

// Outcome is what the gate did with one call.
type Outcome struct {
	// End has the call as the hooks left it, the ruling, and the result as the model gets it.
	End event.ToolEnd
	// After is user content that follows the results, such as an image.
	After []llm.Part
	// Silent is true if the tool had nothing to say, so that the result is only a note of that.
	Silent bool
	// Interrupted is true if the call failed because the turn was ending.
	Interrupted bool
}

// Result is the outcome as it goes into the conversation.
func (o Outcome) Result() llm.Result {
	return llm.Result{CallID: o.End.ID, Text: o.End.Output, IsError: o.End.IsError}
}

// pendingCall is one call on its way through the gate.
type pendingCall struct {
	turn Turn
	call llm.Call
	// span is nil unless the call is traced.
	span *trace.Span
	// sent is the call that the model made, if its tool has forwarded it to another.
	sent llm.Call
	// action is nil if the call was turned away on admission, and rejection then tells the model why.
	action    *tools.Action
	rejection error
	preHooks  hooks.Outcome
	ruling    event.Ruling
	// isScreened is true once the arguments have passed every input guardrail.
	isScreened bool
	// showsSecrets is true if the call reads a secret file, and the user has allowed just that.
	showsSecrets bool
	// destroys is true if the call deletes or reverts files, and the reply has other calls.
	destroys bool
	// earlier is what the process that left the call open knew of it.
	earlier reopenedCall
	// approval is the one that lets the call through, or that it waits for.
	approval *approval.Approval
	// behindOpenCall is true if it must follow a call that has been left open, and so must be left open too.
	behindOpenCall bool
	// open is set if the call has been left open. It then has no outcome.
	open *approval.Call
	// stop, if set, ends the turn.
	stop error

	// outcome may be read once done is closed.
	outcome Outcome
	done    chan struct{}
}

// halt refuses the call and ends the turn. It returns the error for the model.
func (p *pendingCall) halt(stop *event.Stop) error {
	p.ruling = event.Ruling{Decision: event.Refused, Rule: string(stop.Reason)}
	p.stop = stop
	return stop
}

// Objection turns the outcome of hooks that blocked something into an error.
func Objection(outcome hooks.Outcome) *event.Stop {
	return &event.Stop{
		Reason:  event.ReasonHook,
		Message: fmt.Sprintf("blocked by the %s: %s", outcome.By, outcome.Reason),
	}
}

// Explain puts in words why a call was not allowed, and the flag that would allow it, if any would.
func Explain(rule, allowFlag string) string {
	if allowFlag == "" {
		return "(" + rule + ")"
	}
	return "(" + rule + "); pass " + allowFlag
}

// recovered turns a panic into an error, so that one bad tool cannot end the run.
func recovered[T any](work func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the tool crashed: %v", cause)
		}
	}()
	return work()
}
