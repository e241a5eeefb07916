package agent

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

// KeepBaseURLFor drops the base URL unless the profile's model has the provider of the one that it
// was given for. Another provider's key must not go there.
func (c *Config) KeepBaseURLFor(model string) {
	if strings.Split(model, "/")[0] != strings.Split(c.Profile.Model, "/")[0] {
		c.BaseURL = ""
	}
}

// As returns the configuration of another agent in the same run. See [profile.Loaded.Agent] for the name.
// It has no right that the command line withholds, no allow rule or opening in the sandbox that this
// one lacks, and a mode beyond the user's default only if this one has.
func (c *Config) As(name string) (*Config, error) {
	p, err := c.Profile.Agent(name)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	next, own, flagged := *c, c.Profile, c.Profile.Flagged()
	next.Name, next.Profile, next.NewPrompt = nameOf(name), p, false
	next.KeepBaseURLFor(own.Model)
	widest := cmp.Or(flagged.Permissions.Mode, slices.MaxFunc([]string{own.Permissions.Mode, own.DefaultMode()}, compareModes))
	p.Change(func(p *profile.Profile) {
		p.Permissions.Mode = slices.MinFunc([]string{p.Permissions.Mode, widest}, compareModes)
		p.Permissions.Allow, p.Permissions.AddDirs = inBoth(p.Permissions.Allow, own.Permissions.Allow), inBoth(p.Permissions.AddDirs, own.Permissions.AddDirs)
		p.Sandbox.Writable, p.Sandbox.Except = inBoth(p.Sandbox.Writable, own.Sandbox.Writable), inBoth(p.Sandbox.Except, own.Sandbox.Except)
		if p.Sandbox.Network = p.Sandbox.Network && own.Sandbox.Network; own.Sandbox.Mode != "none" {
			p.Sandbox.Mode = own.Sandbox.Mode
		}
		if commands := own.Tools.Shell.AllowedCommands; len(commands) > 0 {
			p.Tools.Shell.AllowedCommands = commands
		}
		p.Limits.Iterations = least(p.Limits.Iterations, flagged.Limits.Iterations)
	})
	return &next, nil
}

func compareModes(a, b string) int {
	order := []string{"read-only", "ask", "auto", "full"}
	return slices.Index(order, a) - slices.Index(order, b)
}

func inBoth[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(item T) bool { return !slices.Contains(b, item) })
}

// peer is [Config.As], except that the agent with which the conversation began goes by its own name.
func (c *Config) peer(name string) (*Config, error) {
	first := cmp.Or(c.first, c)
	if _, inline := c.Profile.Agents[name]; name == first.Name && !inline && c != first {
		return first, nil
	}
	next, err := c.As(name)
	if err == nil {
		next.first = first
	}
	return next, err
}

// roster loads the named agents, and lists them for a tool's description.
func (b *Toolbox) roster(names []string) (all map[string]*Config, listed string, err error) {
	all = map[string]*Config{}
	var lines strings.Builder
	for _, name := range names {
		c, err := b.peer(name)
		if err != nil {
			return nil, "", err
		}
		all[c.Name] = c
		fmt.Fprintf(&lines, "\n- %s: %s", c.Name, c.Profile.Description)
	}
	return all, lines.String(), nil
}

func pick(all map[string]*Config, name string) (*Config, error) {
	if all[name] == nil {
		return nil, fmt.Errorf("there is no agent %q; %s", name, text.Suggest(name, slices.Sorted(maps.Keys(all))))
	}
	return all[name], nil
}
