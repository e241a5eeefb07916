package foreign

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	// frontMatterPattern matches a whole file. Its groups are the front matter and the body.
	frontMatterPattern = `(?s)\A\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\z)(.*)`
	// keyValuePattern matches a top-level key and its value, which may go on over indented lines. It passes over a
	// block that starts with | or >.
	keyValuePattern = `(?m)^([\w-]+):[ \t]+([^|>\s].*(?:\n[ \t]+\S.*)*)`
	// listItemPattern matches up to a comma or blank that is outside parentheses and braces.
	listItemPattern = `(?:\([^)]*\)|\{[^}]*\}|[^\s,])+`
)

// maxFrontMatter bounds the time of the YAML library, which compares each key with every other.
const maxFrontMatter = 50_000

// frontMatter is the YAML between two lines of --- at the top of a Markdown file.
type frontMatter map[string]yaml.Node

// splitFrontMatter returns a file's front matter, which is nil if it has none, and its body. It is lenient, since
// these files are written for readers that are.
func splitFrontMatter(content string) (frontMatter, string, error) {
	match := regexp.MustCompile(frontMatterPattern).FindStringSubmatch(content)
	if match == nil {
		return nil, content, nil
	}
	source := strings.ReplaceAll(match[1], "\u00a0", " ")
	body := match[2]
	if len(source) > maxFrontMatter {
		return nil, "", fmt.Errorf("its front matter is over the limit of %s; move the text below it",
			text.Size(maxFrontMatter))
	}

	var header frontMatter
	if err := yaml.Unmarshal([]byte(source), &header); err == nil {
		return header, body, nil
	}
	if err := yaml.Unmarshal([]byte(quoteInvalidValues(source)), &header); err != nil {
		return nil, "", fmt.Errorf("its front matter is not valid: %w; put the value in quotes", err)
	}
	return header, body, nil
}

// quoteInvalidValues makes a string of each value that is not valid YAML. Most often it holds a colon or brackets,
// and is meant as text.
func quoteInvalidValues(source string) string {
	keyValue := regexp.MustCompile(keyValuePattern)
	return keyValue.ReplaceAllStringFunc(source, func(entry string) string {
		if err := yaml.Unmarshal([]byte(entry), new(frontMatter)); err == nil {
			return entry
		}
		match := keyValue.FindStringSubmatch(entry)
		key := match[1]
		value := strings.Join(strings.Fields(match[2]), " ")
		return key + ": " + strconv.Quote(value)
	})
}

// text reads a string. What YAML takes for a sequence, as in "argument-hint: [file]", is spelt out again.
func (f frontMatter) text(key string) string {
	node := f[key]
	if node.Kind == yaml.SequenceNode {
		return "[" + strings.Join(f.list(key), ", ") + "]"
	}
	return strings.TrimSpace(node.Value)
}

// list reads a sequence, or a string of items with commas or blanks between them.
func (f frontMatter) list(key string) []string {
	node := f[key]
	if node.Value != "" && !f.isNull(key) {
		return regexp.MustCompile(listItemPattern).FindAllString(node.Value, -1)
	}

	var items []string
	for _, item := range node.Content {
		items = append(items, item.Value)
	}
	return items
}

func (f frontMatter) isNull(key string) bool {
	return f[key].Tag == "!!null"
}
