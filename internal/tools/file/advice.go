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

// maxShown is the most lines of a file that an error quotes.
const maxShown = 12

// explain words a failure to reach a file for the model.
func (f *Files) explain(verb string, path tools.Path, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot %s %s: %w", verb, f.show(path), paths.Cause(err))
	}
	return f.missing(f.show(path))
}

func (f *Files) missing(name string) error {
	if others := f.namesakes(filepath.Base(strings.ReplaceAll(name, `\`, "/"))); len(others) > 0 {
		return fmt.Errorf("%s does not exist; did you mean %s?", name, strings.Join(others, " or "))
	}
	return fmt.Errorf("%s does not exist; file_search with no arguments lists what does", name)
}

// namesakes makes a short search for files and folders of the same name, since models often guess where they are.
func (f *Files) namesakes(name string) (found []string) {
	left := 5000
	(&search{Files: f, root: tools.Path{Named: f.Workspace, Real: f.Workspace}}).walk(context.Background(), func(path string) bool {
		for ; len(path) > len(f.Workspace); path = filepath.Dir(path) {
			if strings.EqualFold(filepath.Base(path), name) && !slices.Contains(found, paths.Show(f.Workspace, path)) {
				found = append(found, paths.Show(f.Workspace, path))
			}
		}
		left--
		return left > 0 && len(found) < 3
	})
	return found
}

// advise adds to the error of an edit the lines that the next try needs, as the model may see them.
func (f *Files) advise(err error, content, old string) error {
	visible, _ := f.Screen("file_edit", content) // nothing, if it is blocked
	switch view, old := text.LF(visible), text.LF(old); {
	case errors.Is(err, errNotFound):
		return fmt.Errorf("%w%s", err, nearest(view, old))
	case errors.Is(err, errAmbiguous):
		return fmt.Errorf("%w; quote whole lines around the one that you mean. Set replace_all only if every one must change%s", err, holding(view, old))
	}
	return err
}

// holding shows the lines in which old may start, so that replace_all is not chosen blindly.
func holding(view, old string) string {
	start, _, _ := strings.Cut(strings.TrimSpace(old), "\n")
	var out []string
	for i, line := range strings.Split(view, "\n") {
		if start != "" && len(out) < maxShown && strings.Contains(line, start) {
			out = append(out, "\n"+numbered(i+1, line))
		}
	}
	return strings.Join(out, "")
}

func numbered(n int, line string) string {
	return fmt.Sprintf("%d\t%s", n, text.Valid(text.HeadWords(line, 300)))
}

// nearest shows the lines of the file that share the most with old, so that the next try can copy them.
func nearest(view, old string) string {
	lines := strings.Split(strings.TrimSuffix(view, "\n"), "\n")
	wanted := strings.Split(strings.Trim(old, "\n"), "\n")
	wanted = wanted[:min(len(wanted), maxShown)]
	scores := make([]int, len(lines))
	for i := range lines {
		for j, want := range wanted[:min(len(wanted), len(lines)-i)] {
			scores[i] += likeness(strings.TrimSpace(lines[i+j]), strings.TrimSpace(want))
		}
	}
	best := slices.Index(scores, slices.Max(scores))
	out, end := []string{"; the nearest lines are:"}, min(best+len(wanted), len(lines))
	if scores[best] < 3 {
		if len(lines) > maxShown || strings.TrimSpace(view) == "" {
			return ", nor anything like it; copy it from what file_read shows"
		}
		out[0], best, end = ", nor anything like it; the whole file is:", 0, len(lines)
	}
	for i, line := range lines[best:end] {
		out = append(out, numbered(best+i+1, line))
	}
	return strings.Join(out, "\n")
}

// likeness counts the bytes that a and b share at their starts and ends.
func likeness(a, b string) int {
	shorter, front, back := min(len(a), len(b)), 0, 0
	for front < shorter && a[front] == b[front] {
		front++
	}
	for front+back < shorter && a[len(a)-1-back] == b[len(b)-1-back] {
		back++
	}
	return front + back
}
