package cli

import (
	"context"
	"slices"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/toolbox"
	"github.com/bamboo/bamboo/internal/tools"
)

// checkDependencies tries every database, endpoint and knowledge source of the agent, and then those that its
// sub-agents and handoffs add.
func (d *doctor) checkDependencies(ctx context.Context, box *toolbox.Toolbox) {
	tried := d.tryDependencies(ctx, box, nil)
	for _, colleague := range agent.Colleagues(box.Config) {
		theirs, closeTheirs, err := agent.OpenToolbox(colleague, agent.Options{Events: func(event.Event) {}})
		if err != nil {
			d.warn("profile", "the agent "+colleague.Name+": "+err.Error())
			continue
		}
		tried = d.tryDependencies(ctx, theirs, tried)
		closeTheirs()
	}
}

// tryDependencies tries those of a toolbox that are not among the tried, and returns the two together.
func (d *doctor) tryDependencies(
	ctx context.Context, box *toolbox.Toolbox, tried []tools.Dependency,
) []tools.Dependency {
	untried := slices.DeleteFunc(box.Dependencies(), func(dependency tools.Dependency) bool {
		return slices.ContainsFunc(tried, dependency.Same)
	})
	for i, failure := range box.Try(ctx, untried) {
		d.reportDependency(untried[i], failure)
	}
	return append(tried, untried...)
}

func (d *doctor) reportDependency(dependency tools.Dependency, failure error) {
	check := string(dependency.Kind)
	if dependency.Kind == tools.KnowledgeSource {
		check = "knowledge"
	}

	switch {
	case failure == nil && dependency.Kind == tools.Endpoint:
		d.pass(check, dependency.Name+": takes a connection; no request was sent")
	case failure == nil:
		d.pass(check, dependency.Name+": can be read")
	case dependency.Required:
		d.fail(check, dependency.Name+": "+text.OneLine(failure.Error()))
	default:
		d.warn(check, dependency.Name+": "+text.OneLine(failure.Error()))
	}
}
