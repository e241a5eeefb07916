package tools

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
)

// MCPPrefix starts the name of every MCP server's tool: mcp__SERVER__TOOL.
const MCPPrefix = "mcp__"

// wildcards are the characters that make a name a glob.
const wildcards = "*?["

// CleanName puts _ for each character that some provider refuses in a tool's name.
func CleanName(name string) string { return cleanExcept(name, "") }

// cleanExcept is [CleanName], but leaves the characters of keep as they are.
func cleanExcept(name, keep string) string {
	return strings.Map(func(r rune) rune {
		isLetter := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		isDigit := '0' <= r && r <= '9'
		if isLetter || isDigit || r == '-' || strings.ContainsRune(keep, r) {
			return r
		}
		return '_'
	}, name)
}

// MCPGlob returns the glob meant by what a user wrote after the prefix. That may spell names as the
// server does, and a server's name alone stands for all its tools.
func MCPGlob(written string) string {
	if !strings.Contains(written, "__") && !strings.HasSuffix(written, "*") {
		written += "__*"
	}
	return MCPPrefix + cleanExcept(written, "*?[]^")
}

// normalizeGlob applies [MCPGlob] to a glob for MCP tools, and returns any other as it is.
func normalizeGlob(glob string) string {
	if written, ok := strings.CutPrefix(glob, MCPPrefix); ok {
		return MCPGlob(written)
	}
	return glob
}

// MatchesAny reports whether any of the globs matches a tool's name.
func MatchesAny(globs []string, name string) bool {
	for _, glob := range globs {
		if matched, _ := path.Match(normalizeGlob(glob), name); matched {
			return true
		}
	}
	return false
}

// MayInclude reports whether the filters could let through a tool whose name has the prefix.
func MayInclude(allowed, disallowed []string, prefix string) bool {
	if MatchesAny(disallowed, prefix) {
		return false
	}
	for _, glob := range allowed {
		glob = normalizeGlob(glob)
		if strings.HasPrefix(glob, prefix) {
			return true
		}
		// A wildcard that comes early may stand for the rest of the prefix.
		if i := strings.IndexAny(glob, wildcards); i >= 0 && strings.HasPrefix(prefix, glob[:i]) {
			return true
		}
	}
	return false
}

// CheckGlobs refuses a plain name that is not among the known ones, since a misspelling would leave a
// tool on or off unnoticed. What an MCP server offers is not known in advance.
func CheckGlobs(globs, known []string) error {
	for _, glob := range globs {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("the tool pattern %q is malformed; use names, or globs like file_*", glob)
		}
		isPlainName := !strings.ContainsAny(glob, wildcards) && !strings.HasPrefix(glob, MCPPrefix)
		if isPlainName && !slices.Contains(known, glob) {
			return fmt.Errorf("unknown tool %q; the tools are %s", text.Clip(glob, 100), strings.Join(known, ", "))
		}
	}
	return nil
}
