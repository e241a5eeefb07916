package agent

import (
	"context"
	"errors"
	"slices"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/toolbox"
	"github.com/bamboo/bamboo/internal/tools"
)

// reachRequired tries what a role cannot do without, before its model is paid.
func (a *Agent) reachRequired(ctx context.Context, r *role) error {
	return r.toolbox.Reach(ctx, r.toolbox.Required(), a.reachedByOthers())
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
