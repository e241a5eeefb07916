package toolchain

import (
	"os"
	"strings"
)

// format is the syntax of a settings file.
type format interface {
	// lookup returns the value of a setting, or nothing. A dot in the name leads into a section.
	lookup(text, name string) string
	// strip returns the text without credentials, and without comments, where old ones are often left.
	// It takes out the tool's proxy too, if asked.
	strip(text string, dropProxy bool) (string, error)
}

// lineFormat has a setting on each line, as in an .npmrc.
type lineFormat struct {
	// separators holds the characters that can end a name.
	separators string
	// onlyAssignments is true if a line without a separator is no setting.
	onlyAssignments bool
}

func (f lineFormat) lookup(text, name string) string {
	var found string
	for line := range strings.Lines(text) {
		if lineName, value := f.split(line); strings.ReplaceAll(lineName, "_", "-") == name {
			found = unquote(value)
		}
	}
	return found
}

func (f lineFormat) strip(text string, dropProxy bool) (string, error) {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if isComment(line, "#;") || f.onlyAssignments && !strings.ContainsAny(line, f.separators) {
			continue
		}
		line = withoutTrailingComment(line)
		name, value := f.split(line)
		// npm puts a scope or a registry's address before the name, with a colon.
		name = name[strings.LastIndexByte(name, ':')+1:]

		isMalformed := value == "" && holdsCredentials(withoutLogins(line))
		if isMalformed || isCredential(name, value) || dropProxy && isProxySetting(name) {
			continue
		}
		nameEnd := max(0, strings.IndexAny(line, f.separators))
		kept.WriteString(cleanLine(line, nameEnd))
	}
	return kept.String(), nil
}

// cleanLine cleans all of a line but the name, which ends at the index. The line may also be a URL alone, which
// continues a list.
func cleanLine(line string, nameEnd int) string {
	return withoutLogins(line[:nameEnd] + cleanValue(line[nameEnd:]))
}

func (f lineFormat) split(line string) (name, value string) {
	line = strings.TrimSpace(line)
	end := strings.IndexAny(line, f.separators)
	if end < 0 {
		return line, ""
	}
	name = strings.TrimPrefix(unquote(line[:end]), "--")
	return name, strings.TrimLeft(line[end:], f.separators+" \t")
}

func isComment(line, markers string) bool {
	line = strings.TrimSpace(line)
	return line != "" && strings.ContainsRune(markers, rune(line[0]))
}

// withoutTrailingComment cuts a comment off a line if it holds a credential. Any other may be part of the value.
func withoutTrailingComment(line string) string {
	for _, marker := range []string{" #", " ;"} {
		if setting, comment, ok := strings.Cut(line, marker); ok && holdsCredentials(comment) {
			line = setting + "\n"
		}
	}
	return line
}

func unquote(value string) string { return strings.Trim(value, " \t\"'") }

// propertiesFormat is that of gradle.properties.
type propertiesFormat struct{}

const propertySeparators = "=: \t"

func (propertiesFormat) lookup(text, name string) string {
	return lineFormat{separators: propertySeparators}.lookup(text, name)
}

// strip keeps the name of a credential, since a build script fails on a property that is not there, even for a task
// that has no use for it.
func (propertiesFormat) strip(text string, dropProxy bool) (string, error) {
	var kept strings.Builder
	for _, line := range propertyLines(text) {
		name, value := lineFormat{separators: propertySeparators}.split(line)
		isProxy := strings.HasPrefix(name, "systemProp.") && strings.Contains(strings.ToLower(name), "proxy")
		switch {
		case isProxy && dropProxy:
		case !isCredentialName(name) || value == "true" || value == "false":
			kept.WriteString(cleanLine(line, min(len(name), len(line))) + "\n")
		case os.Getenv("ORG_GRADLE_PROJECT_"+name) == "": // The file would beat that variable.
			kept.WriteString(name + "=" + placeholder + "\n")
		}
	}
	return kept.String(), nil
}

// propertyLines returns a line for each property. A backslash at the end of a line joins the next one to it.
func propertyLines(text string) []string {
	var lines []string
	var pending strings.Builder
	for line := range strings.SplitSeq(text+"\n", "\n") {
		if pending.Len() == 0 && isComment(line, "#!") {
			continue
		}
		line = strings.TrimLeft(line, " \t")
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			pending.WriteString(line[:len(line)-1])
			continue
		}
		pending.WriteString(line)
		if pending.Len() > 0 {
			lines = append(lines, pending.String())
		}
		pending.Reset()
	}
	return lines
}
