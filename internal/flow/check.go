package flow

import (
	"context"
	"fmt"
)

// Check reports why the flow's steps could not run on the engine.
func (r *Runner) Check(ctx context.Context, f *Flow) error {
	// The engine has the same to say of all the steps of one kind.
	type stepKind struct {
		agent     string
		isCommand bool
	}
	checked := map[stepKind]bool{}

	for _, s := range f.steps {
		if s.isApproval() && r.Host == nil {
			return s.faultf("a Go program's flow cannot pause for an approval; run this one with `bamboo flow run`")
		}
		kind := stepKind{agent: s.Agent, isCommand: s.isCommand()}
		if s.isApproval() || checked[kind] {
			continue
		}
		checked[kind] = true

		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		like := &Task{Name: s.id, Origin: originFlow, Agent: s.Agent, Command: s.Run.Text}
		if err := r.Engine.Check(ctx, like); err != nil {
			return s.fault(s.ID.Source, err)
		}
	}
	return nil
}

// warnOfFewJobs tells of the steps that ask for more items at once than the run has jobs.
func (r *flowRun) warnOfFewJobs() {
	for _, s := range r.flow.steps {
		if s.Parallel > r.Jobs {
			r.warn(fmt.Sprintf("%s has `parallel: %d`, and the run does %d at once; pass --jobs %[2]d",
				s.id, s.Parallel, r.Jobs))
		}
	}
}
