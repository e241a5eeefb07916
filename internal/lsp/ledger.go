package lsp

import (
	"strings"
	"unicode"
)

// entry is an error that is known.
type entry struct {
	finding
	// code is the text of its line, and fromEnd is how many lines follow that.
	code    string
	fromEnd int
	// inherited is true if no change of an agent's brought it.
	inherited bool
	// dormant is true of an inherited error that the server no longer gives, while its line is still there. Servers
	// hold back some errors as long as there are others, and those are not new when they return.
	dormant bool
	// owedTo is who has yet to be told of it, if anyone.
	owedTo *Client
}

// ledger has the known errors of each file, and so can tell which are new.
type ledger map[string][]entry

// likeness is what two errors must have in common to be the same one.
type likeness struct {
	message string
	code    string
	place   int
}

// likenesses go from the surest to the loosest. The first two tell equal errors on equal lines apart: one above a
// change keeps its distance from the start, and one below it that from the end. A message may name other lines.
var likenesses = []func(entry) likeness{
	func(e entry) likeness { return likeness{message: e.message, code: e.code, place: e.line} },
	func(e entry) likeness { return likeness{message: e.message, code: e.code, place: e.fromEnd} },
	func(e entry) likeness { return likeness{message: withoutDigits(e.message), code: e.code} },
	func(e entry) likeness { return likeness{message: e.message} },
}

// update replaces a file's errors. Those that are new are owed to a client, or inherited if that is nil.
func (l ledger) update(path, content string, findings []finding, cause *Client) {
	lines := strings.Split(content, "\n")
	hasCode := map[string]bool{}
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
		hasCode[lines[i]] = true
	}

	entries := make([]entry, len(findings))
	for i, f := range findings {
		entries[i] = entry{finding: f, fromEnd: len(lines) - f.line, inherited: cause == nil, owedTo: cause}
		if f.line <= len(lines) {
			entries[i].code = lines[f.line-1]
		}
	}

	for _, gone := range carryOver(l[path], entries) {
		if gone.inherited && gone.code != "" && hasCode[gone.code] && len(entries) < len(findings)+maxDormant {
			gone.dormant = true
			entries = append(entries, gone)
		}
	}
	l[path] = entries
	if len(entries) == 0 {
		delete(l, path)
	}
}

// maxDormant is how many dormant errors are kept of one file.
const maxDormant = 1000

// carryOver gives each current error the standing of the earlier one that it is, and returns the earlier ones
// that are left.
func carryOver(earlier, current []entry) []entry {
	matched := make([]bool, len(current))
	for _, likenessOf := range likenesses {
		candidates := map[likeness][]int{}
		for i, e := range current {
			if !matched[i] {
				key := likenessOf(e)
				candidates[key] = append(candidates[key], i)
			}
		}

		var left []entry
		for _, old := range earlier {
			key := likenessOf(old)
			if len(candidates[key]) == 0 || old.dormant && key.code == "" {
				left = append(left, old)
				continue
			}
			i := candidates[key][0]
			candidates[key] = candidates[key][1:]
			matched[i] = true
			current[i].inherited = old.inherited
			current[i].owedTo = old.owedTo
		}
		earlier = left
	}
	return earlier
}

func withoutDigits(s string) string {
	return strings.Join(strings.FieldsFunc(s, unicode.IsDigit), "#")
}

// owes reports whether a client has yet to be told of anything.
func (l ledger) owes(client *Client) bool {
	for _, entries := range l {
		for _, e := range entries {
			if e.owedTo == client {
				return true
			}
		}
	}
	return false
}

// settleWith returns what a client is owed, which then counts as told.
func (l ledger) settleWith(client *Client) []Error {
	var owed []Error
	for path, entries := range l {
		for i, e := range entries {
			if e.owedTo == client {
				owed = append(owed, Error{Path: path, Line: e.line, Message: e.message})
				entries[i].owedTo = nil
			}
		}
	}
	return owed
}
