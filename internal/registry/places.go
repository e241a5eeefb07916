package registry

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/toolchain"
)

const (
	// maxLinks is how many symbolic links are followed from one path. It is the limit that Linux has.
	maxLinks = 40
	// pathSeparators are what may come before and after a path, in a variable or a line of settings.
	pathSeparators = " \t\n=:,;@\"'<>[](){}"
)

// untrusted is the places whose content the project or the agent may have chosen. Every path is free of links.
type untrusted struct {
	folders []string
	// temp counts too, apart from a home folder inside it, which the sandbox keeps read-only.
	temp string
	home string
}

// newUntrusted adds the package caches to the writable places, and the repositories that those lie in, since the
// rest of a repository is the project's too. A repository that holds the home folder is the user's own.
func newUntrusted(writable []string, temp, home string) untrusted {
	places := untrusted{temp: realPath(temp), home: realPath(home)}
	for _, place := range writable {
		place = realPath(place)
		root, _ := paths.RepoRoot(place)
		if paths.Within(root, places.home) {
			root = place
		}
		places.folders = append(places.folders, root)
	}
	places.folders = append(places.folders, places.caches()...)
	return places
}

// caches lists the folders that the sandbox would open for the package tools. It refuses each, so none is created.
func (u untrusted) caches() []string {
	var caches []string
	toolchain.OpenCaches(toolchain.Bounds{
		Workspaces: u.folders,
		IsOpen:     u.foldersHold,
		MayChange:  u.holds,
		MayOpen: func(dir string) bool {
			caches = append(caches, dir)
			return false
		},
	})
	return caches
}

// holds reports whether a path that is free of links lies in an untrusted place.
func (u untrusted) holds(path string) bool {
	inProtectedHome := u.home != u.temp && paths.Within(u.temp, u.home) && paths.Within(u.home, path)
	return u.foldersHold(path) || paths.Within(u.temp, path) && !inProtectedHome
}

// foldersHold is [untrusted.holds] without the temp folder.
func (u untrusted) foldersHold(path string) bool {
	return slices.ContainsFunc(u.folders, func(folder string) bool { return paths.Within(folder, path) })
}

// reachedBy reports whether an absolute path ends in an untrusted place, or follows a link that lies in one.
func (u untrusted) reachedBy(path string) bool {
	for range maxLinks {
		link, rest, found := firstLink(path)
		if !found {
			return u.holds(filepath.Clean(path))
		}
		target, err := os.Readlink(link)
		if err != nil || u.holds(link) {
			return true
		}
		if !filepath.IsAbs(target) {
			target = filepath.Dir(link) + string(filepath.Separator) + target
		}
		path = target + string(filepath.Separator) + rest
	}
	return true
}

// firstLink returns the first symbolic link on an absolute path, and what follows it.
func firstLink(path string) (link, rest string, found bool) {
	volume := filepath.VolumeName(path)
	current := volume + string(filepath.Separator)
	rest = filepath.ToSlash(path[len(volume):])
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		current = filepath.Join(current, name)
		if info, err := os.Lstat(current); err == nil && info.Mode()&os.ModeSymlink != 0 {
			return current, rest, true
		}
	}
	return "", "", false
}

// namedIn reports whether a variable's value or a line of settings has a path that reaches an untrusted place.
// Relative paths do not count, since a probe starts in a folder that is not one.
func (u untrusted) namedIn(value string) bool {
	if !strings.Contains(value, "/") {
		return false
	}
	value = strings.NewReplacer(
		"file://", " ",
		"://", " ", // The rest of a URL is no path,
		"</", " ", // and neither is the end of an XML element.
		"~/", u.home+"/", "$HOME/", u.home+"/", "${HOME}/", u.home+"/", "${user.home}/", u.home+"/",
	).Replace(value)

	for start := range len(value) {
		followsSeparator := start == 0 || strings.IndexByte(pathSeparators, value[start-1]) >= 0
		if value[start] == '/' && followsSeparator && u.startsText(value[start:]) {
			return true
		}
	}
	return false
}

// startsText reports whether the path that a text starts with reaches an untrusted place. The folders that are
// known may have separators in their own names, as "/srv/my project" does.
func (u untrusted) startsText(text string) bool {
	knownLength := 0
	for _, folder := range append([]string{u.home, u.temp}, u.folders...) {
		if strings.HasPrefix(text, folder) {
			knownLength = max(knownLength, len(folder))
		}
	}
	return u.reachedBy(text[:knownLength] + firstWord(text[knownLength:], pathSeparators))
}

// firstWord returns what comes before the first of the separators.
func firstWord(text, separators string) string {
	if end := strings.IndexAny(text, separators); end >= 0 {
		return text[:end]
	}
	return text
}

func realPath(path string) string {
	return paths.Real(string(filepath.Separator), path)
}
