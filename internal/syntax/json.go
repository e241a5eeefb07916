package syntax

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/bamboo/bamboo/internal/text"
)

// namesWithComments are patterns for the files whose readers take comments and trailing commas.
var namesWithComments = []string{
	"*.jsonc", "tsconfig*.json", "jsconfig*.json", "*devcontainer*.json", ".eslintrc.json", ".babelrc.json",
	".oxlintrc.json", "tslint.json", "typedoc.json", "api-extractor*.json", "deno.json", "turbo.json", "rush.json",
	"nx.json", "cspell.json", "pyrightconfig.json", "appsettings*.json", "launchsettings.json",
	"language-configuration.json", "*-color-theme.json", "keybindings.json",
}

// foldersWithComments hold only such files.
var foldersWithComments = []string{".vscode", ".devcontainer", ".zed", "zed"}

func brokenJSON(path, before, after string) *Fault {
	if text.TooDeep([]byte(before)) || text.TooDeep([]byte(after)) {
		return nil
	}
	if json.Valid([]byte(after)) {
		return nil
	}

	// A file shows its dialect by what it held, and a new one by what it is given.
	isNew := isBlank(before)
	sample := before
	if isNew {
		sample = after
	}
	if isJSONLines(sample) {
		return nil
	}
	parse := parseJSON
	if takesComments(path) || usesExtensions(path, sample, isNew) {
		parse = parseJSONWithComments
	}

	if parse(after) == nil || isTemplate(before, after, parse(before) == nil) {
		return nil
	}
	if !isNew && parse(before) != nil && parse(fillPlaceholders(before)) != nil {
		return nil
	}
	return parse(fillPlaceholders(after))
}

func takesComments(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	for _, pattern := range namesWithComments {
		if matches, _ := filepath.Match(pattern, name); matches {
			return true
		}
	}
	return slices.Contains(foldersWithComments, filepath.Base(filepath.Dir(path)))
}

// usesExtensions reports whether a file has comments or trailing commas on purpose. In a new file only a comment
// shows that, since a trailing comma is the commonest slip.
func usesExtensions(path, source string, isNew bool) bool {
	if filepath.Base(path) == "package.json" || json.Valid([]byte(source)) {
		return false
	}
	if parseJSONWithComments(source) != nil {
		return false
	}
	return !isNew || hasComment(source)
}

// hasComment takes JSON that parses once comments are allowed, in which no slash outside a string is anything else.
func hasComment(source string) bool {
	inString := false
	for at := 0; at < len(source); at++ {
		switch c := source[at]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			at++
		case !inString && c == '/':
			return true
		}
	}
	return false
}

// isJSONLines reports whether a file has several lines, each of which is a value.
func isJSONLines(source string) bool {
	values := 0
	for line := range strings.Lines(source) {
		if isBlank(line) {
			continue
		}
		if !json.Valid([]byte(line)) {
			return false
		}
		values++
	}
	return values > 1
}

func parseJSON(source string) *Fault {
	var value json.RawMessage
	err := json.Unmarshal([]byte(source), &value)
	fault, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return nil
	}
	return &Fault{Language: "JSON", Line: lineAt(source, int(fault.Offset)-1), Problem: fault.Error()}
}

func parseJSONWithComments(source string) *Fault {
	// The library wants a last comment to end in a line break, and a file of comments alone to have a value.
	_, err := hujson.Parse([]byte(source + "\n"))
	if err == nil {
		return nil
	}
	if _, err := hujson.Parse([]byte(source + "\nnull")); err == nil {
		return nil
	}

	fault := &Fault{Language: "JSON", Line: 1, Problem: err.Error()}
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d,", &fault.Line); scanErr == nil {
		fault.Problem = errors.Unwrap(err).Error()
	}
	fault.Line = min(fault.Line, lineAt(source, len(source)))
	return fault
}
