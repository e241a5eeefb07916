package agent

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/tools"
)

func (b *Toolbox) buildPolicy() (err error) {
	permissions, box := b.Profile.Permissions, b.Profile.Sandbox
	parse := func(written []profile.Located) (rules []policy.Rule) {
		for _, w := range b.mirrored(written) {
			rule, problem := policy.ParseRule(w.Text, w.Source, cmp.Or(w.Base, b.Workspace), b.toolNames())
			rules, err = append(rules, rule), errors.Join(err, problem)
		}
		return rules
	}
	p := &policy.Policy{
		Mode: policy.Mode(permissions.Mode), Workspaces: append([]string{b.Workspace}, b.real(permissions.AddDirs)...),
		Allow: parse(permissions.Allow), Ask: parse(permissions.Ask), Deny: parse(permissions.Deny),
		Commands: b.Profile.Tools.Shell.AllowedCommands, Except: box.Except,
		Credentials: sandbox.Credentials(), Hidden: b.real(box.Hidden),
	}
	for _, dir := range p.Workspaces[1:] {
		if info, problem := os.Stat(dir); problem != nil || !info.IsDir() {
			err = errors.Join(err, fmt.Errorf("cannot add %s to the workspace, as it is not a folder; create it first", dir))
		}
	}
	for _, path := range slices.Concat(box.Hidden, box.Writable) {
		if strings.ContainsAny(path, "*?") {
			err = errors.Join(err, fmt.Errorf("the sandbox takes paths, not patterns like %s; name each file or its folder", path))
		}
	}
	if p.Sandbox = confinement(p.Mode, box.Mode); b.ceiling != nil {
		if p.Ceiling = b.ceiling.policy; p.Sandbox == policy.Off {
			p.Sandbox = p.Ceiling.Sandbox
		}
	}
	p.Scripts = b.real(b.Config.files()) // a later run would obey a change to them
	b.gate.Policy = p
	b.addForeignRules(p)
	grant := func(p *policy.Policy, rules []string) {
		for _, rule := range b.parseQuietly(rules, profile.ApprovalsPath(b.Workspace)) {
			p.Grant(rule)
		}
	}
	b.gate.Remember = func(rules []string) {
		for held := p; held != nil; held = held.Ceiling { // a person has said so
			grant(held, rules)
		}
		if err := profile.Approve(b.Workspace, rules); err != nil {
			b.warn("the approval holds for this run only: " + err.Error())
		}
	}
	if p.Mode == policy.ReadOnly { // what was approved for other work must not widen a review
		return err
	}
	saved, problem := profile.Approvals(b.Workspace)
	grant(p, saved)
	return errors.Join(err, problem)
}

// mirrored adds, for each rule that is tied to the folder which the workspace copies, the same for the copy.
func (c *Config) mirrored(rules []profile.Located) []profile.Located {
	if c.CopyOf == "" {
		return rules
	}
	from, _ := paths.RepoRoot(c.CopyOf)
	to, _ := paths.RepoRoot(c.Workspace)
	for _, rule := range rules {
		moved := profile.Located{Text: movePaths(rule.Text, from, to), Source: rule.Source, Base: movePaths(rule.Base, from, to)}
		if moved != rule {
			rules = append(slices.Clip(rules), moved)
		}
	}
	return rules
}

func confinement(mode policy.Mode, sandboxMode string) policy.Confinement {
	switch {
	case mode == policy.Full || sandboxMode == "none":
		return policy.Off
	case sandbox.Available() != nil:
		return policy.Missing
	}
	return policy.Confined
}

func (b *Toolbox) real(written []string) (all []string) {
	for _, path := range written {
		all = append(all, paths.Real(b.Workspace, path))
	}
	return all
}

func specFor(p *policy.Policy, network bool, writable []string) sandbox.Spec {
	return sandbox.Spec{
		Workspaces: p.Workspaces, ReadOnly: p.Mode == policy.ReadOnly, Network: network,
		Writable: writable, Hidden: slices.Concat(p.Credentials, p.Hidden), Guarded: p.Scripts,
	}
}

func (b *Toolbox) buildSandbox() {
	b.spec = b.ceiling.narrow(specFor(b.gate.Policy, b.Profile.Sandbox.Network, b.real(b.Profile.Sandbox.Writable)))
	b.shell.Sandbox = sandbox.New(b.spec)
}

// Sandbox starts the sandbox to see what it can do.
func (b *Toolbox) Sandbox() (policy.Confinement, sandbox.Support, error) {
	if b.gate.Policy.Sandbox == policy.Off {
		return policy.Off, sandbox.Support{}, nil
	}
	support, err := b.shell.Sandbox.Support()
	return b.gate.Policy.Sandbox, support, err
}

// requireSandbox refuses a run whose every command would have to be denied.
func (b *Toolbox) requireSandbox() error {
	runsCommands := b.Profile.Verify != "" || slices.ContainsFunc(b.Tools().Names(), func(name string) bool { return name == "shell" || name == "code_exec" })
	if b.gate.Policy.Sandbox != policy.Missing || b.Approver != nil || !runsCommands {
		return nil
	}
	return fmt.Errorf("commands cannot be confined here (%w), and there is nobody to ask about each one; "+
		"if this machine is itself disposable, pass --sandbox none", sandbox.Available())
}

func (b *Toolbox) buildGuardrails() error {
	for _, g := range b.Profile.Guardrails {
		globs, on := g.Tools, tools.Stage(cmp.Or(g.On, string(tools.OnOutput)))
		if len(globs) == 0 {
			globs = []string{"*"}
		}
		match, err := regexp.Compile(g.Match.Text)
		if err == nil && match.MatchString("") {
			err = errors.New("it matches empty text, and so everything; use + rather than *")
		}
		if err == nil {
			err = tools.CheckGlobs(globs, b.toolNames())
		}
		if err != nil {
			return fmt.Errorf("%s: guardrail: %w", g.Match.Source, err)
		}
		guardrail := tools.Redact(globs, on, match)
		if g.Action == "block" {
			guardrail = tools.Block(globs, on, match, g.Match.Source)
		}
		b.gate.Guardrails = append(b.gate.Guardrails, func(tool string, stage tools.Stage, text string) (string, error) {
			if !tools.Matches(globs, tool) {
				tool = b.gate.Tools.Alias(tool)
			}
			return guardrail(tool, stage, text)
		})
	}
	if b.gate.Guardrails = append(b.gate.Guardrails, b.Guardrails...); b.caller != nil {
		b.gate.Guardrails = append(b.gate.Guardrails, b.caller.gate.Guardrails...)
	}
	return nil
}

// hide masks secrets, and whatever a guardrail of the tool's would not let through.
func (b *Toolbox) hide(tool, s string) string {
	for _, stage := range []tools.Stage{tools.OnInput, tools.OnOutput} {
		s, _ = b.gate.Guardrails.Check(tool, stage, s) // blocked text comes back empty
	}
	return b.secrets.Hide(s)
}
