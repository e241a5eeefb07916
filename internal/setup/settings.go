package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/text"
)

// Hook is a command hook that was written for Claude Code.
type Hook struct {
	Event, Matcher, Line string
	// If are rules in bamboo's form, one of which a call must match, unless there are none.
	If      []string
	Timeout time.Duration
	Async   bool
	// Project is the folder that the hook takes to be the project's.
	Project, Source string
}

// settings is the part of Claude Code's settings.json that bamboo reads.
type settings struct {
	Permissions struct {
		Allow, Ask, Deny, AdditionalDirectories []string
		DefaultMode                             string
	}
	Hooks map[string][]struct {
		Matcher string
		Hooks   []handler
	}
	DisableAllHooks        *bool
	DisabledMcpjsonServers []string
	Env                    json.RawMessage
}

type handler struct {
	Type, Command, If string
	Args              []string
	Timeout           float64
	Async             bool
}

// wrongType is the error of a file that has been read all the same, less one value.
type wrongType struct{ error }

// readJSON reads a file that may have comments and trailing commas, or be empty.
func readJSON[T any](path string) (value T, _ error) {
	content, err := paths.ReadText(path, maxFile)
	if err != nil || strings.TrimSpace(content) == "" {
		return value, err
	}
	data, err := hujson.Standardize([]byte(content + "\n"))
	if err != nil {
		return value, fmt.Errorf("%s: not valid JSON: %s", path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	err = json.Unmarshal(data, &value)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = wrongType{fmt.Errorf("%s: line %d: %s cannot be a JSON %s", path, 1+strings.Count(string(data[:wrong.Offset]), "\n"), strings.ToLower(wrong.Field), wrong.Value)}
	}
	return value, err
}

func (s *Setup) readSettings(path, root string, trusted bool) {
	file, err := readJSON[settings](path)
	if _, ok := errors.AsType[wrongType](err); ok {
		s.warn("settings", "a value", path, err)
	} else if err != nil {
		s.warn("settings", "", path, err)
		return
	}
	s.rejected = append(s.rejected, file.DisabledMcpjsonServers...)
	p := file.Permissions
	s.Deny, s.Ask = append(s.Deny, s.readRules("deny", p.Deny, path, root)...), append(s.Ask, s.readRules("ask", p.Ask, path, root)...)
	if !trusted {
		if kind := map[bool]string{true: "hook", false: "settings"}[file.Hooks["PreToolUse"] != nil]; len(p.Allow)+len(p.AdditionalDirectories)+len(file.Hooks) > 0 {
			s.skip(kind, "all but the deny and ask rules", path, notTrusted)
		}
		return
	}
	s.Allow = append(s.Allow, s.readRules("allow", p.Allow, path, root)...)
	project := root
	if root == claudeHome() {
		project = s.Workspace
	}
	for _, dir := range p.AdditionalDirectories {
		if dir = paths.Real(project, dir); exists(dir + string(filepath.Separator) + ".") {
			s.AddDirs = append(s.AddDirs, dir)
		} else {
			s.skip("settings", "the additional directory "+dir, path, "it does not exist")
		}
	}
	if p.DefaultMode != "" {
		s.skip("settings", "defaultMode", path, "set permissions.mode in a profile")
	}
	if file.Env != nil {
		s.skip("settings", "env", path, "it may hold keys; set tools.shell.env in a profile")
	}
	for _, event := range slices.Sorted(maps.Keys(file.Hooks)) {
		for _, group := range file.Hooks[event] {
			for _, h := range group.Hooks {
				s.readHook(Hook{Event: event, Matcher: group.Matcher, Project: project, Source: path}, h, root)
			}
		}
	}
	if off := file.DisableAllHooks; off != nil && *off {
		s.noHooks = &Note{Kind: "hook", What: "every hook, by a setting", Path: path, LeftOut: "it sets disableAllHooks"}
	} else if off != nil {
		s.noHooks = nil
	}
}

func (s *Setup) readHook(hook Hook, h handler, root string) {
	hook.Line, hook.Async, hook.Timeout = h.Command, h.Async, time.Duration(h.Timeout*float64(time.Second))
	if h.Args != nil { // run with no shell, so only the project's folder is filled in
		var words []string
		for _, word := range append([]string{h.Command}, h.Args...) {
			words = append(words, shellword.Quote(strings.NewReplacer("${CLAUDE_PROJECT_DIR}", hook.Project, "$CLAUDE_PROJECT_DIR", hook.Project).Replace(word)))
		}
		hook.Line = strings.Join(words, " ")
	}
	hook.If, _ = translateRule(h.If, root, true)
	what := fmt.Sprintf("%s `%s`", hook.Event, text.Clip(text.OneLine(hook.Line), 60))
	switch _, err := hooks.NewClaude(hook.Event, hook.Matcher); {
	case errors.Is(err, hooks.ErrNoSuchEvent):
		s.skip("hook", what, hook.Source, err.Error())
	case err != nil:
		s.warn("hook", what, hook.Source, err)
	case h.Type != "command" && h.Type != "" || strings.TrimSpace(h.Command) == "":
		s.warn("hook", hook.Event+" of type "+h.Type, hook.Source, errors.New("only hooks with a command can run"))
	case h.If != "" && hook.If == nil:
		s.skip("hook", what, hook.Source, "its condition is about a tool that bamboo does not have")
	case !slices.ContainsFunc(s.Hooks, func(o Hook) bool {
		return o.Event == hook.Event && o.Matcher == hook.Matcher && o.Line == hook.Line && slices.Equal(o.If, hook.If)
	}):
		s.Hooks = append(s.Hooks, hook)
		s.found("hook", what, hook.Source)
	}
}

func (s *Setup) readRules(kind string, written []string, path, root string) (all []profile.Located) {
	used := 0
	for _, rule := range written {
		rules, why := translateRule(rule, root, kind != "allow")
		if why != "" {
			s.skip("rule", kind+" "+rule, path, why)
			continue
		}
		used++
		for _, translated := range rules {
			all = append(all, profile.Located{Text: translated, Source: path})
		}
	}
	if used > 0 {
		s.found("rule", text.Count(used, kind+" rule"), path)
	}
	return all
}

// translateRule gives bamboo's form of a rule of Claude Code's, or why it has none. A strict rule,
// which is a deny or an ask, errs towards covering more.
func translateRule(rule, root string, strict bool) (rules []string, why string) {
	parts := regexp.MustCompile(`(?s)^\s*([^(\s]+)\s*(?:\((.*)\))?\s*$`).FindStringSubmatch(rule)
	if parts == nil {
		return nil, "it is not of the form Tool or Tool(pattern)"
	}
	tool, pattern := parts[1], strings.TrimSpace(parts[2])
	with := func(name, pattern string) []string {
		if pattern == "" || pattern == "*" {
			return []string{name}
		}
		return []string{name + "(" + pattern + ")"}
	}
	switch {
	case strings.HasPrefix(tool, "mcp__") && (strict || pattern == ""):
		return []string{tool}, ""
	case tool == "*" && strict:
		return []string{tool}, ""
	case tool == "Bash" && strict && (pattern == "" || pattern == "*"):
		return []string{"shell", "code_exec"}, ""
	case tool == "Bash":
		return with("shell", pattern), ""
	case tool == "Read" && pattern == "" && !strict: // reading needs no rule, and one would uncover credentials
		return nil, ""
	case tool == "Read":
		return with("read", translatePath(pattern, root, strict)), ""
	case (tool == "Write" || tool == "Edit" || tool == "MultiEdit") && pattern == "" && !strict:
		return []string{"edit(./**)"}, ""
	case tool == "Write" && pattern == "":
		return []string{"file_write"}, ""
	case tool == "Edit", tool == "MultiEdit", tool == "Write" && strict:
		return with("edit", translatePath(pattern, root, strict)), ""
	case (tool == "Glob" || tool == "Grep") && pattern == "":
		if strict {
			rules = []string{"file_search"}
		}
		return rules, ""
	case tool == "WebFetch":
		return with("http_request", strings.TrimPrefix(pattern, "domain:")), ""
	case tool == "Agent", tool == "Task", tool == "Skill":
		return with(strings.ToLower(strings.Replace(tool, "Task", "Agent", 1)), pattern), ""
	}
	return nil, "it has no counterpart in bamboo"
}

func translatePath(pattern, root string, strict bool) string {
	folder, rest, _ := strings.Cut(pattern, "/")
	switch {
	case strings.HasPrefix(pattern, "//"):
		return pattern[1:]
	case strings.HasPrefix(pattern, "/"):
		return regexp.MustCompile(`[*?[\]{}]`).ReplaceAllString(filepath.ToSlash(root), `\$0`) + pattern
	case strict && rest == "**" && folder != "." && folder != "~":
		return "**/" + pattern
	}
	return pattern
}
