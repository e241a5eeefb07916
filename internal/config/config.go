// Package config holds what was loaded for an agent: its profile, its workspace, and other agents' files.
//
// A [Config] does not change once it has been loaded, so any number of agents may share one. Whatever
// needs a different one derives it, and gets a new value.
package config

import (
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
)

// Config is what an agent is made from. [Source.Load] gives one.
type Config struct {
	// Name labels the agent's events.
	Name    string
	Profile *profile.Loaded
	// Workspace is an absolute path with no links in it.
	Workspace string
	// BaseURL replaces the address of the named model's provider.
	BaseURL string
	// Foreign is the skills, commands and other agents' settings that were found.
	Foreign foreign.Setup
	// StepVariables are those of the profile's tools.shell.env that a flow's step has set, perhaps from any data.
	StepVariables []string
	// NoHooks drops every command hook.
	NoHooks bool
	// LogFile, if set, gets a line of JSON for each hook event.
	LogFile string
	// Args are the flags that would give this configuration again.
	Args []string
	// Warnings are for whoever loaded it to pass on.
	Warnings []string

	// Lineage lists the agents that lead to this one through [Config.Agent], starting with the one that
	// was loaded. It has no right that they lack.
	Lineage []*Config

	// protected are the files, besides the profile's, that configure the run.
	protected []string
	// secrets and secretVariables are those that the run has besides the profile's.
	secrets         []string
	secretVariables []string
	// earlierWorkspaces lists each one that was left for a task's folder or worktree. Rules still start there.
	earlierWorkspaces []string
	// runWorkspace is the run's own workspace, if the task has named another folder.
	runWorkspace string
	// worktree is set if the workspace is in a copy of the repository.
	worktree *worktree
}

// Files lists the files that configure the run, which the agent may not change unasked.
func (c *Config) Files() []string {
	var files []string
	for _, file := range slices.Concat(c.protected, c.Profile.Files) {
		if filepath.IsAbs(file) { // A built-in profile has no path.
			files = append(files, file)
		}
	}
	return files
}

// Real resolves paths as they are written in a profile: from the workspace, and through links.
func (c *Config) Real(written []string) []string {
	var resolved []string
	for _, path := range written {
		resolved = append(resolved, paths.Real(c.Workspace, path))
	}
	return resolved
}

// Charset is how to read text that is neither UTF-8 nor UTF-16. An agent that names none has its caller's, since
// they work on the same files.
func (c *Config) Charset() text.Charset {
	if c.Profile.Encoding == "" && len(c.Lineage) > 0 {
		return c.Lineage[len(c.Lineage)-1].Charset()
	}
	return text.Charset(c.Profile.Encoding)
}

// IsTraced reports whether the run sends traces. The profile that was loaded decides that for every agent.
func (c *Config) IsTraced() bool {
	if len(c.Lineage) > 0 {
		return c.Lineage[0].IsTraced()
	}
	return c.Profile.Telemetry
}

// Resolver finds the profile's models.
func (c *Config) Resolver(secrets *secret.Set) provider.Resolver {
	return provider.Resolver{Profile: &c.Profile.Profile, BaseURL: c.BaseURL, Secrets: secrets}
}

// CheckModels reports a model whose name is wrong. It needs no key or server.
func (c *Config) CheckModels() error {
	for _, name := range []string{c.Profile.Model, c.Profile.FallbackModel, c.Profile.JudgeModel} {
		if err := c.CheckModel(name); err != nil {
			return err
		}
	}
	return nil
}

// CheckModel is [Config.CheckModels] for one name, which may be empty.
func (c *Config) CheckModel(name string) error {
	if name == "" {
		return nil
	}
	if _, _, err := c.Resolver(nil).Parse(name); err != nil {
		return event.UsageError{Err: err}
	}
	return nil
}

// CheckPrice reports a named model that no limit on cost could be kept with. It needs no key or server.
func (c *Config) CheckPrice() error {
	resolver := c.Resolver(nil)
	named, id, err := resolver.Parse(c.Profile.Model)
	if err != nil {
		return nil // None is named, or [Config.CheckModels] reports it.
	}
	return resolver.Describe(&named, id).CheckPrice(named.Name + "/" + id)
}
