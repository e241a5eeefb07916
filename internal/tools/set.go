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

// CheckGlobs refuses a plain name that is not among the known ones, since a misspelling would leave a
// tool on or off unnoticed. What an MCP server offers is not known in advance.
func CheckGlobs(globs, known []string) error {
	for _, glob := range globs {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("the tool pattern %q is malformed; use names, or globs like file_*", glob)
		}
		if !strings.ContainsAny(glob, "*?[") && !strings.HasPrefix(glob, MCPPrefix) && !slices.Contains(known, glob) {
			return fmt.Errorf("unknown tool %q; the tools are %s", text.Clip(glob, 100), strings.Join(known, ", "))
		}
	}
	return nil
}

// Where returns the tools that pass a test.
func (s Set) Where(test func(Tool) bool) Set {
	return slices.DeleteFunc(slices.Clone(s), func(t Tool) bool { return !test(t) })
}

// Matches reports whether any of the globs matches a tool's name.
func Matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		if rest, ok := strings.CutPrefix(glob, MCPPrefix); ok {
			glob = MCPGlob(rest)
		}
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
	return Tool{}, fmt.Errorf("unknown tool %q; the tools are %s", text.Clip(name, 100), text.Clip(strings.Join(s.Names(), ", "), 1000))
}

// Names lists the tools' names.
func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, t := range s {
		names[i] = t.Name
	}
	return names
}

// Specs describes the listed tools to a model.
func (s Set) Specs() []llm.ToolSpec {
	specs := make([]llm.ToolSpec, 0, len(s))
	for _, t := range s {
		if !t.Unlisted {
			specs = append(specs, t.ToolSpec)
		}
	}
	return specs
}

// Alias returns a tool's other name, or else the same one.
func (s Set) Alias(name string) string {
	if i := slices.IndexFunc(s, func(t Tool) bool { return t.Name == name && t.Alias != "" }); i >= 0 {
		return s[i].Alias
	}
	return name
}
