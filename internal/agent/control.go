package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/toolbox"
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

// Compact makes room now, and reports whether there was any to make.
func (a *Agent) Compact(ctx context.Context) (bool, error) {
	idle := &loop.Turn{Loop: a.role.loop, History: a.history}
	return idle.Compact(ctx)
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

// Undo takes back the last turn that changed files. Background jobs end first, so that none writes meanwhile.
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
