// Package shellword puts values into shell lines so that they stay text.
package shellword

import (
	"regexp"
	"strings"
)

// plainCharacters mean nothing special to a shell.
const plainCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./=:,+@%"

// Quote makes s one word.
func Quote(s string) string {
	if s != "" && strings.Trim(s, plainCharacters) == "" {
		return s
	}
	return singleQuoted(s)
}

func singleQuoted(s string) string {
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Split reads words as a person types arguments: apart at blanks, except inside quotes. Nothing is
// expanded, and a quote that opens no word or is never closed is just a character.
func Split(line string) []string {
	const (
		quotedWord = `(\w+=)?(?:"([^"]*)"|'([^']*)')(?:\s|$)` // It may start with a key, as in k='x y'.
		plainWord  = `(\S+)`
	)
	pattern := regexp.MustCompile(quotedWord + "|" + plainWord)

	var words []string
	for _, match := range pattern.FindAllStringSubmatch(line, -1) {
		// The groups hold all of the word but its quotes, and those that took no part are empty.
		words = append(words, strings.Join(match[1:], ""))
	}
	return words
}
