package tools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// Set is the tools of an agent, in the order in which they are offered.
type Set []Tool

// Where returns the tools that pass a test.
func (s Set) Where(test func(Tool) bool) Set {
	return slices.DeleteFunc(slices.Clone(s), func(tool Tool) bool { return !test(tool) })
}

// Find returns the tool with the given name.
func (s Set) Find(name string) (Tool, error) {
	for _, tool := range s {
		if tool.Name == name {
			return tool, nil
		}
	}
	return Tool{}, s.unknown(name)
}

// CheckCallable refuses the name of a tool that is only reached through another.
func (s Set) CheckCallable(name string) error {
	if slices.ContainsFunc(s, func(tool Tool) bool { return tool.Name == name && tool.OnlyForwarded }) {
		return s.unknown(name)
	}
	return nil
}

func (s Set) unknown(name string) error {
	if len(s) == 0 {
		return fmt.Errorf("unknown tool %q: this agent has no tools", name)
	}
	names := strings.Join(s.Names(), ", ")
	return fmt.Errorf("unknown tool %q; the tools are %s", text.Clip(name, 100), text.Clip(names, 1000))
}

// Names lists the tools' names.
func (s Set) Names() []string {
	names := make([]string, 0, len(s))
	for _, tool := range s {
		if !tool.OnlyForwarded {
			names = append(names, tool.Name)
		}
	}
	return names
}

// Specs describes the listed tools to a model.
func (s Set) Specs() []llm.ToolSpec {
	specs := make([]llm.ToolSpec, 0, len(s))
	for _, tool := range s {
		if !tool.Unlisted {
			specs = append(specs, tool.ToolSpec)
		}
	}
	return specs
}

// Alias returns a tool's other name, or else the same one.
func (s Set) Alias(name string) string {
	for _, tool := range s {
		if tool.Name == name && tool.Alias != "" {
			return tool.Alias
		}
	}
	return name
}
