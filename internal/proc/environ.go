package proc

import (
	"slices"
	"strings"
)

// SetVariables returns a copy of an environment with the assignments, which are NAME=VALUE, at its end.
// The last entry for a name is the only one kept.
func SetVariables(env []string, assignments ...string) []string {
	all := slices.Concat(env, assignments)
	seen := make(map[string]bool, len(all))
	kept := slices.Grow([]string(nil), len(all))
	for _, entry := range slices.Backward(all) {
		name, _, _ := strings.Cut(entry, "=")
		if !seen[name] {
			kept = append(kept, entry)
		}
		seen[name] = true
	}
	slices.Reverse(kept)
	return kept
}

// Variable returns the value of a variable in an environment, or nothing if it is not set.
func Variable(env []string, name string) string {
	prefix := name + "="
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, prefix); ok {
			return value
		}
	}
	return ""
}
