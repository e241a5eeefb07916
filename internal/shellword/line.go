package shellword

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// slotPrefix starts the name of each slot, and of the variable that [Line.Bind] gives its value.
const slotPrefix = "BAMBOO_VALUE_"

const unsafeSlotMessage = "a value stands where the shell could run it, or would not read it " +
	"(arithmetic, backquotes, ${...}, eval, sh -c, a variable's name, a comment, a quoted here-document, " +
	`or after $ or \); pass it as an argument, as to test, expr or a script`

// Line is a shell line being built. [Line.Slot] gives a stand-in for each value, and [Line.Fill] or
// [Line.Bind] replaces the stand-ins.
type Line struct {
	values []string
}

// Slot returns what to write in the line where the value is to go.
func (l *Line) Slot(value string) string {
	index := len(l.values)
	l.values = append(l.values, value)
	return fmt.Sprintf("%s%d_", slotPrefix, index)
}

// Fill writes each value into the source, quoted for the place where it stands.
func (l *Line) Fill(source string) (string, error) {
	return l.replaceSlots(source, func(index int, where place) (string, error) {
		if where == inHereDocument {
			return "", errors.New("a value cannot go in a here-document")
		}
		return where.outsideQuotes(singleQuoted(l.values[index])), nil
	})
}

// Bind has the source refer to each value as a variable, and returns the variables to set.
func (l *Line) Bind(source string) (line string, env []string, err error) {
	line, err = l.replaceSlots(source, func(index int, where place) (string, error) {
		name := slotPrefix + strconv.Itoa(index)
		env = append(env, name+"="+l.values[index])
		if where == inHereDocument {
			return "${" + name + "}", nil
		}
		return where.outsideQuotes(quotedReference(name)), nil
	})
	return line, env, err
}

// quotedReference returns the word that expands to exactly the value of a variable.
func quotedReference(name string) string {
	return `"${` + name + `}"`
}

// IsBinding reports whether a variable, as NAME=VALUE, is one that [Line.Bind] could have returned.
func IsBinding(entry string) bool {
	return regexp.MustCompile(`^` + slotPrefix + `\d+=`).MatchString(entry)
}

// Resolve undoes [Line.Bind], so that the line can be judged with its values in it.
func Resolve(line string, env []string) string {
	var replacements []string
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		replacements = append(replacements, quotedReference(name), singleQuoted(value))
	}
	return strings.NewReplacer(replacements...).Replace(line)
}

// replaceSlots puts what render returns in place of each slot in the source. It fails if a slot stands
// where no quoting would keep a value as text.
func (l *Line) replaceSlots(source string, render func(index int, where place) (string, error)) (string, error) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(source), "")
	if err != nil {
		return "", fmt.Errorf("the command is not valid shell: %w", err)
	}
	slots := regexp.MustCompile(slotPrefix + `(\d+)_`)

	var out strings.Builder
	copied := 0
	for _, match := range slots.FindAllStringSubmatchIndex(source, -1) {
		start, end := match[0], match[1]
		index, err := strconv.Atoi(source[match[2]:match[3]])
		if err != nil || index >= len(l.values) {
			return "", errors.New(unsafeSlotMessage)
		}
		where := placeOf(file, source, start)
		if where == unsafePlace {
			return "", errors.New(unsafeSlotMessage)
		}

		word, err := render(index, where)
		if err != nil {
			return "", err
		}
		out.WriteString(source[copied:start])
		out.WriteString(word)
		copied = end
	}
	out.WriteString(source[copied:])
	return out.String(), nil
}
