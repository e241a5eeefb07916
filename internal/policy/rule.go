package policy

import (
	"errors"
	"fmt"
	"net"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/shell"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// The two names in rules that are about paths, whichever tool touches them.
const (
	readRule = "read"
	editRule = "edit"
)

// Rule is TOOL or TOOL(PATTERN).
type Rule struct {
	Text string
	// Source says where it was written.
	Source string
	// Foreign marks a rule written for another agent, which protects some files whatever its rules say.
	// A wildcard in one therefore does not reach credentials, or what would run unconfined.
	Foreign bool

	tool, pattern string
	words         []string // of a command pattern
	base          string   // where a relative path pattern starts
	absolute      string   // a path pattern with its fixed part resolved
}

// ParseRule reads a rule about one of the named tools. Relative paths in it start at base.
func ParseRule(rule, source, base string, toolNames []string) (Rule, error) {
	r := Rule{Text: strings.TrimSpace(rule), Source: source, base: base}
	if err := r.parse(append([]string{readRule, editRule}, toolNames...)); err != nil {
		return r, fmt.Errorf("%s: rule %q: %w", source, rule, err)
	}
	return r, nil
}

func (r *Rule) parse(names []string) error {
	tool, rest, hasPattern := strings.Cut(r.Text, "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	r.tool, r.pattern = strings.TrimSpace(tool), strings.TrimSpace(pattern)
	if _, err := path.Match(r.tool, ""); err != nil || r.tool == "" || hasPattern && (!closed || r.pattern == "") {
		return errors.New("write TOOL or TOOL(PATTERN), like shell(git push *)")
	}
	if rest, ok := strings.CutPrefix(r.tool, tools.MCPPrefix); ok {
		if r.tool = tools.MCPGlob(rest); r.pattern != "" {
			return errors.New("a rule about an MCP tool takes no pattern; a hook can look at the arguments")
		}
	} else if !slices.ContainsFunc(names, r.names) {
		return fmt.Errorf("there is no tool %q; %s", r.tool, text.Suggest(r.tool, names))
	}
	switch {
	case r.pattern == "":
	case r.tool == "http_request" && strings.Contains(r.pattern, "/"):
		return errors.New("name a host, like http_request(api.example.com), not a URL")
	case r.tool == "shell":
		r.words = commandPattern(r.pattern)
	case !doublestar.ValidatePattern(r.pattern):
		return errors.New("the pattern has an unclosed [ or {")
	default:
		r.words = commandPattern(r.pattern)
		fixed, glob := doublestar.SplitPattern(strings.TrimSuffix(r.pattern, "/") + "/*")
		r.absolute = path.Dir(path.Join(escapeGlob(filepath.ToSlash(paths.Real(r.base, fixed))), glob))
	}
	return nil
}

// commandPattern splits a pattern into words, taking quotes off as the shell would.
func commandPattern(pattern string) []string {
	if bare, ok := strings.CutSuffix(pattern, ":*"); ok {
		pattern = bare + " *"
	}
	if strings.ContainsAny(pattern, `'"`) {
		if words, err := shell.Fields(pattern, func(string) string { return "" }); err == nil && len(words) > 0 {
			return words
		}
	}
	words := strings.Fields(pattern)
	for i, word := range words {
		if word == "~" || strings.HasPrefix(word, "~/") {
			words[i] = paths.Home() + word[1:]
		}
	}
	return words
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace

// Base is where the rule's relative paths start.
func (r Rule) Base() string { return r.base }

func (r Rule) names(tool string) bool { return tools.Matches([]string{r.tool}, tool) }

// touches matches a path for a deny or ask rule: by the name used or by where that leads.
func (r Rule) touches(p tools.Path) bool {
	return r.pattern == "" || r.holds(p.Named, true) || p.Real != p.Named && r.holds(p.Real, true)
}

// holds reports whether the pattern matches the file or a folder above it. A pattern with no slash
// is a name at any depth: in a strict rule anywhere, and otherwise only below the rule's base.
func (r Rule) holds(file string, strict bool) bool {
	match := func(glob, name string) bool {
		if strict && runtime.GOOS != "linux" { // file systems there ignore case
			glob, name = strings.ToLower(glob), strings.ToLower(name)
		}
		return doublestar.MatchUnvalidated(glob+"/**", name+"/x")
	}
	pattern, name := strings.TrimSuffix(r.pattern, "/"), filepath.ToSlash(file)
	inside := paths.Within(r.base, file)
	if inside {
		name = paths.Show(r.base, file)
	}
	switch {
	case match(r.absolute, filepath.ToSlash(file)):
		return true
	case !strict && !inside:
		return false
	case !strings.Contains(pattern, "/") || strings.HasPrefix(pattern, "**/"):
		return match("**/"+pattern, strings.TrimPrefix(name, "/"))
	}
	// To some, /x is absolute and to others it starts at the project. A strict rule takes both.
	return strict && inside && match(strings.TrimPrefix(path.Clean(pattern), "/"), name)
}

// reaches matches HOST:PORT against a pattern that may leave out the port.
func (r Rule) reaches(address string) bool {
	pattern := strings.TrimPrefix(strings.ToLower(r.pattern), "domain:")
	host, _, _ := net.SplitHostPort(address)
	return wildcard(pattern, address) || wildcard(strings.Trim(pattern, "[]."), host)
}
