package agent

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/tools"
)

// Rights describes all that the agent may do without asking.
func (b *Toolbox) Rights() *profile.Rights {
	p, spec := b.gate.Policy, b.spec
	r := &profile.Rights{
		Mode: string(p.Mode), Workspaces: p.Workspaces, Commands: p.Commands, Tools: b.gate.Tools.Names(), Reach: b.reach(), Guards: b.guards(),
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

func digest(kind string, what ...any) string {
	return fmt.Sprintf("%s %.8x", kind, sha256.Sum256(llm.JSON(what)))
}

// guards lists the hooks and guardrails, as digests.
func (c *Config) guards() (digests []string) {
	for event, list := range c.Profile.Hooks {
		for _, h := range list {
			digests = append(digests, digest("a hook", event, h.Matcher, h.Command.Text))
		}
	}
	for _, h := range c.Setup.Hooks {
		digests = append(digests, digest("a hook", h.Event, h.Matcher, h.Line))
	}
	for _, g := range c.Profile.Guardrails {
		digests = append(digests, digest("a guardrail", g))
	}
	return digests
}

// reach lists, as digests, what the configuration gives access to without the policy having a say.
func (c *Config) reach() (digests []string) {
	add := func(kind string, what ...any) { digests = append(digests, digest(kind, what...)) }
	p := c.Profile
	digests = c.guards()
	for name, s := range p.MCPServers {
		add("the MCP server "+name, s.Command, s.Args, s.URL)
	}
	for name, provider := range p.Providers {
		add("the provider "+name, provider.APIKeyCommand, provider.APIKeyEnv, provider.BaseURL)
	}
	for name := range p.Tools.Shell.Env {
		add("the variable " + name)
	}
	for name, db := range p.Databases {
		add("the database "+name, db.DSN, db.AllowWrite)
	}
	for name, e := range p.Tools.HTTP.Endpoints {
		add("the endpoint "+name, string(e.URL), e.Methods)
	}
	slices.Sort(digests)
	return digests
}

// Cap keeps the agent within rights that were stored earlier.
func (c *Config) Cap(r *profile.Rights) (err error) {
	for _, lists := range [][2][]string{{c.reach(), r.Reach}, {r.Guards, c.guards()}} {
		if i := slices.IndexFunc(lists[0], func(d string) bool { return !slices.Contains(lists[1], d) }); i >= 0 {
			kind := lists[0][i][:max(strings.LastIndex(lists[0][i], " "), 0)]
			return fmt.Errorf("%s is new, changed or gone since these rights were given; add the job again", kind)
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
	c.Profile.Change(func(p *profile.Profile) {
		p.Limits.CostUSD, p.Limits.TotalTokens = least(p.Limits.CostUSD, r.CostUSD), least(p.Limits.TotalTokens, r.TotalTokens)
	})
	return err
}
