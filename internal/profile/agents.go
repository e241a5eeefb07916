package profile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Agent is a profile that is written inside another. It is checked as it is read, and merged when it is used.
type Agent struct {
	Description, Extends string

	layers []*layer
}

func (a *Agent) decode(l *layer, node *yaml.Node, key string) error {
	const maxNesting = 8 // an alias can make an entry its own child
	if strings.Count("."+key, ".agents.") > maxNesting {
		return l.fail(node, "agents", fmt.Errorf("they are nested over %d deep", maxNesting))
	}
	own, trial, alone := *l, *l, &Profile{}
	own.root, own.checkOnly, trial.checkOnly = node, false, true
	if err := trial.applyAt(node, alone, key); err != nil {
		return err
	}
	a.Description, a.Extends, a.layers = cmp.Or(alone.Description, a.Description), cmp.Or(alone.Extends, a.Extends), append(slices.Clip(a.layers), &own)
	return nil
}

// MarshalJSON gives only what can hold no secret.
func (a Agent) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Description string `json:"description,omitempty"`
		Extends     string `json:"extends,omitempty"`
	}{a.Description, a.Extends})
}

// Agent returns the profile of another agent that works with this one: one of its `agents`, one of those
// of the profiles around it, or else the profile of that name or path.
//
// It starts as this one, with what makes this one a particular agent set back to the user's defaults.
// So it has the same model, rules and hooks unless it says otherwise.
func (p *Loaded) Agent(name string) (*Loaded, error) {
	l := loader{Sources: p.sources, Loaded: Loaded{lineage: p.lineage, Files: slices.Clone(p.Files[:p.commonFiles])}}
	l.scope = maps.Clone(p.scope)
	maps.Copy(l.scope, p.Agents)
	l.steps = append(slices.Clip(p.steps), p.neutralise)
	for _, step := range l.steps {
		if err := step(&l.Profile); err != nil {
			return nil, err
		}
	}
	entry, inline := l.scope[name]
	dir := "."
	if !inline {
		entry.Extends = name
	} else if len(entry.layers) > 0 {
		dir = entry.layers[0].dir
	}
	if entry.Extends != "" {
		parent, err := l.find(entry.Extends, dir, nil)
		if err == nil {
			err = l.file(parent, nil)
		}
		if err != nil && inline {
			return nil, fmt.Errorf("agents.%s: extends: %w", name, err)
		} else if err != nil {
			return nil, err
		}
	}
	for _, layer := range entry.layers {
		if err := l.step(layer.applyTo); err != nil {
			return nil, err
		}
	}
	err := l.step(func(next *Profile) error {
		if next.Model != p.Model && next.ContextWindow == p.ContextWindow {
			next.ContextWindow = 0 // that was about the other model
		}
		for event, list := range next.Hooks { // both may extend one file
			next.Hooks[event] = unique(list, func(h Hook) string { return h.Command.Source + h.Command.Text + h.Matcher })
		}
		return nil
	})
	l.Extends = ""
	return &l.Loaded, err
}

// neutralise takes out of a profile what makes it a particular agent.
func (l lineage) neutralise(p *Profile) error {
	d := l.defaults
	p.Description, p.SystemPrompt, p.AppendSystemPrompt, p.Strategy, p.Verify = "", d.SystemPrompt, d.AppendSystemPrompt, d.Strategy, ""
	p.Tools.Allowed, p.Tools.Disallowed, p.Agents, p.Handoffs = d.Tools.Allowed, d.Tools.Disallowed, nil, nil
	if p.Permissions.Mode == "read-only" {
		p.Permissions.Mode = d.Permissions.Mode
	}
	return nil
}

func unique[T any](list []T, key func(T) string) []T {
	seen := map[string]bool{}
	return slices.DeleteFunc(list, func(item T) bool {
		repeated := seen[key(item)]
		seen[key(item)] = true
		return repeated
	})
}
