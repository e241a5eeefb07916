package agent

import (
	"cmp"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/tools"
)

// ceiling is the most that an agent may do, whatever its own profile says.
type ceiling struct {
	policy *policy.Policy
	spec   sandbox.Spec
	offers func(tools.Tool) bool
}

// CapBy keeps the agent within the rights and the limits of another.
func (c *Config) CapBy(b *Toolbox) {
	c.ceiling = &ceiling{b.gate.Policy, b.spec, b.offers}
	c.Profile.Change(func(p *profile.Profile) {
		own, most := &p.Limits, b.Profile.Limits
		own.CostUSD, own.TotalTokens, own.Timeout = least(own.CostUSD, most.CostUSD), least(own.TotalTokens, most.TotalTokens), least(own.Timeout, most.Timeout)
		own.Iterations, own.Revisions = min(own.Iterations, most.Iterations), min(own.Revisions, most.Revisions)
	})
}

// least is the tighter of two limits, of which zero is none.
func least[N int | float64 | profile.Duration](a, b N) N { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// offers reports whether the agent may have a tool.
func (b *Toolbox) offers(t tools.Tool) bool {
	matches := func(globs []string) bool {
		return tools.Matches(globs, t.Name) || t.Alias != "" && tools.Matches(globs, t.Alias)
	}
	passes := func(f profile.Tools) bool { return (f.Allowed == nil || matches(f.Allowed)) && !matches(f.Disallowed) }
	return passes(b.Profile.Tools) && passes(b.Profile.Flagged().Tools) && (b.ceiling == nil || b.ceiling.offers(t))
}

// narrow returns what both a spec and the ceiling's allow.
func (c *ceiling) narrow(s sandbox.Spec) sandbox.Spec {
	if c == nil || c.policy.Sandbox == policy.Off {
		return s
	}
	outside := func(places ...[]string) func(string) bool {
		return func(path string) bool {
			return !slices.ContainsFunc(slices.Concat(places...), func(dir string) bool { return paths.Within(dir, path) })
		}
	}
	s.Workspaces = append(s.Workspaces[:1:1], slices.DeleteFunc(slices.Clone(s.Workspaces[1:]), outside(c.spec.Workspaces))...)
	s.Writable = slices.DeleteFunc(slices.Clone(s.Writable), outside(c.spec.Writable))
	s.Hidden, s.Guarded = union(s.Hidden, c.spec.Hidden), union(s.Guarded, c.spec.Guarded)
	s.ReadOnly, s.Network = s.ReadOnly || c.spec.ReadOnly, s.Network && c.spec.Network
	return s
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
