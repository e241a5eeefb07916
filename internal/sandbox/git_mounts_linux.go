package sandbox

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bamboo/bamboo/internal/gitrepo"
	"github.com/bamboo/bamboo/internal/paths"
)

// closeUnguardedRepositories takes back the git folders that a back end without guards must not open.
func (s *Spec) closeUnguardedRepositories() {
	s.Writable = slices.DeleteFunc(slices.Clone(s.Writable), func(dir string) bool {
		return slices.Contains(s.git.needGuards, dir)
	})
}

// copyConfig lets commands edit a copy of a repository's config. If there can be none, the file stays read-only.
func (g *gitGuard) copyConfig(r, top gitrepo.Repository) {
	config := filepath.Join(r.CommonDir, "config")
	if g.spec.ReadOnly || g.isKept[config] || !g.unguarded.commandsWrite(config) || paths.IsLink(config) {
		return
	}
	filter := g.filterFor(r, top)
	recoverCopies(g.spec, filter)
	private, err := newConfigCopy(g.spec, filter)
	if err != nil {
		return
	}
	g.copies = append(g.copies, private)
	g.keep(guard{Path: private.dir, Writable: true})
	g.keep(guard{Path: config, Source: private.link()})
}

// copyHusky gives commands a copy of each folder that husky generates. If there can be none, that stays read-only.
func (g *gitGuard) copyHusky(survey *gitrepo.Survey, top gitrepo.Repository) {
	private := g.copyOf(top)
	for _, place := range survey.Places {
		isGenerated := place.Kind == gitrepo.HookFolder && filepath.Base(place.Path) == "_"
		if private == nil || !isGenerated || g.isKept[place.Path] || !g.unguarded.commandsWrite(place.Path) {
			continue
		}
		g.placeholders.hold(place.Path, placeholderFolderMode)
		if husky, err := newHuskyCopy(place.Path, private.path("husky-"+strconv.Itoa(len(g.huskies)))); err == nil {
			g.huskies = append(g.huskies, husky)
			g.keep(guard{Path: place.Path, Source: husky.dir, Writable: true})
		}
	}
}

// copyOf returns the copy of a repository's config, or nil.
func (g *gitGuard) copyOf(r gitrepo.Repository) *configCopy {
	for _, private := range g.copies {
		if filepath.Dir(private.dir) == r.CommonDir {
			return private
		}
	}
	return nil
}

func (g *gitGuard) filterFor(r, top gitrepo.Repository) gitrepo.Filter {
	filter := gitrepo.Filter{Repository: r, MayWrite: g.unguarded.commandsWrite}
	if r.CommonDir != top.CommonDir {
		filter.Superproject = top.WorkTree
	}
	return filter
}

// guardPlaces has the kernel guard the places of the known checkouts, as far as it does not already.
func (g *gitGuard) guardPlaces(w *gitWorkspace, survey *gitrepo.Survey) {
	for _, place := range g.unguarded.placesToGuard(survey, w.known) {
		if g.isKept[place.Path] {
			continue
		}
		switch place.Kind {
		case gitrepo.HookFolder:
			g.placeholders.hold(place.Path, placeholderFolderMode)
			delete(g.absent, place.Path)
		case gitrepo.Config:
			g.placeholders.hold(place.Path, placeholderFileMode)
			delete(g.absent, place.Path)
		}
		if g.absent[place.Path] || !stampOf(place.Path).exists() {
			g.absent[place.Path] = true
			continue
		}
		g.keep(guard{Path: place.Path})
		g.spec.Guarded = append(slices.Clip(g.spec.Guarded), place.Path)
	}
}

// guardLinks keeps the links that lead to guarded places from being pointed elsewhere.
func (g *gitGuard) guardLinks(survey *gitrepo.Survey) {
	for _, link := range survey.Links {
		if g.spec.commandsWrite(link) {
			g.keep(guard{Path: link})
			g.spec.Guarded = append(slices.Clip(g.spec.Guarded), link)
		}
	}
}

// hidePlaceholders makes git in the sandbox ignore the placeholders in a work tree. It would otherwise commit an
// empty file, and `git clean` and `git stash -u` would fail to remove them.
func (g *gitGuard) hidePlaceholders(top gitrepo.Repository) {
	var patterns []string
	for _, held := range g.placeholders.held {
		path := held.Name()
		if top.WorkTree != "" && paths.Within(top.WorkTree, path) && !paths.Within(top.CommonDir, path) &&
			g.isKept[path] && !strings.Contains(path, "\n") {
			patterns = append(patterns, "/"+paths.EscapeGlob(paths.Show(top.WorkTree, path)))
		}
	}
	private := g.copyOf(top)
	if len(patterns) == 0 || private == nil {
		return
	}

	exclude := filepath.Join(top.CommonDir, "info", "exclude")
	g.placeholders.hold(exclude, placeholderFileMode)
	own, err := readOrdinaryFile(exclude)
	source := private.path("exclude")
	if err == nil && rewrite(source, own+"\n"+strings.Join(patterns, "\n")+"\n") == nil {
		g.keep(guard{Path: exclude, Source: source})
	}
}

// keep queues a guard for the keeper.
func (g *gitGuard) keep(added guard) {
	if g.isKept[added.Path] {
		return
	}
	added.Pins = g.spec.pins([]string{added.Path})
	slices.Reverse(added.Pins)
	g.isKept[added.Path] = true
	g.pending = append(g.pending, added)
}
