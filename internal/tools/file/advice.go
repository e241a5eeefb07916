package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	// maxQuotedLines is the most lines of a file that an error quotes, and maxQuotedBytes the most of each.
	maxQuotedLines = 12
	maxQuotedBytes = 300
	// A file within both of these is shown whole to a model that guesses at it.
	maxShownLines = 80
	maxShownBytes = 2400
	// minLikeness is the fewest bytes that lines must share with old_string to be offered as the nearest.
	minLikeness = 3
	// The search for namesakes ends when it has found maxNamesakes, or has looked at maxNamesakeFiles.
	maxNamesakes     = 3
	maxNamesakeFiles = 5000
)

// explain words a failure to reach a file for the model.
func (f *Files) explain(verb string, path tools.Path, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return f.explainMissing(f.show(path))
	}
	return fmt.Errorf("cannot %s %s: %w", verb, f.show(path), paths.Cause(err))
}

func (f *Files) explainMissing(name string) error {
	if others := f.nameLookalikes(name); others != "" {
		return fmt.Errorf("%s does not exist; did you mean %s, which looks the same?", name, others)
	}
	base := filepath.Base(strings.ReplaceAll(name, `\`, "/"))
	if others := f.namesakes(base); len(others) > 0 {
		return fmt.Errorf("%s does not exist; did you mean %s?", name, strings.Join(others, " or "))
	}
	return fmt.Errorf("%s does not exist; file_search with no arguments lists what does", name)
}

// namesakes makes a short search for files and folders of the same name, since models often guess where they are.
func (f *Files) namesakes(name string) []string {
	listing := &search{files: f, root: tools.Path{Named: f.Workspace, Real: f.Workspace}}

	var found []string
	visited := 0
	for file := range listing.walk(context.Background()) {
		// The walk yields no folders, so they are found in the paths of their files.
		for path := file; len(path) > len(f.Workspace); path = filepath.Dir(path) {
			if !strings.EqualFold(text.AsTyped(filepath.Base(path)), text.AsTyped(name)) {
				continue
			}
			if shown := paths.Show(f.Workspace, path); !slices.Contains(found, shown) {
				found = append(found, shown)
			}
		}

		visited++
		if visited >= maxNamesakeFiles || len(found) >= maxNamesakes {
			break
		}
	}
	return found
}

// advise adds to the error of an edit the lines that the next try needs, as the model may see them.
func (f *Files) advise(err error, file fileState, old string) error {
	visible, _ := f.Screen("file_edit", file.content) // This is empty if a guardrail blocks the content.
	view := text.LF(visible)
	old = text.LF(old)

	switch {
	case errors.Is(err, errNotFound):
		return fmt.Errorf("%w%s", err, linesToCopy(view, old, file.knowledge))
	case errors.Is(err, errAmbiguous):
		const advice = "quote whole lines around the one that you mean. Set replace_all only if every one must change"
		return fmt.Errorf("%w; %s%s", err, advice, candidateLines(view, old))
	default:
		return err
	}
}

// candidateLines quotes the lines in which old may start, so that replace_all is not chosen blindly.
func candidateLines(view, old string) string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(old), "\n")
	if firstLine == "" {
		return ""
	}

	var quoted []string
	for i, line := range strings.Split(view, "\n") {
		if strings.Contains(line, firstLine) {
			quoted = append(quoted, quoteLine(i+1, line))
		}
		if len(quoted) == maxQuotedLines {
			break
		}
	}
	return strings.Join(quoted, "")
}

// linesToCopy quotes the lines of the file that share the most with old, so that the next try can copy them. If old
// is only a guess at a file that was never read, those would mislead, so it quotes the whole of a short file and
// saves the step of reading it. The result continues the sentence of errNotFound.
func linesToCopy(view, old string, known knowledge) string {
	lines := strings.Split(strings.TrimSuffix(view, "\n"), "\n")
	wanted := strings.Split(strings.Trim(old, "\n"), "\n")
	if len(wanted) > maxQuotedLines {
		wanted = wanted[:maxQuotedLines]
	}
	for i := range wanted {
		wanted[i] = strings.TrimSpace(wanted[i])
	}

	start, score := mostAlike(lines, wanted)
	isGuess := known == unread && 2*score < len(strings.Join(wanted, ""))
	if score >= minLikeness && !isGuess {
		end := min(start+len(wanted), len(lines))
		return "; the nearest lines are:" + quoteLines(start+1, lines[start:end])
	}

	isShort := len(view) <= maxShownBytes && len(lines) <= maxShownLines && strings.TrimSpace(view) != ""
	switch {
	case isShort && (known == unread || len(lines) <= maxQuotedLines):
		return ", nor anything like it; the whole file is:" + quoteLines(1, lines)
	case known == unread:
		return ", nor anything like it, and you have not read the file; call file_read, and copy from what it shows"
	default:
		return ", nor anything like it; copy it from what file_read shows"
	}
}

// mostAlike finds the first run of lines that shares the most with wanted, which are trimmed, and returns its
// index and the number of bytes that they share.
func mostAlike(lines, wanted []string) (bestStart, bestScore int) {
	for start := range lines {
		score := 0
		for i := range min(len(wanted), len(lines)-start) {
			score += likeness(strings.TrimSpace(lines[start+i]), wanted[i])
		}
		if score > bestScore {
			bestStart = start
			bestScore = score
		}
	}
	return bestStart, bestScore
}

// likeness counts the bytes that a and b share at their starts and ends.
func likeness(a, b string) int {
	shorter := min(len(a), len(b))

	front := 0
	for front < shorter && a[front] == b[front] {
		front++
	}
	back := 0
	for front+back < shorter && a[len(a)-1-back] == b[len(b)-1-back] {
		back++
	}
	return front + back
}

func quoteLines(firstNumber int, lines []string) string {
	var out strings.Builder
	for i, line := range lines {
		out.WriteString(quoteLine(firstNumber+i, line))
	}
	return out.String()
}

// quoteLine returns a line break, and then the line as file_read would number it.
func quoteLine(number int, line string) string {
	return fmt.Sprintf("\n%d\t%s", number, text.Valid(text.HeadWords(line, maxQuotedBytes)))
}
