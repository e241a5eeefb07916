package agent

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/llm"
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

// Rights describes all that the agent may do without asking.
func (b *Toolbox) Rights() *profile.Rights {
	p, spec := b.gate.Policy, b.spec
	r := &profile.Rights{
		Mode: string(p.Mode), Workspaces: p.Workspaces, Commands: p.Commands, Tools: b.gate.Tools.Names(), Reach: b.reach(),
		Sandbox: profile.Sandbox{Mode: "auto", Network: spec.Network, Writable: spec.Writable, Hidden: p.Hidden, Except: p.Except},
		CostUSD: b.Profile.Limits.CostUSD, TotalTokens: b.Profile.Limits.TotalTokens,
	}
	if p.Sandbox == policy.Off {
		r.Sandbox.Mode = "none"
	}
	store := func(rules []policy.Rule) (stored []profile.StoredRule) {
		for _, rule := range rules {
			stored = append(stored, profile.StoredRule{Text: rule.Text, Base: rule.Base()})
		}
		return stored
	}
	r.Allow, r.Ask, r.Deny = store(p.Standing()), store(p.Ask), store(p.Deny)
	return r
}

// reach lists, as digests, what the configuration gives access to without the policy having a say.
func (c *Config) reach() (digests []string) {
	add := func(kind string, what ...any) {
		digests = append(digests, fmt.Sprintf("%s %.8x", kind, sha256.Sum256(llm.JSON(what))))
	}
	p := c.Profile
	for _, list := range p.Hooks {
		for _, h := range list {
			add("a hook", h.Command.Text)
		}
	}
	for _, h := range c.Setup.Hooks {
		add("a hook", h.Line)
	}
	for name, s := range p.MCPServers {
		add("the MCP server "+name, s.Command, s.Args, s.URL)
	}
	for name, provider := range p.Providers {
		add("the provider "+name, provider.APIKeyCommand, provider.APIKeyEnv, provider.BaseURL)
	}
	for name := range p.Tools.Shell.Env {
		add("the variable " + name)
	}
	for name := range p.Databases {
		add("the database " + name)
	}
	for name, e := range p.Tools.HTTP.Endpoints {
		add("the endpoint "+name, e.Methods)
	}
	slices.Sort(digests)
	return digests
}

// Cap keeps the agent within rights that were stored earlier.
func (c *Config) Cap(r *profile.Rights) (err error) {
	for _, digest := range c.reach() {
		if !slices.Contains(r.Reach, digest) {
			return fmt.Errorf("%s is new or has changed since these rights were given; add the job again", digest[:len(digest)-17])
		}
	}
	parse := func(stored []profile.StoredRule) (rules []policy.Rule) {
		for _, s := range stored {
			rule, problem := policy.ParseRule(s.Text, "the rights of the run that made this one", s.Base, append(slices.Clone(builtIn), r.Tools...))
			rules, err = append(rules, rule), errors.Join(err, problem)
		}
		return rules
	}
	p := &policy.Policy{
		Mode: policy.Mode(r.Mode), Workspaces: r.Workspaces, Allow: parse(r.Allow), Ask: parse(r.Ask), Deny: parse(r.Deny), Commands: r.Commands,
		Except: r.Sandbox.Except, Credentials: sandbox.Credentials(), Hidden: r.Sandbox.Hidden, Sandbox: confinement(policy.Mode(r.Mode), r.Sandbox.Mode),
	}
	c.ceiling = &ceiling{p, specFor(p, r.Sandbox.Network, r.Sandbox.Writable), func(t tools.Tool) bool { return slices.Contains(r.Tools, t.Name) }}
	limits := &c.Profile.Limits
	limits.CostUSD, limits.TotalTokens = least(limits.CostUSD, r.CostUSD), least(limits.TotalTokens, r.TotalTokens)
	return err
}

// least is the tighter of two limits, of which zero is none.
func least[N int | float64 | profile.Duration](a, b N) N { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// offers reports whether the agent may have a tool.
func (b *Toolbox) offers(t tools.Tool) bool {
	matches := func(globs []string) bool {
		return tools.Matches(globs, t.Name) || t.Alias != "" && tools.Matches(globs, t.Alias)
	}
	return matches(b.Profile.Tools.Allowed) && !matches(b.Profile.Tools.Disallowed) && (b.ceiling == nil || b.ceiling.offers(t))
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
	s.Workspaces = slices.DeleteFunc(slices.Clone(s.Workspaces), outside(c.spec.Workspaces))
	s.Writable = slices.DeleteFunc(slices.Clone(s.Writable), outside(c.spec.Writable))
	s.Hidden, s.Guarded = union(s.Hidden, c.spec.Hidden), union(s.Guarded, c.spec.Guarded)
	s.ReadOnly, s.Network = s.ReadOnly || c.spec.ReadOnly, s.Network && c.spec.Network
	return s
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
