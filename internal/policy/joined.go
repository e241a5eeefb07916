package policy

import (
	"regexp"
	"slices"
	"strings"
)

// joinedPart is one command of a pattern that has several, such as `curl * | sh`.
type joinedPart struct {
	words   []string
	isPiped bool
}

// splitJoined returns the commands of a pattern, or nothing unless it has several.
func splitJoined(pattern string) []joinedPart {
	if !strings.ContainsAny(pattern, "|&;") {
		return nil
	}

	// Quoted text comes first among the alternatives, so that an operator in it is passed over.
	quotedOrOperator := regexp.MustCompile(`'[^']*'|"[^"]*"|\\.|\|\||&&|\|&?|;`)
	var parts []joinedPart
	start := 0
	isPiped := false
	addPart := func(end int) {
		if words := commandPattern(strings.TrimSpace(pattern[start:end])); len(words) > 0 {
			parts = append(parts, joinedPart{words: words, isPiped: isPiped})
		}
	}
	for _, match := range quotedOrOperator.FindAllStringIndex(pattern, -1) {
		found := pattern[match[0]:match[1]]
		if strings.ContainsAny(found[:1], `'"\`) {
			continue
		}
		addPart(match[0])
		start = match[1]
		isPiped = found == "|" || found == "|&"
	}
	addPart(len(pattern))

	if len(parts) < 2 {
		return nil
	}
	return parts
}

// resemblesJoined reports whether a line has commands like the parts, in their order and with any others between.
func (l *line) resemblesJoined(parts []joinedPart) bool {
	if len(parts) == 0 {
		return false
	}
	rest := l.commands
	for position, part := range parts {
		i := slices.IndexFunc(rest, func(c command) bool {
			isJoinedAlike := position == 0 || c.isPiped == part.isPiped
			// Such a command stands beside another that is really the same one.
			isDouble := c.wrapper || l.isSuperseded(c)
			return isJoinedAlike && (!isDouble || part.words[0] == c.name()) && c.resembles(part.words) == yes
		})
		if i < 0 {
			return false
		}
		rest = rest[i+1:]
	}
	return true
}
