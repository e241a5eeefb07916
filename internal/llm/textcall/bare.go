package textcall

import (
	"encoding/json"
	"slices"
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
	areCalls := err == nil && p.atEnd() && !slices.ContainsFunc(p.calls, lacksArguments)
	knowsOtherName := setting.KnowsOtherName
	if areCalls && (setting.Format != nil || setting.asksForData() || setting.asksAboutCalls()) {
		knowsOtherName = nil // Data may well have a name such as "list".
	}
	unknown := tools.check(p.calls, knowsOtherName)

	switch {
	case areCalls && unknown == nil && setting.isEcho(reply):
		return Reading{Problem: errEcho}, true
	case areCalls && unknown == nil:
		return Reading{Calls: p.calls}, true
	case areCalls && (setting.asksForData() || setting.asksAboutCalls() || !tools.seemsMeantAsCall(reply)):
		return Reading{}, true
	case areCalls:
		return Reading{Problem: unknown}, true
	case isJSON && (setting.Format != nil || tools.isData(reply) || tools.findBareCall(reply) < 0):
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
func (t toolSet) isData(s string) bool {
	if !json.Valid([]byte(s)) {
		return false
	}
	first := cursor{text: s}
	first.take("[")
	value, _ := first.json()
	object := decodeObject(value)
	for key := range object {
		if len(object) == 1 && t.has(key) {
			return false
		}
	}

	wrapping := []string{"action", "recipient_name", "function_call", "tool_call", "tool_calls"}
	keysOfCalls := slices.Concat(nameKeys, wrapping)
	return !slices.ContainsFunc(keysOfCalls, func(key string) bool { return object[key] != nil })
}
