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

var stopWords = strings.Fields(`
	a about am an and any are as at be been but by can could did do does for from had has have how i if in is it its
	me my of on or our please s should so t that the their there these they this to us was we were what when where
	which who why will with would you your
	怎么 如何 什么 为什 么办 怎样 可以 我们 一个 是否`)

// indexTerms returns the text that the full-text index is given for content.
func indexTerms(content string) string {
	var terms []string
	eachWord(content, func(word []rune) {
		if isUnspaced(word[0]) {
			terms = append(terms, strings.Split(string(word), "")...)
			terms = append(terms, characterPairs(word)...)
		} else {
			terms = append(terms, string(word))
			terms = append(terms, camelCaseParts(word)...)
		}
	})
	return strings.Join(terms, " ")
}

// queryTerms returns the distinct terms of a question, each quoted so that none is read as an operator.
func queryTerms(question string) []string {
	var terms []string
	eachWord(question, func(word []rune) {
		if isUnspaced(word[0]) && len(word) > 1 {
			terms = append(terms, characterPairs(word)...)
		} else {
			terms = append(terms, string(word))
			terms = append(terms, camelCaseParts(word)...)
		}
	})

	var distinct []string
	for _, term := range withoutStopWords(terms) {
		quoted := `"` + strings.ToLower(term) + `"`
		if len(distinct) < maxQueryTerms && !slices.Contains(distinct, quoted) {
			distinct = append(distinct, quoted)
		}
	}
	return distinct
}

// withoutStopWords drops the stop words from terms, unless that would leave nothing.
func withoutStopWords(terms []string) []string {
	var kept []string
	for _, term := range terms {
		if !slices.Contains(stopWords, strings.ToLower(term)) {
			kept = append(kept, term)
		}
	}
	if len(kept) == 0 {
		return terms
	}
	return kept
}

// eachWord visits the stretches of letters and digits in content. A stretch also ends where a script with
// spaces meets one without. The slice is reused, so visit must not keep it.
func eachWord(content string, visit func(word []rune)) {
	var word []rune
	for _, r := range norm.NFKC.String(content) {
		inWord := isWordRune(r)
		endsWord := len(word) > 0 && (!inWord || isUnspaced(r) != isUnspaced(word[0]))
		if endsWord {
			visit(word)
			word = word[:0]
		}
		if inWord {
			word = append(word, r)
		}
	}
	if len(word) > 0 {
		visit(word)
	}
}

func isWordRune(r rune) bool {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return true
	}
	return r > unicode.MaxASCII && unicode.IsMark(r)
}

// isUnspaced reports whether r belongs to a script whose words cannot be found by looking for spaces.
func isUnspaced(r rune) bool {
	const startOfThai = 0xe00 // All such scripts lie above it, which spares most text the look-up.
	if r < startOfThai {
		return false
	}
	const longVowelMark = 'ー' // It is used in both kana, and Unicode gives it to neither.
	return r == longVowelMark ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// characterPairs returns every two neighbouring characters of a word.
func characterPairs(word []rune) []string {
	var pairs []string
	for i := range len(word) - 1 {
		pairs = append(pairs, string(word[i:i+2]))
	}
	return pairs
}

// camelCaseParts returns the parts of a name like parseHTTPRequest, or nothing if it has only one.
func camelCaseParts(word []rune) []string {
	var parts []string
	start := 0
	for i := 1; i < len(word); i++ {
		if !unicode.IsUpper(word[i]) {
			continue
		}
		followsLowerCase := unicode.IsLower(word[i-1])
		// A single letter after an acronym, as in URLs, is not a part of its own.
		startsLongerPart := i+2 < len(word) && unicode.IsLower(word[i+1])
		if followsLowerCase || startsLongerPart {
			parts = append(parts, string(word[start:i]))
			start = i
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return append(parts, string(word[start:]))
}
