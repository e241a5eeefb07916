package policy

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// unknown stands for a word whose value is not known until the line runs.
const unknown = "\x00"

// Bounds on the work of reading one line. What exceeds them is unknown.
const (
	maxNesting  = 8
	maxFields   = 1000 // from one word
	maxListings = 500  // of folders, for globs
	maxDirs     = 8
)

// line is what can be seen in a command line without running it.
type line struct {
	commands []command
	// reads and writes are the files of redirections.
	reads, writes []string
	// mentions are words that may become paths by way of a variable.
	mentions []string
	// dirs are the folders in which its commands may run, the latest last.
	dirs []string
	// unclear says why some of what it runs cannot be worked out.
	unclear string
	// tampered is true if it sets a variable or defines a function that can change what a name runs.
	tampered bool

	evaluates       bool // it does arithmetic, or takes the name of a variable
	depth, listings int
}

// command is one simple command. It has at least one word.
type command struct {
	words []string
	// wrapper is true if all it does is run other commands of the line.
	wrapper bool
}

func (c command) name() string { return path.Base(c.words[0]) }

// standard reports whether the command is the system's own, and not a file of the same name.
func (c command) standard() bool {
	return !strings.Contains(c.words[0], "/") || slices.Contains([]string{"/bin", "/usr/bin"}, path.Dir(c.words[0]))
}

func (c command) String() string {
	return text.Clip(strings.ReplaceAll(strings.Join(c.words, " "), unknown, "$…"), 200)
}

// readLine finds every command in source, however it is joined, nested or wrapped.
func readLine(source, dir string) *line {
	l := &line{dirs: []string{dir}}
	l.script(source)
	// Where bash evaluates an array's index, it runs a command even out of a quoted string.
	if l.evaluates && (strings.Contains(source, "[$(") || strings.Contains(source, "[`")) {
		l.doubt("it may run a command from inside an array index")
	}
	return l
}

func (l *line) doubt(why string) {
	if l.unclear == "" {
		l.unclear = why
	}
}

func (l *line) script(source string) {
	l.depth++
	defer func() { l.depth-- }()
	if strings.Contains(source, unknown) || l.depth > maxNesting {
		l.doubt("it runs text that is not known in advance")
		return
	}
	if strings.Contains(source, "@P}") || strings.Contains(source, "\r") {
		l.doubt("it holds text that bash may read differently")
	}
	// Statement by statement, as bash reads it: what comes before a syntax error still runs. They
	// are visited afterwards, since a here-document is filled in only when its line has ended.
	var stmts []*syntax.Stmt
	for stmt, err := range syntax.NewParser().StmtsSeq(strings.NewReader(source)) {
		if err != nil {
			l.doubt("it does not parse: " + err.Error())
		} else {
			stmts = append(stmts, stmt)
		}
	}
	for _, stmt := range stmts {
		syntax.Walk(stmt, l.visit)
	}
}

func (l *line) visit(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Stmt:
		l.statement(n)
	case *syntax.Assign:
		if n.Name != nil {
			l.assign(n.Name.Value)
		}
		if l.evaluates = l.evaluates || n.Index != nil; n.Value != nil {
			l.mentions = append(l.mentions, l.fields(n.Value)...)
		}
	case *syntax.WordIter:
		l.assign(n.Name.Value)
		for _, item := range n.Items {
			l.mentions = append(l.mentions, l.fields(item)...)
		}
	case *syntax.ArithmExp, *syntax.TestClause, *syntax.CStyleLoop:
		l.evaluates = true
	case *syntax.DeclClause:
		l.evaluates = true
		l.commands = append(l.commands, command{words: []string{n.Variant.Value}})
		l.tampered = l.tampered || slices.ContainsFunc(n.Args, func(a *syntax.Assign) bool { return a.Name == nil })
	case *syntax.FuncDecl, *syntax.LetClause, *syntax.ArithmCmd:
		l.tampered, l.evaluates = true, true
	case *syntax.ParamExp:
		l.evaluates = l.evaluates || n.Index != nil || n.Slice != nil || n.Excl
		l.tampered = l.tampered || n.Exp != nil && (n.Exp.Op == syntax.AssignUnset || n.Exp.Op == syntax.AssignUnsetOrNull)
	case *syntax.BinaryArithm:
		l.tampered = l.tampered || n.Op == syntax.Assgn
	}
	return true
}

