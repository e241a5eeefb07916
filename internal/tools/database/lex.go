package database

import (
	"errors"
	"regexp"
	"strings"
	"sync"
)

type tokenKind int

const (
	wordToken       tokenKind = iota // a keyword or a bare name
	quotedNameToken                  // a name in quotes or brackets
	literalToken                     // a string or a number
	symbolToken                      // any other single character
)

type token struct {
	kind tokenKind
	// text has no quotes around it. It is empty for numbers, and for PostgreSQL's E'...' and $$...$$.
	text string
	// end is the offset in the SQL of the byte after the token.
	end int
}

// is reports whether the token is one of the keywords or symbols, in any case and outside quotes.
func (t token) is(keywords ...string) bool {
	if t.kind != wordToken && t.kind != symbolToken {
		return false
	}
	for _, keyword := range keywords {
		if strings.EqualFold(t.text, keyword) {
			return true
		}
	}
	return false
}

var errUnclosed = errors.New("a quote or a comment is not closed")

// lex splits SQL just as the engine would, as far as quotes and comments go. It refuses anything that the
// server's settings could make it read in two ways.
func lex(engine, sql string) ([]token, error) {
	var tokens []token
	for offset := 0; offset < len(sql); {
		rest := sql[offset:]
		blank, err := scanBlank(engine, rest)
		if err != nil {
			return nil, err
		}
		if blank > 0 {
			offset += blank
			continue
		}

		next, size, err := scanToken(engine, rest)
		if err != nil {
			return nil, err
		}
		offset += size
		next.end = offset
		tokens = append(tokens, next)
	}
	return tokens, nil
}

// scanBlank returns the size of the space or comment that sql starts with, or 0 if it starts with a token.
func scanBlank(engine, sql string) (int, error) {
	switch {
	case sql[0] == 0:
		return 0, errors.New("the query holds a NUL byte")
	case strings.ContainsRune(" \t\n\r\f\v", rune(sql[0])):
		return 1, nil
	case startsLineComment(engine, sql):
		return scanLineComment(engine, sql), nil
	case engine == mysql && startsExecutableComment(sql):
		return 0, errors.New("comments that the server runs, like /*! and /*+, are not allowed")
	case strings.HasPrefix(sql, "/*"):
		return scanBlockComment(engine, sql)
	default:
		return 0, nil
	}
}

func startsLineComment(engine, sql string) bool {
	rest, hasDashes := strings.CutPrefix(sql, "--")
	if engine != mysql {
		return hasDashes
	}
	if !hasDashes {
		return sql[0] == '#'
	}
	// In MySQL, two dashes are minus signs unless a space or a control character follows them.
	return rest == "" || rest[0] <= ' ' || rest[0] == 0x7f
}

func scanLineComment(engine, sql string) int {
	lineEnds := "\n"
	if engine == postgres {
		lineEnds = "\n\r"
	}
	if end := strings.IndexAny(sql, lineEnds); end >= 0 {
		return end
	}
	return len(sql)
}

// startsExecutableComment reports whether sql starts with a comment that MySQL or MariaDB would act on.
func startsExecutableComment(sql string) bool {
	return strings.HasPrefix(sql, "/*!") || strings.HasPrefix(sql, "/*+") || hasPrefixFold(sql, "/*M!")
}

// scanBlockComment returns the size of the comment that sql starts with. Only PostgreSQL lets comments nest.
func scanBlockComment(engine, sql string) (int, error) {
	depth := 1
	for i := len("/*"); i < len(sql); {
		switch {
		case strings.HasPrefix(sql[i:], "*/"):
			depth--
			i += len("*/")
		case engine == postgres && strings.HasPrefix(sql[i:], "/*"):
			depth++
			i += len("/*")
		default:
			i++
		}
		if depth == 0 {
			return i, nil
		}
	}
	return 0, errUnclosed
}

