package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxContinuation is how many bytes may follow the first in one character. A cut moves no further than
// this to find a boundary, even in text that is not UTF-8.
const maxContinuation = utf8.UTFMax - 1

// maxWord bounds how far a cut moves to avoid splitting a word.
const maxWord = 120

// Head returns at most the first n bytes of s, ending on a character boundary.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	end := n
	earliest := max(n-maxContinuation, 0)
	for end > earliest && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end]
}

// Tail returns at most the last n bytes of s, starting on a character boundary.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	start := len(s) - n
	latest := min(start+maxContinuation, len(s))
	for start < latest && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// HeadWords is [Head], but leaves out a word that it would split. Half of a secret would no longer
// be recognised and masked.
func HeadWords(s string, n int) string {
	if len(s) <= n {
		return s
	}
	head := Head(s, n)
	wholeWords := strings.TrimRightFunc(head, isWordCharacter)
	if len(head)-len(wholeWords) >= maxWord {
		return head
	}
	return wholeWords
}

// TailWords is to [Tail] what [HeadWords] is to [Head].
func TailWords(s string, n int) string {
	if len(s) <= n {
		return s
	}
	tail := Tail(s, n)
	wholeWords := strings.TrimLeftFunc(tail, isWordCharacter)
	if len(tail)-len(wholeWords) >= maxWord {
		return tail
	}
	return wholeWords
}

// isWordCharacter reports whether r is one of the characters that keys and tokens are made of.
func isWordCharacter(r rune) bool {
	if r >= utf8.RuneSelf {
		return false
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_+/", r)
}

// Clip shortens s to at most n bytes, the last of them an ellipsis.
func Clip(s string, n int) string {
	const ellipsis = "…"
	if len(s) <= n {
		return s
	}
	return Head(s, n-len(ellipsis)) + ellipsis
}

// Ends returns the start and the end of s, n bytes in all at most. The end gets the larger
// share, since that is where errors are.
func Ends(s string, n int) (head, tail string) {
	headShare := n / 3
	head = Head(s, headShare)
	tail = Tail(s, n-headShare)

	// Each cut moves to the end of a line, if that loses no more than half of its part.
	if lineEnd := strings.LastIndexByte(head, '\n'); lineEnd >= len(head)/2 {
		head = head[:lineEnd+1]
	}
	if lineEnd := strings.IndexByte(tail, '\n'); lineEnd >= 0 && lineEnd < len(tail)/2 {
		tail = tail[lineEnd+1:]
	}
	return head, tail
}

// Abridge shortens s to at most n bytes by cutting out its middle.
func Abridge(s string, n int) string {
	const gap = "\n[…]\n"
	if len(s) <= n {
		return s
	}
	head, tail := Ends(s, n-len(gap))
	return strings.TrimSuffix(head, "\n") + gap + tail
}
