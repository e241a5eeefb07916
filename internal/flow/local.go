package flow

import (
	"context"
	"errors"
	"fmt"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

// Local is the [Engine] that does tasks in this process.
type Local struct {
	// Base is the configuration of the run. Its sink is called from many goroutines.
	Base *agent.Config
	// Board carries the agents' messages.
	Board Board
}

// NewLocal returns an engine whose tasks share one set of servers and connections.
func NewLocal(base *agent.Config) *Local {
	base.Shared = &agent.Shared{}
	return &Local{base, &memoryBoard{}}
}

// Close implements [Engine].
func (l *Local) Close() { l.Base.Shared.Close() }

// Check implements [Engine].
func (l *Local) Check(ctx context.Context, like *Task) error {
	c, err := l.configure(like)
	switch {
	case err != nil:
		return err
	case like.Worktree:
		err = checkRepository(ctx, c.Workspace)
	case like.Command != "":
		return c.Check()
	}
	if err != nil {
		return event.UsageError{Err: err}
	}
	a, err := agent.New(ctx, c)
	if err == nil {
		a.Close()
	}
	return err
}

func (l *Local) configure(t *Task) (_ *agent.Config, err error) {
	c := new(*l.Base)
	if t.Agent != "" {
		if c, err = c.As(t.Agent); err != nil {
			return nil, err
		}
	}
	c.Name, c.Origin = t.Name, t.Origin
	if t.Cwd != "" {
		if c.Workspace, err = agent.Workspace(paths.Abs(c.Workspace, t.Cwd)); err != nil {
			return nil, err
		}
	}
	if t.Verify != "" {
		c.Profile, err = c.Profile.With(profile.Override{Key: "verify", Values: []string{t.Verify}})
	}
	if err == nil && t.Schema != nil {
		c.Schema, err = agent.ParseSchema(string(t.Schema))
	}
	if len(t.Peers) > 0 {
		connect(c, t, l.Board)
	}
	return c, err
}

// Do implements [Engine].
func (l *Local) Do(ctx context.Context, t *Task) Outcome {
	c, err := l.configure(t)
	if err != nil {
		return Failed(err)
	}
	if t.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, t.Timeout, &event.Stop{Reason: event.ReasonTimeout, Message: fmt.Sprintf("stopped at its timeout of %s", t.Timeout)})
		defer cancel()
	}
	request := agent.Say(t.Prompt)
	switch request.Parts = append(request.Parts, t.Attach...); {
	case t.Command != "":
		return runCommand(ctx, c, t)
	case len(request.Parts) == 0:
		return Failed(event.UsageError{Err: errors.New("the prompt is empty")})
	case t.Worktree:
		return inWorktree(ctx, c, request)
	}
	return Outcome{Result: c.Once(ctx, request)}
}
