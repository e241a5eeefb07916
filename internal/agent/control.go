package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/toolbox"
	"github.com/bamboo/bamboo/internal/trace"
	"github.com/bamboo/bamboo/internal/undo"
)

// This file is for front ends that hold a conversation. The methods that change something must not be
// called during a turn. The others may also be called by the turn's own tools and hooks.

// ID is the session's id, whether or not anything has been saved under it yet.
func (a *Agent) ID() string { return a.session.id }

// SavedID is the session's id if there is a journal to resume, and otherwise empty.
func (a *Agent) SavedID() string {
	if a.session.journal == nil {
		return ""
	}
	return a.session.id
}

// Unfinished reports whether the agent has resumed a session whose last turn did not end well.
func (a *Agent) Unfinished() bool { return a.session.saved != nil && !a.session.saved.Finished }

// Config returns the configuration of whoever holds the conversation.
func (a *Agent) Config() *config.Config { return a.role.config }

// Toolbox returns the tools and rights of whoever holds the conversation.
func (a *Agent) Toolbox() *toolbox.Toolbox { return a.role.toolbox }

// Model returns the model in use.
func (a *Agent) Model() *llm.Model { return a.role.model() }

// Tokens is the size of the conversation.
func (a *Agent) Tokens() int { return a.history.Tokens() }

// Messages returns the conversation. The messages must not be changed.
func (a *Agent) Messages() []*llm.Message { return slices.Clone(a.history.Messages) }

// ContextUse is an estimate of what takes up the window, in tokens.
type ContextUse struct {
	System   int
	Tools    int
	Requests int
	Replies  int
	Results  int
}

// ContextUse estimates each part of the conversation.
func (a *Agent) ContextUse() ContextUse {
	system := llm.Request{System: a.history.System}
	offered := llm.Request{Tools: a.history.Tools}
	use := ContextUse{System: system.Tokens(), Tools: offered.Tokens()}
	for _, message := range a.history.Messages {
		switch {
		case message.Role == llm.Assistant, message.Kind == llm.KindSummary:
			use.Replies += message.Tokens()
		case len(message.Results) > 0:
			use.Results += message.Tokens()
		default:
			use.Requests += message.Tokens()
		}
	}
	return use
}

// InheritSpending counts against this agent's budget what another has spent, as if they were one.
func (a *Agent) InheritSpending(from *Agent) { a.budget.Restore(from.budget.Spent()) }

// Retune changes the model or how it is asked, and nothing else, so that background jobs go on. The keys must be ones
// that no tool reads. It reports false, and does nothing, if the conversation has been handed off.
func (a *Agent) Retune(ctx context.Context, baseURL string, keys ...profile.Override) (bool, error) {
	if a.role.config != a.first {
		return false, nil
	}
	next, err := a.first.With(keys...)
	if err != nil {
		return false, err
	}
	next.BaseURL = baseURL
	if err := a.giveModels(ctx, a.role, next); err != nil {
		return false, err
	}
	a.first = next
	return true, nil
}

// Compact makes room now, and reports whether there was any to make. Keep may say what a summary must hold.
func (a *Agent) Compact(ctx context.Context, keep string) (bool, error) {
	idle := &loop.Turn{Loop: a.role.loop, History: a.history}
	return idle.Compact(trace.Enable(ctx, a.first.IsTraced()), keep)
}

// Reconfigure carries on the conversation as if it had begun with another configuration. Background jobs
// end, and the budget stays. After an error the agent is unchanged.
func (a *Agent) Reconfigure(ctx context.Context, first *config.Config) error {
	handoffs := a.session.holder
	holder := findHolder(first, handoffs)
	if holder == nil {
		name := handoffs[len(handoffs)-1]
		a.Warn(fmt.Sprintf("the agent %s held this session, and this profile does not have it. "+
			"The session keeps that agent's prompt, and takes this profile's settings", name))
		first = first.Named(config.NameOf(name))
		holder = first
		handoffs = nil
	}

	previous := a.first
	a.first = first // The new role's handoffs may lead back to it.
	next, err := a.newConnectedRole(ctx, holder)
	if err != nil {
		a.first = previous
		return err
	}
	next.toolbox.Rejoin(a.history.Tools)
	a.swapRole(next)
	a.session.holder = handoffs
	a.session.toolsRestarted = a.session.journal != nil
	return nil
}

// Undo takes back the last turn that changed files, or all since one. Background jobs end first, so that none writes
// meanwhile.
func (a *Agent) Undo(options undo.Options) (*undo.Report, error) {
	if a.session.journal == nil {
		return nil, errors.New("nothing has been saved in this session")
	}
	a.role.toolbox.Restart()
	a.session.toolsRestarted = true

	report, err := undo.Open(a.session.id, a.session.journal, options)
	if err != nil {
		return nil, err
	}
	if report.Note != nil {
		a.history.Messages = append(a.history.Messages, report.Note)
	}
	return report, nil
}

// LastChanges returns the diff of the latest turn that changed files and has not been undone.
func (a *Agent) LastChanges() (string, error) {
	if a.session.journal == nil {
		return "", nil
	}
	return undo.Diff(a.session.id, a.role.config.Workspace)
}
