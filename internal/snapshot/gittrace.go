package snapshot

import (
	"bytes"
	"context"
	"crypto/rand"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/gitrepo"
	"github.com/bamboo/bamboo/internal/paths"
)

// This file finds what a turn has done to git's own data, which undo can only tell of.

// repository is the state of git's own data.
type repository struct {
	Path Name `json:"path"`
	// Head is the name of a branch, or a commit, or empty before the first commit.
	Head string            `json:"head,omitempty"`
	Refs map[string]string `json:"refs,omitempty"`
	// Index refers to the output of `git ls-files --stage -z`. Where that would be large, PinnedIndex instead names a
	// link to the index file among the turn's pins. Git replaces that file, and never writes into it.
	Index       string `json:"index"`
	PinnedIndex string `json:"pinned_index,omitempty"`
}

// repositoriesIn lists, in order, the repository that the workspace is in and those that are in it.
func (t *Turn) repositoriesIn() []string {
	var found []string
	if top, inRepository := paths.RepoRoot(t.root); inRepository {
		found = append(found, top)
	}
	for path := range t.tree.paths {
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
	folders := t.repositoriesIn()
	found := make([]repository, len(folders))
	err := inParallel(len(folders), func(i int) (err error) {
		found[i], err = t.coverRepository(Name(folders[i]))
		return err
	})
	if err != nil {
		return err
	}
	t.repositories = slices.DeleteFunc(found, func(repo repository) bool { return repo.Path == "" })
	t.unsaved.Repositories = t.repositories
	return nil
}

// coverRepository returns nothing if git is missing or does not take the folder for a repository.
func (t *Turn) coverRepository(folder Name) (repository, error) {
	repo, ok := readRefs(folder)
	if !ok {
		return repository{}, nil
	}
	repo.PinnedIndex = t.pins.pinIndex(indexFileOf(folder))
	if repo.PinnedIndex != "" {
		return repo, nil
	}

	listing, err := AskGit(string(folder), listIndex...)
	if err != nil {
		return repository{}, nil
	}
	repo.Index, err = t.store.put([]byte(listing))
	return repo, err
}

var listIndex = []string{"ls-files", "--stage", "-z"}

func indexFileOf(folder Name) string {
	checkout, _ := gitrepo.At(string(folder))
	return filepath.Join(checkout.GitDir, "index")
}

// pinIndex returns the name of its link to an index, or nothing if that is small or cannot be linked.
func (p pins) pinIndex(file string) string {
	if info, err := os.Lstat(file); err != nil || p.dir == "" || info.Size() < largeIndex {
		return ""
	}
	name := "index-" + rand.Text()
	if err := os.Link(file, filepath.Join(p.dir, name)); err != nil {
		return ""
	}
	return name
}

func readRefs(folder Name) (repo repository, ok bool) {
	dir := string(folder)
	if !isRepository(dir) {
		return repository{}, false
	}
	const format = "--format=%(refname) %(objectname) %(HEAD)"
	refs, err := AskGit(dir, "for-each-ref", format, "refs/heads", "refs/tags", "refs/stash")
	if err != nil {
		return repository{}, false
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
	return repo, true
}

// TraceRepositories adds to the history what has changed since [Turn.CoverRepositories].
func (t *Turn) TraceRepositories() {
	traces := make([][]Trace, len(t.repositories))
	_ = inParallel(len(traces), func(i int) error {
		traces[i] = t.traceRepository(t.repositories[i])
		return nil
	})
	t.history.Traces = append(t.history.Traces, slices.Concat(traces...)...)
}

func (t *Turn) traceRepository(was repository) []Trace {
	is, ok := readRefs(was.Path)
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
	if trace, hasChanged := t.traceIndex(was); hasChanged {
		traces = append(traces, trace)
	}
	return traces
}

func differingKeys(a, b map[string]string) []string {
	all := map[string]string{}
	maps.Copy(all, a)
	maps.Copy(all, b)
	maps.DeleteFunc(all, func(key, _ string) bool { return a[key] == b[key] })
	return slices.Sorted(maps.Keys(all))
}

func (t *Turn) traceIndex(was repository) (trace Trace, hasChanged bool) {
	pinned := filepath.Join(t.pins.dir, filepath.Base(was.PinnedIndex))
	if was.PinnedIndex != "" && identity(pinned) == identity(indexFileOf(was.Path)) {
		return Trace{}, false
	}
	ctx, cancel := context.WithTimeout(context.Background(), gitTimeout)
	defer cancel()

	var before *indexListing
	if was.PinnedIndex == "" {
		listing, err := t.store.get(was.Index)
		before = newIndexListing(bytes.NewReader(listing), func() error { return err })
	} else {
		before = listIndexFile(ctx, was.Path, pinned)
	}
	after := listIndexFile(ctx, was.Path, indexFileOf(was.Path))
	files, input := differingEntries(before, after)

	trace = Trace{Kind: IndexChanged, Path: was.Path}
	beforeErr, afterErr := before.end(), after.end()
	switch {
	case afterErr != nil:
		return Trace{}, false
	case beforeErr != nil:
		return trace, true
	case len(files) == 0:
		return Trace{}, false
	}
	trace.Files = files
	if ref, err := t.store.put(input); err == nil {
		trace.Content = ref
	}
	return trace, true
}
