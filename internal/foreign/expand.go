package foreign

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bamboo/bamboo/internal/shellword"
)

const (
	// embeddedCommandPattern matches !`command` at the start of a word, or a block of code that opens with ```!. Its
	// group is all of that, and one of the two in there is the command.
	embeddedCommandPattern = "(?:^|\\s)(!`([^`\n]+)`|```![ \t]*\n((?s:.*?))\n[ \t]*```)"

	// placeholderPattern matches whatever may be a placeholder, with the backslash that may escape it.
	placeholderPattern = `\\?\$(` +
		`ARGUMENTS\[\d+\]` +
		`|\{CLAUDE_\w+\}` +
		`|\d+(?:[.,]\d+)?` + // a position, or a price such as $1.50, which must not be taken for $1
		`|[A-Za-z_]\w*` + // $ARGUMENTS, or an argument's name
		`)`

	// zeroPositionPattern matches a $0 that is not escaped or the start of a price, and $ARGUMENTS[0].
	zeroPositionPattern = `(^|[^\\])\$(0([^\w.,]|[.,]\D|[.,]?$)|ARGUMENTS\[0\])`

	// awkProgramPattern matches an awk command up to the end of its quoted program, in which $1 is a field.
	awkProgramPattern = `\b[gmn]?awk\b[^'\n]*'[^']*'`
	// codeOrCommandPattern matches code, with the ! that makes a span an embedded command.
	codeOrCommandPattern = codePattern + "|!`[^`\n]+`"

	// allArguments is the name of the placeholder that stands for all the arguments.
	allArguments = "ARGUMENTS"
)

// Use is one use of a skill or command.
type Use struct {
	Arguments string // as typed
	Workspace string
	Session   string
	// ByModel is true if the model has loaded the skill, and no person has typed the arguments.
	ByModel bool
	// Run gives the output of a command that the body embeds as !`command`.
	Run func(line string) (string, error)
}

// Expand returns the body with its arguments filled in and its commands run. It makes one pass, so
// neither an argument nor a command's output is ever expanded in turn.
func (s *Skill) Expand(use Use) (string, error) {
	body := s.withOwnPositionsEscaped(use)
	e := &expansion{
		skill:          s,
		use:            use,
		words:          shellword.Split(use.Arguments),
		placeholders:   regexp.MustCompile(placeholderPattern),
		countsFromZero: regexp.MustCompile(zeroPositionPattern).MatchString(body),
	}

	var out strings.Builder
	done := 0
	for _, match := range regexp.MustCompile(embeddedCommandPattern).FindAllStringSubmatchIndex(body, -1) {
		start, end := match[2], match[3]
		command := body[max(match[4], match[6]):max(match[5], match[7])] // The group that is absent is at -1.

		output, err := e.run(command)
		if err != nil {
			return "", fmt.Errorf("%s: %s: %w", s.Path, body[start:end], err)
		}
		out.WriteString(e.fillText(body[done:start]))
		out.WriteString(strings.TrimRight(output, "\n"))
		done = end
	}
	out.WriteString(e.fillText(body[done:]))

	if !e.usedArguments && use.Arguments != "" {
		out.WriteString("\n\nARGUMENTS: " + use.Arguments)
	}
	return out.String(), nil
}

// withOwnPositionsEscaped returns the body with a backslash before each $1 that belongs to the code around it. That
// is so in an awk program. It is so in all code if the model gives arguments to a skill that does not ask for any.
func (s *Skill) withOwnPositionsEscaped(use Use) string {
	position := regexp.MustCompile(`\\?(\$\d)`)
	escape := func(code string) string {
		if strings.HasPrefix(code, "!") || strings.HasPrefix(strings.TrimSpace(code), "```!") {
			return code
		}
		return position.ReplaceAllString(code, `\${1}`)
	}

	body := regexp.MustCompile(awkProgramPattern).ReplaceAllStringFunc(s.Body, func(command string) string {
		options, program, _ := strings.Cut(command, "'")
		return options + escape("'"+program)
	})
	if use.ByModel && s.Hint == "" && len(s.Arguments) == 0 {
		body = regexp.MustCompile(codeOrCommandPattern).ReplaceAllStringFunc(body, escape)
	}
	return body
}

// expansion is the state of one call of [Skill.Expand].
type expansion struct {
	skill        *Skill
	use          Use
	words        []string // the arguments, split as a shell would
	placeholders *regexp.Regexp

	// Both $0 and $1 have meant the first argument. A body that has no $0 is taken to count from 1.
	countsFromZero bool
	// usedArguments is true once some placeholder has been replaced by arguments.
	usedArguments bool
}

// fillText replaces the placeholders in a piece of prose.
func (e *expansion) fillText(piece string) string {
	return e.fill(piece, func(name string, values []string) string {
		if name == allArguments {
			return e.use.Arguments
		}
		return values[0]
	})
}

// run replaces the placeholders in a command, so that the shell takes each value as data, and runs it.
func (e *expansion) run(command string) (string, error) {
	var line shellword.Line
	withSlots := e.fill(command, func(_ string, values []string) string {
		slots := make([]string, len(values))
		for i, value := range values {
			slots[i] = line.Slot(value)
		}
		return strings.Join(slots, " ")
	})

	filled, err := line.Fill(withSlots)
	if err != nil {
		return "", err
	}
	return e.use.Run(filled)
}

// fill replaces each known placeholder in a piece of the body with what spell makes of its values.
func (e *expansion) fill(piece string, spell func(name string, values []string) string) string {
	return e.placeholders.ReplaceAllStringFunc(piece, func(written string) string {
		placeholder, escaped := strings.CutPrefix(written, `\`)
		name := strings.TrimPrefix(placeholder, "$")

		variable, isVariable := e.variable(name)
		arguments, isArgument := e.arguments(name)
		switch {
		case escaped && (isVariable || isArgument || startsWithDigit(name)):
			return placeholder
		case isVariable:
			return spell(name, []string{variable})
		case isArgument:
			e.usedArguments = true
			return spell(name, arguments)
		default:
			return written
		}
	})
}

// variable returns the value of a placeholder that does not depend on the arguments.
func (e *expansion) variable(name string) (string, bool) {
	switch name {
	case "{CLAUDE_SKILL_DIR}":
		return filepath.Dir(e.skill.Path), true
	case "{CLAUDE_PROJECT_DIR}":
		return e.use.Workspace, true
	case "{CLAUDE_SESSION_ID}":
		return e.use.Session, true
	default:
		return "", false
	}
}

// arguments returns the words that a placeholder stands for: all of them, or one by its name or its position.
// A named argument that was not given is empty. A position that was not given is no placeholder.
func (e *expansion) arguments(name string) ([]string, bool) {
	if name == allArguments {
		return e.words, true
	}

	if i := slices.Index(e.skill.Arguments, name); i >= 0 {
		if i >= len(e.words) {
			return []string{""}, true
		}
		return []string{e.words[i]}, true
	}

	digits := strings.TrimSuffix(strings.TrimPrefix(name, "ARGUMENTS["), "]")
	i, err := strconv.Atoi(digits)
	if err != nil {
		return nil, false
	}
	if startsWithDigit(name) && !e.countsFromZero {
		i--
	}
	if i < 0 || i >= len(e.words) {
		return nil, false
	}
	return []string{e.words[i]}, true
}

func startsWithDigit(name string) bool {
	return '0' <= name[0] && name[0] <= '9'
}
