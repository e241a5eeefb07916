package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	maxSearchLines = 500 // of results
	maxContext     = 20
)

type searchArgs struct {
	Pattern    string `json:"pattern,omitempty" jsonschema:"Regular expression (RE2)"`
	Path       string `json:"path,omitempty" jsonschema:"File or folder; default the workspace"`
	Glob       string `json:"glob,omitempty" jsonschema:"Like *.go or src/**/*.{ts,tsx}"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	Context    int    `json:"context,omitempty" jsonschema:"Lines around each match"`
}

// search is one call of file_search.
type search struct {
	*Files
	root    tools.Path
	pattern *pattern // nil to list files
	glob    string
	context int

	withheld   int      // files that the policy keeps from the search
	unreadable []string // folders
}

func (f *Files) prepareSearch(a searchArgs) (*tools.Action, error) {
	if a.Path == "" {
		a.Path = "."
	}
	root, err := f.resolve(a.Path)
	s := &search{Files: f, root: root, glob: strings.TrimPrefix(a.Glob, "./"), context: min(max(a.Context, 0), maxContext)}
	if err == nil && a.Pattern != "" {
		s.pattern, err = compilePattern(a.Pattern, a.IgnoreCase)
	}
	if err == nil && !doublestar.ValidatePattern(s.glob) {
		err = fmt.Errorf("the glob %q is malformed; write it like *.go or src/**/*.{ts,tsx}", a.Glob)
	}
	return &tools.Action{Path: root, Run: s.run}, err
}

func (s *search) run(ctx context.Context, _ tools.Permit) (tools.Result, error) {
	info, err := os.Stat(s.root.Real)
	if err != nil {
		return tools.Result{}, s.explain("search", s.root, err)
	}
	files := func(yield func(string) bool) { yield(s.root.Real) }
	if info.IsDir() {
		files = func(yield func(string) bool) { s.walk(ctx, yield) }
	}
	var out strings.Builder
	var shown int
	var skipped []string
	for found := range s.scanAll(files) {
		if found.blocked != nil {
			return tools.Result{}, found.blocked
		}
		if found.err != nil && (!info.IsDir() || !errors.Is(found.err, text.ErrBinary)) {
			skipped = append(skipped, fmt.Sprintf("%s (%v)", found.name, paths.Cause(found.err)))
		}
		for _, line := range found.lines {
			if shown++; shown > maxSearchLines || out.Len()+len(line)+noticeRoom > s.MaxOutput {
				return tools.Textf("%s[stopped after %s; there is more, so narrow the search with pattern, path or glob]", &out, text.Count(shown-1, "line"))
			}
			out.WriteString(line + "\n")
		}
	}
	if ctx.Err() != nil {
		return tools.Result{}, fmt.Errorf("interrupted: %w", context.Cause(ctx))
	}
	if shown == 0 {
		out.WriteString("No matches.\n")
	}
	if s.withheld > 0 && (shown == 0 || s.pattern == nil) {
		fmt.Fprintf(&out, "[%s left out by policy]\n", text.Count(s.withheld, "file"))
	}
	if skipped = append(skipped, s.unreadable...); len(skipped) > 0 {
		fmt.Fprintf(&out, "[%s not searched: %s]", text.Count(len(skipped), "path"), text.Clip(strings.Join(skipped, ", "), 500))
	}
	return tools.Result{Text: out.String()}, nil
}

// walk yields the files to search.
func (s *search) walk(ctx context.Context, yield func(string) bool) {
	ignore.Walk(s.root.Real, func(path string, entry fs.DirEntry, ignored bool, err error) ignore.Next {
		switch {
		case ctx.Err() != nil:
			return ignore.Stop
		case err != nil:
			s.unreadable = append(s.unreadable, fmt.Sprintf("%s (%v)", paths.Show(s.Workspace, path), paths.Cause(err)))
		case ignored:
			return ignore.Skip
		case entry.IsDir() || !entry.Type().IsRegular() && s.pattern != nil || !s.wanted(path):
		case !s.MayList(tools.Path{Named: s.root.Named + path[len(s.root.Real):], Real: path}):
			s.withheld++
		case !yield(path):
			return ignore.Stop
		}
		return ignore.Enter
	})
}

// wanted applies the glob: to the name if it has no slash, else to the path from the search's
// root or from the workspace.
func (s *search) wanted(path string) bool {
	glob, negated := strings.CutPrefix(s.glob, "!")
	if glob == "" {
		return true
	}
	if !strings.Contains(glob, "/") {
		return doublestar.MatchUnvalidated(glob, filepath.Base(path)) != negated
	}
	return (doublestar.MatchUnvalidated(glob, paths.Show(s.root.Real, path)) ||
		doublestar.MatchUnvalidated(glob, paths.Show(s.Workspace, path))) != negated
}

// scanAll scans files on every core, and yields what was found in the order of files.
func (s *search) scanAll(files iter.Seq[string]) iter.Seq[finding] {
	type task struct {
		path string
		done chan finding
	}
	return func(yield func(finding) bool) {
		const window = 256 // how far the workers may run ahead
		todo, ordered, stop := make(chan task, window), make(chan task, window), make(chan struct{})
		var wg sync.WaitGroup
		defer wg.Wait()
		defer close(stop)
		wg.Go(func() {
			defer close(todo)
			defer close(ordered)
			for path := range files {
				t := task{path, make(chan finding, 1)}
				select {
				case ordered <- t:
					todo <- t
				case <-stop:
					return
				}
			}
		})
		for range runtime.GOMAXPROCS(0) {
			wg.Go(func() {
				scanner := scanner{search: s, pattern: s.pattern.fork()}
				defer scanner.leave(0)
				for t := range todo {
					select {
					case <-stop:
					default:
						t.done <- scanner.scan(t.path)
					}
				}
			})
		}
		for t := range ordered {
			if !yield(<-t.done) {
				return
			}
		}
	}
}
