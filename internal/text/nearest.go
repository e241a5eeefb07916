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

// Nearest returns the candidate closest to name, if any is close enough for name to be a slip. Of
// several that are as close, it returns the first.
func Nearest(name string, candidates []string) (string, bool) {
	const maxCompared = 200
	name = strings.ToLower(Head(name, maxCompared))

	best := ""
	distanceToBeat := len(name)/3 + 2 // A longer name may have more slips in it.
	for _, candidate := range candidates {
		if distance := nameDistance(name, strings.ToLower(candidate)); distance < distanceToBeat {
			best = candidate
			distanceToBeat = distance
		}
	}
	return best, best != ""
}

// nameDistance is [editDistance], except that a name counts as close to any that it is a part of. Very
// short names are a part of too many for that.
func nameDistance(a, b string) int {
	const (
		minPartLength = 4
		partDistance  = 2
	)
	distance := editDistance(a, b)
	if len(a) < minPartLength || len(b) < minPartLength {
		return distance
	}
	if strings.Contains(a, b) || strings.Contains(b, a) {
		return min(distance, partDistance)
	}
	return distance
}

// editDistance is the Levenshtein distance between the bytes of a and b.
func editDistance(a, b string) int {
	// Before step i, previous[j] is the distance between a[:i] and b[:j].
	previous := make([]int, len(b)+1)
	current := make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}

	for i := range len(a) {
		current[0] = i + 1
		for j := range len(b) {
			substitution := previous[j]
			if a[i] != b[j] {
				substitution++
			}
			insertion := current[j] + 1
			deletion := previous[j+1] + 1
			current[j+1] = min(substitution, insertion, deletion)
		}
		previous, current = current, previous
	}
	return previous[len(b)]
}
