package foreign

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// rulePattern matches Tool or Tool(pattern).
	rulePattern = `(?s)^\s*([^(\s]+)\s*(?:\((.*)\))?\s*$`
	// globSyntaxPattern matches a character that has a meaning in a glob.
	globSyntaxPattern = `[*?[\]{}]`
)

var (
	errMalformedRule = errors.New("it is not of the form Tool or Tool(pattern)")
	errNoCounterpart = errors.New("it has no counterpart in bamboo")
)

// ruleEffect says which way to err where a rule has no exact translation.
type ruleEffect int

const (
	// granting is the effect of an allow rule, whose translation errs towards covering less.
	granting ruleEffect = iota
	// restricting is the effect of a deny or ask rule, whose translation errs towards covering more.
	restricting
)

// readRules translates one list of a file of settings. List is allow, ask or deny.
func (s *Setup) readRules(list string, written []string, path, root string) []profile.Located {
	effect := restricting
	if list == "allow" {
		effect = granting
	}

	var located []profile.Located
	used := 0
	for _, rule := range written {
		translations, err := translateRule(rule, root, effect)
		if err != nil {
			s.noteSkipped(kindRule, list+" "+rule, path, err.Error())
			continue
		}
		used++
		for _, translation := range translations {
			located = append(located, profile.Located{Text: translation, Source: path})
		}
	}

	if used > 0 {
		s.noteUsed(kindRule, text.Count(used, list+" rule"), path)
	}
	return located
}

// translateRule gives bamboo's form of a rule of Claude Code's. It gives no rules and no error for one that grants
// only what needs no rule in bamboo. A path that starts with one slash starts from root.
func translateRule(rule, root string, effect ruleEffect) ([]string, error) {
	match := regexp.MustCompile(rulePattern).FindStringSubmatch(rule)
	if match == nil {
		return nil, errMalformedRule
	}
	tool := match[1]
	pattern := strings.TrimSpace(match[2])

	switch tool {
	case "WebFetch":
		return ruleFor("http_request", strings.TrimPrefix(pattern, "domain:")), nil
	case "Agent", "Task":
		return ruleFor("agent", pattern), nil
	case "Skill":
		return ruleFor("skill", pattern), nil
	}

	if effect == restricting {
		return translateRestriction(tool, pattern, root)
	}
	return translateGrant(tool, pattern, root)
}

func translateGrant(tool, pattern, root string) ([]string, error) {
	if tool == "Bash" {
		return ruleFor("shell", pattern), nil
	}

	if pattern != "" {
		switch tool {
		case "Read":
			return ruleFor("read", translatePath(pattern, root, granting)), nil
		case "Edit", "MultiEdit":
			return ruleFor("edit", translatePath(pattern, root, granting)), nil
		}
		return nil, errNoCounterpart
	}

	switch tool {
	case "Read", "Glob", "Grep":
		// Reading needs no rule, and one would uncover credentials.
		return nil, nil
	case "Write", "Edit", "MultiEdit":
		return []string{"edit(./**)"}, nil
	}
	if strings.HasPrefix(tool, "mcp__") {
		return []string{tool}, nil
	}
	return nil, errNoCounterpart
}

func translateRestriction(tool, pattern, root string) ([]string, error) {
	if tool == "*" || strings.HasPrefix(tool, "mcp__") {
		return []string{tool}, nil
	}

	switch tool {
	case "Bash":
		if coversAll(pattern) {
			return []string{"shell", "code_exec"}, nil
		}
		return ruleFor("shell", pattern), nil
	case "Read":
		return ruleFor("read", translatePath(pattern, root, restricting)), nil
	case "Write", "Edit", "MultiEdit":
		if tool == "Write" && pattern == "" {
			return []string{"file_write"}, nil
		}
		return ruleFor("edit", translatePath(pattern, root, restricting)), nil
	case "Glob", "Grep":
		if pattern == "" {
			return []string{"file_search"}, nil
		}
	}
	return nil, errNoCounterpart
}

// ruleFor spells one rule of bamboo's, as a list.
func ruleFor(tool, pattern string) []string {
	if coversAll(pattern) {
		return []string{tool}
	}
	return []string{tool + "(" + pattern + ")"}
}

func coversAll(pattern string) bool {
	return pattern == "" || pattern == "*"
}

// translatePath rewrites a pattern of Claude Code's, where an absolute path starts with two slashes.
func translatePath(pattern, root string, effect ruleEffect) string {
	if strings.HasPrefix(pattern, "//") {
		return strings.TrimPrefix(pattern, "/")
	}
	if strings.HasPrefix(pattern, "/") {
		escapedRoot := regexp.MustCompile(globSyntaxPattern).ReplaceAllString(filepath.ToSlash(root), `\$0`)
		return escapedRoot + pattern
	}

	// A restriction such as secrets/** covers a folder of that name at any depth.
	folder, rest, _ := strings.Cut(pattern, "/")
	namesOneFolder := rest == "**" && folder != "." && folder != "~"
	if effect == restricting && namesOneFolder {
		return "**/" + pattern
	}
	return pattern
}
