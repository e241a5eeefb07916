package repl

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// complete extends the word before the caret as far as all its completions agree.
func (e *editor) complete() {
	word := e.wordBeforeCaret()
	completions := e.completions(word)
	if len(completions) == 0 {
		return
	}

	shared := completions[0]
	for _, completion := range completions {
		for !strings.HasPrefix(completion, shared) {
			shared = withoutLastRune(shared)
		}
	}
	e.InsertString(strings.TrimPrefix(shared, word))
}

func (e *editor) wordBeforeCaret() string {
	line := []rune(strings.Split(e.Value(), "\n")[e.Line()])
	beforeCaret := string(line[:min(e.Column(), len(line))])
	wordStart := strings.LastIndexAny(beforeCaret, " \t") + 1
	return beforeCaret[wordStart:]
}

// completions returns the commands or the mentions of files that start with a word.
func (e *editor) completions(word string) []string {
	var candidates []string
	switch {
	case strings.HasPrefix(word, "/") && word == e.Value():
		for _, name := range commandNames(e.commands) {
			candidates = append(candidates, name+" ")
		}
	case strings.HasPrefix(word, "@"):
		candidates = e.mentionsBeside(strings.TrimPrefix(word, "@"))
	}
	return slices.DeleteFunc(candidates, func(candidate string) bool {
		return !strings.HasPrefix(candidate, word)
	})
}

// mentionsBeside returns a mention of each entry in the folder of a path that is being typed. Hidden entries are
// left out until a name has been begun.
func (e *editor) mentionsBeside(typed string) []string {
	dir, begunName := path.Split(typed)
	entries, _ := os.ReadDir(paths.Abs(e.workspace, dir)) // a folder that cannot be read has no candidates

	var mentions []string
	for _, entry := range entries {
		if begunName == "" && strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		ending := " "
		if entry.IsDir() {
			ending = "/"
		}
		mentions = append(mentions, "@"+dir+entry.Name()+ending)
	}
	return mentions
}
