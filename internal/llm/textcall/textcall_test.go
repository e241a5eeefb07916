package textcall

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
)

var offered = []llm.ToolSpec{
	{Name: "shell", Schema: json.RawMessage(`{"properties": {
		"command": {"type": "string"}, "timeout": {"type": "integer"}, "background": {"type": "boolean"}}}`)},
	{Name: "mcp__db__put", Schema: json.RawMessage(`{"properties": {
		"text": {"type": "string"}, "number": {"type": "number"}, "flag": {"type": "boolean"},
		"list": {"type": "array"}, "object": {"type": "object"}, "anything": true,
		"optional": {"anyOf": [{"type": "string"}, {"type": "null"}]}, "choice": {"enum": ["1", "2"]}}}`)},
}

const (
	lsJSON   = `{"name": "shell", "arguments": {"command": "ls"}}`
	lsHermes = "<tool_call>" + lsJSON + "</tool_call>"
	ls       = `shell{"command":"ls"}`
)

func fenced(language, code string) string { return "```" + language + "\n" + code + "\n```" }

func describe(calls []Call) string {
	var described []string
	for _, call := range calls {
		described = append(described, call.Name+string(llm.NewCall("", "", string(call.Arguments)).Input))
	}
	return strings.Join(described, " ")
}

// These are the ways in which real replies depart from the plain forms, which TestRoundTrip covers.
func TestCalls(t *testing.T) {
	tests := map[string]struct{ reply, calls, prose string }{
		"words around":          {reply: "First.\n" + lsHermes + "\nThen.", prose: "First.\n\nThen."},
		"words on its line":     {reply: "Sure. " + lsHermes + " One moment.", prose: "Sure.\n\nOne moment."},
		"announced in sentence": {reply: "I'll run " + lsHermes + " now.", prose: "I'll run\n\nnow."},
		"after a false cue":     {reply: "Let me see how it looks:" + lsHermes, prose: "Let me see how it looks:"},
		"words between":         {reply: lsHermes + "and\n" + lsHermes, calls: ls + " " + ls, prose: "and"},
		"after code":            {reply: fenced("go", "a") + "\n" + lsHermes, prose: fenced("go", "a")},
		"after a mention":       {reply: "It has <tool_call> tags." + lsHermes, prose: "It has <tool_call> tags."},
		"after a lone backtick": {reply: "a ` b\n" + lsHermes, prose: "a ` b"},
		"no closing tag":        {reply: "<tool_call>\n" + lsJSON},
		"no closing tags":       {reply: "<tool_call>" + lsJSON + "<tool_call>" + lsJSON, calls: ls + " " + ls},
		"no opening tag":        {reply: lsJSON + "\n</tool_call>"},
		"no </function>":        {reply: "<tool_call><function=shell><parameter=command>ls</parameter></tool_call>"},
		"no </invoke>":          {reply: `<invoke name="shell"><parameter name="command">ls</parameter>`},
		"GLM, not closed":       {reply: "<tool_call>shell<arg_key>command</arg_key><arg_value>ls</arg_value>"},
		"no arguments":          {reply: `<tool_call>{"name":"shell"}</tool_call>`, calls: "shell{}"},
		"encoded twice":         {reply: `{"name":"shell","arguments":"{\"command\":\"ls\"}"}`},
		"arguments first":       {reply: `{"arguments":{"command":"ls"},"name":"functions.shell"}`},
		"wrapped":               {reply: `[{"id":"1","type":"function","function":` + lsJSON + `}]`},
		"JSON in <function>":    {reply: `<function=shell>{"command":"ls"}</function>`},
		"Mistral with an id":    {reply: `[TOOL_CALLS]shell[CALL_ID]a1b2[ARGS]{"command":"ls"}`},
		"DeepSeek in ASCII":     {reply: `<|tool▁calls▁begin|><|tool_call_begin|>shell<|tool▁sep|>{"command":"ls"}`},
		"gpt-oss after thought": {reply: `<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant ` +
			`to=functions.shell<|channel|>commentary json<|message|>{"command":"ls"}`},
		"lines end in CRLF":    {reply: "<function=shell>\r\n<parameter=command>\r\nls\r\n</parameter>\r\n</function>"},
		"thought not closed":   {reply: "<think>I should look.\n" + lsHermes},
		"thought closed after": {reply: "<think>I should look.\n" + lsHermes + "</think>\n"},
		"drafted in thought":   {reply: "<think>" + lsHermes + "</think>" + lsHermes},
		"a value that holds a call": {
			reply: "<function=shell><parameter=command>\n<function=a><parameter=b>c</parameter></function>\n\n" +
				"</parameter></function>",
			calls: `shell{"command":"<function=a><parameter=b>c</parameter></function>\n"}`,
		},
		"a value that holds a closing tag": {
			reply: `<invoke name="shell"><parameter name="command">grep '</parameter>' &amp;</parameter></invoke>`,
			calls: `shell{"command":"grep '</parameter>' &amp;"}`,
		},
		"types from the schema": {
			reply: "<function=mcp__db__put><parameter=text>12</parameter><parameter=number> 12 </parameter>" +
				"<parameter=flag>True</parameter><parameter=list>['a', 1]</parameter>" +
				"<parameter=object>soon</parameter><parameter=optional>null</parameter>" +
				"<parameter=choice>1</parameter><parameter=anything>1</parameter></function>",
			calls: `mcp__db__put{"anything":1,"choice":"1","flag":true,"list":["a",1],"number":12,` +
				`"object":"soon","optional":null,"text":"12"}`,
		},
		"Python's strings": {
			reply: `[shell(command="""a"b\d\x41\ud83d\ude00\n""", timeout=-5,)]`,
			calls: `shell{"command":"a\"b\\dA😀\n","timeout":-5}`,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			reading := Read(test.reply, Setting{Tools: offered})
			if got, want := describe(reading.Calls), cmp.Or(test.calls, ls); got != want {
				t.Errorf("the calls are %s, want %s; the problem is %v", got, want, reading.Problem)
			}
			if reading.Prose != test.prose {
				t.Errorf("the prose is %q, want %q", reading.Prose, test.prose)
			}
		})
	}
}

