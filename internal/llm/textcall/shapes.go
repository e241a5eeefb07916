package textcall

import (
	"regexp"
	"slices"
	"strings"
)

// This file recognises calls in the shapes that models make up. None of them is ever run: a reply that has one is
// sent back, unless it only quotes it.

// bareCallShapes match part of a call without markup, valid or not. Each captures the name of a tool, and a key
// that must be one of a call or of that tool.
var bareCallShapes = []func() *regexp.Regexp{
	// {"name": "shell", "arguments": ...}, or {"tool": "shell", "command": ...}
	pattern(`\b(?:name|tool|tool_name|function|action)["']?\s*:\s*["'](?P<tool>[\w.-]+)["']\s*,?\s*["']?(?P<key>\w+)`),
	// {"name": "shell", "id": "1", "arguments": {"command": ...}}
	pattern(`"(?:name|tool)"\s*:\s*"(?P<tool>[\w.-]+)"\s*,(?:\s*"\w+"\s*:\s*(?:"[^"]*"|\d+)\s*,)+` +
		`\s*"\w+"\s*:\s*\{\s*"(?P<key>\w+)`),
	// {"arguments": {...}, "name": "shell"}
	pattern(`["'](?P<key>arguments|parameters)["']\s*:\s*\{[^{}]*\}\s*,` +
		`\s*["']name["']\s*:\s*["'](?P<tool>[\w.-]+)["']`),
	// shell(command=...)
	pattern(`(?m)^[ \t]*(?:\[|print\((?:default_api\.)?)?(?P<tool>[\w.-]+)\(\s*(?P<key>\w+)\s*=`),
	// <shell command="...">
	pattern(`<(?P<tool>[\w.-]+)\s+(?P<key>\w+)=["']`),
}

// findBareCall returns where s has a call of an offered tool without known markup, or -1.
func (t toolSet) findBareCall(s string) int {
	if !strings.ContainsAny(s, "{=<") {
		return -1
	}
	for _, compiled := range bareCallShapes {
		shape := compiled()
		for _, match := range shape.FindAllStringSubmatchIndex(s, -1) {
			tool := string(shape.ExpandString(nil, "$tool", s, match))
			key := string(shape.ExpandString(nil, "$key", s, match))
			holdsArguments := slices.Contains(argumentKeys, strings.TrimPrefix(key, "action_"))
			if t.has(tool) && (holdsArguments || t.takes(tool, key)) {
				return len(strings.TrimRight(s[:match[0]], `{["' `))
			}
		}
	}
	return t.findNameWithArgument(s)
}

// linkingWords may stand between a tool's name and its first argument.
var linkingWords = []string{
	"name", "tool_name", "arguments", "parameters", "parameter", "params", "args", "input", "tool_input", "action",
	"json",
}

// findNameWithArgument returns where a tool's name leads straight to one of its arguments, in braces or in tags, or
// -1. That covers shell({"command": ...}), "Action: shell" with its input, and <shell><command>...</command>.
func (t toolSet) findNameWithArgument(s string) int {
	// This many bytes hold all that comes between the two.
	const reach = 120
	closesTags := strings.Contains(s, "</") // A usage line such as "<agent> <prompt>" does not.

	for words := (cursor{text: s}); !words.atEnd(); {
		start := words.at
		name := words.word()
		if name == "" {
			words.at++
			continue
		}
		after := s[words.at:min(len(s), words.at+reach)]
		if t.has(name) && t.leadsToArgument(name, after, closesTags) {
			return start
		}
	}
	return -1
}

// leadsToArgument reports whether the text after a tool's name begins to give it an argument.
func (t toolSet) leadsToArgument(tool, after string, closesTags bool) bool {
	inTags := closesTags && strings.IndexAny(after, `<>"'`) == 0
	inBraces := false

	for c := (cursor{text: after}); ; {
		punctuation := c.takeWhile(`"':=,({<>/` + whitespace)
		inBraces = inBraces || strings.Contains(punctuation, "{")
		word := c.word()
		if c.take(":parameter") { // The word was a namespace.
			continue
		}
		c.takeWhile(`"'`)

		isGiven := inBraces && c.sees(":") || inTags && c.sees(">")
		if isGiven && t.takes(tool, word) {
			return true
		}
		if !slices.Contains(linkingWords, strings.ToLower(word)) {
			return false
		}
	}
}

// seemsMeantAsCall judges what has the shape of a call and names no offered tool. Data often has a name and
// parameters too, so it needs markup, the key "arguments", or a word of some tool's name.
func (t toolSet) seemsMeantAsCall(s string) bool {
	if hasMarker(s) || strings.Contains(s, `"arguments"`) {
		return true
	}
	p := parser{cursor: cursor{text: s}, tools: t}
	p.skipSpace()
	_ = p.bareCalls() // The caller has read it already.
	for _, call := range p.calls {
		for word := range strings.SplitSeq(strings.ToLower(call.Name), "_") {
			for name := range t {
				if slices.Contains(strings.Split(name, "_"), word) {
					return true
				}
			}
		}
	}
	return false
}

// positionalCall matches a reply that is only a call with no names for its arguments, such as shell("ls").
var positionalCall = pattern(`(?s)^\s*\[?([\w.-]+)\(["'].*\)\]?\s*$`)

func (t toolSet) isPositionalCall(reply string) bool {
	if !strings.HasSuffix(strings.TrimRight(reply, "]"+whitespace), ")") {
		return false
	}
	match := positionalCall().FindStringSubmatch(reply)
	return match != nil && t.has(match[1])
}

// isOnlyCalls reports whether some code is whole calls and nothing else, whichever tools they name.
func (t toolSet) isOnlyCalls(code string) bool {
	p := parser{cursor: cursor{text: code}, tools: t}
	p.skipSpace()
	var err error
	if startsWithMarker(p.rest()) {
		_, err = p.markup()
	} else {
		err = p.bareCalls()
	}
	return err == nil && p.atEnd() && len(p.calls) > 0 && !slices.ContainsFunc(p.calls, lacksArguments)
}

func lacksArguments(call Call) bool { return call.Arguments == nil }
