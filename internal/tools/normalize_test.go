package tools

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
)

// toolWith makes a tool whose arguments are given as NAME:TYPE.
func toolWith(name string, arguments ...string) Tool {
	properties := map[string]any{}
	for _, argument := range arguments {
		property, kind, _ := strings.Cut(argument, ":")
		properties[property] = map[string]string{"type": kind}
	}
	schema := llm.JSON(map[string]any{"type": "object", "properties": properties})
	return Tool{ToolSpec: llm.ToolSpec{Name: name, Schema: schema}}
}

const trackerSchema = `{"type": "object", "required": ["issue_id"], "properties": {
	"issue_id": {"type": "integer"},
	"title": {"type": "string"},
	"level": {"enum": ["low", "high"]},
	"either": {"type": ["string", "integer"]},
	"due": {"anyOf": [{"type": "number"}, {"type": "null"}]},
	"ids": {"type": "array", "items": {"type": "integer"}},
	"edits": {"type": "array", "items": {"$ref": "#/$defs/edit"}},
	"loop": {"$ref": "#/properties/loop"},
	"any": {}},
	"$defs": {"edit": {"type": "object", "properties": {"line": {"type": "integer"}, "all": {"type": "boolean"}}}}}`

func testTools() Set {
	return Set{
		toolWith("file_read", "file_path:string", "offset:integer", "limit:integer"),
		toolWith("file_write", "file_path:string", "content:string"),
		toolWith("file_edit", "file_path:string", "old_string:string", "new_string:string", "replace_all:boolean"),
		toolWith("file_search", "pattern:string", "path:string", "glob:string", "ignore_case:boolean",
			"context:integer", "output:string"),
		toolWith("shell", "command:string", "cwd:string", "timeout:number", "background:boolean",
			"unsandboxed:boolean", "job:integer", "stop:boolean", "input:string"),
		toolWith("apply_patch", "patch:string"),
		toolWith("replace", "word:string"),
		toolWith("mcp__disk__write_file", "path:string"),
		{ToolSpec: llm.ToolSpec{Name: "mcp__tracker__update", Schema: json.RawMessage(trackerSchema)}},
	}
}

var testWithheld = []string{"http_request", "terminal", "mcp__tracker__Update"}

// normalizeCases gives calls as NAME ARGUMENTS. An empty want is the call itself.
var normalizeCases = []struct{ call, want, problem string }{
	{call: `Bash {"command":"ls","description":"List","timeout":120000}`, want: `shell {"command":"ls","timeout":120}`},
	{call: `bash {"command":"ls","timeout":30}`, want: `shell {"command":"ls","timeout":30}`},
	{call: `Bash {"command":["ls"],"timeout":"3600000"}`, want: `shell {"command":"ls","timeout":3600}`},
	{call: `functions.shell {"command":"ls","timeout":3600}`, want: `shell {"command":"ls","timeout":3600}`},
	{call: `shell {"cmd":"ls","workdir":"a","timeout_ms":500}`, want: `shell {"command":"ls","cwd":"a","timeout":0.5}`},
	{call: `shell {"command":["echo","a b","$x",";",1]}`, want: `shell {"command":"echo 'a b' '$x' ';' 1"}`},
	{call: `shell {"command":["A=b","ls"]}`, want: `shell {"command":"'A=b' ls"}`},
	{call: `container.exec {"cmd":["bash","-lc","ls | wc"]}`, want: `shell {"command":"ls | wc"}`},
	{call: `shell {"command":["sh","-c","echo $0","x"]}`, want: `shell {"command":"sh -c 'echo $0' x"}`},
	{call: `shell {"command":["cd a","ls"]}`, problem: "send command as one string"},
	{call: `shell {"command":[]}`, problem: "send command as one string"},
	{call: `shell {"command":"ls","cmd":"rm x"}`, problem: "send only command"},
	{call: `shell {"command":"ls","cmd":"ls"}`, want: `shell {"command":"ls"}`},
	{call: `shell {"command":"rm x","command":"ls"}`, want: `shell {"command":"ls"}`},
	{call: `shell {"timeout":5,"timeout_ms":9000}`, problem: "send only timeout"},
	{call: `shell {"run_in_background":"False","job":null}`, want: `shell {"background":false}`},
	{call: `shell {"sandbox_permissions":"require_escalated"}`, want: `shell {"unsandboxed":true}`},
	{call: `shell {"command":"ls","env":{"A":"b"}}`},
	{call: `write_stdin {"session_id":2,"chars":"y","yield_time_ms":9}`, want: `shell {"job":2,"input":"y"}`},
	{call: `KillShell {"shell_id":"1"}`, want: `shell {"job":1,"stop":true}`},
	{call: `shell "{\"command\": \"ls\"}"`, want: `shell {"command":"ls"}`},
	{call: `shell {"arguments":"{\"cmd\": \"ls\"}"}`, want: `shell {"command":"ls"}`},
	{call: "shell {\"command\":\"a\nb\"}", want: `shell {"command":"a\nb"}`},
	{call: `shell {"command":"cut off`},
	{call: `shell "ls"`},
	{call: `READ {"filePath":"a","end_line":5}`, want: `file_read {"file_path":"a","limit":5}`},
	{call: `FileRead {"path":"a","file":"b"}`, problem: "send only file_path"},
	{
		call: `str_replace_editor {"command":"view","path":"a","view_range":[3,4]}`,
		want: `file_read {"file_path":"a","offset":3,"limit":2}`,
	},
	{call: `str_replace_editor {"command":"insert","path":"a"}`},
	{call: `Write {"path":"a","content":{"b":1}}`, want: `file_write {"file_path":"a","content":"{\"b\":1}"}`},
	{call: `edit {"oldString":"a","new_str":""}`, want: `file_edit {"old_string":"a","new_string":""}`},
	{call: `Edit {"expected_replacements":2}`, problem: "send replace_all"},
	{call: `Glob {"pattern":"*.go"}`, want: `file_search {"glob":"*.go"}`},
	{
		call: `Grep {"pattern":"a","-i":true,"-n":true,"-A":3,"-B":1,"output_mode":"files_with_matches"}`,
		want: `file_search {"pattern":"a","ignore_case":true,"output":"files","context":3}`,
	},
	{call: `apply_patch {"input":"P"}`, want: `apply_patch {"patch":"P"}`},

	// A real tool wins, even one that has been taken away.
	{call: `replace {"word":"a","description":"b"}`},
	{call: `default_api:Replace {"Word":"a"}`, want: `replace {"word":"a"}`},
	{call: `terminal {"command":"ls"}`},
	{call: `WebFetch {"url":"a"}`},
	{call: `mcp__tracker__Update {}`},
	{call: `write_file {"path":"a"}`, problem: "call file_write or mcp__disk__write_file"},
	{call: `disk_write_file {"path":"a"}`, want: `mcp__disk__write_file {"path":"a"}`},

	{
		call: `mcp__tracker__update {"issueId":"12345678901234567891","ids":"[1, \"2\"]","due":"1.5"}`,
		want: `mcp__tracker__update {"issue_id":12345678901234567891,"ids":[1,2],"due":1.5}`,
	},
	{
		call: `mcp__tracker__update {"issue_id":1,"edits":[{"line":"2.0","all":"True"}],"level":" High ","ids":""}`,
		want: `mcp__tracker__update {"issue_id":1,"edits":[{"line":2,"all":true}],"level":"high"}`,
	},
	{
		call: `mcp__tracker__update {"edits[0].line":1,"edits[0].all":true,"edits[1].line":"2"}`,
		want: `mcp__tracker__update {"edits":[{"line":1,"all":true},{"line":2}]}`,
	},
	{call: `mcp__tracker__update {"ids[1]":1}`},
	{call: `mcp__tracker__update {"issue_id":1,"title":"3","either":"3","any":"3","loop":"3","due":null,"Title":"a"}`},
	{call: `mcp__tracker__update {"issue_id":"1.5","ids":"1","level":"mid","description":"a"}`},
}

