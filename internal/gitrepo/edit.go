package gitrepo

import (
	"slices"
	"strings"
)

// assign returns a valid config file with a key set to the values, which may be none. The rest of the text stays.
func assign(source string, key Key, values []string) string {
	if source != "" && !strings.HasSuffix(source, "\n") {
		source += "\n"
	}
	settings, _ := parseConfig(source)
	section := Key{Section: key.Section, Subsection: key.Subsection}

	// The new lines follow the last old one, or else the last line of the section.
	anchor := lastIndex(settings, func(s setting) bool { return s.Key == key })
	if anchor < 0 {
		anchor = lastIndex(settings, func(s setting) bool {
			return !s.isHeader() && s.Section == key.Section && s.Subsection == key.Subsection
		})
	}
	var lines strings.Builder
	for _, value := range values {
		lines.WriteString("\t" + key.Name + " = " + quoteValue(value) + "\n")
	}
	switch {
	case anchor >= 0:
		end := settings[anchor].end
		source = source[:end] + lines.String() + source[end:]
	case len(values) > 0:
		source += headerLine(section) + lines.String()
	}

	for _, setting := range slices.Backward(settings) {
		if setting.Key == key {
			source = cut(source, setting)
		}
	}
	return withoutEmpty(source, section)
}

func lastIndex(settings []setting, matches func(setting) bool) int {
	for i, setting := range slices.Backward(settings) {
		if matches(setting) {
			return i
		}
	}
	return -1
}

// cut takes an assignment out of a file. It leaves the line break if a header is on the same line.
func cut(source string, s setting) string {
	before := strings.TrimRight(source[:s.start], " \t")
	if before != "" && !strings.HasSuffix(before, "\n") {
		before += "\n"
	}
	return before + source[s.end:]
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

func quoteValue(value string) string {
	escaped := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\t", `\t`).Replace(value)
	if strings.ContainsAny(value, "#;") || strings.TrimSpace(value) != value {
		return `"` + escaped + `"`
	}
	return escaped
}
