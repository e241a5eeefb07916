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

// Use is one use of a skill or command.
type Use struct {
	Arguments          string // as typed
	Workspace, Session string
	// Run gives the output of a command that the body embeds as !`command`.
	Run func(line string) (string, error)
}

// Expand returns the body with its arguments filled in and its commands run. It makes one pass, so
// neither an argument nor a command's output is ever expanded in turn.
func (k *Skill) Expand(u Use) (string, error) {
	e := &expansion{Skill: k, Use: u, words: shellword.Split(u.Arguments)}
	var out strings.Builder
	done := 0
	for _, m := range regexp.MustCompile("(?:^|\\s)(!`([^`\n]+)`)").FindAllStringSubmatchIndex(k.Body, -1) {
		var line shellword.Line
		command, err := line.Fill(e.fill(k.Body[m[4]:m[5]], func(values ...string) string {
			slots := make([]string, len(values))
			for i, value := range values {
				slots[i] = line.Slot(value)
			}
			return strings.Join(slots, " ")
		}))
		var output string
		if err == nil {
			output, err = u.Run(command)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %s: %w", k.Path, k.Body[m[2]:m[3]], err)
		}
		out.WriteString(e.fill(k.Body[done:m[2]], nil) + strings.TrimRight(output, "\n"))
		done = m[3]
	}
	if out.WriteString(e.fill(k.Body[done:], nil)); !e.tookArguments && u.Arguments != "" {
		out.WriteString("\n\nARGUMENTS: " + u.Arguments)
	}
	return out.String(), nil
}

type expansion struct {
	*Skill
	Use
	words         []string
	tookArguments bool
}

// fill replaces the placeholders in a piece of the body. Quote is given for a piece that is shell.
func (e *expansion) fill(piece string, quote func(...string) string) string {
	return regexp.MustCompile(`\\?\$(ARGUMENTS\[\d+\]|\{CLAUDE_\w+\}|\d+(?:[.,]\d+)?|[A-Za-z_]\w*)`).ReplaceAllStringFunc(piece, func(use string) string {
		name := strings.TrimLeft(use, `\$`)
		values, known := e.lookUp(name)
		switch {
		case use[0] == '\\' && (known || name[0] <= '9'):
			return use[1:]
		case !known:
			return use
		}
		if e.tookArguments = e.tookArguments || name[0] != '{'; quote != nil {
			return quote(values...)
		} else if name == "ARGUMENTS" {
			return e.Use.Arguments
		}
		return values[0]
	})
}

func (e *expansion) lookUp(name string) (values []string, known bool) {
	switch name {
	case "ARGUMENTS":
		return e.words, true
	case "{CLAUDE_SKILL_DIR}":
		return []string{filepath.Dir(e.Path)}, true
	case "{CLAUDE_PROJECT_DIR}":
		return []string{e.Workspace}, true
	case "{CLAUDE_SESSION_ID}":
		return []string{e.Session}, true
	}
	if i := slices.Index(e.Skill.Arguments, name); i >= len(e.words) {
		return []string{""}, true
	} else if i >= 0 {
		return e.words[i : i+1], true
	}
	i, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(name, "ARGUMENTS["), "]"))
	// Both $0 and $1 have meant the first argument. A body that has no $0 is taken to count from 1.
	if name[0] <= '9' && !regexp.MustCompile(`(^|[^\\])\$(0([^\w.,]|[.,]\D|[.,]?$)|ARGUMENTS\[0\])`).MatchString(e.Body) {
		i--
	}
	if err != nil || i < 0 || i >= len(e.words) {
		return nil, false
	}
	return e.words[i : i+1], true
}
