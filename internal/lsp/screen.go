package lsp

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/secret"
)

// These bound the search for files that the agent may not read. Past them, every word is taken to be in one.
const (
	maxVisited    = 200_000
	maxClosedText = 5_000_000
)

var (
	anyWord   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN_]+`) })
	plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Z]?[a-z]+$`) })
)

// screen drops the errors in files that the agent may not read. An error elsewhere can quote such a file too, as
// when it gives the value of a constant, so the words that could have come from one are masked.
func (c *Client) screen(definition Definition, found []Error) []Error {
	found = slices.DeleteFunc(found, func(e Error) bool { return !c.MayRead(e.Path) })
	if len(found) == 0 {
		return nil
	}
	if !c.HasClosedFiles() {
		return found
	}
	closed := c.closedWords(definition)
	if closed.isComplete && len(closed.words) == 0 {
		return found
	}

	wordsByPath := map[string]map[string]bool{}
	for i, e := range found {
		if wordsByPath[e.Path] == nil {
			content, _ := readSource(e.Path)
			wordsByPath[e.Path] = wordsOf(content)
		}
		found[i].Message = maskWords(e.Message, func(word string) bool {
			return closed.has(word) && !wordsByPath[e.Path][word]
		})
	}
	return found
}

// vocabulary is the stems of the words of some files.
type vocabulary struct {
	words      map[string]bool
	isComplete bool
}

func (v vocabulary) has(word string) bool { return !v.isComplete || v.words[stem(word)] }

// stem is the start of a word, by which one is known that a server has cut short.
func stem(word string) string { return word[:min(len(word), 8)] }

// closedWords reads the files that a server is for and the agent may not read.
func (c *Client) closedWords(definition Definition) vocabulary {
	closed := vocabulary{words: map[string]bool{}, isComplete: true}
	size := 0
	visited := 0
	ignore.Walk(c.Setting.Root, func(path string, entry fs.DirEntry, ignored bool, err error) ignore.Next {
		visited++
		switch {
		case err != nil:
			return ignore.Skip
		case visited > maxVisited:
			closed.isComplete = false
			return ignore.Stop
		case entry.IsDir() && ignored && c.MayRead(filepath.Join(path, "file")):
			return ignore.Skip
		case entry.IsDir() || !definition.covers(c.Setting.Root, path) || c.MayRead(path):
			return ignore.Enter
		}

		content, err := paths.ReadText(path, maxClosedText)
		size += len(content)
		if err != nil || size > maxClosedText {
			closed.isComplete = false
			return ignore.Stop
		}
		for _, word := range anyWord().FindAllString(content, -1) {
			closed.words[stem(word)] = true
		}
		return ignore.Enter
	})
	return closed
}

func wordsOf(content string) map[string]bool {
	words := map[string]bool{}
	for _, word := range anyWord().FindAllString(content, -1) {
		words[word] = true
	}
	return words
}

// maskWords masks the words that are secret, apart from plain ones outside quotes, which are the server's own prose.
func maskWords(message string, isSecret func(word string) bool) string {
	const quotes = "\"'`‘’“”"
	firstQuote := strings.IndexAny(message, quotes)
	lastQuote := strings.LastIndexAny(message, quotes)
	if firstQuote == lastQuote {
		lastQuote = len(message) // The quotation has been cut short.
	}

	var out strings.Builder
	written := 0
	for _, span := range anyWord().FindAllStringIndex(message, -1) {
		word := message[span[0]:span[1]]
		isQuoted := firstQuote >= 0 && firstQuote < span[0] && span[0] < lastQuote
		if isSecret(word) && (isQuoted || !plainWord().MatchString(word)) {
			out.WriteString(message[written:span[0]] + secret.Mask)
			written = span[1]
		}
	}
	return out.String() + message[written:]
}
