package tools

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// Set is the tools of an agent, in the order in which they are offered.
type Set []Tool

// Filter keeps the tools that match a glob in allowed and none in disallowed. A plain name that
// matches nothing is an error, since a misspelling would leave a tool on or off unnoticed.
func (s Set) Filter(allowed, disallowed []string) (Set, error) {
	for _, glob := range slices.Concat(allowed, disallowed) {
		if _, err := path.Match(glob, ""); err != nil {
			return nil, fmt.Errorf("the tool pattern %q is malformed; use names, or globs like file_*", glob)
		}
		if !strings.ContainsAny(glob, "*?[") {
			if _, err := s.Find(glob); err != nil {
				return nil, err
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(s), func(t Tool) bool {
		return !Matches(allowed, t.Name) || Matches(disallowed, t.Name)
	}), nil
}

// Matches reports whether any of the globs matches a tool's name.
func Matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		ok, _ := path.Match(glob, name)
		return ok
	})
}

// Find returns the tool with the given name.
func (s Set) Find(name string) (Tool, error) {
	if i := slices.IndexFunc(s, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return s[i], nil
	}
	if len(s) == 0 {
		return Tool{}, fmt.Errorf("unknown tool %q: this agent has no tools", name)
	}
	return Tool{}, fmt.Errorf("unknown tool %q; the tools are %s", text.Clip(name, 100), strings.Join(s.Names(), ", "))
}

// Names lists the tools' names.
func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, t := range s {
		names[i] = t.Name
	}
	return names
}

// Specs describes the tools to a model.
func (s Set) Specs() []llm.ToolSpec {
	specs := make([]llm.ToolSpec, len(s))
	for i, t := range s {
		specs[i] = t.ToolSpec
	}
	return specs
}
