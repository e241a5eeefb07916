package text

import (
	"fmt"
	"strings"
)

// Suggest completes a complaint about an unknown name: it proposes the nearest valid one
// if there is a likely match, and lists them all otherwise.
func Suggest(name string, valid []string) string {
	if best, ok := Nearest(name, valid); ok {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "use one of: " + strings.Join(valid, ", ")
}

// Nearest returns the candidate closest to name, and whether it is close enough to be a slip.
func Nearest(name string, candidates []string) (best string, ok bool) {
	name = strings.ToLower(Head(name, 200))
	least := len(name)/3 + 2
	for _, c := range candidates {
		lower := strings.ToLower(c)
		d := distance(name, lower)
		if len(name) > 3 && len(c) > 3 && (strings.Contains(lower, name) || strings.Contains(name, lower)) {
			d = min(d, 2)
		}
		if d < least {
			best, least = c, d
		}
	}
	return best, best != ""
}

// distance is the Levenshtein distance between the bytes of a and b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
