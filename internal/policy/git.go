package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/snapshot"
)

// This file works out which files a git command would delete or overwrite. It asks git only for lists of names.
// Whatever compares contents, as `git status` does, would run the repository's filters outside the sandbox.

// wholeTree is the pathspec for all of a work tree.
const wholeTree = ":/"

// maxGitCommands is for how many commands of one line git is asked to list files.
const maxGitCommands = 100

func (c command) isGit(subcommands ...string) bool {
	args := c.arguments()
	return c.name() == "git" && len(args) > 0 && slices.Contains(subcommands, args[0])
}

func (c command) revertsFiles() bool {
	return c.isGit("checkout", "restore", "switch", "reset", "rm", "clean")
}

// gitTargets returns all that a git command may delete or overwrite, and whether that is known.
func (l *line) gitTargets(c command) ([]target, bool) {
	l.gitCommands++
	if l.gitCommands > maxGitCommands {
		return nil, false
	}
	args := withWholeTreeForUnknownPaths(c.arguments())
	if mayUse(args, "--pathspec-from-file", "--recurse-submodules") {
		return nil, false
	}
	dirs, known := l.gitDirs(c)
	if !known {
		return nil, false
	}

	var targets []target
	for _, dir := range dirs {
		if _, inRepository := paths.RepoRoot(dir); !inRepository {
			continue
		}
		found, known := l.gitTargetsIn(dir, args[0], args[1:])
		if !known {
			return nil, false
		}
		targets = append(targets, found...)
	}
	return targets, true
}

// withWholeTreeForUnknownPaths bounds a command such as `git checkout -- $(git diff --name-only)`, which can revert
// no more than every tracked file.
func withWholeTreeForUnknownPaths(args []string) []string {
	firstPath := slices.Index(args, "--") + 1
	if firstPath == 0 || (args[0] != "checkout" && args[0] != "restore") {
		return args
	}
	if !slices.Contains(args[firstPath:], unknown) {
		return args
	}
	return slices.Concat(args[:firstPath], []string{wholeTree})
}

// gitDirs returns the folders in which git may run. They are not known if an option could lead it elsewhere.
func (l *line) gitDirs(c command) ([]string, bool) {
	options := c.words[1 : len(c.words)-len(c.arguments())]
	options = slices.DeleteFunc(slices.Clone(options), func(option string) bool { return option == "--no-pager" })
	switch {
	case len(options) == 0:
		return l.locate(c, ".", true)
	case len(options) == 2 && options[0] == "-C" && options[1] != "":
		return l.locate(c, options[1], true)
	default:
		return nil, false
	}
}

func (l *line) gitTargetsIn(dir, subcommand string, args []string) ([]target, bool) {
	if _, err := os.Stat(dir); err != nil {
		// The line may make the folder, and git would then act on the repository around it.
		return nil, !l.mayMakeFolders()
	}

	switch subcommand {
	case "stash":
		return l.stashTargets(dir, args)
	case "clean":
		return l.cleanTargets(dir, args)
	case "rm":
		if hasOption(args, "--cached") {
			return nil, true
		}
		return trackedTargets(dir, operands(args), nil, true)
	case "restore":
		return trackedTargets(dir, operandsOf(args, "-s --source"), optionValues(args, "-s", "--source"), false)
	case "checkout":
		return checkoutTargets(dir, args)
	default:
		return trackedTargets(dir, []string{wholeTree}, operands(args), false)
	}
}

func (l *line) mayMakeFolders() bool {
	return slices.ContainsFunc(l.commands, func(c command) bool { return c.name() == "mkdir" })
}

// checkoutTargets takes each operand before "--" both for a commit and for a path, since it may be either.
func checkoutTargets(dir string, args []string) ([]target, bool) {
	separator := slices.Index(args, "--")
	if separator >= 0 && separator < len(args)-1 {
		return trackedTargets(dir, args[separator+1:], operands(args[:separator]), false)
	}

	given := operands(args)
	pathspecs := slices.DeleteFunc(slices.Clone(given), func(word string) bool { return !filepath.IsLocal(word) })
	if len(pathspecs) < len(given) || len(given) == 0 || mayUse(args, "-f", "--force") {
		pathspecs = []string{wholeTree}
	}
	return trackedTargets(dir, pathspecs, given, false)
}

// trackedTargets lists the files that match pathspecs in the index, or in one of the commits. A submodule is left
// as it is unless the command removes files.
func trackedTargets(dir string, pathspecs, commits []string, removes bool) ([]target, bool) {
	names, err := snapshot.ListWithGit(dir, slices.Concat([]string{"ls-files", "-z", "--"}, pathspecs)...)
	if err != nil {
		return nil, false
	}
	for _, commit := range commits {
		if commit == "-" {
			commit = "@{-1}"
		}
		// This fails for a word that is no commit, which then brings no files.
		listing := slices.Concat([]string{"ls-files", "-z", "--with-tree=" + commit, "--"}, pathspecs)
		inCommit, _ := snapshot.ListWithGit(dir, listing...)
		names = append(names, inCommit...)
	}
	slices.Sort(names)

	var targets []target
	for _, name := range slices.Compact(names) {
		path := filepath.Join(dir, name)
		if removes || !isRepository(path) {
			targets = append(targets, target{path: path, reverted: !removes})
		}
	}
	return targets, true
}

