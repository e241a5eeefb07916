// Package file holds the tools that read, write, edit and search files.
package file

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	// maxEditSize is the largest file that is written or edited, which happens in memory.
	maxEditSize = 20_000_000
	// maxPatchedSize is the most that the files of one call may hold between them, and maxDiffSize that of its diff.
	maxPatchedSize = 100_000_000
	maxDiffSize    = 100_000
)

const (
	readDescription = "Read a text file, PDF or notebook, with line numbers, or view an image."

	writeDescription = "Create a file, with its folders, or replace one you have read. " +
		"To change part of a file use file_edit."

	editDescription = "Replace text in a file that you have read with file_read. " +
		"old_string must match exactly one place: " +
		"copy it from the file, without line numbers, and include enough lines to be unique."

	searchDescription = "Search file contents, giving path:line:text, or list files if there is no pattern. " +
		"Skips ignored and binary files."
)

// Files is one agent's view of the file system. It remembers what the agent has read, so that
// nothing is overwritten unseen.
type Files struct {
	// Workspace is where relative paths start. It has no links in it.
	Workspace string
	// MaxOutput is the size at which a read or a search stops and says how to go on.
	MaxOutput int
	// Charset is how to read and change a file that is neither UTF-8 nor UTF-16.
	Charset text.Charset
	// MayList says whether a search may include a file that it comes across.
	MayList func(tools.Path) bool
	// Screen must come before lines are numbered or clipped, after which a secret might no longer be recognised.
	Screen Screen
	// ScreenAllowed takes its place for a secret file that the user has allowed to be read.
	ScreenAllowed Screen
	// Runner starts the program that reads PDFs.
	Runner func() proc.Runner
	// Instructions, if it is set, returns those that begin to apply once a search has been made in a path.
	Instructions func(path string) []llm.Part
	// AfterChange, if it is set, is given the files that one call has changed, once they are all on disk and
	// unlocked. What it returns is added to the call's result, on a line of its own.
	AfterChange func(ctx context.Context, changes []Change) string

	mu   sync.Mutex
	seen map[string]digest // by real path
}

// Change is what a call has done to one file. The contents are decoded and not screened. A move is a
// deletion and a creation.
type Change struct {
	Path tools.Path
	// Name is the path as the model is told of it.
	Name    string
	Before  string
	After   string
	Created bool
	Deleted bool
}

// withFeedback adds to the summary of a call what AfterChange has to say.
func (f *Files) withFeedback(ctx context.Context, summary string, changes []Change) string {
	if f.AfterChange == nil {
		return summary
	}
	feedback := f.AfterChange(ctx, changes)
	if feedback == "" {
		return summary
	}
	return summary + "\n" + feedback
}

// Screen redacts a file's content for a tool.
type Screen func(tool, content string) (string, error)

func (f *Files) screenFor(permit tools.Permit) Screen {
	if permit.ShowSecrets {
		return f.ScreenAllowed
	}
	return f.Screen
}

type digest = [sha256.Size]byte

// Tools returns file_read, file_write, file_edit and file_search.
func (f *Files) Tools() tools.Set {
	return tools.Set{
		findingLookalikes(tools.Typed("file_read", readDescription, f.prepareRead), "file_path", f.respell),
		findingLookalikes(tools.Typed("file_write", writeDescription, f.prepareWrite), "file_path", f.respellFolders),
		findingLookalikes(tools.Typed("file_edit", editDescription, f.prepareEdit), "file_path", f.respell),
		findingLookalikes(tools.Typed("file_search", searchDescription, f.prepareSearch), "path", f.respell),
	}
}

func (f *Files) resolve(path string) (tools.Path, error) {
	if strings.TrimSpace(path) == "" || strings.Contains(path, "\x00") {
		return tools.Path{}, errors.New("the path is empty or holds a NUL byte")
	}
	return tools.Path{Named: paths.Abs(f.Workspace, path), Real: paths.Real(f.Workspace, path)}, nil
}

// show returns the name by which a model is told of a path.
func (f *Files) show(path tools.Path) string { return paths.Show(f.Workspace, path.Named) }

// remember notes that the agent knows the content of a file.
func (f *Files) remember(path tools.Path, sum digest) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.seen == nil {
		f.seen = map[string]digest{}
	}
	f.seen[path.Real] = sum
}

// Forget drops what the agent has read, as the end of its process would.
func (f *Files) Forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen = nil
}

// Known returns the SHA-256 of each file as the agent knows it, in hex, by real path.
func (f *Files) Known() map[string]string {
	f.mu.Lock()
	defer f.mu.Unlock()
	known := map[string]string{}
	for path, sum := range f.seen {
		known[path] = hex.EncodeToString(sum[:])
	}
	return known
}

// Restore takes up what [Files.Known] has returned. A file with an empty sum is no longer known.
func (f *Files) Restore(known map[string]string) {
	for path, written := range known {
		if sum, err := hex.DecodeString(written); err == nil && len(sum) == sha256.Size {
			f.remember(tools.Path{Real: path}, digest(sum))
			continue
		}
		f.forget(tools.Path{Real: path})
	}
}

func (f *Files) forget(path tools.Path) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.seen, path.Real)
}

// knowledge is how well the agent knows a file.
type knowledge int

const (
	unread  knowledge = iota
	stale             // It has become something other than what was read.
	current           // The agent has read or written just this content.
)

// knowledgeOf goes by content alone, and not by timestamps.
func (f *Files) knowledgeOf(path tools.Path, sum digest) knowledge {
	f.mu.Lock()
	defer f.mu.Unlock()

	known, wasRead := f.seen[path.Real]
	switch {
	case !wasRead:
		return unread
	case known != sum:
		return stale
	}
	return current
}
