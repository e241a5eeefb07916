package compose

import (
	"os"
	"strings"
	"unicode"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxMentions    = 50
	maxMentionName = 200
)

// Mentions returns the file that each @ in a line names. An @ inside an address names none.
func Mentions(workspace, line string) []string {
	var files []string
	pieces := strings.Split(line, "@")
	for i := 1; i < len(pieces) && i <= maxMentions; i++ {
		before := pieces[i-1]
		if isWordByte(before, len(before)-1) {
			continue
		}
		if path, found := longestFileName(workspace, pieces[i]); found {
			files = append(files, path)
		}
	}
	return files
}

// longestFileName tries each start of a text, since names may hold spaces, and Chinese puts none around them.
func longestFileName(workspace, rest string) (path string, found bool) {
	rest, _, _ = strings.Cut(rest, "\n")
	for end := len(text.Head(rest, maxMentionName)); end > 0; end-- {
		if isWordByte(rest, end) {
			continue
		}
		path := paths.Abs(workspace, rest[:end])
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path, true
		}
	}
	return "", false
}

// isWordByte reports whether there is an ASCII letter or digit at an index, which may be out of range.
func isWordByte(content string, index int) bool {
	if index < 0 || index >= len(content) || content[index] > unicode.MaxASCII {
		return false
	}
	character := rune(content[index])
	return unicode.IsLetter(character) || unicode.IsDigit(character)
}
