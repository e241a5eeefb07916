package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/toolbox"
	"github.com/bamboo/bamboo/internal/tools"
)

// reachRequired tries what a role cannot do without, before its model is paid.
func (a *Agent) reachRequired(ctx context.Context, r *role) error {
	return r.toolbox.Reach(ctx, r.toolbox.Required(), a.reachedByOthers())
}

// reachRequiredToGoOn tries them before a paused turn is taken up. If one is down, the turn has not been touched, and
// so its approvals are not used up.
func (a *Agent) reachRequiredToGoOn(ctx context.Context) error {
	if a.options.Paused == nil {
		return nil
	}
	err := a.reachRequired(ctx, a.role)
	if lacksDependency(err) && a.options.Parent == nil {
		return fmt.Errorf("%w; the run stays paused, and `bamboo approvals resume %s` goes on with it",
			err, a.session.id)
	}
	return err
}

// ReachRequiredServers tries the servers that the agent cannot do without, on behalf of many tasks like it.
// Files are left out, since each task may have a folder of its own.
func (a *Agent) ReachRequiredServers(ctx context.Context) error {
	isFile := func(dependency tools.Dependency) bool { return dependency.IsFile }
	servers := slices.DeleteFunc(a.role.toolbox.Required(), isFile)
	return a.role.toolbox.Reach(ctx, servers, a.reachedByOthers())
}

// reachedByOthers is nil unless the agent is one of many in a larger run, such as a batch.
func (a *Agent) reachedByOthers() *toolbox.Reached {
	if a.options.Budget == nil {
		return nil
	}
	return &a.shared.reached
}

// lacksDependency reports whether something that is required has failed.
func lacksDependency(err error) bool {
	_, lacks := errors.AsType[event.DependencyError](err)
	return lacks
}
