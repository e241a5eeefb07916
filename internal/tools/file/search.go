package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	maxResultLines  = 500
	maxContextLines = 20
	// maxSkippedBytes bounds the list of paths that could not be searched.
	maxSkippedBytes = 500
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
	files        *Files
	root         tools.Path
	pattern      *pattern // nil to list files
	glob         string
	contextLines int
	screen       Screen

	// The walk fills these in, and they are read only when it has ended.
	withheld          int // the number of files that the policy keeps from the search
	unreadableFolders []string
}

func (f *Files) prepareSearch(a searchArgs) (*tools.Action, error) {
	root, err := f.resolve(cmp.Or(a.Path, "."))
	if err != nil {
		return nil, err
	}
	s := &search{
		files:        f,
		root:         root,
		glob:         strings.TrimPrefix(a.Glob, "./"),
		contextLines: min(max(a.Context, 0), maxContextLines),
	}

	if a.Pattern != "" {
		s.pattern, err = compilePattern(a.Pattern, a.IgnoreCase)
		if err != nil {
			return nil, err
		}
	}
	if !doublestar.ValidatePattern(s.glob) {
		return nil, fmt.Errorf("the glob %q is malformed; write it like *.go or src/**/*.{ts,tsx}", a.Glob)
	}
	return &tools.Action{Path: root, Run: s.run}, nil
}

func (s *search) run(ctx context.Context, permit tools.Permit) (tools.Result, error) {
	s.screen = s.files.screenFor(permit)
	info, err := os.Stat(s.root.Real)
	if err != nil {
		return tools.Result{}, s.files.explain("search", s.root, err)
	}
	candidates := slices.Values([]string{s.root.Real})
	if info.IsDir() {
		candidates = s.walk(ctx)
	}

	var out strings.Builder
	var skipped []string
	shown := 0
	for found := range s.scanAll(candidates) {
		if found.blocked != nil {
			return tools.Result{}, found.blocked
		}

		// A binary file is worth a mention only if it was asked for by name.
		isBinaryInFolder := info.IsDir() && errors.Is(found.err, text.ErrBinary)
		if found.err != nil && !isBinaryInFolder {
			skipped = append(skipped, describeSkipped(found.name, found.err))
		}

		for _, line := range found.lines {
			if shown == maxResultLines || out.Len()+len(line)+noticeRoom > s.files.MaxOutput {
				const advice = "there is more, so narrow the search with pattern, path or glob"
				return tools.Textf("%s[stopped after %s; %s]", out.String(), text.Count(shown, "line"), advice)
			}
			out.WriteString(line + "\n")
			shown++
		}
	}
	if ctx.Err() != nil {
		return tools.Result{}, fmt.Errorf("interrupted: %w", context.Cause(ctx))
	}

	out.WriteString(s.closingNotes(shown, skipped))
	return tools.Result{Text: out.String()}, nil
}

// closingNotes says what a search that has run to its end did not find or look at.
func (s *search) closingNotes(shown int, skippedFiles []string) string {
	var notes strings.Builder
	if shown == 0 {
		notes.WriteString("No matches.\n")
	}

	isListing := s.pattern == nil
	if s.withheld > 0 && (shown == 0 || isListing) {
		fmt.Fprintf(&notes, "[%s left out by policy]\n", text.Count(s.withheld, "file"))
	}

	if skipped := slices.Concat(skippedFiles, s.unreadableFolders); len(skipped) > 0 {
		list := text.Clip(strings.Join(skipped, ", "), maxSkippedBytes)
		fmt.Fprintf(&notes, "[%s not searched: %s]", text.Count(len(skipped), "path"), list)
	}
	return notes.String()
}

func describeSkipped(name string, err error) string {
	return fmt.Sprintf("%s (%v)", name, paths.Cause(err))
}

// walk yields the real paths of the files to search, in the order of their names.
func (s *search) walk(ctx context.Context) iter.Seq[string] {
	return func(yield func(string) bool) {
		ignore.Walk(s.root.Real, func(path string, entry fs.DirEntry, ignored bool, err error) ignore.Next {
			if ctx.Err() != nil {
				return ignore.Stop
			}
			if err != nil {
				name := paths.Show(s.files.Workspace, path)
				s.unreadableFolders = append(s.unreadableFolders, describeSkipped(name, err))
				return ignore.Enter
			}
			if ignored {
				return ignore.Skip
			}
			if !s.wants(path, entry) {
				return ignore.Enter
			}

			named := s.root.Named + strings.TrimPrefix(path, s.root.Real)
			if !s.files.MayList(tools.Path{Named: named, Real: path}) {
				s.withheld++
				return ignore.Enter
			}
			if !yield(path) {
				return ignore.Stop
			}
			return ignore.Enter
		})
	}
}

// wants reports whether the call asks for an entry. Links, pipes and devices are listed but not searched.
func (s *search) wants(path string, entry fs.DirEntry) bool {
	if entry.IsDir() {
		return false
	}
	if s.pattern != nil && !entry.Type().IsRegular() {
		return false
	}

	glob, negated := strings.CutPrefix(s.glob, "!")
	if glob == "" {
		return true
	}
	if negated {
		return !s.matchesGlob(glob, path)
	}
	return s.matchesGlob(glob, path)
}

// matchesGlob applies a glob to the file's name if it has no slash. Otherwise it applies it to the
// path, from the search's root or from the workspace.
func (s *search) matchesGlob(glob, path string) bool {
	if !strings.Contains(glob, "/") {
		return doublestar.MatchUnvalidated(glob, filepath.Base(path))
	}
	return doublestar.MatchUnvalidated(glob, paths.Show(s.root.Real, path)) ||
		doublestar.MatchUnvalidated(glob, paths.Show(s.files.Workspace, path))
}
