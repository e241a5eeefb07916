package database

import (
	"errors"
	"regexp"
	"strings"
	"sync"
)

type tokenKind int

const (
	word tokenKind = iota // a keyword, a bare name or a number
	quotedName
	literal
	symbol
)

type token struct {
	kind tokenKind
	text string // a name without its quotes
	end  int
}

func (t token) is(keywords ...string) bool {
	for _, keyword := range keywords {
		if (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, keyword) {
			return true
		}
	}
	return false
}

var errUnclosed = errors.New("a quote or a comment is not closed")

// lex splits SQL just as the engine would, as far as quotes and comments go. What the server's
// settings could make it read in two ways is refused.
func lex(engine, sql string) (tokens []token, err error) {
	for at := 0; at < len(sql); {
		rest := sql[at:]
		size, err := blank(engine, rest)
		if err == nil && size == 0 {
			var t token
			t, size, err = next(engine, rest)
			t.end = at + size
			tokens = append(tokens, t)
		}
		if err != nil {
			return nil, err
		}
		at += size
	}
	return tokens, nil
}

// blank returns the size of the space or comment that s starts with.
func blank(engine, s string) (int, error) {
	switch {
	case s[0] == 0:
		return 0, errors.New("the query holds a NUL byte")
	case strings.ContainsRune(" \t\n\r\f\v", rune(s[0])):
		return 1, nil
	case s[0] == '#' && engine == mysql, strings.HasPrefix(s, "--") && (engine != mysql || len(s) == 2 || s[2] <= ' ' || s[2] == 0x7f):
		ends := map[bool]string{true: "\n\r", false: "\n"}[engine == postgres]
		if end := strings.IndexAny(s, ends); end >= 0 {
			return end, nil
		}
		return len(s), nil
	case !strings.HasPrefix(s, "/*"):
		return 0, nil
	case engine == mysql && (strings.HasPrefix(s, "/*!") || strings.HasPrefix(s, "/*+") || strings.HasPrefix(strings.ToUpper(s[:min(len(s), 4)]), "/*M!")):
		return 0, errors.New("comments that the server runs, like /*! and /*+, are not allowed")
	}
	for i, depth := 2, 1; i+1 < len(s); i++ {
		if pair := s[i : i+2]; pair == "*/" {
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1, nil
			}
		} else if pair == "/*" && engine == postgres {
			i, depth = i+1, depth+1
		}
	}
	return 0, errUnclosed
}

func next(engine, s string) (t token, size int, err error) {
	upper := strings.ToUpper(s[:min(len(s), 3)])
	switch c := s[0]; {
	case engine == postgres && upper == `U&"`:
		return t, 0, errors.New(`names written as U&"..." are not allowed`)
	case engine == postgres && strings.HasPrefix(upper, "E'"):
		size, err = quoted(s[1:], '\'', true)
		return token{kind: literal}, size + 1, err
	case c == '\'' || c == '"' && engine == mysql:
		size, err = quoted(s, c, engine == mysql)
		return token{kind: literal, text: strings.Trim(s[:size], `'"`)}, size, err
	case c == '"' || c == '`' && engine != postgres || c == '[' && engine == sqlite:
		closer := map[byte]byte{'"': '"', '`': '`', '[': ']'}[c]
		if size, err = quoted(s, closer, false); err != nil {
			return t, 0, err
		}
		return token{kind: quotedName, text: strings.ReplaceAll(s[1:size-1], string([]byte{closer, closer}), string(closer))}, size, nil
	case c == '$' && engine == postgres:
		if tag := regexp.MustCompile(`^\$([A-Za-z_[:^ascii:]][\w[:^ascii:]]*)?\$`).FindString(s); tag != "" {
			end := strings.Index(s[len(tag):], tag)
			if end < 0 {
				return t, 0, errUnclosed
			}
			return token{kind: literal}, end + 2*len(tag), nil
		}
	case '0' <= c && c <= '9': // a keyword may follow a number with no space
		return token{kind: literal}, len(number().FindString(s)), nil
	case engine == sqlite && strings.ContainsRune("$@:#", rune(c)) && regexp.MustCompile(`^.[\w$:[:^ascii:]]+\(`).MatchString(s):
		return t, 0, errors.New("use ? for placeholders") // SQLite reads what follows as part of the name, quotes and all
	case inWord(c):
		for size < len(s) && inWord(s[size]) {
			size++
		}
		return token{kind: word, text: s[:size]}, size, nil
	}
	return token{kind: symbol, text: s[:1]}, 1, nil
}

var number = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+(\.\d*)?([eE][+-]?\d+)?`) })

func inWord(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// quoted returns the size of the quoted text that s starts with, in which a doubled closer is itself.
func quoted(s string, closer byte, backslashes bool) (int, error) {
	for i := 1; i < len(s); i++ {
		switch last := i+1 == len(s); {
		case s[i] == '\\' && backslashes && !last:
			if i++; s[i] == closer {
				return 0, errors.New("write a quote inside quotes by doubling it, not with a backslash, or pass the text in params")
			}
		case s[i] != closer:
		case last || s[i+1] != closer || closer == ']':
			return i + 1, nil
		default:
			i++
		}
	}
	return 0, errUnclosed
}
