package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/gitrepo"
	"github.com/bamboo/bamboo/internal/paths"
)

// The kernel cannot guard what has no name in advance, such as a new submodule, or a file that git does not
// allow to be empty. The functions here disarm those after the command. They rename and comment out, and delete
// nothing, since it may have been the user who made it.

// disabledSuffix ends the name of a file that has been set aside.
const disabledSuffix = ".disabled"

// disarmRepository turns off the hooks and the unknown settings of a repository that has appeared in top.
func (g *gitGuard) disarmRepository(r, top gitrepo.Repository) {
	g.setAside(filepath.Join(r.GitDir, "commondir"))
	g.setAside(filepath.Join(r.GitDir, "config.worktree"))
	g.disarmConfig(r, top)

	hooks := filepath.Join(r.GitDir, "hooks")
	if paths.IsLink(hooks) {
		g.setAside(hooks)
		return
	}
	for _, hook := range gitrepo.HooksIn(hooks) {
		// A template or Git LFS gives every repository the same hooks.
		if !sameContent(hook, filepath.Join(top.CommonDir, "hooks", filepath.Base(hook))) {
			g.setAside(hook)
		}
	}
}

func (g *gitGuard) disarmConfig(r, top gitrepo.Repository) {
	path := filepath.Join(r.GitDir, "config")
	if !g.mayBeCommandsWork(path) {
		return
	}
	source, err := readOrdinaryFile(path)
	if err != nil {
		g.setAside(path)
		return
	}
	text, keys, err := g.filterFor(r, top).Disarm(source)
	if err == nil && len(keys) == 0 {
		return
	}
	if err != nil || rewrite(path, text) != nil {
		g.setAside(path)
		return
	}
	g.note(fmt.Sprintf("%s in %s has been commented out: in a repository that is new in this run, the sandbox keeps "+
		"only settings that are known to make git run nothing.", listKeys(keys), g.spec.show(path)))
}

// mayBeCommandsWork reports whether something is at a path, and commands of this sandbox could have changed it.
func (g *gitGuard) mayBeCommandsWork(path string) bool {
	now := stampOf(path)
	if !now.exists() || !g.unguarded.commandsWrite(path) {
		return false
	}
	// An old file is the user's, unless it has been moved here with its folder.
	isInGitFolder := slices.ContainsFunc(g.workspaces, func(w *gitWorkspace) bool {
		return w.top.CommonDir != "" && paths.Within(w.top.CommonDir, path)
	})
	return now.changed >= g.started || g.absent[path] || isInGitFolder
}

// setAside renames a file so that git does not find it, unless it cannot be the work of commands.
func (g *gitGuard) setAside(path string) {
	if !g.mayBeCommandsWork(path) {
		return
	}
	aside := path + disabledSuffix
	if stampOf(aside).exists() {
		aside += "-" + rand.Text()[:6]
	}
	err := inFolderOf(path, func(folder *os.Root) error {
		return folder.Rename(filepath.Base(path), filepath.Base(aside))
	})

	const danger = "it could make the user's own git run something outside the sandbox"
	switch {
	case err == nil:
		g.note(fmt.Sprintf("%s has been renamed to %s, since %s.", g.spec.show(path), filepath.Base(aside), danger))
	case !errors.Is(err, fs.ErrNotExist):
		g.note(fmt.Sprintf("The user should look at %s, since %s.", g.spec.show(path), danger))
	}
}

// checkCommonDir tells of a commondir file where git never writes one. A run that was killed may have left it.
func (g *gitGuard) checkCommonDir(r gitrepo.Repository) {
	if r.GitDir != r.CommonDir && r.GitDir == filepath.Join(r.WorkTree, ".git") {
		g.note(fmt.Sprintf("%s makes git take its settings and hooks from %s. The user should remove it unless "+
			"they put it there.", g.spec.show(filepath.Join(r.GitDir, "commondir")), r.CommonDir))
	}
}

// reportRepository tells of the hooks in a repository that commands have started in a workspace that had none.
// They are left on: setting up a new project's hooks is ordinary work, and no repository of the user's is at stake.
func (g *gitGuard) reportRepository(survey *gitrepo.Survey) {
	top := survey.Repositories[0]
	var found []string
	for _, place := range survey.Places {
		if place.Kind != gitrepo.HookFolder || !g.unguarded.commandsWrite(place.Path) {
			continue
		}
		for _, hook := range gitrepo.HooksIn(place.Path) {
			found = append(found, g.spec.show(hook))
		}
	}
	source, _ := readOrdinaryFile(filepath.Join(top.GitDir, "config"))
	if _, keys, _ := g.filterFor(top, top).Disarm(source); len(keys) > 0 {
		found = append(found, listKeys(keys))
	}

	if names := strings.Join(found, ", "); names != "" && !g.reported[names] {
		g.reported[names] = true
		g.note("This repository is new in this run, and so is not guarded. The user's own git will use these " +
			"hooks and settings outside the sandbox, so the user should read them first: " + listNames(found) + ".")
	}
}

func rewrite(path, content string) error {
	return inFolderOf(path, func(folder *os.Root) error {
		return replaceFile(folder, filepath.Base(path), content, 0o666)
	})
}

// inFolderOf calls change with the folder that holds a path. If a command has taken the right to write there
// from its owner, that is given back.
func inFolderOf(path string, change func(*os.Root) error) error {
	folder, err := openFolder(filepath.Dir(path))
	if err != nil {
		return paths.Cause(err)
	}
	defer folder.Close()

	if info, err := folder.Stat("."); err == nil && info.Mode()&0o200 == 0 {
		_ = folder.Chmod(".", info.Mode()|0o200)
	}
	return change(folder)
}

func sameContent(a, b string) bool {
	first, errFirst := readOrdinaryFile(a)
	second, errSecond := readOrdinaryFile(b)
	return errFirst == nil && errSecond == nil && first == second
}