func TestAttempts(t *testing.T) {
	const (
		shown   = "in a code block or among other words"
		bash    = `{"name": "bash", "arguments": {}}`
		unknown = "<tool_call>" + bash + "</tool_call>"
	)
	tests := map[string]struct{ reply, request, problem string }{
		"broken JSON":       {reply: `<tool_call>{"name": "shell", "arguments": {"a": b}}`, problem: "not valid"},
		"unfinished JSON":   {reply: `{"name": "shell", "arguments": {"command": "ls"}`, problem: "not valid"},
		"unknown tool":      {reply: "Looking. " + unknown, problem: `no tool named "bash"`},
		"another's name":    {reply: `{"name": "run_shell", "parameters": {"cmd": "a"}}`, problem: "no tool named"},
		"positional alone":  {reply: `shell("ls")`, problem: "no names"},
		"fenced, at last":   {reply: "Running the tests now.\n" + fenced("", lsHermes), problem: shown},
		"Gemini's code":     {reply: fenced("tool_code", `print(default_api.shell(command="ls"))`), problem: shown},
		"maybe an example":  {reply: "It goes:\n" + lsHermes, request: "Explain a tool call", problem: shown},
		"unknown, and bare": {reply: `{"name": "bash", "arguments": {}}`, problem: `no tool named "bash"`},
		"one bad of two":    {reply: lsHermes + "\n" + unknown, problem: `no tool named "bash"`},
		"then nonsense":     {reply: lsHermes + "<tool_call>and so on", problem: "no call"},
		"only a tag":        {reply: "Let me look.\n<tool_call>", problem: "no call"},
		"words in the tags": {reply: "<tool_call>\nlist the files\n</tool_call>", problem: "no call"},
		"a bare command":    {reply: "<tool_call>shell ls</tool_call>", problem: "the arguments"},
		"a list as input":   {reply: `<tool_call>{"name": "shell", "arguments": ["ls"]}`, problem: "not an object"},
		"flat arguments":    {reply: `{"tool": "shell", "command": "ls"}`, problem: "not of the form"},
		"a whole message":   {reply: `{"tool_calls": [{"function": ` + lsJSON + `}]}`, problem: "not of the form"},
		"value not closed":  {reply: "<function=shell><parameter=command>rm -r /tmp", problem: "no closing tag"},
		"value runs on": {
			reply:   "<function=shell><parameter=command>ls<parameter=timeout>1</parameter></function>",
			problem: "no closing tag",
		},
		"positional":           {reply: "<|tool_call_start|>[shell('ls')]", problem: "where = should come"},
		"too deep":             {reply: "[shell(command=" + strings.Repeat("[", 9000), problem: "more than 64 deep"},
		"JSON among words":     {reply: "Sure! " + lsJSON + " This lists them.", problem: shown},
		"JSON, then words":     {reply: lsJSON + "\nThat will do it.", problem: shown},
		"JSON in a fence":      {reply: "Here is the function call:\n" + fenced("json", lsJSON), problem: shown},
		"JSON in a span":       {reply: "Run `" + lsJSON + "` to see.", problem: shown},
		"a wrong cue":          {reply: "It looks like the bug is in add.\n" + fenced("", lsJSON), problem: shown},
		"Python in prose":      {reply: "Sure.\n[shell(command='ls')]", problem: shown},
		"Python in fence":      {reply: fenced("tool_code", "shell(command='ls')"), problem: shown},
		"only a fence":         {reply: fenced("xml", lsHermes), problem: shown},
		"announced fence":      {reply: "I'll list them:\n" + fenced("", lsHermes), problem: shown},
		"fence left open":      {reply: "Let me see.\n```sh\n" + lsHermes, problem: shown},
		"in a sentence":        {reply: "The file says " + lsHermes + " on line 3.", problem: shown},
		"indented":             {reply: "The file says:\n\n    " + lsHermes + "\n", problem: shown},
		"perhaps shown":        {reply: "For example:\n" + lsHermes, problem: shown},
		"told to call":         {reply: fenced("json", lsJSON), request: "Use a tool call to look", problem: shown},
		"a mislabelled fence":  {reply: "Sure.\n" + fenced("bash", lsJSON), problem: shown},
		"marked as Python":     {reply: fenced("python", "shell(command='ls')"), problem: shown},
		"marked as HTML":       {reply: fenced("html", lsHermes), problem: shown},
		"unknown, in a fence":  {reply: "I'll look:\n" + fenced("json", bash), problem: shown},
		"unknown markup alone": {reply: fenced("", unknown), problem: shown},
		"at work on JSON":      {reply: bash, request: "Fix the JSON parser", problem: `no tool named "bash"`},
		"at work on a call": {
			reply:   fenced("json", lsJSON),
			request: "Explain why this function call fails, and fix it",
			problem: shown,
		},
		"at work on a parser": {
			reply:   "Let me look.\n" + fenced("json", lsJSON),
			request: "Fix the parser of tool calls",
			problem: shown,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			reading := Read(test.reply, Setting{Tools: offered, Request: test.request})
			if len(reading.Calls) > 0 || !strings.Contains(fmt.Sprint(reading.Problem), test.problem) {
				t.Errorf("got calls %s and problem %v, want %q", describe(reading.Calls), reading.Problem, test.problem)
			}
		})
	}
}