// inertVariables are the upper-case variables that change no program's idea of what to run or load.
var inertVariables = strings.Fields("LANG LC_ALL TZ TERM CI NO_COLOR GOOS GOARCH CGO_ENABLED NODE_ENV RUST_BACKTRACE RUST_LOG PYTHONUNBUFFERED")

func (l *line) assign(name string) {
	private := name == strings.ToLower(name) && !strings.HasSuffix(name, "_proxy") && !strings.HasPrefix(name, "npm_")
	l.tampered = l.tampered || !private && !slices.Contains(inertVariables, name)
}

func (l *line) statement(stmt *syntax.Stmt) {
	input := unknown
	for _, r := range stmt.Redirs {
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = hereDocument(r)
		case syntax.WordHdoc:
			input = strings.Join(l.fields(r.Word), " ")
		default:
			l.redirect(r)
		}
	}
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return
	}
	var words []string
	for _, word := range call.Args {
		words = append(words, l.fields(word)...)
	}
	if len(words) > 0 {
		l.command(words, input)
	}
}

// hereDocument returns the text that a command is fed, unless the shell expands something in it.
func hereDocument(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	if body := r.Hdoc.Lit(); body != "" && (r.Word.Lit() == "" || !strings.Contains(body, `\`)) {
		return body
	}
	return unknown
}

func (l *line) redirect(r *syntax.Redirect) {
	for _, target := range l.fields(r.Word) {
		duplicates := (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && strings.Trim(target, "0123456789-") == ""
		switch {
		case duplicates || slices.Contains([]string{"/dev/null", "/dev/stdout", "/dev/stderr"}, target):
		case r.Op == syntax.RdrIn && !strings.HasPrefix(target, "/dev/"): // bash makes sockets of some names there
			l.reads = append(l.reads, target)
		default:
			l.writes = append(l.writes, target)
		}
	}
}

// fields expands a word as the shell would, braces and globs included.
func (l *line) fields(word *syntax.Word) (fields []string) {
	if !static(word.Parts) {
		if dir, _ := path.Split(literalStart(word.Parts)); dir != "" {
			l.mentions = append(l.mentions, dir+"…")
		}
		return []string{unknown}
	}
	config := &expand.Config{
		Env: expand.ListEnviron("HOME="+paths.Home(), "PWD="+l.dirs[len(l.dirs)-1]),
		ReadDir2: func(dir string) ([]fs.DirEntry, error) {
			if l.listings++; l.listings > maxListings {
				return nil, errors.ErrUnsupported
			}
			return os.ReadDir(dir)
		},
	}
	before := l.listings
	for field, err := range expand.FieldsSeq(config, word) {
		if err != nil || len(fields) == maxFields || l.listings > max(before, maxListings) {
			return append(fields, unknown)
		}
		fields = append(fields, field)
	}
	return fields
}

// literalStart returns the text of a word up to its first expansion.
func literalStart(parts []syntax.WordPart) string {
	switch p := parts[0].(type) {
	case *syntax.Lit:
		return p.Value
	case *syntax.DblQuoted:
		if len(p.Parts) > 0 {
			return literalStart(p.Parts)
		}
	}
	return ""
}

func static(parts []syntax.WordPart) bool {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit, *syntax.SglQuoted:
		case *syntax.DblQuoted:
			if !static(p.Parts) {
				return false
			}
		case *syntax.ParamExp:
			var source strings.Builder
			if syntax.NewPrinter().Print(&source, p) != nil || !slices.Contains([]string{"$HOME", "${HOME}", "$PWD", "${PWD}"}, source.String()) {
				return false
			}
		default:
			return false
		}
	}
	return true
}
