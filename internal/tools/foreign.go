package tools

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/shellword"
)

// This file is what other harnesses call the built-in tools and their arguments. Names are compared after [fold].

// foreignTool returns the built-in tool that has a name elsewhere, or the zero value.
func foreignTool(folded string, input json.RawMessage) meaning {
	switch folded {
	case "read", "readfile", "view", "viewfile", "openfile", "viewimage":
		return meaning{tool: "file_read"}
	case "write", "writefile", "createfile", "writetofile":
		return meaning{tool: "file_write"}
	case "edit", "editfile", "replace", "strreplace", "searchreplace":
		return meaning{tool: "file_edit"}
	case "strreplaceeditor", "strreplacebasededittool":
		byCommand := map[string]string{"view": "file_read", "create": "file_write", "str_replace": "file_edit"}
		return meaning{tool: byCommand[gjson.GetBytes(input, "command").Str], adapt: without("command")}
	case "grep", "grepsearch", "grepfiles", "searchfilecontent", "rg", "ripgrep":
		return meaning{tool: "file_search"}
	case "glob", "ls", "list", "listdir", "listdirectory", "listfiles":
		return meaning{tool: "file_search", adapt: patternAsGlob}
	case "bash", "shellcommand", "localshell", "containerexec":
		return meaning{tool: "shell", adapt: timeoutInMilliseconds}
	case "sh", "terminal", "execcommand", "executecommand", "executebash", "runcommand", "runshellcommand",
		"runterminalcmd", "writestdin", "bashoutput":
		return meaning{tool: "shell"}
	case "killshell", "killbash":
		return meaning{tool: "shell", adapt: with("stop", "true")}
	case "python":
		return meaning{tool: "code_exec", adapt: with("language", `"python"`)}
	case "webfetch", "fetch":
		return meaning{tool: "http_request", adapt: without("prompt", "format", "timeout")}
	case "task":
		return meaning{tool: "agent"}
	case "activateskill":
		return meaning{tool: "skill"}
	default:
		return meaning{}
	}
}

var (
	// remarks are arguments in which a model tells a person why it makes a call.
	remarks = []string{"description", "explanation", "justification", "reason", "thought"}
	// envelopes are names under which a model puts all the arguments.
	envelopes = []string{"arguments", "parameters", "args", "input"}
	// filePathNames are the other names of file_path.
	filePathNames = []string{"path", "file", "file_name", "absolute_path", "target_file"}
)

// foreignArguments is what other harnesses call the arguments of one tool.
type foreignArguments struct {
	// names has the other names of each argument of ours.
	names map[string][]string
	// ignored only shape another harness's output.
	ignored []string
	// adapt, if set, deals with the arguments whose values differ too.
	adapt func(*arguments) error
}

func foreignArgumentsOf(tool string) foreignArguments {
	switch tool {
	case "file_read":
		names := map[string][]string{"file_path": filePathNames, "offset": {"start_line", "line_start"}}
		return foreignArguments{names: names, adapt: adaptLineRange}
	case "file_write":
		names := map[string][]string{"file_path": filePathNames, "content": {"contents", "file_text", "text"}}
		return foreignArguments{names: names}
	case "file_edit":
		names := map[string][]string{
			"file_path":   filePathNames,
			"old_string":  {"old_str", "old_text", "old"},
			"new_string":  {"new_str", "new_text", "new"},
			"replace_all": {"allow_multiple"},
		}
		return foreignArguments{names: names, ignored: []string{"instruction"}, adapt: adaptExpectedReplacements}
	case "file_search":
		names := map[string][]string{
			"pattern":     {"regex", "query"},
			"path":        {"dir_path", "directory", "dir", "file_path"},
			"glob":        {"include", "include_pattern", "file_pattern"},
			"ignore_case": {"-i", "case_insensitive"},
			"context":     {"-C", "context_lines"},
		}
		return foreignArguments{names: names, ignored: []string{"-n", "head_limit"}, adapt: adaptSearch}
	case "shell":
		names := map[string][]string{
			"command":     {"cmd"},
			"cwd":         {"workdir", "working_dir", "working_directory", "directory", "dir_path"},
			"timeout":     {"timeout_seconds"},
			"background":  {"run_in_background", "is_background"},
			"unsandboxed": {"dangerouslyDisableSandbox", "with_escalated_permissions"},
			"job":         {"job_id", "session_id", "bash_id", "shell_id"},
			"input":       {"chars"},
		}
		ignored := []string{"yield_time_ms", "max_output_tokens", "login", "prefix_rule"}
		return foreignArguments{names: names, ignored: ignored, adapt: adaptShell}
	case "apply_patch":
		return foreignArguments{names: map[string][]string{"patch": {"input", "patchText"}}}
	case "code_exec":
		return foreignArguments{names: map[string][]string{"language": {"lang"}}}
	case "agent":
		return foreignArguments{names: map[string][]string{"agent": {"subagent_type"}, "prompt": {"task"}}}
	case "skill":
		return foreignArguments{names: map[string][]string{"name": {"skill"}, "arguments": {"args"}}}
	case "database_execute":
		return foreignArguments{names: map[string][]string{"query": {"sql"}}}
	default:
		return foreignArguments{}
	}
}

func with(name, value string) func(*arguments) error {
	return func(a *arguments) error {
		a.imply(name, value)
		return nil
	}
}

func without(names ...string) func(*arguments) error {
	return func(a *arguments) error {
		for _, name := range names {
			a.take(name)
		}
		return nil
	}
}

// other returns the value of an argument that is not ours, with any quotes around a number or the like taken off.
func (a *arguments) other(name string) gjson.Result {
	if a.isOurs(name) {
		return gjson.Result{}
	}
	return unquoted(a.fields.get(name))
}

