package profile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Override sets one dotted key.
type Override struct {
	// Source names the flag or variable, for errors.
	Source string
	Key    string
	// Values holds one value, unless List says that the key is a list.
	Values []string
	List   bool
	// Add extends the list, rather than replacing it.
	Add bool
}

// layer builds the YAML that a file would hold to say the same, so that an override passes the same checks.
func (o Override) layer() *layer {
	node := o.valueNode()
	for _, key := range slices.Backward(strings.Split(o.Key, ".")) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{scalarNode(key), node}}
	}
	return &layer{name: o.Source, root: node, extendsLists: o.Add}
}

func (o Override) valueNode() *yaml.Node {
	if !o.List {
		return scalarNode(o.Values[0])
	}

	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, value := range o.Values {
		list.Content = append(list.Content, scalarNode(value))
	}
	return list
}

func scalarNode(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Value: value}
}

// FromOverrides returns a profile that has nothing but the overrides. If some are invalid, it still applies
// the rest, and returns the error of the first.
func FromOverrides(overrides []Override) (Profile, error) {
	var p Profile
	var firstErr error
	for _, override := range overrides {
		err := override.layer().applyTo(&p)
		if firstErr == nil {
			firstErr = err
		}
	}
	return p, firstErr
}

// Flagged returns what the overrides say on their own.
func (p *Loaded) Flagged() Profile {
	return p.common.flagged
}

// With returns a copy of the profile with further overrides.
func (p *Loaded) With(overrides ...Override) (*Loaded, error) {
	next := &Loaded{
		Files:       p.Files,
		Untrusted:   p.Untrusted,
		Lapsed:      p.Lapsed,
		common:      p.common,
		outerAgents: p.outerAgents,
	}
	if err := next.apply(p.steps...); err != nil {
		return nil, err
	}
	if err := next.applyOverrides(overrides); err != nil {
		return nil, err
	}
	next.Extends = ""
	return next, nil
}

func (p *Loaded) applyOverrides(overrides []Override) error {
	for _, override := range overrides {
		if err := p.apply(override.layer().applyTo); err != nil {
			return err
		}
	}
	return nil
}
