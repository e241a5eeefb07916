// Package fuzzy ranks names by how well they match a few typed letters.
package fuzzy

import (
	"slices"
	"strings"
)

// The ways in which a word can match, best first. A name's base is what follows its last slash.
const (
	costOfWhole = iota * costStep
	costOfBaseStart
	costOfStart
	costOfPartOfBase
	costOfPart
	costOfScatteredInBase
	costOfScattered
)

// costStep leaves room, within one way of matching, for the gaps between scattered letters.
const costStep = 100

// List is names that are ready to be searched.
type List struct {
	lowered []string
}

// NewList takes names in the order that settles ties.
func NewList(names []string) List {
	lowered := make([]string, len(names))
	for i, name := range names {
		lowered[i] = strings.ToLower(name)
	}
	return List{lowered: lowered}
}

type match struct {
	index int
	cost  int
}

// Best returns the indexes of up to limit names, best first. A name matches if it has the letters of each word of the
// query in their order, in either case.
func (l List) Best(query string, limit int) []int {
	words := strings.Fields(strings.ToLower(query))

	var best []match
	for index, name := range l.lowered {
		cost, matches := costOfAll(words, name)
		isFull := len(best) == limit
		if !matches || isFull && cost >= best[limit-1].cost {
			continue
		}
		afterEquals, _ := slices.BinarySearchFunc(best, cost+1, func(m match, cost int) int { return m.cost - cost })
		best = slices.Insert(best, afterEquals, match{index: index, cost: cost})
		best = best[:min(len(best), limit)]
	}

	indexes := make([]int, len(best))
	for i, found := range best {
		indexes[i] = found.index
	}
	return indexes
}

func costOfAll(words []string, name string) (total int, matches bool) {
	for _, word := range words {
		gaps, matches := countGaps(word, name)
		if !matches {
			return 0, false
		}
		total += costOf(word, name, gaps)
	}
	return total, true
}

// costOf rates a word whose letters are in the name, with so many gaps between them.
func costOf(word, name string, gaps int) int {
	base := name[strings.LastIndexByte(strings.TrimSuffix(name, "/"), '/')+1:]
	switch {
	case word == name, word == base:
		return costOfWhole
	case strings.HasPrefix(base, word):
		return costOfBaseStart
	case strings.HasPrefix(name, word):
		return costOfStart
	case strings.Contains(base, word):
		return costOfPartOfBase
	case strings.Contains(name, word):
		return costOfPart
	}
	if gapsInBase, matches := countGaps(word, base); matches {
		return costOfScatteredInBase + min(gapsInBase, costStep-1)
	}
	return costOfScattered + min(gaps, costStep-1)
}

// countGaps finds the letters of a word in a name, and counts the places where others lie between them.
func countGaps(word, name string) (gaps int, matches bool) {
	for i, letter := range word {
		skipped, rest, found := strings.Cut(name, string(letter))
		if !found {
			return 0, false
		}
		if i > 0 && skipped != "" {
			gaps++
		}
		name = rest
	}
	return gaps, true
}
