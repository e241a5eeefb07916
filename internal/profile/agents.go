package profile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxAgentNesting bounds agents within agents.
const maxAgentNesting = 8

// Agent is a profile that is written inside another. It is checked as it is read, and merged when it is used.
type Agent struct {
	Description string
	Extends     string

	layers []*layer // one for each file that has an entry of this name
}

func (a *Agent) decode(file *layer, node *yaml.Node, key string) error {
	if strings.Count("."+key, ".agents.") > maxAgentNesting {
		return file.errorAt(node, "agents", fmt.Errorf("they are nested over %d deep", maxAgentNesting))
	}

	var own Profile
	checker := *file
	checker.checkOnly = true
	if err := checker.apply(node, setting{value: reflect.ValueOf(&own).Elem(), key: key}); err != nil {
		return err
	}

	entry := *file
	entry.root = node
	entry.checkOnly = false

	a.Description = cmp.Or(own.Description, a.Description)
	a.Extends = cmp.Or(own.Extends, a.Extends)
	a.layers = append(slices.Clip(a.layers), &entry)
	return nil
}

// MarshalJSON gives only what can hold no secret.
func (a Agent) MarshalJSON() ([]byte, error) {
	type summary struct {
		Description string `json:"description,omitempty"`
		Extends     string `json:"extends,omitempty"`
	}
	return json.Marshal(summary{Description: a.Description, Extends: a.Extends})
}

// Agent returns the profile of another agent that works with this one: one of its `agents`, one of those
// of the profiles around it, or else the profile of that name or path.
//
// It starts as this one, with what makes this one a particular agent set back to the user's defaults.
// So it has the same model, rules and hooks unless it says otherwise.
func (p *Loaded) Agent(name string) (*Loaded, error) {
	inScope := map[string]Agent{}
	maps.Copy(inScope, p.outerAgents)
	maps.Copy(inScope, p.Agents)

	other := &Loaded{
		Files:       slices.Clone(p.common.defaultFiles),
		common:      p.common,
		outerAgents: inScope,
	}
	if err := other.apply(p.steps...); err != nil {
		return nil, err
	}
	other.Change(p.common.resetRole)

	var err error
	if inline, ok := inScope[name]; ok {
		err = other.applyInline(name, inline)
	} else if name != "" {
		err = other.applyNamed(name, ".")
	}
	if err != nil {
		return nil, err
	}

	other.Change(p.dropStaleContextWindow)
	other.Change(dropRepeatedHooks)
	other.Extends = ""
	return other, nil
}

// applyInline applies an entry of `agents`, after the profile that it extends.
func (p *Loaded) applyInline(name string, inline Agent) error {
	if inline.Extends != "" {
		dir := "."
		if len(inline.layers) > 0 {
			dir = inline.layers[0].dir
		}
		if err := p.applyNamed(inline.Extends, dir); err != nil {
			return fmt.Errorf("agents.%s: extends: %w", name, err)
		}
	}

	for _, entry := range inline.layers {
		if err := p.apply(entry.applyTo); err != nil {
			return err
		}
	}
	return nil
}

// resetRole takes out of a profile what makes it a particular agent.
func (c *common) resetRole(p *Profile) {
	p.Description = ""
	p.Verify = ""
	p.Goal = ""
	p.Judge = false
	p.Agents = nil
	p.Handoffs = nil

	p.SystemPrompt = c.defaults.SystemPrompt
	p.AppendSystemPrompt = c.defaults.AppendSystemPrompt
	p.Strategy = c.defaults.Strategy
	p.Tools.Allowed = c.defaults.Tools.Allowed
	p.Tools.Disallowed = c.defaults.Tools.Disallowed
	if p.Permissions.Mode == "read-only" {
		p.Permissions.Mode = c.defaults.Permissions.Mode
	}
}

// dropStaleContextWindow keeps an agent with another model from inheriting a window that was given for p's.
func (p *Loaded) dropStaleContextWindow(other *Profile) {
	if other.Model != p.Model && other.ContextWindow == p.ContextWindow {
		other.ContextWindow = 0
	}
}

// dropRepeatedHooks keeps a hook from running twice when an agent and its caller both extend the file that has it.
func dropRepeatedHooks(p *Profile) {
	type identity struct {
		source, command, matcher string
	}

	for event, hooks := range p.Hooks {
		seen := map[identity]bool{}
		p.Hooks[event] = slices.DeleteFunc(hooks, func(hook Hook) bool {
			id := identity{source: hook.Command.Source, command: hook.Command.Text, matcher: hook.Matcher}
			repeated := seen[id]
			seen[id] = true
			return repeated
		})
	}
}
