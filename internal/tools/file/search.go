package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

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

// The values of the output argument.
const (
	outputLines = "lines"
	outputFiles = "files"
	outputCount = "count"
)

type searchArgs struct {
	Pattern        string `json:"pattern,omitempty" jsonschema:"Regular expression (RE2)"`
	Path           string `json:"path,omitempty" jsonschema:"File or folder; default the workspace"`
	Glob           string `json:"glob,omitempty" jsonschema:"Like *.go or src/**/*.{ts,tsx}"`
	IgnoreCase     bool   `json:"ignore_case,omitempty"`
	Context        int    `json:"context,omitempty" jsonschema:"Lines around each match"`
	Output         string `json:"output,omitempty" jsonschema:"lines (default), files or count"`
	Multiline      bool   `json:"multiline,omitempty" jsonschema:"Match across lines"`
	IncludeIgnored bool   `json:"include_ignored,omitempty"`
}

// search is one call of file_search.
type search struct {
	files          *Files
	root           tools.Path
	pattern        *pattern // nil to list files
	glob           string
	contextLines   int
	output         string
	includeIgnored bool
	screen         Screen

	// The walk fills these in, and they are read only when it has ended.
	withheld          int // the number of files that the policy keeps from the search
	unreadableFolders []string
	ignored           []string // the first of the paths that git's rules keep from it
}

// report is what a search has found so far.
type report struct {
	text  strings.Builder
	shown int // lines
	// isFull is true once a line has been left out for lack of room.
	isFull bool
	// files and matches count all that was found, and common is the deepest path that holds all those files.
	files   int
	matches int
	common  string
	skipped []string
	// encodingNote is about the first file that could not be decoded.
	encodingNote string
}

func (f *Files) prepareSearch(a searchArgs) (*tools.Action, error) {
	root, err := f.resolve(cmp.Or(a.Path, "."))
	if err != nil {
		return nil, err
	}
	s := &search{
		files:          f,
		root:           root,
		glob:           strings.TrimPrefix(a.Glob, "./"),
		contextLines:   min(max(a.Context, 0), maxContextLines),
		output:         cmp.Or(a.Output, outputLines),
		includeIgnored: a.IncludeIgnored,
	}

	if !slices.Contains([]string{outputLines, outputFiles, outputCount}, s.output) {
		return nil, fmt.Errorf("output is %q; it must be lines, files or count", text.Clip(a.Output, 100))
	}
	if a.Pattern != "" {
		s.pattern, err = compilePattern(a.Pattern, patternOptions{ignoreCase: a.IgnoreCase, multiline: a.Multiline})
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

	var r report
	for found := range s.scanAll(candidates) {
		if found.blocked != nil {
			return tools.Result{}, found.blocked
		}

		// A binary file is worth a mention only if it was asked for by name.
		isBinaryInFolder := info.IsDir() && errors.Is(found.err, text.ErrBinary)
		if found.err != nil && !isBinaryInFolder {
			r.skipped = append(r.skipped, describeSkipped(found.name, found.err))
		}
		s.add(&r, found)
		if r.isFull && s.output != outputCount { // A total needs every file.
			break
		}
	}

	notes := s.closingNotes(ctx, &r)
	if ctx.Err() != nil {
		return tools.Result{}, fmt.Errorf("interrupted: %w", context.Cause(ctx))
	}
	result := tools.Result{Text: r.text.String() + notes}
	if s.files.Instructions != nil {
		result.After = s.files.Instructions(cmp.Or(r.common, s.start()))
	}
	return result, nil
}

// add takes one file's finding into a report.
func (s *search) add(r *report, found finding) {
	if found.fault != "" && r.encodingNote == "" {
		r.encodingNote = fmt.Sprintf("[%s is %s]\n", found.name, found.fault)
	}
	if len(found.lines) == 0 {
		return
	}

	r.files++
	r.matches += found.matches
	r.common = cmp.Or(r.common, found.path)
	for !paths.Within(r.common, found.path) {
		r.common = filepath.Dir(r.common)
	}
	if s.pattern == nil && s.output == outputCount {
		return
	}

	for _, line := range found.lines {
		size := r.text.Len() + len(line) + len(r.encodingNote) + noticeRoom
		r.isFull = r.isFull || r.shown == maxResultLines || size > s.files.MaxOutput
		if r.isFull {
			return
		}
		r.text.WriteString(line + "\n")
		r.shown++
	}
}

// closingNotes gives the total of a count, and says what a search did not find or look at.
func (s *search) closingNotes(ctx context.Context, r *report) string {
	var notes strings.Builder
	switch {
	case r.files == 0:
		notes.WriteString("No matches.\n" + s.ignoredNote(ctx))
		if s.pattern != nil && s.pattern.needsMultiline {
			notes.WriteString("[the pattern has a line break, which matches only with multiline]\n")
		}
	case s.output == outputCount && s.pattern == nil:
		notes.WriteString(text.Count(r.files, "file") + "\n")
	case s.output == outputCount && r.files > 1:
		fmt.Fprintf(&notes, "[%d in all, in %d files]\n", r.matches, r.files)
	}
	notes.WriteString(r.encodingNote)

	if r.isFull {
		const advice = "there is more, so narrow the search with pattern, path or glob"
		fmt.Fprintf(&notes, "[stopped after %s; %s]", text.Count(r.shown, "line"), advice)
		return notes.String()
	}

	isListing := s.pattern == nil
	if s.withheld > 0 && (r.files == 0 || isListing) {
		fmt.Fprintf(&notes, "[%s left out by policy]\n", text.Count(s.withheld, "file"))
	}
	if skipped := slices.Concat(r.skipped, s.unreadableFolders); len(skipped) > 0 {
		list := text.Clip(strings.Join(skipped, ", "), maxSkippedBytes)
		fmt.Fprintf(&notes, "[%s not searched: %s]", text.Count(len(skipped), "path"), list)
	}
	return notes.String()
}

func describeSkipped(name string, err error) string {
	return fmt.Sprintf("%s (%v)", name, paths.Cause(err))
}
