package undo

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/snapshot"
)

// This file says what an undo leaves, and how the user can take that back.

// maxNamed is how many files a message names.
const maxNamed = 5

// Leftover is something that happened during a turn, and that undo leaves as it is.
type Leftover struct {
	Turn int `json:"turn"`
	// Kind is spared, job, earlier, ignored, unchecked, unstored, repository, head, ref or index.
	Kind    string `json:"kind"`
	Path    string `json:"path"`
	Message string `json:"message"`
	// Command is a shell line that takes it back, if one can. It is run in the folder from which paths are shown.
	Command string `json:"command,omitempty"`
}

// leftovers describes what stays of one turn.
type leftovers struct {
	turn int
	here string
	// goneTo has the new path of each ignored thing that was moved, by its identity.
	goneTo map[string]string
	// cameFrom has the identities of the ignored things that have gone.
	cameFrom map[string]bool
	list     []Leftover
}

// leftOf lists what stays of a turn. Kept are those of its undoable changes that the plan leaves.
func leftOf(turn int, history *snapshot.History, kept []snapshot.Change, here string) []Leftover {
	l := &leftovers{turn: turn, here: here, goneTo: map[string]string{}, cameFrom: map[string]bool{}}
	undoable, rest := history.Split()
	for _, change := range slices.Concat(kept, rest) {
		if identity := change.After.Identity(); identity != "" && change.Creates() {
			l.goneTo[identity] = string(change.Path)
		}
		if identity := change.Before.Identity(); identity != "" && change.Deletes() {
			l.cameFrom[identity] = true
		}
	}

	for _, change := range kept {
		l.addUnstored(change)
	}
	for _, change := range rest {
		isTraced := slices.ContainsFunc(history.Traces, func(trace snapshot.Trace) bool {
			return trace.Kind == snapshot.IgnoredChanged && trace.Path == change.Path
		})
		if !isTraced {
			l.addChange(change)
		}
	}
	for _, change := range undoable {
		isGitLink := change.Before.Kind == snapshot.File && filepath.Base(string(change.Path)) == ".git"
		if isGitLink && change.Deletes() {
			const message = "its submodule or work tree was moved or deleted, and git's own record of that stays; " +
				"see core.worktree in the folder that this file names, or `git worktree repair`"
			l.add("repository", change.Path, message, "")
		}
	}
	for _, trace := range history.Traces {
		l.addTrace(trace)
	}
	return l.list
}

func (l *leftovers) add(kind string, path snapshot.Name, message, command string) {
	shown := paths.Show(l.here, string(path))
	l.list = append(l.list, Leftover{Turn: l.turn, Kind: kind, Path: shown, Message: message, Command: command})
}

func (l *leftovers) addChange(change snapshot.Change) {
	switch {
	case change.Spared && (change.IsIgnored() || !change.IsOfFile()):
	case change.MaybeByJob:
		message := verb(change) + " between the turn's calls, by you or by a background job"
		l.add("job", change.Path, message, l.takeBack(change))
	case change.Spared:
		l.add("spared", change.Path, verb(change)+" while none of the turn's calls ran", "")
	case change.IsIgnored() || change.Before.Kind == snapshot.Ignored:
		l.addUnstored(change)
	case change.IsOfFile():
		const message = "the turn also changed it before someone else did; that part stays, " +
			"since taking it back would drop their change too"
		l.add("earlier", change.Path, message, l.takeBack(change))
	}
}

func (l *leftovers) addUnstored(change snapshot.Change) {
	isGit := filepath.Base(string(change.Path)) == ".git"
	kind, why := "unstored", "it is too large or unreadable, or its copy is missing"
	switch {
	case isGit:
		kind, why = "repository", "undo does not touch git's own data"
	case change.IsIgnored() || change.Before.Kind == snapshot.Ignored:
		kind, why = "ignored", "it is ignored by git, or in no repository"
	case change.After.Kind == snapshot.Folder:
		why = "it holds something that stays"
	}

	destination, wasMoved := l.goneTo[change.Before.Identity()]
	switch {
	case change.MovedIn:
		l.add(kind, change.Path, "moved here from a place that undo does not cover, so it may be the only copy", "")
	case change.Creates() && l.cameFrom[change.After.Identity()]: // It is told of under its old name.
	case change.Deletes() && wasMoved:
		command := "mv " + l.quote(destination) + " " + l.quote(string(change.Path))
		l.add(kind, change.Path, "moved to "+paths.Show(l.here, destination)+"; "+why, command)
	case change.Creates():
		l.add(kind, change.Path, "made; "+why, "")
	case snapshot.Open().Has(change.Before.Content):
		l.add(kind, change.Path, verb(change)+"; "+why, l.takeBack(change))
	default:
		l.add(kind, change.Path, verb(change)+", and there is no copy of what it held; "+why, "")
	}
}

