package policy

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/bamboo/bamboo/internal/tools"
)

// This file works out what text a program gets from the keys that are typed into it.

const (
	ctrlC     = '\x03'
	ctrlD     = '\x04'
	ctrlU     = '\x15'
	ctrlW     = '\x17'
	backspace = '\b'
	rubOut    = '\x7f'
)

// eraseKeys are the keys that erase: for a line editor, for the kernel's terminal driver, and for a program that reads
// a pipe. Which of them has the input cannot be known, so it is judged as each would take it.
var eraseKeys = [][]rune{
	{rubOut, ctrlU, ctrlW, backspace},
	{rubOut, ctrlU, ctrlW},
	{},
}

// typing is one reading of all that a job has been typed.
type typing struct {
	// past are the scripts that earlier calls have finished. They have been judged, but may have changed folder or set
	// variables.
	past []string
	// current are the scripts that this call adds to, each from its start. Ctrl-C begins a new one.
	current []string
	// lines are the lines that this call adds to, each from its start.
	lines []string
	// hasOtherKeys is true if those hold a key whose effect is not known, such as an arrow.
	hasOtherKeys bool
}

// readingsOf returns the different ways in which a program may take its input.
func readingsOf(input tools.Input) []typing {
	var readings []typing
	for _, erasing := range eraseKeys {
		keys := keyboard{erasing: erasing, terminal: input.Terminal}
		reading := keys.read(input)
		isSame := func(other typing) bool { return slices.Equal(other.current, reading.current) }
		if !slices.ContainsFunc(readings, isSame) {
			readings = append(readings, reading)
		}
	}
	return readings
}

// keyboard gathers keys into lines, and lines into scripts.
type keyboard struct {
	erasing  []rune
	terminal bool

	line   []rune
	script []byte
	// otherKeyInLine outlasts erasing, since the key may have moved the cursor or fetched text.
	otherKeyInLine bool
	typing         typing
}

func (k *keyboard) read(input tools.Input) typing {
	var past []string
	for _, earlier := range input.Earlier {
		k.pressAll(earlier)
		if len(k.script) > 0 && !isUnfinished(string(k.script)) {
			k.endScript()
		}
		past = append(past, k.typing.current...)
		k.typing = typing{}
	}

	// The end of the input would enter an unfinished line, so that is judged as it stands.
	k.pressAll(strings.TrimRight(input.Text, string(ctrlD)))
	k.takeLine()
	k.endScript()
	k.typing.past = past
	return k.typing
}

func (k *keyboard) pressAll(keys string) {
	for _, key := range keys {
		k.press(key)
	}
}

func (k *keyboard) press(key rune) {
	switch {
	case key == '\n' || key == '\r' && k.terminal:
		k.line = append(k.line, '\n')
		k.takeLine()
	case key == ctrlC && k.terminal:
		k.line = nil
		k.otherKeyInLine = false
		k.endScript()
	case key == ctrlD && len(k.line) == 0:
	case slices.Contains(k.erasing, key):
		k.erase(key)
	case key == '\t':
		k.otherKeyInLine = k.otherKeyInLine || k.terminal // It may complete a word.
		k.line = append(k.line, key)
	case key < ' ' && !slices.Contains(eraseKeys[0], key):
		k.otherKeyInLine = true
	default:
		k.line = append(k.line, key)
	}
}

func (k *keyboard) erase(key rune) {
	switch key {
	case ctrlU:
		k.line = nil
	case ctrlW:
		k.eraseWhile(unicode.IsSpace)
		k.eraseWhile(func(r rune) bool { return !unicode.IsSpace(r) })
		k.otherKeyInLine = true // Programs differ in what they take for a word.
	default:
		k.line = k.line[:max(len(k.line)-1, 0)]
	}
}

func (k *keyboard) eraseWhile(matches func(rune) bool) {
	for len(k.line) > 0 && matches(k.line[len(k.line)-1]) {
		k.line = k.line[:len(k.line)-1]
	}
}

func (k *keyboard) takeLine() {
	line := string(k.line)
	k.script = append(k.script, line...)
	k.typing.lines = append(k.typing.lines, line)
	k.typing.hasOtherKeys = k.typing.hasOtherKeys || k.otherKeyInLine
	k.line = nil
	k.otherKeyInLine = false
}

func (k *keyboard) endScript() {
	k.typing.current = append(k.typing.current, string(k.script))
	k.script = nil
}

// isUnfinished reports whether a shell would wait for more before it ran the end of a script.
func isUnfinished(script string) bool {
	_, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	return syntax.IsIncomplete(err) || strings.HasSuffix(script, "\\\n")
}
