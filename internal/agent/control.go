package agent

import (
	"context"
	"slices"
	"syscall"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
)

// ErrInterrupted is the cause with which a front end cancels a turn on the user's behalf.
var ErrInterrupted = &event.Stop{Reason: event.ReasonSignal, Signal: int(syscall.SIGINT), Message: "stopped by the user"}

// What follows is for front ends that hold a conversation. None of it may be called during a turn.

// ID is the session's id, whether or not anything has been saved under it yet.
func (a *Agent) ID() string { return a.id }

// Model returns the model in use.
func (a *Agent) Model() *llm.Model { return a.loop.Asker.Model() }

// Tokens is the size of the conversation.
func (a *Agent) Tokens() int { return a.history.Tokens() }

// Compact makes room now, and reports whether there was any to make.
func (a *Agent) Compact(ctx context.Context) (bool, error) {
	a.history.Journal = a.journal
	return (&loop.Turn{Loop: a.loop, History: a.history}).Compact(ctx)
}

// Reconfigure returns an agent that carries on this conversation under another configuration, in place of
// this one, whose background jobs end. After an error this one is unchanged.
func (a *Agent) Reconfigure(ctx context.Context, c *Config) (*Agent, error) {
	next, err := open(ctx, c, a)
	if err != nil {
		return nil, err
	}
	a.closeOwn()
	return next, nil
}

// Messages returns the conversation, which must not be changed. A tool may call this during a turn.
func (a *Agent) Messages() []*llm.Message { return slices.Clone(a.history.Messages) }
