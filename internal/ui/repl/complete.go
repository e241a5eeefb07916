package repl

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/fuzzy"
	"github.com/bamboo/bamboo/internal/paths"
)

// indexWait is how long Tab waits for the index of files, so that keys typed ahead keep their order.
const indexWait = 2 * time.Second

// completion is the menu of commands or files for the word before the caret.
type completion struct {
	word string
	menu menu
	// isComplete is false if the menu was made before the index of files was ready, or the commands were known.
	isComplete bool
}

// indexReadyMsg only has the screen drawn again.
type indexReadyMsg struct{}

// wordToComplete returns a draft that is the start of a command, or a mention that ends at the caret, or else "".
func (e *editor) wordToComplete() string {
	line := []rune(strings.Split(e.Value(), "\n")[e.Line()])
	beforeCaret := string(line[:min(e.Column(), len(line))])
	word := beforeCaret[strings.LastIndexAny(beforeCaret, " \t")+1:]

	isCommand := strings.HasPrefix(word, "/") && word == e.Value()
	if e.searching || e.menuClosed || !isCommand && !strings.HasPrefix(word, "@") {
		return ""
	}
	return word
}

// suggestions returns the menu under the draft, which is empty if there is none.
func (e *editor) suggestions() *menu {
	word := e.wordToComplete()
	if word == e.completion.word && (e.completion.isComplete || e.completion.menu.moved) {
		return &e.completion.menu
	}

	e.completion = completion{word: word}
	switch {
	case strings.HasPrefix(word, "/"):
		commands := commandItems(e.commands)
		e.completion.menu.items = bestOf(commands, fuzzy.NewList(valuesOf(commands)), word)
	case strings.HasPrefix(word, "@") && e.index != nil:
		e.completion.isComplete = e.index.isReady()
		e.completion.menu.items = e.mentionItems(strings.TrimPrefix(word, "@"))
	}
	return &e.completion.menu
}

// indexIfMentioning starts to index the files at the first mention of a draft, so that nothing else pays for it.
func (e *editor) indexIfMentioning() tea.Cmd {
	if e.index != nil || !strings.HasPrefix(e.wordToComplete(), "@") {
		return nil
	}
	index := newFileIndex()
	e.index = index
	return func() tea.Msg {
		index.build(e.workspace)
		return indexReadyMsg{}
	}
}

// mentionItems searches the index. A path that leads out of that, or that finds nothing there, is looked up in its
// own folder.
func (e *editor) mentionItems(typed string) []item {
	var found []string
	if filepath.IsLocal(typed) && !strings.HasPrefix(typed, "~") || typed == "" {
		found = e.index.best(typed)
	}
	if len(found) == 0 {
		found = e.pathsBeside(typed)
	}

	var items []item
	for _, name := range found {
		if isFolderItself := name == typed && strings.HasSuffix(name, "/"); isFolderItself {
			continue
		}
		dir, _ := path.Split(strings.TrimSuffix(name, "/"))
		items = append(items, item{value: "@" + name, label: strings.TrimPrefix(name, dir), description: dir})
	}
	return items
}

// pathsBeside returns the entries of a folder that start as a path does. Hidden ones are left out until a name has
// been begun.
func (e *editor) pathsBeside(typed string) []string {
	dir, begunName := path.Split(typed)
	entries, _ := os.ReadDir(paths.Abs(e.workspace, dir)) // a folder that cannot be read has no candidates

	var found []string
	for _, entry := range entries {
		isHidden := begunName == "" && strings.HasPrefix(entry.Name(), ".")
		if isHidden || !strings.HasPrefix(entry.Name(), begunName) || len(found) == maxMatches {
			continue
		}
		name := dir + entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		found = append(found, name)
	}
	return found
}

// complete puts the selected item in the place of the word. After a folder, the menu goes on with what is in it.
func (e *editor) complete() {
	if e.index != nil && strings.HasPrefix(e.wordToComplete(), "@") {
		select {
		case <-e.index.ready:
		case <-time.After(indexWait):
		}
	}
	suggestions := e.suggestions()
	if len(suggestions.items) == 0 {
		return
	}

	value := suggestions.selected().value
	if !strings.HasSuffix(value, "/") {
		value += " "
	}
	before, after := e.splitAtCaret()
	e.setAroundCaret(strings.TrimSuffix(before, e.completion.word), after)
	e.insert(value)
}

// enterCompletes reports whether Enter is only to take the selected item, and not to send the draft. It sends a word
// that is whole, and runs a command that the user has chosen or has begun to spell.
func (e *editor) enterCompletes() bool {
	suggestions := e.suggestions()
	if len(suggestions.items) == 0 {
		return false
	}
	word := e.completion.word
	if strings.HasPrefix(word, "/") {
		return !suggestions.moved && (word == "/" || !strings.HasPrefix(suggestions.selected().value, word))
	}

	info, err := os.Stat(paths.Abs(e.workspace, strings.TrimPrefix(word, "@")))
	return suggestions.moved || err != nil || info.IsDir()
}

// completeCommand spells out the selected command, if there is one.
func (e *editor) completeCommand() {
	if strings.HasPrefix(e.wordToComplete(), "/") {
		e.complete()
	}
}

// menuWants reports whether a key means something to the menu that is shown.
func (e *editor) menuWants(key string) bool {
	if len(e.suggestions().items) == 0 {
		return false
	}
	return slices.Contains([]string{"up", "down", "esc"}, key) || key == "enter" && e.enterCompletes()
}
