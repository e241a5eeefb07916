package policy

import (
	"path"
	"slices"
	"strings"
)

// certainty is how sure it is that a rule applies.
type certainty int

const (
	no certainty = iota
	// ifOptions and ifOperands mean that it applies if an unknown word turns out to be such.
	ifOptions
	ifOperands
	yes
)

func certain(b bool) certainty {
	if b {
		return yes
	}
	return no
}

// resembles matches a command against the pattern of a deny or ask rule, erring towards a match:
// the program is known by its base name, and options count in any order, place and grouping.
func (c command) resembles(pattern []string) certainty {
	if wildcard(strings.Join(pattern, " "), strings.Join(c.words, " ")) {
		return yes
	}
	if name := path.Base(pattern[0]); !wildcard(name, c.name()) {
		return no
	} else if len(pattern) == 1 {
		return yes
	}
	args, sure := c.arguments(), yes
	var wanted []string
	for _, word := range pattern[1:] {
		switch {
		case !isOption(word) || strings.Contains(word, "*"):
			wanted = append(wanted, word)
		case hasOptions(args, word):
		case slices.Contains(args, unknown):
			sure = ifOptions
		default:
			return no
		}
	}
	given := operandsFor(wanted, args)
	glob := strings.Join(wanted, " ")
	switch first := slices.Index(given, unknown); {
	case wildcard(glob, strings.Join(given, " ")), wildcard(glob, strings.Join(args, " ")):
		return sure
	case first >= 0 && couldStart(glob, strings.Join(given[:first], " ")):
		return min(sure, ifOperands)
	}
	return no
}

// operandsFor returns the operands, less any that stands before a wanted subcommand and could be
// the value of an option, as 3 is in `kubectl -v 3 delete`.
func operandsFor(wanted, args []string) (given []string) {
	for i, arg := range args {
		if arg == "--" {
			return append(given, args[i+1:]...)
		}
		awaited := len(given) < len(wanted) && !strings.Contains(wanted[len(given)], "*") && arg != wanted[len(given)]
		isValue := i > 0 && isOption(args[i-1]) && !strings.Contains(args[i-1], "=") || strings.HasPrefix(arg, "+")
		if !isOption(arg) && (!awaited || !isValue) {
			given = append(given, arg)
		}
	}
	return given
}

// hasOptions finds a long option, or every letter of a cluster.
func hasOptions(args []string, word string) bool {
	if hasOption(args, word) {
		return true
	}
	// A long option of one dash, as find's are, is not a cluster.
	return word[1] != '-' && len(word) <= 5 && !strings.ContainsFunc(word[1:], func(r rune) bool { return !hasOption(args, "-"+string(r)) })
}

// couldStart reports whether some text that starts with the given words matches the glob.
func couldStart(glob, words string) bool {
	literal, _, open := strings.Cut(glob, "*")
	return words == "" || strings.HasPrefix(literal, words+" ") || open && strings.HasPrefix(words, literal)
}

// fits matches a command against the pattern of an allow rule, erring towards no match. It goes word
// by word, so `rm *.tmp` takes any number of words that end in .tmp and nothing else. A lone *
// takes any words, as does one that ends the name of a program or of a subcommand.
func fits(pattern, words []string) bool {
	reached := []int{0} // how many words the pattern so far can have taken
	for i, want := range pattern {
		last := i == len(pattern)-1
		var next []int
		for _, at := range reached {
			if want == "*" {
				for n := at; n <= len(words); n++ {
					next = append(next, n)
				}
				break
			}
			for n := at; n < len(words) && fitsWord(want, words[n]); n++ {
				if last && strings.HasSuffix(want, "*") && (i == 0 || slices.Contains(withSubcommands, pattern[0]) && !strings.Contains(want, "/")) {
					return true
				}
				if next = append(next, n+1); !last || !strings.Contains(want, "*") {
					break
				}
			}
		}
		slices.Sort(next)
		reached = slices.Compact(next)
	}
	return slices.Contains(reached, len(words))
}

var withSubcommands = strings.Fields("cargo docker gh git go kubectl make npm pnpm yarn")

// fitsWord lets no wildcard stand for "..", which would lead out of the folder that the pattern names.
func fitsWord(want, word string) bool {
	return want == word || word != unknown && wildcard(want, word) && !slices.Contains(strings.Split(word, "/"), "..")
}

// wildcard matches s against a glob in which * is any text. A closing " *" may also match nothing.
func wildcard(glob, s string) bool {
	if bare, ok := strings.CutSuffix(glob, " *"); ok && wildcard(bare, s) {
		return true
	}
	pieces := strings.Split(glob, "*")
	s, ok := strings.CutPrefix(s, pieces[0])
	if !ok || len(pieces) == 1 {
		return ok && s == ""
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		if _, s, ok = strings.Cut(s, piece); !ok {
			return false
		}
	}
	return strings.HasSuffix(s, pieces[len(pieces)-1])
}
