package file

import "strings"

const blanks = " \t"

// findReindented finds old where it differs from the file only in writing tabs as spaces (or the
// reverse) and in blanks at the ends of lines. Each replacement is indented the file's way.
func findReindented(view, old, replacement string) []match {
	lines, wanted := strings.Split(view, "\n"), strings.Split(old, "\n")
	if strings.TrimSpace(old) == "" {
		return nil
	}
	var matches []match
	for i, offset := 0, 0; i+len(wanted) <= len(lines); i, offset = i+1, offset+len(lines[i])+1 {
		window := lines[i : i+len(wanted)]
		for _, tabWidth := range []int{4, 2, 8, 3, 1} {
			if start, end, ok := fit(window, wanted, tabWidth); ok {
				tabs := strings.Contains("\n"+strings.Join(window, "\n"), "\n\t")
				matches = append(matches, match{offset + start, offset + end, reindent(replacement, tabWidth, tabs, start > 0)})
				break
			}
		}
	}
	return matches
}

// fit compares lines with the same number of wanted lines, and returns the stretch that they
// cover. The first wanted line may start, and the last may end, in the middle of a line.
func fit(lines, wanted []string, tabWidth int) (start, end int, ok bool) {
	last := len(wanted) - 1
	for i, want := range wanted {
		wantIndent, want := splitIndent(want)
		indent, line := splitIndent(lines[i])
		whole := strings.TrimRight(line, blanks)
		want = strings.TrimRight(want, blanks)
		aligned := columns(indent, tabWidth) == columns(wantIndent, tabWidth)
		switch {
		case i == last && want == "":
			return start, end, true
		case i == last:
			return start, end + len(indent) + len(want), aligned && strings.HasPrefix(line, want)
		case i == 0 && wantIndent == "" && strings.HasSuffix(whole, want):
			start = len(indent) + len(whole) - len(want)
		case whole != want || !aligned && want != "":
			return 0, 0, false
		}
		end += len(lines[i]) + 1
	}
	return 0, 0, false
}

func reindent(s string, tabWidth int, tabs, midLine bool) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		if i == 0 && midLine {
			continue
		}
		indent, rest := splitIndent(line)
		width := columns(indent, tabWidth)
		if tabs {
			lines[i] = strings.Repeat("\t", width/tabWidth) + strings.Repeat(" ", width%tabWidth) + rest
		} else {
			lines[i] = strings.Repeat(" ", width) + rest
		}
	}
	return strings.Join(lines, "\n")
}

func splitIndent(line string) (indent, rest string) {
	rest = strings.TrimLeft(line, blanks)
	return line[:len(line)-len(rest)], rest
}

func columns(indent string, tabWidth int) int {
	return len(indent) + strings.Count(indent, "\t")*(tabWidth-1)
}
