package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Head returns at most the first n bytes of s, ending on a character boundary.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for back := 0; back < utf8.UTFMax-1 && n > 0 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n]
}

// Tail returns at most the last n bytes of s, starting on a character boundary.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	s = s[len(s)-n:]
	for skip := 0; skip < utf8.UTFMax-1 && s != "" && !utf8.RuneStart(s[0]); skip++ {
		s = s[1:]
	}
	return s
}

// maxWord is how far a cut moves to avoid splitting a word.
const maxWord = 120

// HeadWords is [Head], but leaves out a word that it would split. Half of a secret would no longer
// be recognised and masked.
func HeadWords(s string, n int) string {
	head := Head(s, n)
	if whole := strings.TrimRightFunc(head, inWord); len(head) < len(s) && len(head)-len(whole) < maxWord {
		return whole
	}
	return head
}

// TailWords is to [Tail] what [HeadWords] is to [Head].
func TailWords(s string, n int) string {
	tail := Tail(s, n)
	if whole := strings.TrimLeftFunc(tail, inWord); len(tail) < len(s) && len(tail)-len(whole) < maxWord {
		return whole
	}
	return tail
}

func inWord(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_+/", r))
}

// Clip shortens s to at most n bytes, the last of them an ellipsis.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return Head(s, n-len("…")) + "…"
}

// Ends returns the start and the end of s, n bytes in all at most. The end gets the larger
// share, since that is where errors are. Cuts fall between lines when that costs little.
func Ends(s string, n int) (head, tail string) {
	head, tail = Head(s, n/3), Tail(s, n-n/3)
	if i := strings.LastIndexByte(head, '\n'); i >= len(head)/2 {
		head = head[:i+1]
	}
	if i := strings.IndexByte(tail, '\n'); i >= 0 && i < len(tail)/2 {
		tail = tail[i+1:]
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

// Size spells a byte count for people.
func Size[N int | int64](n N) string {
	for _, unit := range []struct {
		size N
		name string
	}{{1e9, "GB"}, {1e6, "MB"}, {1e3, "kB"}} {
		if n >= unit.size {
			return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/float64(unit.size)), ".0") + " " + unit.name
		}
	}
	return Count(int(n), "byte")
}

// Count spells a number of things: "1 line", "2 lines".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