func parseTestCall(written string) llm.Call {
	name, arguments, _ := strings.Cut(written, " ")
	return llm.NewCall("id", name, arguments)
}

func show(call llm.Call) string { return call.Name + " " + string(call.Input) + call.Malformed }

func TestNormalize(t *testing.T) {
	for _, c := range normalizeCases {
		got, err := testTools().Normalize(parseTestCall(c.call), testWithheld)
		if c.problem != "" {
			if err == nil || !strings.Contains(err.Error(), c.problem) {
				t.Errorf("%s: the error is %v, want %q", c.call, err, c.problem)
			}
			continue
		}
		want := parseTestCall(c.call)
		if c.want != "" {
			want = parseTestCall(c.want)
		}
		if err != nil || show(got) != show(want) {
			t.Errorf("%s\n got %s (%v)\nwant %s", c.call, show(got), err, show(want))
		}
	}
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// Calls are mixed from the names and values of the cases above.
func TestNormalizingTwiceChangesNothing(t *testing.T) {
	var names, keys, values []string
	for _, c := range normalizeCases {
		call := parseTestCall(c.call)
		names = append(names, call.Name)
		for _, given := range newArguments(Tool{}, call.Input).fields {
			keys = append(keys, given.name)
			values = append(values, given.value, string(call.Input))
		}
	}

	set := testTools()
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		call := parseTestCall(pick(random, normalizeCases).call)
		given := newArguments(Tool{}, call.Input).fields
		for range random.IntN(3) {
			given = append(given, field{name: pick(random, keys), value: pick(random, values)})
		}
		if random.IntN(3) == 0 {
			call.Name = pick(random, names)
		}
		call = llm.NewCall("id", call.Name, given.json())

		once, err := set.Normalize(call, testWithheld)
		if err != nil {
			continue
		}
		twice, err := set.Normalize(once, testWithheld)
		if err != nil || !reflect.DeepEqual(once, twice) || !json.Valid(once.Input) {
			t.Fatalf("%s\nbecame %s\nand then %s (%v)", show(call), show(once), show(twice), err)
		}
	}
}

func TestValidCallsAreLeftAlone(t *testing.T) {
	valid := map[string][]string{
		"string":  {`""`, `"3"`, `"False"`, `"[\"ls\"]"`, `"{\"cmd\":1}"`, `"\u0041 <"`, `"null"`},
		"integer": {`0`, `-1`, `120000`, `12345678901234567891`},
		"number":  {`1.50`, `120000`, `1e3`},
		"boolean": {`true`, `false`},
		"array":   {`[]`},
	}
	set := testTools()
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		tool := pick(random, set)
		var members []string
		schema := newArguments(tool, nil).schema
		for name, property := range schema.Get("properties").ForEach {
			if choices := valid[property.Get("type").Str]; choices != nil && random.IntN(2) == 0 {
				members = append(members, fmt.Sprintf("%s: %s", name.Raw, pick(random, choices)))
			}
		}
		call := llm.Call{ID: "id", Name: tool.Name, Input: json.RawMessage("{" + strings.Join(members, ", ") + "}")}
		if got, err := set.Normalize(call, testWithheld); err != nil || !reflect.DeepEqual(got, call) {
			t.Fatalf("%s became %s (%v)", show(call), show(got), err)
		}
	}
}
