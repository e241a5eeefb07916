package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

// claudeTool describes Claude Code's counterpart of one of bamboo's tools.
type claudeTool struct {
	name string
	// renames gives Claude Code's name for each of bamboo's arguments that it names differently.
	renames map[string]string
	// extra are the arguments that only Claude Code's tool has.
	extra []string
}

var claudeTools = map[string]claudeTool{
	"shell": {
		name:    "Bash",
		renames: map[string]string{"background": "run_in_background"},
		extra:   []string{"description"},
	},
	"file_read":  {name: "Read"},
	"file_write": {name: "Write"},
	"file_edit":  {name: "Edit"},
	"file_search": {
		name:    "Grep",
		renames: map[string]string{"ignore_case": "-i", "context": "-C"},
		extra:   []string{"output_mode"},
	},
	"http_request": {
		name:  "WebFetch",
		extra: []string{"prompt"},
	},
	"agent": {
		name:    "Agent",
		renames: map[string]string{"agent": "subagent_type"},
		extra:   []string{"description", "model"},
	},
	"skill": {
		name:    "Skill",
		renames: map[string]string{"name": "skill", "arguments": "args"},
	},
}

// claudeOutputModes has Grep's name for each output of file_search.
var claudeOutputModes = map[string]string{"lines": "content", "files": "files_with_matches", "count": "count"}

// Claude Code gives a command's timeout in milliseconds, and bamboo gives it in seconds.
const millisecondsPerSecond = 1000.0

// arguments is a JSON object whose values are left as they were written.
type arguments map[string]json.RawMessage

// text returns an argument as a string, which is empty if there is no such argument.
func (a arguments) text(name string) string {
	return gjson.ParseBytes(a[name]).String()
}

func (a arguments) rename(from, to string) {
	if value, ok := a[from]; ok {
		delete(a, from)
		a[to] = value
	}
}

// scale multiplies a numeric argument, if it is present.
func (a arguments) scale(name string, factor float64) {
	if value, ok := a[name]; ok {
		a[name] = llm.JSON(gjson.ParseBytes(value).Float() * factor)
	}
}

// toClaudeCall returns the tool's name and the arguments with which Claude Code would have made a call.
func toClaudeCall(name string, input json.RawMessage, cwd string) (string, json.RawMessage) {
	args := arguments{}
	_ = json.Unmarshal(input, &args) // The gate has checked it.

	// Code is presented as a command, so that a guard on commands sees it too.
	if name == "code_exec" {
		command := args.text("language") + " - <<'EOF'\n" + args.text("code") + "\nEOF"
		return "Bash", llm.JSON(arguments{"command": llm.JSON(command)})
	}
	// So is typed input, after the command that gets it if the call starts one.
	if name == "shell" && args.text("input") != "" {
		command := strings.TrimPrefix(args.text("command")+"\n"+args.text("input"), "\n")
		return "Bash", llm.JSON(arguments{"command": llm.JSON(command)})
	}
	tool, known := claudeTools[name]
	if !known {
		return name, input
	}

	claudeName := tool.name
	switch {
	case name == "shell" && args.text("command") == "":
		return "BashOutput", input
	case name == "shell":
		args.scale("timeout", millisecondsPerSecond)
	case name == "file_search" && args.text("pattern") == "":
		claudeName = "Glob"
		args["pattern"] = llm.JSON(cmp.Or(args.text("glob"), "**/*"))
		delete(args, "glob")
	case name == "file_search" && args["output"] != nil:
		args["output_mode"] = llm.JSON(claudeOutputModes[args.text("output")])
	case args["file_path"] != nil:
		args["file_path"] = llm.JSON(paths.Abs(cwd, args.text("file_path")))
	}
	for own, theirs := range tool.renames {
		args.rename(own, theirs)
	}
	return claudeName, llm.JSON(args)
}

// fromClaudeInput turns arguments that a hook has rewritten back into bamboo's. Name and original are
// those of the call as the model made it.
func fromClaudeInput(name string, original, updated json.RawMessage) (json.RawMessage, error) {
	var args arguments
	if err := json.Unmarshal(updated, &args); err != nil {
		return nil, errors.New("its updatedInput is not an object")
	}
	if name == "code_exec" {
		return nil, errors.New("it rewrote the call as a command; use the shell tool")
	}
	if name == "shell" && gjson.GetBytes(original, "input").Str != "" {
		return nil, errors.New("it rewrote typed input as a command; run that without input")
	}
	tool, known := claudeTools[name]
	if !known {
		return updated, nil
	}

	presentedAs, _ := toClaudeCall(name, original, "")
	switch presentedAs {
	case "Bash":
		args.scale("timeout", 1/millisecondsPerSecond)
	case "Glob":
		args.rename("pattern", "glob")
	}
	for own, theirs := range tool.renames {
		args.rename(theirs, own)
	}
	for _, extra := range tool.extra {
		delete(args, extra)
	}
	return llm.JSON(args), nil
}

// toClaudeResponse gives a result the fields that scripts look for. Tool and input are Claude Code's.
func toClaudeResponse(tool string, input json.RawMessage, output string) json.RawMessage {
	switch tool {
	case "Bash":
		return llm.JSON(arguments{
			"stdout":      llm.JSON(output),
			"stderr":      llm.JSON(""),
			"interrupted": llm.JSON(false),
			"isImage":     llm.JSON(false),
		})
	case "Write", "Edit":
		return llm.JSON(arguments{
			"filePath": llm.JSON(gjson.GetBytes(input, "file_path").Str),
			"success":  llm.JSON(true),
		})
	default:
		return llm.JSON(output)
	}
}

// fromClaudeResponse returns the text of a result that a hook has written in the shape of one of Claude Code's tools,
// or of MCP. One of any other shape stays JSON.
func fromClaudeResponse(response gjson.Result) string {
	switch {
	case response.Type == gjson.String:
		return response.Str
	case response.Get("stdout").Exists():
		return joinLines(response.Get("[stdout,stderr]").Array())
	case response.Get("file.content").Exists():
		return response.Get("file.content").String()
	case response.Get("content").Exists():
		return fromClaudeResponse(response.Get("content"))
	case response.IsArray() && len(response.Get("#.text").Array()) == len(response.Array()):
		return joinLines(response.Get("#.text").Array())
	default:
		return response.Raw
	}
}

func joinLines(pieces []gjson.Result) string {
	var lines []string
	for _, piece := range pieces {
		if piece.String() != "" {
			lines = append(lines, piece.String())
		}
	}
	return strings.Join(lines, "\n")
}