func (l *leftovers) addTrace(trace snapshot.Trace) {
	git := "git "
	if string(trace.Path) != l.here {
		git = "git -C " + l.quote(string(trace.Path)) + " "
	}

	switch trace.Kind {
	case snapshot.IgnoredChanged:
		const why = " changed in it, with no copy kept; it is ignored by git, or in no repository"
		l.add("ignored", trace.Path, someOf(trace.Files)+why, "")
	case snapshot.IgnoredUnchecked:
		l.add("unchecked", trace.Path, "it is not stored, and is too large to tell whether the turn changed it", "")
	case snapshot.HeadMoved:
		command := git + "update-ref --no-deref HEAD " + trace.Before
		if strings.HasPrefix(trace.Before, "refs/") {
			command = git + "symbolic-ref HEAD " + shellword.Quote(trace.Before)
		}
		message := fmt.Sprintf("HEAD went from %s to %s", nameOfRef(trace.Before), nameOfRef(trace.After))
		l.add("head", trace.Path, message, command)
	case snapshot.RefMoved:
		message, arguments := describeRef(trace)
		command := ""
		if arguments != "" {
			command = git + arguments
		}
		l.add("ref", trace.Path, message, command)
	case snapshot.IndexChanged:
		command := ""
		if trace.Content != "" {
			command = unpack(snapshot.Open().Path(trace.Content)) + " | " + git + "update-index -z --index-info"
		}
		l.add("index", trace.Path, "git's index changed for "+someOf(trace.Files), command)
	}
}

// describeRef returns what has happened to a ref, and the arguments with which git takes that back.
func describeRef(trace snapshot.Trace) (message, arguments string) {
	name := nameOfRef(trace.Ref)
	ref := shellword.Quote(trace.Ref)
	switch {
	case trace.Ref == "refs/stash" && trace.After == "":
		return "the stash was emptied", "stash store " + trace.Before
	case trace.Ref == "refs/stash":
		return "the stash changed; see `git stash list`", ""
	case trace.Before == "":
		return fmt.Sprintf("%s was made, at commit %.12s", name, trace.After), "update-ref -d " + ref
	case trace.After == "":
		return name + " was deleted", "update-ref " + ref + " " + trace.Before
	}
	message = fmt.Sprintf("%s went from commit %.12s to %.12s", name, trace.Before, trace.After)
	return message, "update-ref " + ref + " " + trace.Before
}

func nameOfRef(ref string) string {
	if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return "branch " + branch
	}
	if tag, ok := strings.CutPrefix(ref, "refs/tags/"); ok {
		return "tag " + tag
	}
	if ref == "" {
		return "a branch with no commit"
	}
	return fmt.Sprintf("commit %.12s", ref)
}

// takeBack returns a command that makes a file what it was before a change, or "".
func (l *leftovers) takeBack(change snapshot.Change) string {
	path := l.quote(string(change.Path))
	switch {
	case change.Creates():
		return "rm " + path
	case change.Before.Kind == snapshot.File && change.After.Kind != snapshot.Link && !change.Before.LacksCopy():
		return unpack(snapshot.Open().Path(change.Before.Content)) + " > " + path
	}
	return ""
}

// quote spells a path as an argument that no command takes for an option.
func (l *leftovers) quote(path string) string {
	shown := paths.Show(l.here, path)
	if strings.HasPrefix(shown, "-") {
		shown = "./" + shown
	}
	return shellword.Quote(shown)
}

func unpack(object string) string { return "gunzip < " + shellword.Quote(object) }

func verb(change snapshot.Change) string {
	switch {
	case change.Creates():
		return "made"
	case change.Deletes():
		return "deleted"
	}
	return "changed"
}

func someOf(files []snapshot.Name) string {
	var names []string
	for _, file := range files[:min(len(files), maxNamed)] {
		names = append(names, string(file))
	}
	if more := len(files) - maxNamed; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}