func TestShapesThatModelsMakeUpAreSentBack(t *testing.T) {
	for _, reply := range []string{
		`{"tool": "shell", "params": {"command": "ls"}}`,
		`{"tool_name": "shell", "tool_input": {"command": "ls"}}`,
		`{"recipient_name": "functions.shell", "parameters": {"command": "ls"}}`,
		`{"shell": {"command": "ls"}}`,
		`Next: {"name": "shell", "id": "a", "arguments": {"command": "ls"}}`,
		"Thought: I must look.\nAction: shell\nAction Input: {\"command\": \"ls\"}",
		`shell {"command": "ls"}`,
		`functions.shell({command: "ls"})`,
		`commentary to=functions.shell json{"command":"ls"}`,
		`call:shell{command:ls}`,
		"<shell>\n<command>ls</command>\n</shell>",
		`<shell command="ls"/>`,
		`<tool_use><name>shell</name><arguments>{"command": "ls"}</arguments></tool_use>`,
		`<invoke><tool_name>shell</tool_name><parameters><command>ls</command></parameters></invoke>`,
		`<x:invoke name="shell"><x:parameter name="command">ls</x:parameter></x:invoke>`,
		`<function name="shell"><parameter name="command">ls</parameter></function>`,
	} {
		if reading := Read(reply, Setting{Tools: offered}); reading.Problem == nil {
			t.Errorf("%s gives calls %q and no problem", reply, describe(reading.Calls))
		}
	}
}

