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

// These two names in rules are about paths, whichever tool touches them.
const (
	readRule = "read"
	editRule = "edit"
)

// The patterns of these tools are not paths.
const (
	shellTool = "shell"
	httpTool  = "http_request"
)

// Rule is TOOL or TOOL(PATTERN).
type Rule struct {
	Text string
	// Source says where the rule was written.
	Source string
	// Foreign marks a rule written for another agent, which protects some files whatever its rules say.
	// A wildcard in such a rule therefore does not reach credentials, or files that would run unconfined.
	Foreign bool

	tool    string
	pattern string
	// words is the pattern read as a command.
	words []string
	// joined is the pattern read as several commands, if it has any operator.
	joined []joinedPart
	// base is where a relative path pattern starts.
	base string
	// absolute is the pattern read as a path, with its part before any wildcard resolved.
	absolute string
	// hosts is set only in a rule about connections.
	hosts *hostPattern
}

// ParseRule reads a rule about one of the named tools. Relative paths in it start at base.
func ParseRule(rule, source, base string, toolNames []string) (Rule, error) {
	r := Rule{
		Text:   strings.TrimSpace(rule),
		Source: source,
		base:   base,
	}
	if err := r.parse(toolNames); err != nil {
		return r, fmt.Errorf("%s: rule %q: %w", source, rule, err)
	}
	return r, nil
}

// ruleText spells a rule that has a pattern.
func ruleText(tool, pattern string) string {
	return tool + "(" + pattern + ")"
}