// scanToken returns the token that sql starts with, and its size.
func scanToken(engine, sql string) (token, int, error) {
	first := sql[0]
	switch {
	case engine == postgres && hasPrefixFold(sql, `U&"`):
		return token{}, 0, errors.New(`names written as U&"..." are not allowed`)
	case engine == postgres && hasPrefixFold(sql, "E'"):
		return scanEscapeString(sql)
	case first == '\'', first == '"' && engine == mysql:
		return scanString(engine, sql)
	case first == '"', first == '`' && engine != postgres:
		return scanQuotedName(sql, first)
	case first == '[' && engine == sqlite:
		return scanQuotedName(sql, ']')
	case first == '$' && engine == postgres:
		return scanDollar(sql)
	case isDigit(first):
		// A number is not scanned as a word, because a keyword may follow it with no space between.
		return token{kind: literalToken}, len(numberPattern().FindString(sql)), nil
	case engine == sqlite && startsPlaceholderWithSuffix(sql):
		return token{}, 0, errors.New("use ? for placeholders")
	case isWordByte(first):
		word := leadingWord(sql)
		return token{kind: wordToken, text: word}, len(word), nil
	default:
		return token{kind: symbolToken, text: sql[:1]}, 1, nil
	}
}

// scanEscapeString scans PostgreSQL's E'...', in which a backslash escapes the next character.
func scanEscapeString(sql string) (token, int, error) {
	size, err := scanQuoted(sql[len("E"):], '\'', true)
	if err != nil {
		return token{}, 0, err
	}
	return token{kind: literalToken}, len("E") + size, nil
}

func scanString(engine, sql string) (token, int, error) {
	backslashEscapes := engine == mysql
	size, err := scanQuoted(sql, sql[0], backslashEscapes)
	if err != nil {
		return token{}, 0, err
	}
	return token{kind: literalToken, text: strings.Trim(sql[:size], `'"`)}, size, nil
}

func scanQuotedName(sql string, closer byte) (token, int, error) {
	size, err := scanQuoted(sql, closer, false)
	if err != nil {
		return token{}, 0, err
	}
	quote := string(closer)
	name := strings.ReplaceAll(sql[1:size-1], quote+quote, quote)
	return token{kind: quotedNameToken, text: name}, size, nil
}

// scanDollar scans PostgreSQL's $tag$...$tag$, or else the dollar sign alone, as in the placeholder $1.
func scanDollar(sql string) (token, int, error) {
	tag := regexp.MustCompile(`^\$([A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`).FindString(sql)
	if tag == "" {
		return token{kind: symbolToken, text: "$"}, 1, nil
	}
	body, _, closed := strings.Cut(sql[len(tag):], tag)
	if !closed {
		return token{}, 0, errUnclosed
	}
	return token{kind: literalToken}, len(body) + 2*len(tag), nil
}

// scanQuoted returns the size of the quoted text that sql starts with. A doubled closer stands for itself,
// unless it is a bracket.
func scanQuoted(sql string, closer byte, backslashEscapes bool) (int, error) {
	for i := 1; i < len(sql); i++ {
		closerFollows := i+1 < len(sql) && sql[i+1] == closer
		switch {
		case sql[i] == '\\' && backslashEscapes:
			if closerFollows {
				return 0, errors.New(
					"write a quote inside quotes by doubling it, not with a backslash, or pass the text in params")
			}
			i++
		case sql[i] == closer && closerFollows && closer != ']':
			i++
		case sql[i] == closer:
			return i + 1, nil
		}
	}
	return 0, errUnclosed
}

// startsPlaceholderWithSuffix reports whether sql starts like $name(. SQLite reads what follows the
// parenthesis as part of the placeholder's name, quotes and all.
func startsPlaceholderWithSuffix(sql string) bool {
	if !strings.ContainsRune("$@:#", rune(sql[0])) {
		return false
	}
	return regexp.MustCompile(`^.[\w$:[:^ascii:]]+\(`).MatchString(sql)
}

var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\d+(\.\d*)?([eE][+-]?\d+)?`)
})

func leadingWord(sql string) string {
	size := 0
	for size < len(sql) && isWordByte(sql[size]) {
		size++
	}
	return sql[:size]
}

func isWordByte(c byte) bool {
	isLetter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
	isNonASCII := c >= 0x80
	return isLetter || isNonASCII || isDigit(c) || c == '_' || c == '$'
}

func isDigit(c byte) bool {
	return '0' <= c && c <= '9'
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
