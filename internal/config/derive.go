package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/sandbox"
)

// Named returns the same configuration under another name.
func (c *Config) Named(name string) *Config {
	next := *c
	next.Name = name
	return &next
}

// With returns the configuration with some profile keys set.
func (c *Config) With(overrides ...profile.Override) (*Config, error) {
	changed, err := c.Profile.With(overrides...)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	return c.withProfile(changed), nil
}

// WithOnlyModel returns the configuration with another model, and no fallback.
func (c *Config) WithOnlyModel(name string) (*Config, error) {
	next, err := c.With(profile.Override{Key: "model", Values: []string{name}})
	if err != nil {
		return nil, err
	}
	next.Profile.Change(func(p *profile.Profile) {
		p.FallbackModel = ""
		if name != c.Profile.Model {
			p.ContextWindow = 0
		}
	})
	return next, nil
}

// WithoutBorrowedServers returns the configuration without the MCP servers of Copilot, Cursor and Codex.
func (c *Config) WithoutBorrowedServers() (*Config, error) {
	next, err := c.With()
	if err != nil {
		return nil, err
	}
	next.Profile.Change(func(p *profile.Profile) {
		for _, name := range c.Foreign.BorrowedServers {
			delete(p.MCPServers, name)
		}
	})
	return next, nil
}

// Agent returns the configuration of another agent in the same run. See [profile.Loaded.Agent] for the name.
// Its profile is as it was written; what it may really do also depends on its [Config.Lineage].
func (c *Config) Agent(name string) (*Config, error) {
	theirs, err := c.Profile.Agent(name)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	next := c.withProfile(theirs)
	next.Name = NameOf(name)
	next.Lineage = append(slices.Clip(c.Lineage), c)
	return next, nil
}

// ForeignAgent is [Config.Agent] for one of another tool's sub-agents.
func (c *Config) ForeignAgent(written *foreign.Agent) (*Config, error) {
	blank, err := c.Agent("")
	if err != nil {
		return nil, err
	}
	next, err := blank.Named(written.Name).With(written.Settings...)
	if err != nil {
		return nil, err
	}
	next.Profile.Change(func(p *profile.Profile) {
		p.Limits.Iterations = min(p.Limits.Iterations, c.Profile.Limits.Iterations)
	})
	return next, nil
}

// withProfile drops the base URL if the model has another provider, whose key must not go there.
func (c *Config) withProfile(changed *profile.Loaded) *Config {
	next := *c
	next.Profile = changed
	if Provider(changed.Model) != Provider(c.Profile.Model) {
		next.BaseURL = ""
	}
	return &next
}

// Provider returns the first part of PROVIDER/ID.
func Provider(model string) string {
	provider, _, _ := strings.Cut(model, "/")
	return provider
}

// In returns the configuration for a task in another folder, which may be relative to the workspace.
// The task gains that folder's deny and ask rules, and nothing else of its settings. What the run denies
// or hides in its own workspace stays so.
func (c *Config) In(folder string) (*Config, error) {
	if folder == "" {
		return c, nil
	}
	workspace, err := Workspace(paths.Abs(c.Workspace, folder))
	if err != nil {
		return nil, err
	}
	if workspace == c.Workspace {
		return c, nil
	}
	if err := c.checkOpen(workspace); err != nil {
		return nil, event.UsageError{Err: err}
	}
	source := Source{Trust: c.Foreign.Trust, NoProject: c.Foreign.NoProject}
	theirs, err := profile.Load(source.Layers(workspace))
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	next, err := c.With() // The profile is copied, so that it can be changed.
	if err != nil {
		return nil, err
	}
	next.Profile.Change(func(p *profile.Profile) {
		p.Permissions.Deny = addRules(p.Permissions.Deny, theirs.Permissions.Deny)
		p.Permissions.Ask = addRules(p.Permissions.Ask, theirs.Permissions.Ask)
	})

	found := foreign.Find(foreign.Options{Workspace: workspace, Trust: source.Trust, NoProject: source.NoProject})
	next.Foreign.Deny = addRules(c.Foreign.Deny, found.Deny)
	next.Foreign.Ask = addRules(c.Foreign.Ask, found.Ask)
	next.Workspace = workspace
	next.runWorkspace = c.Workspace
	next.earlierWorkspaces = append(slices.Clip(c.earlierWorkspaces), c.Workspace)
	return next, nil
}

