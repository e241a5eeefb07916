package foreign

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/paths"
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
