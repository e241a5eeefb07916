package knowledge

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// SQLite stems English and folds case and accents, but it splits words only at spaces and punctuation.
// So text is first rewritten: a script that is written without spaces becomes its characters and
// their pairs, and a camelCase name also gives its parts.

const maxQueryTerms = 48

func unspaced(r rune) bool {
	return r >= 0xe00 && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai) || r == 'ー')
}

// runs visits the stretches of letters and digits in s, apart where the kind of script changes.
func runs(s string, visit func(run []rune)) {
	var run []rune
	for _, r := range norm.NFKC.String(s) + " " {
		inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || r > unicode.MaxASCII && unicode.IsMark(r)
		if len(run) > 0 && (!inWord || unspaced(r) != unspaced(run[0])) {
			visit(run)
			run = run[:0]
		}
		if inWord {
			run = append(run, r)
		}
	}
}

func pairs(run []rune) (all []string) {
	for i := range len(run) - 1 {
		all = append(all, string(run[i:i+2]))
	}
	return all
}

// humps returns the parts of a name like parseHTTPRequest, or nothing if it has only one.
func humps(run []rune) (parts []string) {
	start := 0
	for i := 1; i < len(run); i++ {
		if unicode.IsUpper(run[i]) && (unicode.IsLower(run[i-1]) || i+2 < len(run) && unicode.IsLower(run[i+1])) {
			parts, start = append(parts, string(run[start:i])), i
		}
	}
	if start == 0 {
		return nil
	}
	return append(parts, string(run[start:]))
}

// indexTerms is the text that the index gets for s.
func indexTerms(s string) string {
	var terms []string
	runs(s, func(run []rune) {
		if unspaced(run[0]) {
			terms = append(append(terms, strings.Split(string(run), "")...), pairs(run)...)
		} else {
			terms = append(append(terms, string(run)), humps(run)...)
		}
	})
	return strings.Join(terms, " ")
}

var stopWords = strings.Fields(`a about am an and any are as at be been but by can could did do does for from had has have how i if in is it its
	me my of on or our please s should so t that the their there these they this to us was we were what when where which who why will with would you your
	怎么 如何 什么 为什 么办 怎样 可以 我们 一个 是否`)

// queryTerms returns the terms of a question, each quoted so that none is read as an operator.
func queryTerms(question string) (terms []string) {
	var all []string
	runs(question, func(run []rune) {
		if unspaced(run[0]) && len(run) > 1 {
			all = append(all, pairs(run)...)
		} else {
			all = append(append(all, string(run)), humps(run)...)
		}
	})
	isStopWord := func(term string) bool { return slices.Contains(stopWords, strings.ToLower(term)) }
	if slices.ContainsFunc(all, func(term string) bool { return !isStopWord(term) }) {
		all = slices.DeleteFunc(all, isStopWord)
	}
	for _, term := range all {
		if term = `"` + strings.ToLower(term) + `"`; len(terms) < maxQueryTerms && !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return terms
}
