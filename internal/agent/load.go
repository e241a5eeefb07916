package agent

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

// Source says which profile to load, and what to change in it.
type Source struct {
	// Workspace may be relative, or empty for the current folder.
	Workspace string
	// Profile is a name or a path.
	Profile   string
	Overrides []profile.Override
	// Hooks are written as EVENT[:MATCHER]=COMMAND, and MCPConfigs are paths.
	Hooks, MCPConfigs         []string
	Trust, NoProject, NoHooks bool
}

// Workspace makes a folder's path absolute and free of links.
func Workspace(written string) (string, error) {
	dir, err := filepath.Abs(written)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		_, err = os.Stat(dir + string(filepath.Separator) + ".")
	}
	if err != nil {
		return "", event.UsageError{Err: fmt.Errorf("cannot use %s as the workspace: %w; name an existing folder", cmp.Or(written, "this folder"), paths.Cause(err))}
	}
	return dir, nil
}

// Layers says where the profile's settings come from.
func (s Source) Layers(workspace string) profile.Sources {
	src := profile.Sources{Name: cmp.Or(s.Profile, profile.Default), Overrides: s.Overrides}
	if !s.NoProject {
		src.Projects = profile.Projects(workspace)
		src.Trusted = s.Trust || profile.Trusted(src.Projects)
	}
	return src
}

// Load merges the profile and returns the configuration of an agent whose events go to sink.
func (s Source) Load(sink event.Sink) (*Config, error) {
	workspace, err := Workspace(s.Workspace)
	if err != nil {
		return nil, err
	}
	layers := s.Layers(workspace)
	c := &Config{Name: nameOf(layers.Name), Workspace: workspace, Events: sink, noHooks: s.NoHooks}
	if c.Profile, err = profile.Load(layers); err == nil {
		err = cmp.Or(s.addHooks(c.Profile), s.findSetup(c))
	}
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	warn := func(message string) { sink(event.Event{Agent: c.Name, Body: event.Warning{Message: message}}) }
	if untrusted := slices.Concat(c.Profile.Untrusted, c.Setup.Untrusted); len(untrusted) > 0 {
		warn("new or changed, and so not trusted but for deny and ask rules: " + strings.Join(untrusted, ", ") + ". Read them, then run `bamboo trust`")
	}
	for _, note := range c.Setup.Notes {
		if note.Urgent {
			warn(note.String())
		}
	}
	return c, nil
}

func nameOf(profileName string) string {
	if !profile.IsPath(profileName) {
		return profileName
	}
	return strings.TrimSuffix(filepath.Base(profileName), filepath.Ext(profileName))
}

func (s Source) addHooks(p *profile.Loaded) error {
	for _, written := range s.Hooks {
		when, command, _ := strings.Cut(written, "=")
		name, matcher, _ := strings.Cut(when, ":")
		if strings.TrimSpace(command) == "" {
			return fmt.Errorf("--hook %q has no command; write it like preToolUse:shell=./guard.sh", written)
		}
		p.Change(func(p *profile.Profile) {
			if p.Hooks == nil {
				p.Hooks = map[string][]profile.Hook{}
			}
			p.Hooks[name] = append(p.Hooks[name], profile.Hook{Matcher: matcher, Command: profile.Located{Text: command, Source: "--hook"}})
		})
	}
	return nil
}

// findSetup reads other agents' files. Their MCP servers join the profile's, which win a clash
// unless --mcp-config is on the other side of it.
func (s Source) findSetup(c *Config) error {
	found := foreign.Find(foreign.Options{Workspace: c.Workspace, NoProject: s.NoProject, Trust: s.Trust})
	maps.Copy(found.Servers, c.Profile.MCPServers)
	for _, path := range s.MCPConfigs {
		if err := found.ReadServers(path, c.Workspace); err != nil {
			return fmt.Errorf("--mcp-config: %w", err)
		}
	}
	c.Profile.Change(func(p *profile.Profile) { p.MCPServers = maps.Clone(found.Servers) })
	found.Lapsed = append(found.Lapsed, c.Profile.Lapsed...)
	c.Setup = *found
	c.Protect(s.MCPConfigs...)
	return nil
}

// Protect adds to the files that configure the run, which the agent may not change unasked.
func (c *Config) Protect(files ...string) {
	for _, path := range files {
		path, _ = filepath.Abs(path)
		c.protected = append(c.protected, path)
	}
}

func (c *Config) files() []string {
	return slices.DeleteFunc(slices.Concat(c.protected, c.Profile.Files), func(file string) bool { return !filepath.IsAbs(file) })
}
