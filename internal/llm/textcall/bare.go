package textcall

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// readBare settles a reply that is nothing but JSON, or nothing but a Python list of calls.
func readBare(reply string, tools toolSet, setting Setting) (reading Reading, settled bool) {
	p := parser{cursor: cursor{text: reply}, tools: tools}
	if !p.sees("{") && !p.sees("[") {
		return Reading{}, false
	}
	isJSON := json.Valid([]byte(reply))
	if isJSON && setting.formatIsACall() {
		return Reading{}, true
	}

	err := p.bareCalls()
	p.take("</tool_call>") // A server may have swallowed the opening tag.
	lacksArguments := slices.ContainsFunc(p.calls, func(call Call) bool { return call.Arguments == nil })
	areCalls := err == nil && p.atEnd() && !lacksArguments
	unknown := tools.check(p.calls)

	switch {
	case areCalls && unknown == nil:
		return Reading{Calls: p.calls}, true
	case areCalls && (setting.asksForData() || setting.asksAboutCalls()):
		return Reading{}, true
	case areCalls:
		return Reading{Problem: unknown}, true
	case isJSON && (setting.Format != nil || isData(reply) || tools.findBareCall(reply) < 0):
		return Reading{}, true
	case isJSON:
		return Reading{Problem: errNotACall}, true
	case err != nil && tools.findBareCall(reply[:p.at]) >= 0:
		return Reading{Problem: err}, true
	default:
		return Reading{}, false
	}
}

// isData reports whether s is valid JSON that does not begin as a call does, whatever lies deeper in it.
func isData(s string) bool {
	if !json.Valid([]byte(s)) {
		return false
	}
	first := cursor{text: s}
	first.take("[")
	value, _ := first.json()
	object := decodeObject(value)

	keysOfCalls := slices.Concat(nameKeys, []string{"action", "function_call", "tool_call", "tool_calls"})
	return !slices.ContainsFunc(keysOfCalls, func(key string) bool { return object[key] != nil })
}

// bareCallShapes match part of a call without markup, valid or not. Each captures the name of a tool, and a key
// that must be one of a call or of that tool.
var bareCallShapes = []func() *regexp.Regexp{
	// {"name": "shell", "arguments": ...}, or {"tool": "shell", "command": ...}
	pattern(`\b(?:name|tool|tool_name|function|action)["']?\s*:\s*["'](?P<tool>[\w.-]+)["']\s*,?\s*["']?(?P<key>\w+)`),
	// {"arguments": {...}, "name": "shell"}
	pattern(`["'](?P<key>arguments|parameters)["']\s*:\s*\{[^{}]*\}\s*,\s*["']name["']\s*:\s*["'](?P<tool>[\w.-]+)["']`),
	// shell(command=...)
	pattern(`(?m)^[ \t]*\[?(?P<tool>[\w.-]+)\(\s*(?P<key>\w+)\s*=`),
}

// findBareCall returns where s has a call of an offered tool without markup, or -1.
func (t toolSet) findBareCall(s string) int {
	if !strings.ContainsAny(s, "{=") {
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
	return -1
}
