package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// This file works out which files a command would delete or overwrite.

// target is something that a command would delete or overwrite, with all that is below it.
type target struct {
	// path has no link in it, except perhaps as its last name.
	path string
	// reverted is true if git only puts back a version that it has.
	reverted bool
	// shownAs, if set, stands for the path in a message.
	shownAs string
}

// destroysFiles reports whether the command is on the risky list for what it does to files.
func (l *line) destroysFiles(c command) bool {
	switch l.risk(c) {
	case "rm", "unlink", "shred", "find -delete", "chmod -R", "git stash drop", "git stash clear":
		return true
	default:
		return c.revertsFiles() && l.risk(c) != ""
	}
}

// targets returns all that a command which destroys files may reach, and whether that is known.
func (l *line) targets(c command) ([]target, bool) {
	if l.unsure {
		return nil, false
	}
	args := c.words[1:]
	switch c.name() {
	case "git":
		return l.gitTargets(c)
	case "find":
		found, known := l.find(c, func(action []string) bool { return action[0] == "-delete" })
		return l.locateAll(c, found, false, known)
	case "shred":
		return l.operandTargets(c, operandsOf(args, "-n --iterations -s --size --random-source"), true)
	case "chmod":
		// The mode is taken for a file too, since it may be given as an option or not at all.
		followsLinks := hasOption(args, "-L")
		targets, known := l.operandTargets(c, operands(args), true)
		return targets, known && !followsLinks
	default:
		return l.operandTargets(c, operands(args), false)
	}
}

// operandTargets locates the operands of a command, among them those that find or xargs gives it.
func (l *line) operandTargets(c command, words []string, followsLinks bool) ([]target, bool) {
	known := true
	if c.lister != nil {
		words = slices.DeleteFunc(words, hasUnknown)
		var listed []string
		listed, known = l.listedFiles(c)
		words = append(words, listed...)
	}
	return l.locateAll(c, words, followsLinks, known)
}

// listedFiles returns every name that the lister of a command may give it.
func (l *line) listedFiles(c command) ([]string, bool) {
	lister := *c.lister
	if c.runByFind {
		return l.find(lister, func(action []string) bool {
			return isFindExec(action[0]) && slices.ContainsFunc(action, func(word string) bool {
				return filepath.Base(word) == c.name()
			})
		})
	}

	var names []string
	known := true
	args := lister.words[1:]
	switch lister.name() {
	case "find":
		names, known = l.find(lister, func(action []string) bool { return strings.HasPrefix(action[0], "-print") })
		if slices.Contains(args, "-print0") && c.splitsAtNull {
			return names, known
		}
	case "echo":
		names = args
	case "ls":
		// It lists what is in a folder by names that are right only from there.
		names = operands(args)
		listsFolder := !hasOption(args, "-d") && slices.ContainsFunc(names, lister.namesFolder)
		known = len(names) > 0 && !listsFolder && !hasOption(args, "-l")
	default:
		return nil, false
	}

	// xargs would make other names out of these.
	isSplit := func(name string) bool { return strings.ContainsAny(name, " \t\n'\"\\") }
	return names, known && !slices.ContainsFunc(names, isSplit)
}

// onlyDropsLines reports whether the command prints some of the lines that it is fed, and nothing else.
func (c command) onlyDropsLines() bool {
	args := c.words[1:]
	switch c.name() {
	case "grep":
		options := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !isOption(arg) })
		return len(operands(args)) == 1 && onlyAmong(options, "-v", "-E", "-F", "-i", "-vE", "-Ev", "-z")
	case "sort", "uniq":
		return len(args) == 0
	case "head", "tail":
		return len(operandsOf(args, "-n")) == 0 && !mayUse(args, "-c", "--bytes")
	default:
		return false
	}
}

// locateAll locates words from every folder in which a command may run. Known says whether they are all there is.
func (l *line) locateAll(c command, words []string, followsLinks, known bool) ([]target, bool) {
	var targets []target
	for _, word := range words {
		places, located := l.locate(c, word, followsLinks)
		known = known && located
		for _, place := range places {
			targets = append(targets, target{path: place})
		}
	}
	return targets, known
}

// locate returns each path that a word of a command may name, and whether those are all.
func (l *line) locate(c command, word string, followsLinks bool) ([]string, bool) {
	if word == "" {
		return nil, true
	}
	// A tilde that is still there may be one that only bash expands, as in ~+.
	if hasUnknown(word) || word[0] == '~' || (isRelative(word) && !l.knowsDirsOf(c)) {
		return nil, false
	}

	// A word that ends in a slash or a dot names what a link leads to.
	folder, name := filepath.Split(word)
	entersLast := followsLinks || name == "" || name == "." || name == ".."

	var places []string
	for _, dir := range c.dirs {
		if dir == unknown {
			dir = l.dirs[0]
		}
		place := filepath.Join(paths.Real(dir, folder), name)
		if l.passesNewLink(dir, word, entersLast) {
			return nil, false
		}
		if entersLast {
			place = paths.Real("", place)
		}
		if !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places, true
}

func (l *line) knowsDirsOf(c command) bool {
	return !l.leavesDir || (!l.wanders && !slices.Contains(c.dirs, unknown))
}

func isRelative(word string) bool {
	return !filepath.IsAbs(word)
}

// passesNewLink reports whether the way to a word may lead through a link that the line itself makes or moves.
func (l *line) passesNewLink(dir, word string, entersLast bool) bool {
	way := word
	if isRelative(word) {
		way = dir + "/" + word
	}
	for _, link := range l.newLinks() {
		if link == unknown || (entersLast && filepath.Clean(way) == link) {
			return true
		}
		for i, letter := range way {
			if letter == '/' && i > 0 && filepath.Clean(way[:i]) == link {
				return true
			}
		}
	}
	return false
}

// newLinks returns the places at which the line may put a symbolic link.
func (l *line) newLinks() []string {
	if l.links != nil {
		return l.links
	}
	l.links = []string{}
	for _, c := range l.effectiveCommands() {
		for _, t := range c.transfers() {
			for _, dir := range c.dirs {
				if c.name() != "ln" && !paths.IsLink(paths.Abs(dir, t.from)) {
					continue
				}
				if dir == unknown || t.to == unknown {
					l.links = append(l.links, unknown)
				} else {
					l.links = append(l.links, paths.Abs(dir, t.to))
				}
			}
		}
	}
	return l.links
}

// movedFiles returns the words that name what a command puts where a deletion could then reach it.
func (c command) movedFiles() []string {
	if c.isGit("add") && mayUse(c.arguments(), "-f", "--force") {
		if mayUse(c.arguments(), "-A", "--all") {
			return []string{unknown}
		}
		return operands(c.arguments()[1:])
	}
	if c.isGit("stash") && (hasOption(c.arguments(), "-a") || hasOption(c.arguments(), "--all")) {
		return []string{unknown}
	}
	if !c.moves() {
		return nil
	}

	transfers := c.transfers()
	if len(transfers) == 0 && slices.Contains(c.words, unknown) {
		return []string{unknown}
	}
	var words []string
	for _, t := range transfers {
		words = append(words, t.from)
	}
	return words
}
