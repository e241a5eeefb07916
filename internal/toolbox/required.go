package toolbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/tools"
)

// reachedFor is how long an answer from a server spares other tasks of the same run from trying it.
const reachedFor = 30 * time.Second

// errNeedsAnswer means that a dependency was not tried, since a person must first allow that.
var errNeedsAnswer = errors.New("it needs an approval")

// Reached remembers the servers that have lately answered. It is safe for concurrent use, and a nil one
// remembers nothing.
type Reached struct {
	times sync.Map
}

func (r *Reached) has(dependency tools.Dependency) bool {
	if r == nil {
		return false
	}
	when, known := r.times.Load(dependency.Address)
	return known && time.Since(when.(time.Time)) < reachedFor
}

func (r *Reached) add(dependency tools.Dependency) {
	if r != nil && !dependency.IsFile {
		r.times.Store(dependency.Address, time.Now())
	}
}

// Forget has every server tried again.
func (r *Reached) Forget() { r.times.Clear() }

// Dependencies lists the profile's databases, endpoints and knowledge sources.
func (b *Toolbox) Dependencies() []tools.Dependency {
	all := slices.Concat(b.databases.Dependencies(), b.web.Dependencies())
	if b.Knowledge != nil {
		all = append(all, b.Knowledge.Dependencies(b.admitUnasked)...)
	}
	return all
}

// Required lists the required dependencies that the agent could use. An agent inherits the others with a profile,
// and does its work without them.
func (b *Toolbox) Required() []tools.Dependency {
	return slices.DeleteFunc(b.Dependencies(), func(dependency tools.Dependency) bool {
		return !dependency.Required || !b.couldUse(dependency)
	})
}

// couldUse reports whether a dependency's tool is on offer, with no rule against using it for that.
func (b *Toolbox) couldUse(dependency tools.Dependency) bool {
	var tool string
	var read tools.Action
	switch dependency.Kind {
	case tools.Database:
		tool = "database_execute"
		read.Subject = dependency.Name
	case tools.Endpoint:
		tool = "http_request"
		read.Endpoint = dependency.Name
	case tools.KnowledgeSource:
		tool = "knowledge_search"
	}
	return slices.Contains(b.Gate.Tools.Names(), tool) && b.Rights.Policy.Judge(tool, &read).Verdict != policy.Deny
}

// admitUnasked permits a request for a knowledge source if the policy does, and puts no question.
func (b *Toolbox) admitUnasked(_ context.Context, request *tools.Action) (tools.Permit, error) {
	judgement := b.Rights.Policy.Judge("knowledge_search", request)
	switch {
	case judgement.Verdict == policy.Allow:
		return tools.Permit{NamedHost: judgement.NamedHost, Extend: b.admitUnasked}, nil
	case judgement.Verdict == policy.Ask && b.Gate.CanAsk():
		return tools.Permit{}, errNeedsAnswer
	}
	return tools.Permit{}, fmt.Errorf("it is not allowed %s", gate.Explain(judgement.Rule, judgement.Flag))
}

// Try tries dependencies all at once. It returns why each cannot be reached, or nil, with secrets masked.
func (b *Toolbox) Try(ctx context.Context, dependencies []tools.Dependency) []error {
	failures := make([]error, len(dependencies))
	var trying sync.WaitGroup
	for i, dependency := range dependencies {
		trying.Go(func() {
			err := dependency.Try(ctx)
			if err != nil && !errors.Is(err, errNeedsAnswer) { // The first search asks, and so finds out.
				failures[i] = errors.New(b.Gate.Hide(err.Error()))
			}
		})
	}
	trying.Wait()
	return failures
}

// Reach returns an [event.DependencyError] that names each of the dependencies which cannot be reached.
func (b *Toolbox) Reach(ctx context.Context, dependencies []tools.Dependency, reached *Reached) error {
	untried := slices.DeleteFunc(slices.Clone(dependencies), reached.has)
	var messages []string
	for i, failure := range b.Try(ctx, untried) {
		dependency := untried[i]
		if failure == nil {
			reached.add(dependency)
		} else {
			messages = append(messages, tools.Unavailable(dependency.Kind, dependency.Name, failure).Error())
		}
	}

	switch {
	case len(messages) == 0:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return event.DependencyError{Err: errors.New(strings.Join(messages, "; "))}
}
