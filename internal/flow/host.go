package flow

import (
	"context"
	"errors"
	"sync"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/toolbox"
)

// Host does what a flow needs of the machine that walks its graph, wherever its tasks run: it logs the steps, and
// puts their questions to people. A nil Host is for a flow that needs neither.
type Host struct {
	box      *toolbox.Toolbox
	closeBox func()
	launch   *approval.Launch
	// telling keeps the hooks of two questions apart.
	telling sync.Mutex
}

// OpenHost returns the host for a run, or nil if that needs none. Close it when done.
func OpenHost(f *Flow, c *config.Config, launch *approval.Launch, events event.Sink) (*Host, error) {
	if !f.HasApprovals() && c.LogFile == "" {
		return nil, nil
	}
	if f.HasApprovals() && c.CheckStorable(launch.Args...) != nil {
		return nil, event.UsageError{Err: errors.New("the flags of a flow with an approval step are stored in plain " +
			"text, and these hold a secret; have the profile take that from a ${VARIABLE}")}
	}
	box, closeBox, err := agent.OpenToolbox(c, agent.Options{Events: events})
	if err != nil {
		return nil, err
	}
	return &Host{box: box, closeBox: closeBox, launch: launch}, nil
}

// Close ends the log.
func (h *Host) Close() {
	if h != nil {
		h.closeBox()
	}
}

func (h *Host) log(e event.Event) {
	if h != nil {
		h.box.Gate.Hooks.LogStep(context.Background(), e)
	}
}

func (h *Host) tellOfPause(ctx context.Context, task *Task, paused *event.Result) {
	h.telling.Lock()
	defer h.telling.Unlock()

	set := h.box.Gate.Hooks
	set.Run.Session = paused.Session
	set.Run.Agent = task.Name
	set.Fire(ctx, hooks.Input{
		Event:      hooks.OnPause,
		Status:     string(paused.Status),
		StopReason: string(paused.StopReason),
		Approvals:  paused.Approvals,
	})
}