func TestACallThatRepeatsAToolsOutputIsNotRun(t *testing.T) {
	setting := Setting{Tools: offered, Outputs: []string{"", "1\t<tool_call>\n2\t" + lsJSON + "\n3\t</tool_call>"}}
	for _, reply := range []string{"The file has:\n<tool_call>\n" + lsJSON + "\n</tool_call>", lsJSON} {
		if reading := Read(reply, setting); !errors.Is(reading.Problem, errEcho) || len(reading.Calls) > 0 {
			t.Errorf("%s gives calls %q and problem %v", reply, describe(reading.Calls), reading.Problem)
		}
	}

	another := strings.Replace(lsHermes, "ls", "pwd", 1)
	if reading := Read(another, setting); len(reading.Calls) != 1 {
		t.Errorf("another call gives the problem %v", reading.Problem)
	}
}

func TestAnswers(t *testing.T) {
	const (
		asked      = "What does a Hermes tool call look like?"
		callSchema = `{"properties": {"name": {}, "arguments": {}}}`
		weather    = `{"name": "get_weather", "arguments": {"city": "Oslo"}}`
	)
	tests := map[string]struct{ reply, request, format, continues string }{
		"plain":                 {reply: "a < b, x[0] and `shell` > {1}"},
		"a mention":             {reply: "The parser looks for <tool_call> and [TOOL_CALLS] in a shell's output."},
		"a mention first":       {reply: "<tool_call> opens a call."},
		"both tags":             {reply: "It goes between <tool_call> and </tool_call> tags."},
		"placeholders":          {reply: `Qwen writes <tool_call>{"name": NAME, ...}</tool_call> instead.`},
		"markup in a span":      {reply: "The test feeds it `" + lsHermes + "`."},
		"markup in a fence":     {reply: "It now accepts this:\n" + fenced("xml", lsHermes)},
		"markup in tildes":      {reply: "~~~\n" + lsHermes + "\n~~~\nThat is the fixture."},
		"a fence in a fence":    {reply: "The page:\n````md\n" + fenced("", "a") + "\n" + lsHermes + "\n````"},
		"a fence in a list":     {reply: "1. The fixture:\n   ```\n   " + lsHermes + "\n   ```"},
		"a block quote":         {reply: "The log has:\n> " + lsHermes},
		"source code":           {reply: "I'll leave this:\n" + fenced("python", "shell(command='ls')\nx = "+lsJSON)},
		"marked as quoted":      {reply: fenced(QuotingFence, lsJSON)},
		"an example":            {reply: "A call looks like this:\n" + fenced("json", lsJSON)},
		"offered to show":       {reply: "Let me show you one.\n" + fenced("json", lsJSON)},
		"a fence's end in code": {reply: "See:\n" + fenced("md", "Close it with ```\n"+lsHermes)},
		"an inline example":     {reply: "It writes, for example, " + lsHermes + " and stops."},
		"another's tool":        {reply: "Send this:\n" + fenced("json", weather)},
		"asked, in a fence":     {reply: "Here:\n" + fenced("json", lsJSON), request: asked},
		"asked, only a fence":   {reply: fenced("", lsHermes), request: asked},
		"asked, no fence":       {reply: "Here:\n<tool_call>\n" + weather + "\n</tool_call>\nOK?", request: asked},
		"asked, a real tool":    {reply: "It looks like this:\n" + lsHermes, request: asked},
		"data":                  {reply: `{"name": "Ada", "arguments": ["a", "b"]}`},
		"only a name":           {reply: `{"name": "shell"}`},
		"a definition":          {reply: `{"name": "shell", "description": "Runs", "parameters": {}}`},
		"data about calls":      {reply: `{"steps": [` + lsJSON + `], "note": "<function=shell></function>"}`},
		"JSON was asked for":    {reply: weather, request: "Describe it in JSON"},
		"a schema's data":       {reply: weather, format: `{"type": "object"}`},
		"a schema of calls":     {reply: lsJSON, format: callSchema},
		"the same, fenced":      {reply: fenced("json", lsJSON), format: callSchema},
		"a usage line":          {reply: "Run it as shell <command>, or as <shell> <command>."},
		"a tool in a sentence":  {reply: "I ran the shell command: ls {a,b} (shell, timeout: 5) <b>twice</b>."},
		"a tool's settings":     {reply: `{"tools": {"shell": {"timeout": 5}}}`},
		"other code":            {reply: "I'll keep this:\n" + fenced("", "connect(host='db')")},
		"a link":                {reply: "[shell](docs/tools.md) runs commands."},
		"only drafted":          {reply: "<think>" + lsHermes + "</think>No need."},
		"gpt-oss's answer":      {reply: "<|channel|>final<|message|>Done.<|return|>"},
		"the rest of a fence":   {reply: lsHermes + "\n```", continues: "The fixture:\n```\n"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			setting := Setting{Tools: offered, Request: test.request, Continues: test.continues}
			if test.format != "" {
				setting.Format = json.RawMessage(test.format)
			}
			if reading := Read(test.reply, setting); !reading.IsAnswer() || reading.Prose != test.reply {
				t.Errorf("got calls %s and problem %v", describe(reading.Calls), reading.Problem)
			}
		})
	}
}

