package profile

import (
	"maps"
	"slices"
)

// Assignments returns variables as NAME=VALUE, in order of name.
func Assignments(variables map[string]Expanded) []string {
	var assignments []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		assignments = append(assignments, name+"="+string(variables[name]))
	}
	return assignments
}
