package preset

import (
	"maps"
	"slices"
	"strings"
)

// syntax lists a command's options. Each list has spaces between its words.
type syntax struct {
	switches string
	valued   string
	// optional take a value only if it is joined to them.
	optional string
	// refused has lists by the reason to refuse them. It does not matter whether they take a value.
	refused map[string]string
}

// plus returns the options of both.
func (s syntax) plus(other syntax) syntax {
	joined := syntax{
		switches: s.switches + " " + other.switches,
		valued:   s.valued + " " + other.valued,
		optional: s.optional + " " + other.optional,
		refused:  map[string]string{},
	}
	maps.Copy(joined.refused, s.refused)
	for reason, list := range other.refused {
		joined.refused[reason] += " " + list
	}
	return joined
}

// argument is an option with its value, or an operand, which has only a value.
type argument struct {
	index int
	name  string
	value string
}

// arguments is a command line that has been taken apart.
type arguments struct {
	options  []argument
	operands []argument
	reading  Reading
}

// parse follows getopt and pflag, but objects to a value that looks like an option, on which parsers disagree. Where an
// option is not known, and so may or may not take a value, it errs towards seeing more options.
func (s syntax) parse(args []string) *arguments {
	parsed := &arguments{}
	mayWantValue := false
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "--" && !mayWantValue:
			for rest := i + 1; rest < len(args); rest++ {
				parsed.operands = append(parsed.operands, argument{index: rest, value: args[rest]})
			}
			return parsed
		case !looksLikeOption(arg):
			parsed.operands = append(parsed.operands, argument{index: i, value: arg})
			mayWantValue = false
		default:
			last, lacksValue := s.addOptions(parsed, i, arg)
			mayWantValue = !s.knows(last.name)
			if !lacksValue || i+1 == len(args) {
				continue
			}
			i++
			last.value = args[i]
			if looksLikeOption(last.value) {
				parsed.reading.object(i, last.name, "needs an = before a value that starts with a dash")
			}
		}
	}
	return parsed
}

// looksLikeOption is false of "-", "--" and a negative number such as -1h.
func looksLikeOption(arg string) bool {
	return len(arg) > 1 && arg[0] == '-' && arg != "--" && (arg[1] < '0' || arg[1] > '9')
}

// addOptions adds the options in one word. It returns the last, and whether the next word is its value.
func (s syntax) addOptions(parsed *arguments, index int, word string) (last *argument, lacksValue bool) {
	if strings.HasPrefix(word, "--") {
		name, value, hasValue := strings.Cut(word, "=")
		last = s.add(parsed, argument{index: index, name: name, value: value})
		return last, !hasValue && among(s.valued, name)
	}

	for i := 1; i < len(word); i++ {
		name := "-" + word[i:i+1]
		rest := word[i+1:]
		if among(s.valued, name) || among(s.optional, name) || strings.HasPrefix(rest, "=") {
			last = s.add(parsed, argument{index: index, name: name, value: strings.TrimPrefix(rest, "=")})
			return last, rest == "" && among(s.valued, name)
		}
		last = s.add(parsed, argument{index: index, name: name})
	}
	return last, false
}

func (s syntax) add(parsed *arguments, option argument) *argument {
	if !s.knows(option.name) && parsed.reading.Unknown == "" {
		parsed.reading.Unknown = option.name
	}
	for reason, list := range s.refused {
		if among(list, option.name) {
			parsed.reading.object(option.index, option.name, reason)
		}
	}
	parsed.options = append(parsed.options, option)
	return &parsed.options[len(parsed.options)-1]
}

func (s syntax) knows(option string) bool {
	return among(s.switches, option) || among(s.valued, option) || among(s.optional, option)
}

// given returns the uses of any of some options.
func (a *arguments) given(names string) []argument {
	return slices.DeleteFunc(slices.Clone(a.options), func(option argument) bool { return !among(names, option.name) })
}

// subcommand returns the entry of a table that some arguments name, which has one word or two, or else their first
// word. It finds the words as cobra does: any option before them takes the next word, unless it is a global switch.
func subcommand(args []string, global syntax, table map[string]syntax) (name string, isListed bool) {
	var words []string
	for i := 0; i < len(args) && len(words) < 2 && args[i] != "--"; i++ {
		arg := args[i]
		isLong := strings.HasPrefix(arg, "--")
		hasJoinedValue := strings.Contains(arg, "=") || !isLong && len(arg) != len("-n")
		switch {
		case !strings.HasPrefix(arg, "-"):
			words = append(words, arg)
		case !hasJoinedValue && !among(global.switches, arg):
			i++
		}
	}

	for length := len(words); length > 0; length-- {
		name = strings.Join(words[:length], " ")
		if _, isListed := table[name]; isListed {
			return name, true
		}
	}
	return name, false
}
