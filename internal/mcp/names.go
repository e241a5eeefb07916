package mcp

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	// maxToolName is the longest name that every provider accepts.
	maxToolName   = 64
	maxServerName = 30
)

// Prefix is how the names of a server's tools and prompts start.
func Prefix(server string) string {
	// Two underscores end the server's part of a name, so that part may hold only single ones, and none at its ends.
	words := strings.FieldsFunc(tools.CleanName(server), func(r rune) bool { return r == '_' })
	name := strings.Join(words, "_")
	if name == "" || len(name) > maxServerName {
		name = withDigest(name, server, maxServerName)
	}
	return tools.MCPPrefix + name + "__"
}

// FullPrefix is [Prefix] as other agents spell it, however long.
func FullPrefix(server string) string {
	return tools.MCPPrefix + tools.CleanName(server) + "__"
}

// withDigest ends a name with a digest of the original that it was made from, and cuts it to fit the limit.
func withDigest(name, original string, limit int) string {
	digest := sha256.Sum256([]byte(original))
	suffix := fmt.Sprintf("_%x", digest[:4])
	return text.Head(name, limit-len(suffix)) + suffix
}

// qualifiedNames maps a server's own names to ones that are valid and distinct, whatever their order.
func qualifiedNames(server string, originals []string) []string {
	uses := map[string]int{}
	for _, original := range originals {
		uses[tools.CleanName(original)]++
	}

	prefix := Prefix(server)
	names := make([]string, len(originals))
	for i, original := range originals {
		clean := tools.CleanName(original)
		name := prefix + clean

		// In a clash, a name that needed no cleaning stays as it is.
		losesClash := uses[clean] > 1 && clean != original
		if losesClash || len(name) > maxToolName {
			name = withDigest(name, original, maxToolName)
		}
		names[i] = name
	}
	return names
}
