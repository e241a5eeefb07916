package profile

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/text"
)

const noBreakSpace = "\u00a0"

// layer is one source of settings. Applying it to a profile overwrites what it names and leaves
// the rest, which is all there is to layering.
type layer struct {
	name string     // the file, flag or variable, for errors
	root *yaml.Node // nil if the file is empty
	dir  string     // where the paths in `extends` start
	base string     // the project that it belongs to, if any

	// checkOnly is true of a layer that is only being checked, whose variables need not be set.
	checkOnly bool
	// extendsLists makes every list extend the one before, as a repeatable flag does.
	extendsLists bool
}

// parseLayer parses a file, which may hold one YAML document besides any empty ones.
func parseLayer(name string, data []byte) (*layer, error) {
	source, err := normalise(name, data)
	if err != nil {
		return nil, err
	}

	parsed := &layer{name: name}
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return parsed, nil
		}
		if err != nil {
			return nil, syntaxError(name, source, err)
		}

		root := document.Content[0]
		if isNull(root) {
			continue
		}
		if parsed.root != nil {
			return nil, fmt.Errorf("%s:%d: a second YAML document starts here; remove the --- line",
				name, document.Line)
		}
		if err := parsed.checkExtent(root); err != nil {
			return nil, err
		}
		parsed.root = root
	}
}

// normalise undoes what editors and web pages do to a file: byte order marks, UTF-16, CRLF, and
// no-break spaces where YAML needs plain ones.
func normalise(name string, data []byte) (string, error) {
	source, _, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w; name a YAML file", name, err)
	}

	lines := strings.Split(text.LF(source), "\n")
	for i, line := range lines {
		if !utf8.ValidString(line) {
			return "", fmt.Errorf("%s:%d: not UTF-8; save the file as UTF-8", name, i+1)
		}
		lines[i] = withPlainSpaces(line)
	}
	return strings.Join(lines, "\n"), nil
}

// withPlainSpaces replaces the no-break spaces in a line's indentation, and those after a colon or a dash.
func withPlainSpaces(line string) string {
	content := strings.TrimLeft(line, " "+noBreakSpace)
	indentation := strings.TrimSuffix(line, content)

	indentation = strings.ReplaceAll(indentation, noBreakSpace, " ")
	content = strings.ReplaceAll(content, ":"+noBreakSpace, ": ")
	content = strings.ReplaceAll(content, "-"+noBreakSpace, "- ")
	return indentation + content
}

// syntaxError rewrites an error of the YAML library to start with file:line, and adds the likely fix.
func syntaxError(name, source string, err error) error {
	place := name
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	var line int
	if _, err := fmt.Sscanf(problem, "line %d:", &line); err == nil {
		place += ":" + strconv.Itoa(line)
		_, problem, _ = strings.Cut(problem, ": ")
	}

	fix := "check the indentation, and quote values that hold : # * [ or {"
	if strings.HasPrefix(source, "\t") || strings.Contains(source, "\n\t") {
		fix = "indent with spaces, not tabs"
	}
	return fmt.Errorf("%s: not valid YAML: %s; %s", place, problem, fix)
}

// place says where a node was written: file:line, or the name of a flag or variable.
func (l *layer) place(node *yaml.Node) string {
	if node.Line == 0 {
		return l.name
	}
	return l.name + ":" + strconv.Itoa(node.Line)
}

// errorAt puts the place of a node and its dotted key before an error.
func (l *layer) errorAt(node *yaml.Node, key string, err error) error {
	// The name of a flag or variable already says which setting is meant.
	isOverride := node.Line == 0
	if key == "" || isOverride {
		return fmt.Errorf("%s: %w", l.place(node), err)
	}
	return fmt.Errorf("%s: %s: %w", l.place(node), key, err)
}

func isNull(node *yaml.Node) bool {
	return node.Tag == "!!null"
}
