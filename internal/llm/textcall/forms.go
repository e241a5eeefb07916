package textcall

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// form is a way to write a call: a token, and a parser of what follows it.
type form struct {
	opener string
	read   func(*parser) error
}

// forms lists the ways in which model families write calls. Their tokens do not clash, so a reply may mix them.
var forms = []form{
	{opener: "<tool_call>", read: (*parser).hermesOrGLM},
	{opener: qwenTags.opener, read: qwenTags.read},     // Qwen Coder
	{opener: invokeTags.opener, read: invokeTags.read}, // MiniMax, and others
	{opener: dsmlTags.opener, read: dsmlTags.read},     // DeepSeek's newest
	{opener: "<|tool_call_begin|>", read: (*parser).deepSeekOrKimi},
	{opener: "[TOOL_CALLS]", read: (*parser).mistral},
	{opener: "<|python_tag|>", read: (*parser).bareCalls},      // Llama 3
	{opener: "<|python_start|>", read: (*parser).bareCalls},    // Llama 4
	{opener: "<|tool_call_start|>", read: (*parser).bareCalls}, // LFM2
	{opener: "<|start|>assistant", read: (*parser).harmony},    // gpt-oss
	{opener: "<|channel|>", read: (*parser).harmony},
	{opener: "<|tool_call>", read: (*parser).gemma},
}

// wrappers are the tokens that only stand around calls. Any of them may be missing.
var wrappers = []string{
	"</tool_call>",
	"<minimax:tool_call>", "</minimax:tool_call>",
	"<function_calls>", "</function_calls>",
	"<|DSML|tool_calls>", "</|DSML|tool_calls>",
	"<|DSML|function_calls>", "</|DSML|function_calls>",
	"<|tool_calls_begin|>", "<|tool_calls_end|>",
	"<|tool_calls_section_begin|>", "<|tool_calls_section_end|>",
	"<|tool_call_end|>", "<|python_end|>", "<|eom_id|>", "<|call|>", "<tool_call|>",
}

// markerStarts are the characters with which a marker, which is an opener or a wrapper, may begin.
const markerStarts = "<["

// markers yields every opener and wrapper.
func markers(yield func(string) bool) {
	for _, f := range forms {
		if !yield(f.opener) {
			return
		}
	}
	slices.Values(wrappers)(yield)
}

func startsWithMarker(s string) bool {
	for marker := range markers {
		if startsWith(s, marker) {
			return true
		}
	}
	return false
}

// errNoCall says that a marker is followed by nothing like a call, as when a sentence mentions it.
var errNoCall = errors.New("its markup holds no call that can be read")

// parser reads calls, and gathers them.
type parser struct {
	cursor
	tools toolSet
	calls []Call
}

func (p *parser) add(name string, arguments json.RawMessage) {
	p.calls = append(p.calls, Call{Name: bareName(name), Arguments: arguments})
}

// markup reads markers, and what they hold, for as long as one follows another. It returns where the last ends.
func (p *parser) markup() (end int, err error) {
	for {
		end = len(strings.TrimRight(p.text[:p.at], whitespace))
		if slices.ContainsFunc(wrappers, p.take) {
			continue
		}
		next := slices.IndexFunc(forms, func(f form) bool { return p.sees(f.opener) })
		if next < 0 {
			return end, nil
		}
		p.take(forms[next].opener)
		if err := forms[next].read(p); err != nil {
			return p.at, err
		}
	}
}

// bareName drops the namespace in which some templates put every tool.
func bareName(name string) string { return strings.TrimPrefix(name, "functions.") }

// hermesOrGLM reads {"name":N,"arguments":{...}}, or N<arg_key>K</arg_key><arg_value>V</arg_value>.
func (p *parser) hermesOrGLM() error {
	if p.sees("<") {
		return nil // The call is in tags of its own.
	}
	if p.sees("{") || p.sees("[") {
		return p.bareCalls()
	}

	name := p.word()
	switch {
	case p.sees(glmTags.valueOpener), p.sees("</tool_call>"), p.atEnd() && p.tools.has(name):
		return p.glmArguments(name)
	case p.sees("{"):
		return p.jsonArguments(name)
	case p.tools.has(name):
		return p.unexpected("the arguments")
	default:
		return errNoCall
	}
}

// mistral reads N[ARGS]{...}, N{...} or a JSON array of calls.
func (p *parser) mistral() error {
	if p.sees("[") || p.sees("{") {
		return p.jsonCalls()
	}
	name := p.word()
	if p.take("[CALL_ID]") {
		p.word()
	}
	if p.take("[ARGS]") || p.sees("{") || p.tools.has(name) {
		return p.jsonArguments(name)
	}
	return errNoCall
}

// deepSeekOrKimi reads a name, a separator and JSON. Kimi's name is functions.N:0. The oldest DeepSeek has the
// word "function" in its place, and after the separator the name and a code fence.
func (p *parser) deepSeekOrKimi() error {
	name := p.word()
	if p.take(":") {
		p.word()
	}
	if !p.take("<|tool_sep|>") && !p.take("<|tool_call_argument_begin|>") && !p.tools.has(name) {
		return errNoCall
	}
	if name == "function" && !p.sees("{") {
		name = p.word()
	}

	fenced := p.take("```json") || p.take("```")
	err := p.jsonArguments(name)
	if fenced {
		p.take("```")
	}
	return err
}

// harmony reads one message of gpt-oss: a header, <|message|> and a body. It is a call if the header names a
// recipient, before or after the channel. Reasoning is passed over, and the body of any other is prose.
func (p *parser) harmony() error {
	var recipient string
	reasoning := false
	for !p.take("<|message|>") {
		if p.take("<|channel|>") || p.take("<|constrain|>") {
			continue
		}
		if p.take("to=") {
			recipient = p.word()
			continue
		}
		switch p.word() {
		case "analysis":
			reasoning = true
		case "commentary", "final", "json", "code":
		default:
			if recipient == "" {
				return errNoCall
			}
			return p.unexpected("<|message|>")
		}
	}

	switch {
	case recipient != "":
		return p.jsonArguments(recipient)
	case reasoning:
		_, err := p.takeUntil("<|end|>")
		return err
	default:
		return nil
	}
}

// gemma reads call:N{K:<|"|>V<|"|>,K2:2}.
func (p *parser) gemma() error {
	if !p.take("call:") {
		return errNoCall
	}
	name := p.word()
	if err := p.expect("{"); err != nil {
		return err
	}
	arguments, err := p.members(":", "}", 1)
	if err != nil {
		return err
	}
	p.add(name, arguments)
	return nil
}

// bareCalls reads calls that need no markup: JSON, or a Python list.
func (p *parser) bareCalls() error {
	ahead := p.cursor
	bracketed := ahead.take("[")
	if ahead.sees("{") {
		return p.jsonCalls()
	}
	if ahead.word() == "" || !ahead.sees("(") {
		return errNoCall
	}
	if !bracketed {
		return p.pythonCall()
	}
	p.take("[")
	return p.list("]", p.pythonCall)
}

// pythonCall reads N(K='V', ...).
func (p *parser) pythonCall() error {
	name := p.word()
	if err := p.expect("("); err != nil {
		return err
	}
	arguments, err := p.members("=", ")", 1)
	if err != nil {
		return err
	}
	p.add(name, arguments)
	return nil
}
