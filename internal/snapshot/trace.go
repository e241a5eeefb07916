package snapshot

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

// This file finds the effects of a turn that undo can only tell of: those on git's own data, and in ignored folders.

// maxTraced is how many entries of ignored folders are looked at, in one folder and in all.
const (
	maxTracedInFolder = 5000
	maxTraced         = 20_000
)

// TraceKind is what a [Trace] is of.
type TraceKind string

// The kinds of trace.
const (
	// RefMoved has the objects that a branch, a tag or the stash named, with "" for none.
	RefMoved TraceKind = "ref"
	// HeadMoved has the branches that were checked out, or else the commits.
	HeadMoved TraceKind = "head"
	// IndexChanged has the files whose entries differ.
	IndexChanged TraceKind = "index"
	// IgnoredChanged has the paths in an ignored folder that have changed.
	IgnoredChanged TraceKind = "ignored"
	// IgnoredUnchecked is for an ignored folder that is too large to be looked through.
	IgnoredUnchecked TraceKind = "unchecked"
)

// Trace is an effect of a turn that undo leaves.
type Trace struct {
	Kind TraceKind `json:"kind"`
	// Path is the repository or the ignored folder.
	Path   Name   `json:"path"`
	Ref    string `json:"ref,omitempty"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Files are relative to Path.
	Files []Name `json:"files,omitempty"`
	// Content refers to the input with which `git update-index -z --index-info` puts the index back.
	Content string `json:"content,omitempty"`
}

// repository is the state of git's own data.
type repository struct {
	Path Name `json:"path"`
	// Head is the name of a branch, or a commit, or empty before the first commit.
	Head string            `json:"head,omitempty"`
	Refs map[string]string `json:"refs,omitempty"`
	// Index refers to the output of `git ls-files --stage -z`.
	Index string `json:"index"`
}

// repositoriesIn lists, in order, the repository that the workspace is in and those among some of its paths.
func (t *Turn) repositoriesIn(tree state) []string {
	var found []string
	if top, inRepository := paths.RepoRoot(t.root); inRepository {
		found = append(found, top)
	}
	for path := range tree {
		if strings.HasSuffix(path, gitName) && filepath.Base(path) == gitName {
			found = append(found, filepath.Dir(path))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// CoverRepositories notes the branches, tags and index of each repository. Only its first success counts.
func (t *Turn) CoverRepositories() error {
	if t.root == "" || t.repositories != nil {
		return nil
	}
	folders := t.repositoriesIn(t.tree)
	found := make([]repository, len(folders))
	err := inParallel(len(folders), func(i int) (err error) {
		repo, index, ok := readRepository(Name(folders[i]))
		if ok {
			repo.Index, err = t.store.put([]byte(index))
			found[i] = repo
		}
		return err
	})
	if err != nil {
		return err
	}
	t.repositories = slices.DeleteFunc(found, func(repo repository) bool { return repo.Path == "" })
	t.unsaved.Repositories = t.repositories
	return nil
}

// readRepository reports false if git is missing or does not take the folder for a repository.
func readRepository(folder Name) (repo repository, index string, ok bool) {
	dir := string(folder)
	if !isRepository(dir) {
		return repository{}, "", false
	}
	const format = "--format=%(refname) %(objectname) %(HEAD)"
	refs, refsErr := AskGit(dir, "for-each-ref", format, "refs/heads", "refs/tags", "refs/stash")
	index, indexErr := AskGit(dir, "ls-files", "--stage", "-z")
	if refsErr != nil || indexErr != nil {
		return repository{}, "", false
	}

	repo = repository{Path: folder, Refs: map[string]string{}}
	for line := range strings.Lines(refs) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		object, _, isCheckedOut := strings.Cut(rest, " ")
		repo.Refs[name] = object
		if isCheckedOut {
			repo.Head = name
		}
	}
	if repo.Head == "" {
		commit, _ := AskGit(dir, "rev-parse", "--quiet", "--verify", "HEAD")
		repo.Head = strings.TrimSpace(commit)
	}
	return repo, index, true
}

// TraceRepositories adds to the history what has changed since [Turn.CoverRepositories].
func (t *Turn) TraceRepositories() {
	traces := make([][]Trace, len(t.repositories))
	_ = inParallel(len(traces), func(i int) error {
		traces[i] = t.store.traceRepository(t.repositories[i])
		return nil
	})
	t.history.Traces = append(t.history.Traces, slices.Concat(traces...)...)
}

func (s Store) traceRepository(was repository) []Trace {
	is, index, ok := readRepository(was.Path)
	if !ok {
		return nil // If it has gone, the history of its files says so.
	}

	var traces []Trace
	if was.Head != is.Head && was.Head != "" {
		traces = append(traces, Trace{Kind: HeadMoved, Path: was.Path, Before: was.Head, After: is.Head})
	}
	for _, ref := range differingKeys(was.Refs, is.Refs) {
		moved := Trace{Kind: RefMoved, Path: was.Path, Ref: ref, Before: was.Refs[ref], After: is.Refs[ref]}
		traces = append(traces, moved)
	}
	if hash([]byte(index)) != was.Index {
		traces = append(traces, s.traceIndex(was, index))
	}
	return traces
}

func (s Store) traceIndex(was repository, index string) Trace {
	trace := Trace{Kind: IndexChanged, Path: was.Path}
	earlier, err := s.get(was.Index)
	if err != nil {
		return trace
	}
	before := indexByFile(string(earlier))
	after := indexByFile(index)

	var input strings.Builder
	for _, file := range differingKeys(before, after) {
		trace.Files = append(trace.Files, Name(file))
		object := strings.Fields(before[file] + after[file])[1]
		removal := "0 " + strings.Repeat("0", len(object)) + "\t" + file + "\x00"
		input.WriteString(removal + before[file])
	}
	if ref, err := s.put([]byte(input.String())); err == nil {
		trace.Content = ref
	}
	return trace
}

// indexByFile returns the entries of each file in a listing. One with a merge conflict has several.
func indexByFile(listing string) map[string]string {
	entries := map[string]string{}
	for _, entry := range splitNames(listing) {
		_, file, _ := strings.Cut(entry, "\t")
		entries[file] += entry + "\x00"
	}
	return entries
}

func differingKeys(a, b map[string]string) []string {
	all := map[string]string{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	maps.DeleteFunc(all, func(key, _ string) bool { return a[key] == b[key] })
	return slices.Sorted(maps.Keys(all))
}

// TraceIgnored adds to the history what has changed at some moments, in the ignored folders that the turn began with.
func (t *Turn) TraceIgnored(isTurns func(changed time.Time) bool) {
	left := maxTraced
	for _, folder := range t.Unrecorded(t.root) {
		if t.tree[folder].Kind != Ignored || paths.Within(paths.Data(), folder) || !isFolder(folder) {
			continue
		}
		limit := min(left, maxTracedInFolder)
		changed, seen := t.changedBelow(folder, limit, isTurns)
		left -= seen
		switch {
		case len(changed) > 0:
			t.history.Traces = append(t.history.Traces, Trace{Kind: IgnoredChanged, Path: Name(folder), Files: changed})
		case seen == limit:
			t.history.Traces = append(t.history.Traces, Trace{Kind: IgnoredUnchecked, Path: Name(folder)})
		}
	}
}

// changedBelow looks at up to limit entries, the shallowest first.
func (t *Turn) changedBelow(top string, limit int, isTurns func(time.Time) bool) (changed []Name, seen int) {
	hasChanged := func(entry fs.DirEntry) bool {
		info, err := entry.Info()
		if err != nil {
			return false
		}
		_, changedAt := stampOf(info)
		return isTurns(changedAt)
	}

	for folders := []string{top}; len(folders) > 0 && seen < limit; folders = folders[1:] {
		for _, entry := range ListAtMost(folders[0], limit-seen) {
			seen++
			path := filepath.Join(folders[0], entry.Name())
			if t.follows(path) || paths.Within(paths.Data(), path) {
				continue
			}
			if entry.IsDir() {
				folders = append(folders, path)
			}
			if hasChanged(entry) {
				changed = append(changed, Name(paths.Show(top, path)))
			}
		}
	}
	return changed, seen
}
