package profile

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Override sets one dotted key. Source names the flag or variable, for errors.
type Override struct {
	Source, Key string
	Values      []string // one value, unless the key is a list
	List        bool
	Add         bool // to the list, rather than replace it
}

func (o Override) layer() *layer {
	node := &yaml.Node{Kind: yaml.SequenceNode}
	for _, value := range o.Values {
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: value})
	}
	if !o.List {
		node = node.Content[0]
	}
	for _, key := range slices.Backward(strings.Split(o.Key, ".")) {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: key}, node}}
	}
	return &layer{name: o.Source, root: node, adds: o.Add}
}

// Flagged returns what the overrides say on their own.
func (p *Loaded) Flagged() Profile { return p.flagged }

// Only returns a profile that has nothing but the overrides.
func Only(overrides []Override) (p Profile, err error) {
	for _, o := range overrides {
		err = cmp.Or(err, o.layer().applyTo(&p))
	}
	return p, err
}

// With returns the profile with further overrides.
func (p *Loaded) With(overrides ...Override) (*Loaded, error) {
	l := loader{Loaded: *p}
	l.Profile, l.steps = Profile{}, nil
	steps := slices.Clone(p.steps)
	for _, o := range overrides {
		steps = append(steps, o.layer().applyTo)
	}
	for _, step := range steps {
		if err := l.step(step); err != nil {
			return nil, err
		}
	}
	l.Extends = ""
	return &l.Loaded, nil
}

// Change alters the profile, and those of its agents that are loaded afterwards.
func (p *Loaded) Change(change func(*Profile)) {
	change(&p.Profile)
	p.steps = append(slices.Clip(p.steps), func(next *Profile) error { change(next); return nil })
}
