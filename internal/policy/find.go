package policy

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/pattern"
)

// This file works out which files a find command may act on. A test that is not understood, such as -mtime, may
// turn out either way, so the answer errs towards too many.

// truth is the result of a test of find's.
type truth int

const (
	never truth = iota
	perhaps
	always
)

func truthOf(holds bool) truth {
	if holds {
		return always
	}
	return never
}

// foundFile is a file on which an expression is being tried.
type foundFile struct {
	// name is the path as find prints it.
	name string
	// place is where it is.
	place string
	mode  fs.FileMode
	// actedOn is set if a wanted action may be reached, and pruned if -prune surely is.
	actedOn bool
	pruned  bool
}

// findTest tries part of an expression on a file. Reached says how sure it is that find gets that far.
type findTest func(file *foundFile, reached truth) truth

// findParser reads the expression of a find command.
type findParser struct {
	words  []string
	wanted func(action []string) bool

	minDepth int
	maxDepth int
	// depthFirst is true if -prune has no effect.
	depthFirst bool
	hasAction  bool
	failed     bool
}

// find returns the files, as find names them, on which it may carry out a wanted action, and whether that is known.
func (l *line) find(c command, wanted func(action []string) bool) ([]string, bool) {
	args := c.words[1:]
	if slices.Contains(args, unknown) {
		return nil, false
	}
	rootCount := slices.IndexFunc(args, func(arg string) bool { return isOption(arg) || arg == "(" || arg == "!" })
	if rootCount < 0 {
		rootCount = len(args)
	}
	roots := args[:rootCount]
	if len(roots) == 0 {
		roots = []string{"."}
	}

	parser := &findParser{words: args[rootCount:], wanted: wanted, maxDepth: maxWalked}
	search := &findSearch{parser: parser, test: parser.parse(), visited: l.searched}
	if parser.failed {
		return nil, false
	}
	for _, root := range roots {
		places, known := l.locate(c, root, false)
		if !known {
			return nil, false
		}
		for _, place := range places {
			if info, err := os.Lstat(place); err == nil {
				search.visit(place, root, info.Mode(), 0)
			}
		}
	}
	l.searched = search.visited
	return search.found, search.visited <= maxWalked
}

// findSearch is one walk on behalf of find.
type findSearch struct {
	parser  *findParser
	test    findTest
	found   []string
	visited int
}

func (s *findSearch) visit(place, name string, mode fs.FileMode, depth int) {
	s.visited++
	file := &foundFile{name: name, place: place, mode: mode}
	if depth >= s.parser.minDepth {
		s.test(file, always)
	}
	if file.actedOn {
		s.found = append(s.found, name)
	}

	pruned := file.pruned && !s.parser.depthFirst
	if !mode.IsDir() || pruned || depth >= s.parser.maxDepth || s.visited > maxWalked {
		return
	}
	entries, _ := os.ReadDir(place) // Nor can find look into a folder that cannot be read.
	for _, entry := range entries {
		s.visit(place+"/"+entry.Name(), strings.TrimSuffix(name, "/")+"/"+entry.Name(), entry.Type(), depth+1)
	}
}

// parse reads the whole expression. One with no action prints what it matches.
func (p *findParser) parse() findTest {
	test := p.parseOr()
	if len(p.words) > 0 {
		p.failed = true
	}
	if p.hasAction {
		return test
	}
	return both(test, p.action([]string{"-print"}, always))
}

func (p *findParser) parseOr() findTest {
	test := p.parseAnd()
	for p.accept("-o", "-or") {
		test = negated(both(negated(test), negated(p.parseAnd())))
	}
	return test
}

func (p *findParser) parseAnd() findTest {
	test := constant(always)
	for len(p.words) > 0 && !p.failed && !slices.Contains([]string{"-o", "-or", ")"}, p.words[0]) {
		p.accept("-a", "-and")
		test = both(test, p.parseTerm())
	}
	return test
}

func (p *findParser) parseTerm() findTest {
	if p.accept("!", "-not") {
		return negated(p.parseTerm())
	}
	if p.accept("(") {
		test := p.parseOr()
		if !p.accept(")") {
			p.failed = true
		}
		return test
	}
	return p.parsePrimary(p.next())
}