func (r *Rule) parse(toolNames []string) error {
	tool, rest, opened := strings.Cut(r.Text, "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	r.tool = strings.TrimSpace(tool)
	r.pattern = strings.TrimSpace(pattern)

	_, globErr := path.Match(r.tool, "")
	badTool := r.tool == "" || globErr != nil
	badPattern := opened && (!closed || r.pattern == "")
	if badTool || badPattern {
		return errors.New("write TOOL or TOOL(PATTERN), like shell(git push *)")
	}

	if mcpName, ok := strings.CutPrefix(r.tool, tools.MCPPrefix); ok {
		r.tool = tools.MCPGlob(mcpName)
		if r.pattern != "" {
			return errors.New("a rule about an MCP tool takes no pattern; a hook can look at the arguments")
		}
		return nil
	}

	// A program that embeds bamboo may have a tool of its own by that name.
	if r.tool == NetworkRule && !slices.Contains(toolNames, NetworkRule) {
		var err error
		r.hosts, err = parseHostPattern(r.pattern)
		return err
	}

	known := append([]string{readRule, editRule}, toolNames...)
	if !slices.ContainsFunc(known, r.namesTool) {
		return fmt.Errorf("there is no tool %q; %s", r.tool, text.Suggest(r.tool, append(known, NetworkRule)))
	}
	return r.parsePattern()
}

func (r *Rule) parsePattern() error {
	if r.pattern == "" {
		return nil
	}
	if r.tool == httpTool && strings.Contains(r.pattern, "/") {
		return errors.New("name a host, like http_request(api.example.com), not a URL")
	}

	// The tool may be a glob that takes in the shell, so any pattern may be matched against a command.
	r.words = commandPattern(r.pattern)
	r.joined = splitJoined(r.pattern)
	if r.tool == shellTool {
		return nil
	}

	if !doublestar.ValidatePattern(r.pattern) {
		return errors.New("the pattern has an unclosed [ or {")
	}
	r.absolute = absolutePattern(r.base, r.pattern)
	return nil
}

// commandPattern splits a pattern into words, taking quotes off as the shell would.
func commandPattern(pattern string) []string {
	if prefix, ok := strings.CutSuffix(pattern, ":*"); ok {
		pattern = prefix + " *"
	}

	if strings.ContainsAny(pattern, `'"`) {
		noVariables := func(string) string { return "" }
		words, err := shell.Fields(pattern, noVariables)
		if err == nil && len(words) > 0 {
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

// absolutePattern anchors a path pattern at base, and follows the links in its part before any wildcard.
func absolutePattern(base, pattern string) string {
	// SplitPattern never counts the last element as fixed, so one is added here and taken off at the end.
	fixed, glob := doublestar.SplitPattern(strings.TrimSuffix(pattern, "/") + "/*")
	resolved := filepath.ToSlash(paths.Real(base, fixed))
	return path.Dir(path.Join(globEscaper.Replace(resolved), glob))
}

// globEscaper makes a path match only itself in a rule's pattern.
var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

// Base is where the rule's relative paths start.
func (r Rule) Base() string {
	return r.base
}

// judgement returns a verdict with the rule as its reason.
func (r Rule) judgement(verdict Verdict) Judgement {
	return Judgement{Verdict: verdict, Rule: r.Text, Source: r.Source}
}

func (r Rule) namesTool(tool string) bool {
	return tools.MatchesAny([]string{r.tool}, tool)
}

// isAboutWholeTool reports whether the rule names the tool and has no pattern.
func (r Rule) isAboutWholeTool(tool string) bool {
	return r.pattern == "" && r.namesTool(tool)
}

// opposesPath matches a path for a deny or ask rule: by the name that was used, or by where that leads.
func (r Rule) opposesPath(file tools.Path) bool {
	if r.pattern == "" || r.opposesName(file.Named) {
		return true
	}
	return file.Real != file.Named && r.opposesName(file.Real)
}

// opposesName matches one name of a file for a deny or ask rule, and so errs towards a match. A
// pattern with no slash is a name at any depth, even outside the rule's base.
func (r Rule) opposesName(file string) bool {
	name := filepath.ToSlash(file)
	if matchTreeAnyCase(r.absolute, name) {
		return true
	}

	inside := paths.Within(r.base, file)
	if inside {
		name = paths.Show(r.base, file)
	}
	if glob, ok := r.anyDepthGlob(); ok {
		return matchTreeAnyCase(glob, strings.TrimPrefix(name, "/"))
	}

	// Some people mean /x as an absolute path and others as starting at the project. Both count.
	fromBase := strings.TrimPrefix(path.Clean(strings.TrimSuffix(r.pattern, "/")), "/")
	return inside && matchTreeAnyCase(fromBase, name)
}

// coversPath matches a real path for an allow rule, and so errs towards no match. A pattern with no
// slash is a name at any depth, but only below the rule's base.
func (r Rule) coversPath(file string) bool {
	if r.pattern == "" || matchTree(r.absolute, filepath.ToSlash(file)) {
		return true
	}
	glob, ok := r.anyDepthGlob()
	return ok && paths.Within(r.base, file) && matchTree(glob, paths.Show(r.base, file))
}

// anyDepthGlob returns a glob that finds the pattern in any folder, if the pattern is of that kind.
func (r Rule) anyDepthGlob() (string, bool) {
	pattern := strings.TrimSuffix(r.pattern, "/")
	if strings.Contains(pattern, "/") && !strings.HasPrefix(pattern, "**/") {
		return "", false
	}
	return "**/" + pattern, true
}

// matchTree reports whether the glob matches the name or a folder above it.
func matchTree(glob, name string) bool {
	return doublestar.MatchUnvalidated(glob+"/**", name+"/x")
}

// matchTreeAnyCase is [matchTree], but ignores case on the systems whose file systems do.
func matchTreeAnyCase(glob, name string) bool {
	if runtime.GOOS != "linux" {
		glob = strings.ToLower(glob)
		name = strings.ToLower(name)
	}
	if matchTree(glob, name) {
		return true
	}

	// The file tools find a name by one that looks the same, so a rule must too.
	typedGlob := text.AsTyped(glob)
	typedName := text.AsTyped(name)
	return (typedGlob != glob || typedName != name) && matchTree(typedGlob, typedName)
}

// matchesAddress matches HOST:PORT against a pattern that may leave out the port.
func (r Rule) matchesAddress(address string) bool {
	pattern := strings.TrimPrefix(strings.ToLower(r.pattern), "domain:")
	if matchWildcard(pattern, address) {
		return true
	}
	host, _, _ := net.SplitHostPort(address)
	return matchWildcard(strings.Trim(pattern, "[]."), host)
}

// namesOneHost reports whether the pattern has no wildcard, except perhaps for the port.
func (r Rule) namesOneHost() bool {
	host := strings.TrimSuffix(r.pattern, ":*")
	return !strings.Contains(host, "*")
}
