package rows

import (
	"fmt"
	"slices"
	"strings"
)

// nameMatches reports whether a name can stand for a column, as a template's first_name does for "First Name". Any run
// of white space is as good as one space, since a header's cell may be wrapped.
func nameMatches(column, name string) bool {
	return strings.EqualFold(collapsed(column), collapsed(name)) ||
		strings.EqualFold(underscored(column), name) ||
		strings.EqualFold(underscored(collapsed(column)), name)
}

func collapsed(name string) string { return strings.Join(strings.Fields(name), " ") }

func underscored(column string) string {
	return strings.ReplaceAll(strings.ReplaceAll(column, " ", "_"), "-", "_")
}

// folded is the same for columns that one name would stand for.
func folded(column string) string { return strings.ToLower(underscored(collapsed(column))) }

// headings returns the text of a header's cells.
func (r record) headings() []string {
	var headings []string
	for _, cell := range r.cells {
		headings = append(headings, strings.TrimSpace(cell.Text))
	}
	return headings
}

// names returns the names that a header gives its columns.
func (r record) names() []string { return Distinct(r.headings()) }

// numbered tells apart the headings that one name would stand for, as Labels, labels_2 and so on. It passes over a
// number that would give the name of another column. Empty headings stay empty.
func numbered(headings []string) []string {
	taken := map[string]bool{}
	for _, heading := range headings {
		taken[folded(heading)] = true
	}

	names := slices.Clone(headings)
	lastNumber := map[string]int{}
	for i, heading := range headings {
		key := folded(heading)
		lastNumber[key]++
		if key == "" || lastNumber[key] == 1 {
			continue
		}
		withNumber := func() string { return fmt.Sprintf("%s_%d", heading, lastNumber[key]) }
		for taken[folded(withNumber())] {
			lastNumber[key]++
		}
		names[i] = withNumber()
	}
	return names
}

// Distinct gives a heading its number only if an earlier one is spelled exactly like it.
func Distinct(headings []string) []string {
	names := numbered(headings)
	isSpelled := map[string]bool{}
	for i, heading := range headings {
		if !isSpelled[heading] {
			names[i] = heading
		}
		isSpelled[heading] = true
	}
	return names
}

// alias is the numbered name of a column that [Distinct] leaves as it is spelled.
type alias struct {
	name   string
	column string
}

func aliasesOf(headings []string) []alias {
	var aliases []alias
	columns := Distinct(headings)
	for i, name := range numbered(headings) {
		if name != columns[i] {
			aliases = append(aliases, alias{name: name, column: columns[i]})
		}
	}
	return aliases
}
