package policy

import (
	"slices"

	"github.com/bamboo/bamboo/internal/tools"
)

// Places returns the real paths of the folders in which a command runs, and of whatever it may name to read or
// change. They need not exist. What it only lists, as with ls, is left out.
func Places(call *tools.Command) []string {
	l := readLine(call.Line, call.Dir.Real)
	words := slices.Concat(l.writes, l.reads)
	for _, c := range l.effectiveCommands() {
		if !c.readsOnlyNames() {
			words = append(words, c.files()...)
		}
	}

	places := slices.Clone(l.dirs)
	for _, word := range words {
		if !mayBePath(word) {
			continue
		}
		for _, path := range l.resolve(word) {
			places = append(places, path.Real)
		}
	}
	return places
}