// take removes an argument that is not ours.
func (a *arguments) take(name string) {
	if !a.isOurs(name) {
		a.remove(name)
	}
}

func unquoted(value gjson.Result) gjson.Result {
	if value.Type == gjson.String {
		if inner, ok := parseQuoted(value.Str); ok {
			return inner
		}
	}
	return value
}

func number(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func isNumber(value gjson.Result) bool {
	const largest = 1e15 // This keeps out what a float64 cannot hold.
	return value.Type == gjson.Number && -largest < value.Num && value.Num < largest
}

func patternAsGlob(a *arguments) error { return a.move("pattern", "glob") }

// adaptLineRange turns a last line into a count of lines. A last line of -1 is the end of the file.
func adaptLineRange(a *arguments) error {
	if bounds := a.other("view_range").Array(); len(bounds) == 2 {
		if a.fields.index("end_line") >= 0 {
			return errors.New("view_range and end_line both give the last line; send offset and limit")
		}
		if err := a.replace("view_range", "offset", bounds[0].Raw); err != nil {
			return err
		}
		a.fields = append(a.fields, field{name: "end_line", value: bounds[1].Raw})
	}

	first := max(unquoted(a.fields.get("offset")).Num, 1)
	for _, name := range []string{"end_line", "line_end", "endLine"} {
		last := a.other(name)
		switch {
		case !isNumber(last):
		case last.Num == -1:
			a.take(name)
		case last.Num < first:
			return errors.New("the last line comes before the first; send offset and limit")
		default:
			if err := a.replace(name, "limit", number(last.Num-first+1)); err != nil {
				return err
			}
		}
	}
	return nil
}

func adaptExpectedReplacements(a *arguments) error {
	expected := a.other("expected_replacements")
	if !expected.Exists() {
		return nil
	}
	if expected.Num != 1 {
		return errors.New("replacements are not counted; in place of expected_replacements, send replace_all")
	}
	return a.replace("expected_replacements", "replace_all", "false")
}

func adaptSearch(a *arguments) error {
	if sensitive := a.other("case_sensitive"); sensitive.IsBool() {
		if err := a.replace("case_sensitive", "ignore_case", strconv.FormatBool(!sensitive.Bool())); err != nil {
			return err
		}
	}

	// Context is on both sides, so the larger number shows all that was asked for.
	for _, side := range []string{"-A", "-B"} {
		if lines := a.other(side); isNumber(lines) && a.isOurs("context") {
			context := unquoted(a.fields.get("context"))
			if !isNumber(context) || context.Num < lines.Num {
				a.remove("context")
				a.imply("context", lines.Raw)
			}
			a.take(side)
		}
	}

	outputs := map[string]string{"content": `"lines"`, "files_with_matches": `"files"`, "count": `"count"`}
	if output, known := outputs[a.other("output_mode").Str]; known {
		return a.replace("output_mode", "output", output)
	}
	return nil
}

func adaptShell(a *arguments) error {
	if command := a.fields.get("command"); command.IsArray() && a.properties["command"].Get("type").Str == "string" {
		line, err := commandLine(command.Array())
		if err != nil {
			return err
		}
		a.fields[a.fields.index("command")].value = string(llm.JSON(line))
		// Only Codex takes a list, and its timeout is in milliseconds.
		if err := timeoutInMilliseconds(a); err != nil {
			return err
		}
	}

	for _, name := range []string{"timeout_ms", "timeoutMs"} {
		if timeout := a.other(name); isNumber(timeout) {
			if err := a.replace(name, "timeout", number(timeout.Num/millisecondsPerSecond)); err != nil {
				return err
			}
		}
	}

	escalations := map[string]string{"use_default": "false", "require_escalated": "true"}
	if unsandboxed, known := escalations[a.other("sandbox_permissions").Str]; known {
		return a.replace("sandbox_permissions", "unsandboxed", unsandboxed)
	}
	return nil
}

const millisecondsPerSecond = 1000

// timeoutInMilliseconds converts a timeout to seconds, once. One below 1,000 is in seconds already: the model has read
// our schema, and nobody gives a command less than a second.
func timeoutInMilliseconds(a *arguments) error {
	timeout := unquoted(a.fields.get("timeout"))
	if a.timeoutConverted || !isNumber(timeout) || timeout.Num < millisecondsPerSecond {
		return nil
	}
	a.timeoutConverted = true
	return a.replace("timeout", "timeout", number(timeout.Num/millisecondsPerSecond))
}

var (
	shellProgram = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(/bin/|/usr/bin/)?(ba)?sh$`)
	})
	shellOptions = []string{"-c", "-lc", "-cl", "-l -c"}
)

// commandLine returns the line that runs a list of words. If they only hand a line to a shell, it is that line.
func commandLine(list []gjson.Result) (string, error) {
	const advice = "; send command as one string"
	var words []string
	for _, word := range list {
		switch word.Type {
		case gjson.String:
			words = append(words, word.Str)
		case gjson.Number:
			words = append(words, word.Raw)
		default:
			return "", errors.New("command is a list, but not of words" + advice)
		}
	}
	if len(words) == 0 {
		return "", errors.New("command is an empty list" + advice)
	}
	if strings.ContainsAny(words[0], " \t\n") {
		return "", errors.New("command is a list that could hold whole lines or the words of one" + advice)
	}

	last := len(words) - 1
	callsShell := last > 1 && shellProgram().MatchString(words[0])
	if callsShell && slices.Contains(shellOptions, strings.Join(words[1:last], " ")) {
		return words[last], nil
	}
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellword.Quote(word)
	}
	if quoted[0] == words[0] && strings.Contains(words[0], "=") {
		quoted[0] = "'" + words[0] + "'" // It would otherwise set a variable.
	}
	return strings.Join(quoted, " "), nil
}
