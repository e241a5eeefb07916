package policy

import (
	"os"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// This file judges the words of a line that may be paths.

// use is what a line does to a file that it names.
type use int

const (
	onlyRead       use = iota
	perhapsChanged     // It is given to a program that may change it.
	changed
	replaced // It is moved, or something is put in its place, along with all that is below it.
)

// argumentNeeds lists the needs of the files that a command names.
func (p *Policy) argumentNeeds(tool string, l *line, c command) []need {
	if c.harmless() {
		return p.wordNeeds(tool, l, c.files(), onlyRead, c)
	}

	written, complete := c.written()
	useOfOthers := perhapsChanged
	if complete {
		useOfOthers = onlyRead
	}
	useOfWritten := changed
	if len(c.transfers()) > 0 {
		useOfWritten = replaced
	}
	return slices.Concat(
		p.wordNeeds(tool, l, c.files(), useOfOthers, c),
		p.wordNeeds(tool, l, written, useOfWritten, c),
	)
}

// wordNeeds binds read and edit rules to the words of a line that may be paths. Owner is the command
// that has them as arguments, or the zero command if none has.
func (p *Policy) wordNeeds(tool string, l *line, words []string, use use, owner command) []need {
	var needs []need
	for _, word := range words {
		if !mayBePath(word) {
			continue
		}
		for _, path := range l.resolve(word) {
			n := p.wordNeed(tool, word, path, use, owner)
			n.fallback = p.wordByMode(l, word, path, use, owner)
			needs = append(needs, n)
		}
	}
	return needs
}

// mayBePath reports whether a word is known in full, and of a length that a path can have.
func mayBePath(word string) bool {
	return word != "" && len(word) <= maxPathLength && !hasUnknown(word)
}

// wordNeed is the need to touch one path that a word may name.
func (p *Policy) wordNeed(tool, word string, path tools.Path, use use, owner command) need {
	n := p.pathNeed("", path, use != onlyRead)

	// A rule that allows the command, and names this very file in it, is as good as a rule about the path.
	coveredByPath := n.coveredBy
	n.coveredBy = func(r Rule) bool {
		if coveredByPath(r) {
			return true
		}
		return r.namesTool(tool) && slices.Contains(r.words, word) && fits(r.words, owner.words)
	}
	return n
}

// wordByMode asks about the delicate files that the sandbox does not keep from commands on every machine.
func (p *Policy) wordByMode(l *line, word string, path tools.Path, use use, owner command) Judgement {
	switch {
	case p.exposesCredentials(l, path) && !owner.readsOnlyNames():
		return p.byMode(seriousImpact, word+" may hold credentials")
	case p.changesUnconfined(path, use):
		return p.byMode(seriousImpact, word+" would later run outside the sandbox")
	default:
		return p.byMode(noImpact, "")
	}
}

// exposesCredentials reports whether a path holds credentials that the sandbox does not hide.
func (p *Policy) exposesCredentials(l *line, path tools.Path) bool {
	if paths.WithinAny(p.Credentials, path.Real) {
		return p.Sandbox != Confined
	}
	if !isSecretFile(path) {
		return false
	}
	// A key that the run has generated, as for a test server, is nobody's secret.
	if l.undo != nil && isKeyFile(path) && l.undo.Made(path.Real) {
		return false
	}
	info, err := os.Stat(path.Real)
	return err == nil && !info.IsDir()
}

// changesUnconfined reports whether a use of a path could change what git or bamboo runs.
func (p *Policy) changesUnconfined(path tools.Path, use use) bool {
	switch use {
	case onlyRead:
		return false
	case perhapsChanged:
		// Commands often name hooks' scripts and the other parts of .git, only to read, run or exclude them.
		return (namesHookOrConfig(path.Named) || namesHookOrConfig(path.Real)) && p.runsUnconfined(path) &&
			!slices.Contains(p.Guarded, path.Real)
	case changed:
		return p.runsUnconfined(path)
	default:
		return p.runsUnconfined(path) || p.holdsUnconfined(path.Real)
	}
}

func namesHookOrConfig(file string) bool {
	file = strings.ToLower(file) + "/"
	for _, part := range []string{"/.git/hooks/", "/.git/config", "/.git/commondir/", "/.bamboo/"} {
		if strings.Contains(file, part) {
			return true
		}
	}
	return false
}
