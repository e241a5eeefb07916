package gitrepo

import (
	"bytes"
	"slices"
	"strings"
)

// assign returns a valid config file with a key set to the values, which may be none. The rest of the text stays,
// and so do the lines of the values that remain, with their comments.
func assign(source string, key Key, values []string) string {
	if source != "" && !strings.HasSuffix(source, "\n") {
		source += "\n"
	}
	settings, _ := parseConfig(source)
	old := slices.DeleteFunc(slices.Clone(settings), func(s setting) bool { return s.Key != key })
	section := Key{Section: key.Section, Subsection: key.Subsection}

	var text []byte
	copied := 0
	for i, s := range old {
		text = append(text, source[copied:s.start]...)
		copied = s.end
		switch {
		case len(values) > 0 && s.value == values[0]:
			text = append(text, source[s.start:s.end]...)
			values = values[1:]
		case len(values) >= len(old)-i:
			text = append(text, assignmentLine(key, values[0])...)
			values = values[1:]
		default:
			text = withoutIndent(text)
		}
	}

	// Further lines follow the last old one, or else the last line of the section.
	if len(old) == 0 && len(values) > 0 {
		if end := endOfSection(settings, section); end > 0 {
			text = []byte(source[:end])
			copied = end
		} else {
			text = []byte(source + headerLine(section))
			copied = len(source)
		}
	}
	for _, value := range values {
		text = append(text, "\t"+assignmentLine(key, value)...)
	}
	return withoutEmpty(string(text)+source[copied:], section)
}

// endOfSection returns the offset after the last assignment of a section, or zero if it has none.
func endOfSection(settings []setting, section Key) int {
	for _, s := range slices.Backward(settings) {
		if !s.isHeader() && s.Section == section.Section && s.Subsection == section.Subsection {
			return s.end
		}
	}
	return 0
}

// cut takes an assignment out of a file.
func cut(source string, s setting) string {
	return string(withoutIndent([]byte(source[:s.start]))) + source[s.end:]
}

// withoutIndent takes the text before an assignment that is to go. It ends the line if a header is on it.
func withoutIndent(before []byte) []byte {
	before = bytes.TrimRight(before, " \t")
	if len(before) > 0 && before[len(before)-1] != '\n' {
		before = append(before, '\n')
	}
	return before
}

// withoutEmpty removes the headers of a section that nothing follows, not even a comment.
func withoutEmpty(source string, section Key) string {
	settings, _ := parseConfig(source)
	for _, setting := range slices.Backward(settings) {
		if setting.Key != section {
			continue
		}
		rest := strings.TrimLeft(source[setting.end:], " \t\r\n")
		if rest == "" || rest[0] == '[' {
			source = source[:setting.start] + rest
		}
	}
	return source
}

func headerLine(section Key) string {
	if section.Subsection == "" {
		return "[" + section.Section + "]\n"
	}
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(section.Subsection)
	return "[" + section.Section + ` "` + escaped + "\"]\n"
}

func assignmentLine(key Key, value string) string { return key.Name + " = " + quoteValue(value) + "\n" }

func quoteValue(value string) string {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(value)
	if strings.ContainsAny(value, "#;") || strings.TrimSpace(value) != value {
		return `"` + escaped + `"`
	}
	return escaped
}