func (p *findParser) parsePrimary(name string) findTest {
	switch name {
	case "-name", "-iname", "-path", "-ipath", "-wholename":
		return p.matchName(name, p.next())
	case "-type":
		return matchType(p.next())
	case "-mindepth":
		p.minDepth = p.nextNumber()
	case "-maxdepth":
		p.maxDepth = p.nextNumber()
	case "-depth":
		p.depthFirst = true
	case "-xdev", "-mount", "-true":
	case "-prune":
		return func(file *foundFile, reached truth) truth {
			file.pruned = file.pruned || reached == always
			return always
		}
	case "-print", "-print0":
		return p.action([]string{name}, always)
	case "-delete":
		p.depthFirst = true
		deletes := p.action([]string{name}, perhaps)
		return func(file *foundFile, reached truth) truth {
			if file.mode.IsDir() {
				return perhaps // It deletes a folder only if that is empty.
			}
			return deletes(file, reached)
		}
	case "-exec", "-ok", "-execdir", "-okdir":
		length := findCommandLength(p.words)
		action := slices.Concat([]string{name}, p.words[:length])
		p.words = p.words[min(length+1, len(p.words)):]
		return p.action(action, perhaps)
	case "-empty":
		return matchEmpty
	case "-executable", "-readable", "-writable":
		return constant(perhaps)
	case "-mtime", "-mmin", "-ctime", "-cmin", "-atime", "-amin", "-newer", "-newermt", "-size", "-perm",
		"-user", "-group", "-links", "-regex", "-iregex", "-xtype":
		p.next()
		return constant(perhaps)
	default:
		p.failed = true
	}
	return constant(always)
}

// accept takes the next word if it is one of those given.
func (p *findParser) accept(words ...string) bool {
	if len(p.words) == 0 || !slices.Contains(words, p.words[0]) {
		return false
	}
	p.words = p.words[1:]
	return true
}

func (p *findParser) next() string {
	if len(p.words) == 0 {
		p.failed = true
		return ""
	}
	word := p.words[0]
	p.words = p.words[1:]
	return word
}

func (p *findParser) nextNumber() int {
	number, err := strconv.Atoi(p.next())
	if err != nil {
		p.failed = true
	}
	return number
}

func (p *findParser) action(words []string, result truth) findTest {
	p.hasAction = true
	wanted := p.wanted(words)
	return func(file *foundFile, _ truth) truth {
		file.actedOn = file.actedOn || wanted
		return result
	}
}

// matchName returns the test for -name, -path and their like.
func (p *findParser) matchName(option, glob string) findTest {
	mode := pattern.EntireString
	if strings.HasPrefix(option, "-i") {
		mode |= pattern.NoGlobCase
	}
	expression, globErr := pattern.Regexp(glob, mode)
	matcher, err := regexp.Compile(expression)
	if globErr != nil || err != nil {
		return constant(perhaps)
	}

	return func(file *foundFile, _ truth) truth {
		if option == "-name" || option == "-iname" {
			return truthOf(matcher.MatchString(path.Base(file.name)))
		}
		return truthOf(matcher.MatchString(file.name))
	}
}

func matchType(letter string) findTest {
	modes := map[string]fs.FileMode{"f": 0, "d": fs.ModeDir, "l": fs.ModeSymlink}
	mode, known := modes[letter]
	if !known {
		return constant(perhaps)
	}
	return func(file *foundFile, _ truth) truth { return truthOf(file.mode.Type() == mode) }
}

// matchEmpty goes by what a file holds now. If the line empties it first, deleting it loses nothing more.
func matchEmpty(file *foundFile, _ truth) truth {
	if file.mode.IsDir() {
		if entries, _ := os.ReadDir(file.place); len(entries) > 0 {
			return never
		}
	} else if info, err := os.Lstat(file.place); err == nil && info.Size() > 0 {
		return never
	}
	return perhaps
}

func constant(result truth) findTest {
	return func(*foundFile, truth) truth { return result }
}

func negated(test findTest) findTest {
	return func(file *foundFile, reached truth) truth { return always - test(file, reached) }
}

// both tries the second test unless the first surely fails.
func both(first, second findTest) findTest {
	return func(file *foundFile, reached truth) truth {
		result := first(file, reached)
		if result == never {
			return never
		}
		return min(result, second(file, min(reached, result)))
	}
}
