package tools

import (
	"slices"
	"strings"
)

// MCPPrefix starts the name of every MCP server's tool: mcp__SERVER__TOOL.
const MCPPrefix = "mcp__"

// CleanName puts _ for each character that some provider refuses in a tool's name.
func CleanName(name string) string { return clean(name, "") }

func clean(name, keep string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || strings.ContainsRune(keep, r) {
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
	return MCPPrefix + clean(written, "*?[]^")
}

// MayInclude reports whether the filters could let through a tool whose name has the prefix.
func MayInclude(allowed, disallowed []string, prefix string) bool {
	return !Matches(disallowed, prefix) && slices.ContainsFunc(allowed, func(glob string) bool {
		if rest, ok := strings.CutPrefix(glob, MCPPrefix); ok {
			glob = MCPGlob(rest)
		}
		if open := strings.IndexAny(glob, "*?["); open >= 0 && strings.HasPrefix(prefix, glob[:open]) {
			return true
		}
		return strings.HasPrefix(glob, prefix)
	})
}
