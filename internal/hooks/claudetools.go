package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

type arguments map[string]json.RawMessage

// claudeTool is Claude Code's name for one of bamboo's tools, and for those of its arguments that differ.
type claudeTool struct {
	name    string
	renames map[string]string
	// extra are the arguments that only Claude Code's has.
	extra []string
}

var claudeTools = map[string]claudeTool{
	"shell":        {"Bash", map[string]string{"background": "run_in_background"}, []string{"description"}},
	"file_read":    {name: "Read"},
	"file_write":   {name: "Write"},
	"file_edit":    {name: "Edit"},
	"file_search":  {"Grep", map[string]string{"ignore_case": "-i", "context": "-C"}, []string{"output_mode", "multiline"}},
	"http_request": {"WebFetch", nil, []string{"prompt"}},
	"agent":        {"Agent", map[string]string{"agent": "subagent_type"}, []string{"description", "model"}},
	"skill":        {"Skill", map[string]string{"name": "skill", "arguments": "args"}, nil},
}

func (a arguments) text(name string) string { return gjson.ParseBytes(a[name]).String() }

func (a arguments) rename(from, to string) {
	if value, ok := a[from]; ok {
		delete(a, from)
		a[to] = value
	}
}

func (a arguments) scale(name string, by float64) {
	if a[name] != nil {
		a[name] = llm.JSON(gjson.ParseBytes(a[name]).Float() * by)
	}
}

// claudeCall presents a call as Claude Code would have made it.
func claudeCall(name string, input json.RawMessage, cwd string) (string, json.RawMessage) {
	tool, known := claudeTools[name]
	args := arguments{}
	_ = json.Unmarshal(input, &args) // the gate has checked it
	switch {
	case name == "code_exec": // so that a guard on commands sees code too
		return "Bash", llm.JSON(arguments{"command": llm.JSON(args.text("language") + " - <<'EOF'\n" + args.text("code") + "\nEOF")})
	case !known:
		return name, input
	case name == "shell" && args.text("command") == "":
		return "BashOutput", input
	case name == "shell":
		args.scale("timeout", 1000)
	case name == "file_search" && args.text("pattern") == "":
		tool.name, args["pattern"] = "Glob", llm.JSON(cmp.Or(args.text("glob"), "**/*"))
		delete(args, "glob")
	case args["file_path"] != nil:
		args["file_path"] = llm.JSON(paths.Abs(cwd, args.text("file_path")))
	}
	for own, theirs := range tool.renames {
		args.rename(own, theirs)
	}
	return tool.name, llm.JSON(args)
}

// ownInput turns arguments that a hook has rewritten back into bamboo's.
func ownInput(name string, was, updated json.RawMessage) (json.RawMessage, error) {
	var args arguments
	if json.Unmarshal(updated, &args) != nil {
		return nil, errors.New("its updatedInput is not an object")
	}
	switch tool, _ := claudeCall(name, was, ""); {
	case name == "code_exec":
		return nil, errors.New("it rewrote the call as a command; use the shell tool")
	case tool == "Bash":
		args.scale("timeout", 0.001)
	case tool == "Glob":
		args.rename("pattern", "glob")
	case claudeTools[name].name == "":
		return updated, nil
	}
	for own, theirs := range claudeTools[name].renames {
		args.rename(theirs, own)
	}
	maps.DeleteFunc(args, func(key string, _ json.RawMessage) bool { return slices.Contains(claudeTools[name].extra, key) })
	return llm.JSON(args), nil
}

// claudeResponse gives a result the fields that scripts look for.
func claudeResponse(tool string, input json.RawMessage, output string) json.RawMessage {
	switch tool {
	case "Bash":
		return llm.JSON(arguments{"stdout": llm.JSON(output), "stderr": llm.JSON(""), "interrupted": llm.JSON(false), "isImage": llm.JSON(false)})
	case "Write", "Edit":
		return llm.JSON(arguments{"filePath": llm.JSON(gjson.GetBytes(input, "file_path").Str), "success": llm.JSON(true)})
	}
	return llm.JSON(output)
}
