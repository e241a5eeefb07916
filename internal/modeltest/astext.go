package modeltest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// TextForm is a way in which some family of models writes its calls, which reaches a client as text when
// the server does not parse it.
type TextForm string

// TextForms lists them all.
func TextForms() []TextForm { return slices.Sorted(maps.Keys(textForms)) }

// StandsAlone reports whether the form has no markup, so that it is a call only in a reply with no other text.
func (f TextForm) StandsAlone() bool { return f == "json" || f == "pythonic" }

// Write returns the calls as text. A form that holds JSON takes their arguments as they are, valid or not.
func (f TextForm) Write(calls []Call) string {
	form, known := textForms[f]
	if !known {
		panic(fmt.Sprintf("modeltest: there is no text form %q; use one of %q", f, TextForms()))
	}
	var written []string
	for _, call := range calls {
		if call.Args == "" {
			call.Args = "{}"
		}
		written = append(written, form.call(call))
	}
	return form.before + strings.Join(written, form.between) + form.after
}

// textForm writes each call, and says what stands around them.
type textForm struct {
	before  string
	call    func(Call) string
	between string
	after   string
}

var textForms = map[TextForm]textForm{
	"hermes": {
		call:    withJSON("<tool_call>\n{\"name\": %q, \"arguments\": %s}\n</tool_call>"),
		between: "\n",
	},
	"qwen-coder": {
		call:    withTags("<tool_call>\n<function=%s>\n%s</function>\n</tool_call>", qwenParameter),
		between: "\n",
	},
	"function": {
		call:    withTags("<function=%s>\n%s</function>", qwenParameter),
		between: "\n",
	},
	"glm": {
		call:    withTags("<tool_call>%s\n%s</tool_call>", glmParameter),
		between: "\n",
	},
	"mistral":       {call: withJSON("[TOOL_CALLS]%s[ARGS]%s")},
	"mistral-short": {call: withJSON("[TOOL_CALLS]%s%s")},
	"mistral-array": {
		before:  "[TOOL_CALLS] [",
		call:    withJSON(`{"name": %q, "arguments": %s}`),
		between: ", ",
		after:   "]",
	},
	"llama": {
		before:  "<|python_tag|>",
		call:    withJSON(`{"name": %q, "parameters": %s}`),
		between: "; ",
	},
	"json":     {call: withJSON(`{"name": %q, "arguments": %s}`), between: "\n"},
	"pythonic": {before: "[", call: pythonCall, between: ", ", after: "]"},
	"lfm2":     {before: "<|tool_call_start|>[", call: pythonCall, between: ", ", after: "]<|tool_call_end|>"},
	"deepseek": {
		before: "<｜tool▁calls▁begin｜>",
		call:   withJSON("<｜tool▁call▁begin｜>%s<｜tool▁sep｜>%s<｜tool▁call▁end｜>"),
		after:  "<｜tool▁calls▁end｜>",
	},
	"deepseek-fenced": {
		before:  "<｜tool▁calls▁begin｜>",
		call:    withJSON("<｜tool▁call▁begin｜>function<｜tool▁sep｜>%s\n```json\n%s\n```<｜tool▁call▁end｜>"),
		between: "\n",
		after:   "<｜tool▁calls▁end｜>",
	},
	"dsml":       dsml("｜DSML｜"),
	"dsml-ascii": dsml("|DSML|"),
	"kimi": {
		before: "<|tool_calls_section_begin|>",
		call:   withJSON("<|tool_call_begin|>functions.%s:0<|tool_call_argument_begin|>%s<|tool_call_end|>"),
		after:  "<|tool_calls_section_end|>",
	},
	"minimax": {before: "<minimax:tool_call>\n", call: invoke, after: "</minimax:tool_call>"},
	"invoke":  {before: "<function_calls>\n", call: invoke, after: "</function_calls>"},
	"gpt-oss": {
		call:    withJSON("<|channel|>commentary to=functions.%s <|constrain|>json<|message|>%s<|call|>"),
		between: "<|start|>assistant",
	},
	"gemma": {call: gemmaCall},
}

var invoke = withTags("<invoke name=%q>\n%s</invoke>\n", func(a argument) string {
	return fmt.Sprintf("<parameter name=%q>%s</parameter>\n", a.key, a.bare())
})

