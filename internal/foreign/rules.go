package foreign

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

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
