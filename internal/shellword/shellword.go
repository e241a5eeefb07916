// Package shellword puts values into shell lines so that they stay text.
package shellword

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quote makes s one word.
func Quote(s string) string {
	if s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=:,+@%") == "" {
		return s
	}
	return inQuotes(s)
}

func inQuotes(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// Split reads words as a person types arguments: apart at blanks, except inside quotes. Nothing is
// expanded, and a quote that opens no word or is never closed is just a character.
func Split(line string) (words []string) {
	for _, m := range regexp.MustCompile(`(\w+=)?(?:"([^"]*)"|'([^']*)')(?:\s|$)|(\S+)`).FindAllStringSubmatch(line, -1) {
		words = append(words, strings.Join(m[1:], ""))
	}
	return words
}

// Line is a shell line being built. Slot gives a stand-in for each value, and Fill or Bind replaces those.
type Line struct{ values []string }

const slotName = "BAMBOO_VALUE_"

// Slot returns what to write in the line where the value is to go.
func (l *Line) Slot(value string) string {
	l.values = append(l.values, value)
	return fmt.Sprintf("%s%d_", slotName, len(l.values)-1)
}

// Fill writes each value into the source, quoted for the place where it stands.
func (l *Line) Fill(source string) (string, error) {
	return l.replace(source, func(i int, in place) (string, error) {
		if in == inDocument {
			return "", errors.New("a value cannot go in a here-document")
		}
		return string(in) + inQuotes(l.values[i]) + string(in), nil
	})
}

// Bind has the source refer to each value as a variable, and returns the variables to set.
func (l *Line) Bind(source string) (line string, env []string, err error) {
	line, err = l.replace(source, func(i int, in place) (string, error) {
		name := slotName + strconv.Itoa(i)
		if env = append(env, name+"="+l.values[i]); in == inDocument {
			return "${" + name + "}", nil
		}
		return string(in) + `"${` + name + `}"` + string(in), nil
	})
	return line, env, err
}

// IsBinding reports whether a variable, as NAME=VALUE, is one that [Line.Bind] could have returned.
func IsBinding(entry string) bool {
	ok, _ := regexp.MatchString(`^`+slotName+`\d+=`, entry)
	return ok
}

// Resolve undoes [Line.Bind], so that the line can be judged with its values in it.
func Resolve(line string, env []string) string {
	var pairs []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		pairs = append(pairs, `"${`+name+`}"`, inQuotes(value))
	}
	return strings.NewReplacer(pairs...).Replace(line)
}

func (l *Line) replace(source string, with func(i int, in place) (string, error)) (string, error) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		return "", fmt.Errorf("the command is not valid shell: %w", err)
	}
	var out strings.Builder
	done := 0
	for _, m := range regexp.MustCompile(slotName+`(\d+)_`).FindAllStringSubmatchIndex(source, -1) {
		i, _ := strconv.Atoi(source[m[2]:m[3]])
		in := placeOf(file, uint(m[0]))
		if before := source[:m[0]]; in == unsafe || i >= len(l.values) || in != inSingle && (strings.HasSuffix(before, `\`) || strings.HasSuffix(before, "$")) {
			return "", errors.New("a value stands where the shell could run it, or would not read it (arithmetic, backquotes, ${...}, eval, sh -c, " +
				"a variable's name, a comment, a quoted here-document, or after $ or \\); pass it as an argument, as to test, expr or a script")
		}
		word, err := with(i, in)
		if err != nil {
			return "", err
		}
		out.WriteString(source[done:m[0]] + word)
		done = m[1]
	}
	return out.String() + source[done:], nil
}
