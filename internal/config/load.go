package config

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
	// Adjust, if set, changes the merged profile. Those of its agents start from the changed one.
	Adjust func(*profile.Profile)

	// Hooks are written as EVENT[:MATCHER]=COMMAND.
	Hooks []string
	// MCPConfigs are the paths of files that list further servers.
	MCPConfigs []string
	// Protect lists further files that configure the run.
	Protect []string
	// Secrets and SecretVariables are further values and variables to mask, and to keep from commands.
	Secrets         []string
	SecretVariables []string
	// Trust takes the project's files as trusted, and NoProject ignores them.
	Trust     bool
	NoProject bool

	// These go into the [Config] as they are.
	BaseURL string
	NoHooks bool
	LogFile string
	Args    []string
}

// Load merges the profile's layers and reads other agents' files. Its errors are usage errors.
func (s Source) Load() (*Config, error) {
	workspace, err := Workspace(s.Workspace)
	if err != nil {
		return nil, err
	}
	layers := s.Layers(workspace)
	loaded, err := profile.Load(layers)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	if err := s.addHooks(loaded); err != nil {
		return nil, event.UsageError{Err: err}
	}
	found, err := s.findForeign(workspace, loaded)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	if s.Adjust != nil {
		loaded.Change(s.Adjust)
	}

	return &Config{
		Name:      NameOf(layers.Name),
		Profile:   loaded,
		Workspace: workspace,
		BaseURL:   s.BaseURL,
		Foreign:   *found,
		NoHooks:   s.NoHooks,
		LogFile:   s.LogFile,
		Args:      s.Args,
		Warnings:  warnings(loaded, found),
		protected: absolute(slices.Concat(s.MCPConfigs, s.Protect)),

		secrets:         s.Secrets,
		secretVariables: s.SecretVariables,
	}, nil
}

// Workspace makes a folder's path absolute and free of links.
func Workspace(written string) (string, error) {
	dir, err := realFolder(written)
	if err != nil {
		err = fmt.Errorf("cannot use %s as the workspace: %w; name an existing folder",
			cmp.Or(written, "this folder"), paths.Cause(err))
		return "", event.UsageError{Err: err}
	}
	return dir, nil
}

func realFolder(written string) (string, error) {
	dir, err := filepath.Abs(written)
	if err != nil {
		return "", err
	}
	dir, err = filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	// Only a folder that may be entered has a "." in it.
	_, err = os.Stat(dir + string(filepath.Separator) + ".")
	return dir, err
}

// Layers says where the profile's settings come from.
func (s Source) Layers(workspace string) profile.Sources {
	layers := profile.Sources{Name: cmp.Or(s.Profile, profile.Default), Overrides: s.Overrides}
	if !s.NoProject {
		layers.Projects = profile.Projects(workspace)
		layers.Trusted = s.Trust || profile.AllTrusted(layers.Projects)
	}
	return layers
}

// NameOf returns the name of the agent that a profile's name or path stands for.
func NameOf(nameOrPath string) string {
	if !profile.IsPath(nameOrPath) {
		return nameOrPath
	}
	return strings.TrimSuffix(filepath.Base(nameOrPath), filepath.Ext(nameOrPath))
}

func (s Source) addHooks(loaded *profile.Loaded) error {
	for _, written := range s.Hooks {
		when, command, _ := strings.Cut(written, "=")
		if strings.TrimSpace(command) == "" {
			return fmt.Errorf("--hook %q has no command; write it like preToolUse:shell=./guard.sh", written)
		}
		moment, matcher, _ := strings.Cut(when, ":")
		hook := profile.Hook{Matcher: matcher, Command: profile.Located{Text: command, Source: HookFlag}}
		loaded.Change(func(p *profile.Profile) {
			if p.Hooks == nil {
				p.Hooks = map[string][]profile.Hook{}
			}
			p.Hooks[moment] = append(p.Hooks[moment], hook)
		})
	}
	return nil
}

// HookFlag is the source of a hook that came from [Source.Hooks].
const HookFlag = "--hook"

// findForeign reads other agents' files, and adds their MCP servers to the profile's. In a clash of names
// the profile beats those files, and --mcp-config beats both.
func (s Source) findForeign(workspace string, loaded *profile.Loaded) (*foreign.Setup, error) {
	found := foreign.Find(foreign.Options{Workspace: workspace, NoProject: s.NoProject, Trust: s.Trust})
	maps.Copy(found.Servers, loaded.MCPServers)
	for _, path := range s.MCPConfigs {
		if err := found.ReadServers(path, workspace); err != nil {
			return nil, fmt.Errorf("--mcp-config: %w", err)
		}
	}
	if len(s.MCPConfigs) == 0 && !s.NoProject { // Whoever gives either wants only the servers that they name.
		found.BorrowServers()
	}
	loaded.Change(func(p *profile.Profile) { p.MCPServers = maps.Clone(found.Servers) })
	found.Lapsed = append(found.Lapsed, loaded.Lapsed...)
	return found, nil
}

func warnings(loaded *profile.Loaded, found *foreign.Setup) []string {
	var all []string
	for _, path := range loaded.Empty {
		all = append(all, fmt.Sprintf("the profile %s is empty, so the defaults apply; "+
			"give it settings, or write `extends: %s` if you mean that", path, profile.Default))
	}
	if untrusted := slices.Concat(loaded.Untrusted, found.Untrusted); len(untrusted) > 0 {
		all = append(all, "these settings are new or changed, so they are not trusted: "+strings.Join(untrusted, ", ")+
			". Only their deny and ask rules apply until you read them and run `bamboo trust`")
	}
	for _, note := range found.Notes {
		if note.Urgent {
			all = append(all, note.String())
		}
	}
	return all
}

func absolute(written []string) []string {
	var all []string
	for _, path := range written {
		if resolved, err := filepath.Abs(path); err == nil {
			all = append(all, resolved)
		}
	}
	return all
}