// checkOpen refuses a folder that the run hides or guards, since a workspace is open whatever is around it.
func (c *Config) checkOpen(folder string) error {
	if policy.InControlFolder([]string{c.Workspace}, folder) {
		return fmt.Errorf("cannot use %s as a task's folder, since git or bamboo runs what is put there; "+
			"name another", folder)
	}
	for _, hidden := range slices.Concat(c.Hidden(), sandbox.Credentials(c.Workspace)) {
		if paths.Within(hidden, folder) {
			return fmt.Errorf("cannot use %s as a task's folder, since the sandbox hides it; name another", folder)
		}
	}
	return nil
}

// RunWorkspace returns the run's own workspace if the task has named another folder, and is otherwise empty.
func (c *Config) RunWorkspace() string { return c.runWorkspace }

// EarlierWorkspaces lists each workspace that was left for a task's folder or worktree.
func (c *Config) EarlierWorkspaces() []string { return c.earlierWorkspaces }

// addRules returns a new list, in which no rule is repeated.
func addRules(rules, more []profile.Located) []profile.Located {
	all := slices.Clone(rules)
	for _, rule := range more {
		if !slices.Contains(all, rule) {
			all = append(all, rule)
		}
	}
	return all
}

// worktree is a copy of a repository.
type worktree struct {
	repository string
	dir        string
}

// InWorktree returns the configuration for a task in dir, which is a copy of the repository. The workspace
// is the same folder within the copy, and rules about the repository's paths bind in the copy too.
func (c *Config) InWorktree(repository, dir string) (*Config, error) {
	next, err := c.With(profile.Override{Key: "permissions.add_dirs", Values: []string{dir}, List: true, Add: true})
	if err != nil {
		return nil, err
	}
	next.worktree = &worktree{repository: repository, dir: dir}
	next.earlierWorkspaces = append(slices.Clip(c.earlierWorkspaces), c.Workspace)
	if paths.Within(repository, c.Workspace) {
		next.Workspace = filepath.Join(dir, paths.Show(repository, c.Workspace))
	}
	return next, nil
}

// IsTemporary reports whether the workspace will be gone once the task has ended.
func (c *Config) IsTemporary() bool { return c.worktree != nil }

// LastingWorkspace is the workspace or, if that is in a worktree, the one that it is a copy of.
func (c *Config) LastingWorkspace() string {
	if c.worktree == nil {
		return c.Workspace
	}
	return paths.Move(c.Workspace, c.worktree.dir, c.worktree.repository)
}

// Permitting returns allow rules as they apply in the workspace.
func (c *Config) Permitting(rules []profile.Located) []profile.Located {
	if c.worktree == nil {
		return rules
	}
	var copied []profile.Located
	for _, rule := range rules {
		rule.Text = paths.Move(rule.Text, c.worktree.repository, c.worktree.dir)
		rule.Base = paths.Move(rule.Base, c.worktree.repository, c.worktree.dir)
		copied = append(copied, rule)
	}
	return addRules(rules, copied)
}

// Restricting returns deny or ask rules as they apply in the workspace. A rule that starts at the workspace
// also starts at the one that the run began in, so that no task can step around it by naming a folder.
func (c *Config) Restricting(rules []profile.Located) []profile.Located {
	var anchored []profile.Located
	for _, rule := range rules {
		if rule.Base != "" {
			continue
		}
		for _, earlier := range c.earlierWorkspaces {
			rule.Base = earlier
			anchored = append(anchored, rule)
		}
	}
	return c.Permitting(slices.Concat(rules, anchored))
}

// Hidden lists the places that the profile hides from commands, from the workspace and from the one that
// the run began in.
func (c *Config) Hidden() []string {
	hidden := c.Real(c.Profile.Sandbox.Hidden)
	for _, earlier := range c.earlierWorkspaces {
		for _, path := range c.Profile.Sandbox.Hidden {
			hidden = append(hidden, paths.Real(earlier, path))
		}
	}
	return hidden
}