func TestDataInTheShapeOfACallIsAnAnswer(t *testing.T) {
	for _, reply := range []string{
		`{"name": "nightly", "parameters": {"retries": 3}}`,
		`{"tool": "ruff", "args": {"fix": true}}`,
		`[Point(x=1, y=2), Point(x=3, y=4)]`,
		fenced("json", `{"name": "get_weather", "parameters": {"type": "object"}}`),
	} {
		if reading := Read(reply, Setting{Tools: offered, Request: "Update it"}); !reading.IsAnswer() {
			t.Errorf("%s gives %+v", reply, reading)
		}
	}
}

func TestWithoutToolsEveryReplyIsAnAnswer(t *testing.T) {
	if reading := Read(lsHermes, Setting{}); !reading.IsAnswer() {
		t.Errorf("got %+v", reading)
	}
}

func TestACallSplitOverRepliesIsNotRun(t *testing.T) {
	reading := Read(lsHermes[5:], Setting{Tools: offered, Continues: lsHermes[:5]})
	if reading.Problem == nil {
		t.Errorf("got %+v", reading)
	}
}

func TestDropStrayThought(t *testing.T) {
	for reply, want := range map[string]string{
		"\n</think>\n\nHi":         "Hi",
		"Hm, so.\n</think>\n\nHi":  "Hi",
		"</think>Use </think> too": "Use </think> too",
	} {
		if got := DropStrayThought(reply); got != want {
			t.Errorf("%q gives %q, want %q", reply, got, want)
		}
	}
	for _, reply := range []string{
		"It ends with </think>\nand so on",
		"The tag is\n</think>\n",
		"See:\n```\n</think>\n```",
		"Write\n<think>\n</think>\nfirst",
		"<function=shell><parameter=command>\n</think>\n</parameter>",
	} {
		if got := DropStrayThought(reply); got != reply {
			t.Errorf("%q gives %q", reply, got)
		}
	}
}

func TestStream(t *testing.T) {
	for reply, want := range map[string]string{
		"\n</think>\n\nHi <b> [1]": "Hi <b> [1]",
		"</thing>":                 "</thing>",
		"Looking." + lsHermes:      "Looking.",
		"Hm<｜tool▁calls▁begin｜>x":  "Hm",
		"</think> " + lsJSON:       "",
		"[shell(command='ls')]":    "",
	} {
		for size := 1; size <= len(reply); size++ {
			if shown, _ := streamInPieces(reply, size); shown != want {
				t.Errorf("%q in pieces of %d shows %q, want %q", reply, size, shown, want)
			}
		}
	}
}

func streamInPieces(reply string, size int) (shown, held string) {
	stream := Stream{WatchForCalls: true}
	for piece := range slices.Chunk([]rune(reply), size) {
		shown += stream.Add(string(piece))
	}
	return shown, stream.Held()
}

// BenchmarkRead has replies that are made to be slow. The rate for each must not fall as it grows.
func BenchmarkRead(b *testing.B) {
	units := []string{
		"Plain words (and more).\n", "a <tool_call> ", "a <tool_call>{x b\n", "<function=shell><parameter=a>", "` ``",
		"```\n", `{"name":"a","arguments":`, "[", " ", "x " + lsHermes + " ", "> " + lsJSON + "\n", "<|channel|>",
		"shell name {", "`[[[[` ", `"name":"a","b":1,`,
	}
	for _, unit := range units {
		for _, size := range []int{100_000, 1_000_000} {
			reply := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%.16q/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(len(reply)))
				for b.Loop() {
					Read(reply, Setting{Tools: offered})
					CallsInThought(reply)
				}
			})
		}
	}
}
