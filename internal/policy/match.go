package policy

import (
	"path"
	"slices"
	"strings"
)

// certainty is how sure it is that a rule applies. A greater one is surer.
type certainty int

const (
	no         certainty = iota
	ifOptions            // It applies if an unknown word turns out to be the options that it names.
	ifOperands           // It applies if an unknown word turns out to be the operands that it names.
	yes
)

func certainIf(applies bool) certainty {
	if applies {
		return yes
	}
	return no
}

// resembles matches a command against the pattern of a deny or ask rule, erring towards a match:
// the program is known by its base name, and options count in any order, place and grouping.
func (c command) resembles(pattern []string) certainty {
	if matchWildcard(strings.Join(pattern, " "), strings.Join(c.words, " ")) {
		return yes
	}
	if !matchWildcard(path.Base(pattern[0]), c.name()) {
		return no
	}
	if len(pattern) == 1 {
		return yes
	}

	var options, operands []string
	for _, word := range pattern[1:] {
		if isOption(word) && !strings.Contains(word, "*") {
			options = append(options, word)
		} else {
			operands = append(operands, word)
		}
	}
	args := c.arguments()
	return min(matchOptions(options, args), matchOperands(operands, args))
}

// matchOptions says how sure it is that args hold all the wanted options.
func matchOptions(wanted, args []string) certainty {
	for _, option := range wanted {
		if hasOptionOrCluster(args, option) {
			continue
		}
		if slices.Contains(args, unknown) {
			return ifOptions
		}
		return no
	}
	return yes
}

// matchOperands says how sure it is that the operands in args match the wanted ones.
func matchOperands(wanted, args []string) certainty {
	glob := strings.Join(wanted, " ")
	given := operandsToMatch(wanted, args)
	if matchWildcard(glob, strings.Join(given, " ")) || matchWildcard(glob, strings.Join(args, " ")) {
		return yes
	}

	firstUnknown := slices.Index(given, unknown)
	if firstUnknown >= 0 && couldStart(glob, strings.Join(given[:firstUnknown], " ")) {
		return ifOperands
	}
	return no
}

// operandsToMatch returns the operands in args, except any that stands before a wanted subcommand
// and could be the value of an option, as 3 is in `kubectl -v 3 delete`.
func operandsToMatch(wanted, args []string) []string {
	var given []string
	for i, arg := range args {
		if arg == "--" {
			return append(given, args[i+1:]...)
		}
		if isOption(arg) {
			continue
		}

		if len(given) < len(wanted) {
			next := wanted[len(given)]
			beforeSubcommand := arg != next && !strings.Contains(next, "*")
			if beforeSubcommand && mayBelongToOption(args, i) {
				continue
			}
		}
		given = append(given, arg)
	}
	return given
}

// mayBelongToOption reports whether args[i] may be the value of the option before it, or is itself
// an option in the style of `cargo +nightly`.
func mayBelongToOption(args []string, i int) bool {
	if strings.HasPrefix(args[i], "+") {
		return true
	}
	return i > 0 && isOption(args[i-1]) && !strings.Contains(args[i-1], "=")
}

// couldStart reports whether some text that starts with the given words matches the glob.
func couldStart(glob, words string) bool {
	literal, _, hasWildcard := strings.Cut(glob, "*")
	if words == "" || strings.HasPrefix(literal, words+" ") {
		return true
	}
	return hasWildcard && strings.HasPrefix(words, literal)
}

// fits matches a command against the pattern of an allow rule, erring towards no match. It goes word
// by word, so `rm *.tmp` takes any number of words that end in .tmp and nothing else. A lone *
// takes any words, as does one that ends the name of a program or of a subcommand.
func fits(pattern, words []string) bool {
	// These are the positions in words that the pattern so far can have reached, in ascending order.
	positions := []int{0}
	for i, want := range pattern {
		last := i == len(pattern)-1
		switch {
		case len(positions) == 0:
			return false
		case want == "*":
			positions = positionsFrom(positions[0], len(words))
		case last && endsInOpenName(pattern):
			return len(advance(positions, want, words)) > 0
		case last && strings.Contains(want, "*"):
			return slices.ContainsFunc(positions, func(at int) bool {
				return at < len(words) && fitsEveryWord(want, words[at:])
			})
		default:
			positions = advance(positions, want, words)
		}
	}
	return slices.Contains(positions, len(words))
}

// positionsFrom lists the numbers from first to last, both included.
func positionsFrom(first, last int) []int {
	var positions []int
	for at := first; at <= last; at++ {
		positions = append(positions, at)
	}
	return positions
}

// advance moves each position past its word if that word fits want, and drops the others.
func advance(positions []int, want string, words []string) []int {
	var next []int
	for _, at := range positions {
		if at < len(words) && fitsWord(want, words[at]) {
			next = append(next, at+1)
		}
	}
	return next
}

var programsWithSubcommands = []string{"cargo", "docker", "gh", "git", "go", "kubectl", "make", "npm", "pnpm", "yarn"}

// endsInOpenName reports whether a pattern ends in a * that is part of the name of a program or of a
// subcommand, as in `python*` or `npm run test*`.
func endsInOpenName(pattern []string) bool {
	last := pattern[len(pattern)-1]
	if !strings.HasSuffix(last, "*") {
		return false
	}
	if len(pattern) == 1 {
		return true
	}
	return slices.Contains(programsWithSubcommands, pattern[0]) && !strings.Contains(last, "/")
}

func fitsEveryWord(want string, words []string) bool {
	for _, word := range words {
		if !fitsWord(want, word) {
			return false
		}
	}
	return true
}

// fitsWord lets no wildcard stand for "..", which would lead out of the folder that the pattern names.
func fitsWord(want, word string) bool {
	if want == word {
		return true
	}
	if word == unknown || !matchWildcard(want, word) {
		return false
	}
	return !slices.Contains(strings.Split(word, "/"), "..")
}

// matchWildcard matches s against a glob in which * is any text. A closing " *" may also match nothing.
func matchWildcard(glob, s string) bool {
	if shorter, ok := strings.CutSuffix(glob, " *"); ok && matchWildcard(shorter, s) {
		return true
	}
	if !strings.Contains(glob, "*") {
		return glob == s
	}

	pieces := strings.Split(glob, "*")
	rest, found := strings.CutPrefix(s, pieces[0])
	if !found {
		return false
	}
	last := len(pieces) - 1
	for _, piece := range pieces[1:last] {
		_, rest, found = strings.Cut(rest, piece)
		if !found {
			return false
		}
	}
	return strings.HasSuffix(rest, pieces[last])
}
