package foreign

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

// Every request lists the agents with their descriptions, so both are bounded.
const (
	maxAgents           = 100
	maxAgentDescription = 400
)

// Agent is a sub-agent that was written for Claude Code.
type Agent struct {
	Name string
	Path string
	// Settings make its profile from a blank one. They only ever take rights away.
	Settings []profile.Override
}

// agentTools has bamboo's tools for each of Claude Code's.
var agentTools = map[string][]string{
	"Bash":      {"shell"},
	"Read":      {"file_read"},
	"Write":     {"file_write"},
	"Edit":      {"file_edit"},
	"MultiEdit": {"file_edit"},
	"Grep":      {"file_search"},
	"Glob":      {"file_search"},
	"LS":        {"file_search"},
	"WebFetch":  {"http_request"},
	"Skill":     {"skill"},
	"*":         {"*"},
}

// waysAround has the further tools that must go with one that is taken away, since they can do the same.
var waysAround = map[string]string{"shell": "code_exec", "file_write": "apply_patch", "file_edit": "apply_patch"}

func (s *Setup) readAgents(dir string, trusted bool) {
	for _, path := range markdownFiles(dir) {
		if trusted {
			s.readAgent(path)
		} else {
			s.noteUntrusted(kindAgents, "", path)
		}
	}
}

// readAgent gives a fault only to doctor. Such folders also hold notes, and a run is none the worse for one.
func (s *Setup) readAgent(path string) {
	agent, err := s.parseAgent(path)
	if err != nil {
		s.noteSkipped(kindAgents, "", path, paths.Fault(path, err).Error())
		return
	}

	if i := slices.IndexFunc(s.Agents, func(other *Agent) bool { return other.Name == agent.Name }); i >= 0 {
		s.leaveOut(s.Agents[i].Path, agent.Name, path+" has the same name")
		s.Agents = slices.Delete(s.Agents, i, i+1)
	}
	if len(s.Agents) == maxAgents { // The nearest are read last, and matter most.
		s.leaveOut(s.Agents[0].Path, s.Agents[0].Name, fmt.Sprintf("there are over %d agents", maxAgents))
		s.Agents = s.Agents[1:]
	}
	s.Agents = append(s.Agents, agent)
	s.noteUsed(kindAgents, agent.Name, path)
}

func (s *Setup) parseAgent(path string) (*Agent, error) {
	content, err := paths.ReadText(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	header, body, err := splitFrontMatter(text.LF(content))
	if err != nil {
		return nil, err
	}
	description := text.Clip(text.OneLine(header.text("description")), maxAgentDescription)
	if description == "" {
		return nil, errors.New("its front matter has no description")
	}
	if _, guarded := header["hooks"]; guarded {
		return nil, errors.New("its hooks would not run; write it under `agents` in a profile, with hooks of its own")
	}

	name := header.text("name")
	if !regexp.MustCompile(skillNamePattern).MatchString(name) {
		name = strings.Join(strings.Fields(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))), "-")
	}
	agent := &Agent{Name: name, Path: path}
	agent.set("description", description)
	if prompt := strings.TrimSpace(body); prompt != "" {
		agent.set("system_prompt", prompt)
	}
	if header.text("permissionMode") == "plan" {
		agent.set("permissions.mode", "read-only")
	}
	if turns, err := strconv.Atoi(header.text("maxTurns")); err == nil && turns > 0 {
		agent.set("limits.iterations", strconv.Itoa(turns))
	}
	if _, limited := header["tools"]; limited && !header.isNull("tools") {
		s.limitTools(agent, header.list("tools"))
	}
	s.removeTools(agent, header.list("disallowedTools"))

	s.noteUnusedKeys(header, path)
	_, err = profile.FromOverrides(agent.Settings)
	return agent, err
}

func (a *Agent) set(key, value string) {
	a.Settings = append(a.Settings, profile.Override{Source: a.Path, Key: key, Values: []string{value}})
}

func (a *Agent) setList(key string, values []string) {
	a.Settings = append(a.Settings, profile.Override{Source: a.Path, Key: key, Values: values, List: true})
}

func (a *Agent) extendList(key string, values []string) {
	if len(values) > 0 {
		addition := profile.Override{Source: a.Path, Key: key, Values: values, List: true, Add: true}
		a.Settings = append(a.Settings, addition)
	}
}

// ownTools returns bamboo's tools for Tool or Tool(pattern), and the pattern unless that covers everything.
func ownTools(written string) (names []string, pattern string) {
	tool, rest, _ := strings.Cut(written, "(")
	pattern = strings.TrimSpace(strings.TrimSuffix(rest, ")"))
	if coversAll(pattern) {
		pattern = ""
	}
	if strings.HasPrefix(tool, "mcp__") {
		return []string{tool}, pattern
	}
	return agentTools[tool], pattern
}

// limitTools leaves an agent only the tools that its file lists. One that is granted with a pattern which bamboo
// cannot keep to is not granted.
func (s *Setup) limitTools(agent *Agent, listed []string) {
	var allowed, commands, unknown []string
	for _, written := range listed {
		names, pattern := ownTools(written)
		switch {
		case pattern != "" && slices.Contains(names, "shell"):
			commands = append(commands, pattern)
		case pattern != "" || len(names) == 0:
			unknown = append(unknown, written)
		default:
			allowed = append(allowed, names...)
		}
	}

	if len(commands) > 0 && !slices.Contains(allowed, "shell") {
		allowed = append(allowed, "shell")
		agent.setList("tools.shell.allowed_commands", commands)
	}
	agent.setList("tools.allowed", append(allowed, "give_up"))
	if len(unknown) > 0 {
		s.noteSkipped(kindAgents, strings.Join(unknown, ", "), agent.Path, "bamboo has no counterpart")
	}
}

func (s *Setup) removeTools(agent *Agent, listed []string) {
	var disallowed, denied []string
	for _, written := range listed {
		names, pattern := ownTools(written)
		if pattern != "" {
			rules, _ := translateRule(written, s.Workspace, restricting) // What bamboo lacks needs no ban.
			denied = append(denied, rules...)
			continue
		}
		for _, name := range names {
			disallowed = append(disallowed, name)
			if other, found := waysAround[name]; found {
				disallowed = append(disallowed, other)
			}
		}
	}
	agent.extendList("tools.disallowed", disallowed)
	agent.extendList("permissions.deny", denied)
}

func (s *Setup) noteUnusedKeys(header frontMatter, path string) {
	if model := header.text("model"); model != "" && model != "inherit" {
		s.noteSkipped(kindAgents, "the model "+model, path, "the agent has its caller's")
	}
	if mode := header.text("permissionMode"); mode != "" && mode != "plan" {
		s.noteSkipped(kindAgents, "the permissionMode "+mode, path, "the agent has its caller's")
	}
	for _, key := range []string{"skills", "mcpServers", "memory", "background", "isolation", "effort"} {
		if _, given := header[key]; given {
			s.noteSkipped(kindAgents, "the key "+key, path, "it has no effect in bamboo")
		}
	}
}