func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// cleanTargets lists the untracked files that `git clean` may delete.
func (l *line) cleanTargets(dir string, args []string) ([]target, bool) {
	excluded := optionValues(args, "-e", "--exclude")
	if slices.ContainsFunc(excluded, func(glob string) bool { return strings.HasPrefix(glob, "!") }) {
		return nil, false
	}

	listing := []string{"ls-files", "-z", "--others"}
	switch {
	case hasOption(args, "-X") && len(excluded) > 0:
		listing = append(listing, "--directory")
		excluded = nil // Here they add to what is deleted.
	case hasOption(args, "-x") || l.mayChangeWhatIsIgnored(dir):
		listing = append(listing, "--directory")
	case hasOption(args, "-X"):
		listing = append(listing, "--directory", "--ignored", "--exclude-standard")
	default:
		listing = append(listing, "--exclude-standard")
	}
	for _, glob := range excluded {
		listing = append(listing, "--exclude="+glob)
	}

	names, err := snapshot.ListWithGit(dir, slices.Concat(listing, []string{"--"}, operandsOf(args, "-e --exclude"))...)
	var targets []target
	for _, name := range names {
		path := filepath.Join(dir, name)
		if forceCount(args) > 1 || !isRepository(path) {
			targets = append(targets, target{path: path})
		}
	}
	return targets, err == nil
}

// forceCount counts the times that -f is given. It takes two for `git clean` to delete a nested repository.
func forceCount(args []string) int {
	count := 0
	for _, arg := range args {
		if isShortOptions(arg) {
			count += strings.Count(arg, "f")
		} else if spellsOption(arg, "--force") {
			count++
		}
	}
	return count
}

// mayChangeWhatIsIgnored reports whether a file that git ignores now may no longer be by the end of the line.
func (l *line) mayChangeWhatIsIgnored(dir string) bool {
	if strings.Contains(l.source, ".gitignore") {
		return true
	}
	mayChange, known := l.rulesMayChange[dir]
	if !known {
		mayChange = l.bringsOtherIgnoreFiles(dir)
		l.rulesMayChange[dir] = mayChange
	}
	return mayChange
}

// bringsOtherIgnoreFiles reports whether git may put a version of .gitignore in place that is not the present one.
func (l *line) bringsOtherIgnoreFiles(dir string) bool {
	var commits []string
	for _, c := range l.commands {
		if c.isGit("pull") {
			return true
		}
		if c.isGit("checkout", "restore", "switch", "reset", "stash", "merge", "rebase") {
			commits = append(commits, "HEAD")
			commits = append(commits, operands(c.arguments()[1:])...)
		}
	}
	slices.Sort(commits)
	commits = slices.Compact(commits)

	// A commit whose name is not known may have any rules.
	hasOtherRules := func(commit string) bool { return commit == unknown || ignoreFilesDiffer(dir, commit) }
	return len(commits) > maxGitCommands || slices.ContainsFunc(commits, hasOtherRules)
}

// ignoreFilesDiffer reports whether a tracked .gitignore is not as a commit has it. It is false for what is no commit.
func ignoreFilesDiffer(dir, commit string) bool {
	if _, err := snapshot.AskGit(dir, "rev-parse", "--verify", "--end-of-options", commit+"^{commit}"); err != nil {
		return false
	}
	root, _ := paths.RepoRoot(dir)
	names, err := snapshot.ListWithGit(root, "ls-files", "-z", "--with-tree="+commit, "--", "*.gitignore")
	if err != nil {
		return true
	}
	return slices.ContainsFunc(names, func(name string) bool {
		committed, _ := snapshot.AskGit(root, "cat-file", "blob", commit+":"+name)
		present := readSmallFile(filepath.Join(root, name), len(committed)+1)
		return present == nil || string(present) != committed
	})
}

// stashTargets returns the file of each stash entry that may be dropped. No snapshot has those, so they can go only
// if the run made them, out of files that a snapshot has.
func (l *line) stashTargets(dir string, args []string) ([]target, bool) {
	if _, err := snapshot.AskGit(dir, "rev-parse", "--verify", "refs/stash"); err != nil {
		return nil, true // There is none.
	}
	listing, listErr := snapshot.AskGit(dir, "rev-list", "--walk-reflogs", "--parents", "refs/stash")
	objects, pathErr := snapshot.AskGit(dir, "rev-parse", "--git-path", "objects")
	if listErr != nil || pathErr != nil {
		return nil, false
	}

	entries := strings.Split(strings.TrimSpace(listing), "\n")
	dropsLatest := slices.Equal(operands(args), []string{"drop"}) && l.takesOneStashEntry()
	if dropsLatest {
		entries = entries[:1]
	}

	var targets []target
	for _, entry := range entries {
		// An entry has two parents, and a third if it holds untracked files. Those may be ignored ones.
		hashes := strings.Fields(entry)
		if len(hashes) != 3 {
			return nil, false
		}
		object := filepath.Join(paths.Real(dir, strings.TrimSpace(objects)), hashes[0][:2], hashes[0][2:])
		if _, err := os.Stat(object); err != nil {
			return nil, false // It has been packed, so its age is not known.
		}
		targets = append(targets, target{path: object, reverted: true, shownAs: "a stash entry"})
	}
	return targets, true
}

// takesOneStashEntry reports whether the line removes no more than one entry from the stash.
func (l *line) takesOneStashEntry() bool {
	count := 0
	for _, c := range l.commands {
		if !c.isGit("stash") {
			continue
		}
		if c.mayRepeat {
			return false
		}
		if slices.Contains(c.words, "drop") || slices.Contains(c.words, "pop") || slices.Contains(c.words, "branch") {
			count++
		}
	}
	return count == 1
}
