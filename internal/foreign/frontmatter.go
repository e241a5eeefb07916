package foreign

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// header is the YAML between two lines of --- at the top of a Markdown file.
type header map[string]yaml.Node

// splitHeader is lenient, since these files are written for readers that are.
func splitHeader(content string) (h header, body string, err error) {
	parts := regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\z)(.*)`).FindStringSubmatch(content)
	if parts == nil {
		return nil, content, nil
	}
	source := strings.ReplaceAll(parts[1], "\u00a0", " ")
	if yaml.Unmarshal([]byte(source), &h) == nil {
		return h, parts[2], nil
	}
	// Most often a value holds a colon or brackets, and is meant as text.
	pair := regexp.MustCompile(`(?m)^([\w-]+):[ \t]+([^|>\s].*(?:\n[ \t]+\S.*)*)`)
	quoted := pair.ReplaceAllStringFunc(source, func(line string) string {
		if m := pair.FindStringSubmatch(line); yaml.Unmarshal([]byte(line), new(header)) != nil {
			return m[1] + ": " + strconv.Quote(strings.Join(strings.Fields(m[2]), " "))
		}
		return line
	})
	if err := yaml.Unmarshal([]byte(quoted), &h); err != nil {
		return nil, "", fmt.Errorf("its front matter is not valid: %w; put the value in quotes", err)
	}
	return h, parts[2], nil
}

func (h header) text(key string) string {
	if node := h[key]; node.Kind == yaml.SequenceNode { // as in argument-hint: [file]
		return "[" + strings.Join(h.list(key), ", ") + "]"
	}
	return strings.TrimSpace(h[key].Value)
}

// list reads a sequence, or words apart at commas and blanks outside brackets.
func (h header) list(key string) (items []string) {
	for _, item := range h[key].Content {
		items = append(items, item.Value)
	}
	return append(items, regexp.MustCompile(`(?:\([^)]*\)|\{[^}]*\}|[^\s,])+`).FindAllString(h[key].Value, -1)...)
}
