package policy

import (
	"slices"
	"strings"
)

func isOption(arg string) bool {
	return len(arg) > 1 && arg[0] == '-'
}

// isShortOptions reports whether arg is one short option, or a cluster of them such as -rf.
func isShortOptions(arg string) bool {
	return isOption(arg) && arg[1] != '-'
}

// operands returns the arguments that are not options.
func operands(args []string) []string {
	var found []string
	for i, arg := range args {
		if arg == "--" {
			return append(found, args[i+1:]...)
		}
		if !isOption(arg) {
			found = append(found, arg)
		}
	}
	return found
}

// mayUse reports whether args hold one of the options, or an unknown word that could be one.
func mayUse(args []string, options ...string) bool {
	for _, option := range options {
		if slices.Contains(args, unknown) || hasOption(args, option) {
			return true
		}
	}
	return false
}

// hasOption finds an option however it is spelt.
func hasOption(args []string, option string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return spellsOption(arg, option) })
}

// spellsOption reports whether arg gives the option, as -fr gives -r, and --forc or --force=x gives --force.
func spellsOption(arg, option string) bool {
	switch {
	case arg == option:
		return true
	case strings.HasPrefix(option, "--"):
		name, _, _ := strings.Cut(arg, "=")
		abbreviates := len(name) > len("--") && strings.HasPrefix(option, name) && !strings.Contains(option, "=")
		return name == option || abbreviates
	case len(option) == 2:
		return isShortOptions(arg) && strings.Contains(arg[1:], option[1:])
	default:
		return false
	}
}

// maxClusterLetters tells a cluster such as -xdf from a long option with one dash, such as find's -delete.
const maxClusterLetters = 4

// hasOptionOrCluster is [hasOption], but also finds the letters of a cluster when they are given apart.
func hasOptionOrCluster(args []string, option string) bool {
	if hasOption(args, option) {
		return true
	}

	letters := option[1:]
	if !isShortOptions(option) || len(letters) > maxClusterLetters {
		return false
	}
	for _, letter := range letters {
		if !hasOption(args, "-"+string(letter)) {
			return false
		}
	}
	return true
}

// onlyAmong reports whether every argument is one of the allowed words.
func onlyAmong(args []string, allowed ...string) bool {
	for _, arg := range args {
		if !slices.Contains(allowed, arg) {
			return false
		}
	}
	return true
}