func qwenParameter(a argument) string {
	return fmt.Sprintf("<parameter=%s>\n%s\n</parameter>\n", a.key, a.bare())
}

func glmParameter(a argument) string {
	return fmt.Sprintf("<arg_key>%s</arg_key>\n<arg_value>%s</arg_value>\n", a.key, a.bare())
}

func dsml(prefix string) textForm {
	parameter := func(a argument) string {
		_, isString := a.value.(string)
		return fmt.Sprintf("<%[1]sparameter name=%[2]q string=\"%[3]t\">%[4]s</%[1]sparameter>\n",
			prefix, a.key, isString, a.bare())
	}
	return textForm{
		before: "<" + prefix + "tool_calls>\n",
		call:   withTags("<"+prefix+"invoke name=%q>\n%s</"+prefix+"invoke>\n", parameter),
		after:  "</" + prefix + "tool_calls>",
	}
}

// withJSON writes a call from a format that takes its name and its arguments.
func withJSON(format string) func(Call) string {
	return func(call Call) string { return fmt.Sprintf(format, call.Name, call.Args) }
}

// withTags writes a call from a format that takes its name and the tags of all its arguments.
func withTags(format string, tag func(argument) string) func(Call) string {
	return func(call Call) string {
		var tags strings.Builder
		for _, a := range sortedArguments(decodeArguments(call)) {
			tags.WriteString(tag(a))
		}
		return fmt.Sprintf(format, call.Name, tags.String())
	}
}

// argument is a key and its decoded value.
type argument struct {
	key   string
	value any
}

// bare returns a string as it is, and any other value as JSON.
func (a argument) bare() string {
	if text, isString := a.value.(string); isString {
		return text
	}
	data, _ := json.Marshal(a.value) // it was decoded from JSON
	return string(data)
}

func decodeArguments(call Call) map[string]any {
	decoder := json.NewDecoder(strings.NewReader(call.Args))
	decoder.UseNumber()
	var object map[string]any
	if err := decoder.Decode(&object); err != nil {
		panic(fmt.Sprintf("modeltest: this text form needs valid arguments, and got %s: %v", call.Args, err))
	}
	return object
}

func sortedArguments(object map[string]any) []argument {
	var arguments []argument
	for _, key := range slices.Sorted(maps.Keys(object)) {
		arguments = append(arguments, argument{key: key, value: object[key]})
	}
	return arguments
}

// notation is a way to write values that differs from JSON only in its strings, keys and constants.
type notation struct {
	text           func(string) string
	key            func(string) string
	yes, no, empty string
}

var python = notation{text: pythonString, key: pythonString, yes: "True", no: "False", empty: "None"}

var gemma = notation{
	text:  func(s string) string { return `<|"|>` + s + `<|"|>` },
	key:   func(s string) string { return s },
	yes:   "true",
	no:    "false",
	empty: "null",
}

func pythonString(s string) string {
	escapes := strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "\t", `\t`)
	return "'" + escapes.Replace(s) + "'"
}

func pythonCall(call Call) string {
	var written []string
	for _, a := range sortedArguments(decodeArguments(call)) {
		written = append(written, a.key+"="+python.write(a.value))
	}
	return call.Name + "(" + strings.Join(written, ", ") + ")"
}

func gemmaCall(call Call) string {
	return "<|tool_call>call:" + call.Name + gemma.write(decodeArguments(call)) + "<tool_call|>"
}

func (n notation) write(value any) string {
	var items []string
	switch value := value.(type) {
	case nil:
		return n.empty
	case bool:
		if value {
			return n.yes
		}
		return n.no
	case string:
		return n.text(value)
	case []any:
		for _, item := range value {
			items = append(items, n.write(item))
		}
		return "[" + strings.Join(items, ",") + "]"
	case map[string]any:
		for _, a := range sortedArguments(value) {
			items = append(items, n.key(a.key)+":"+n.write(a.value))
		}
		return "{" + strings.Join(items, ",") + "}"
	default:
		return fmt.Sprint(value)
	}
}

// withCallsAsText moves the turn's calls into its text, if it names a form for them.
func (t Turn) withCallsAsText() Turn {
	if t.AsText == "" || len(t.Calls) == 0 {
		return t
	}
	if t.Text != "" {
		t.Text += "\n"
	}
	t.Text += t.AsText.Write(t.Calls)
	t.Calls = nil
	return t
}
