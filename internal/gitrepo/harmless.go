package gitrepo

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bamboo/bamboo/internal/paths"
)

// plainKeys cannot make git run anything, whatever their value. A * stands for any subsection.
var plainKeys = []string{
	"user.name", "user.email", "author.name", "author.email", "committer.name", "committer.email",
	"branch.*.merge", "branch.*.rebase", "branch.*.description", "branch.autosetupmerge", "branch.autosetuprebase",
	"remote.*.fetch", "remote.*.push", "remote.*.tagopt", "remote.*.prune", "remote.*.prunetags",
	"remote.*.skipfetchall", "remote.*.promisor", "remote.*.partialclonefilter", "remote.*.gh-resolved",
	"submodule.active", "submodule.*.active", "submodule.*.branch", "submodule.*.ignore", "submodule.*.shallow",
	"submodule.*.fetchrecursesubmodules",
	"core.autocrlf", "core.eol", "core.safecrlf", "core.filemode", "core.symlinks", "core.ignorecase",
	"core.precomposeunicode", "core.quotepath", "core.whitespace", "core.logallrefupdates",
	"fetch.prune", "pull.ff", "pull.rebase", "push.default", "push.autosetupremote", "init.defaultbranch",
	"merge.ff", "merge.conflictstyle", "rebase.autosquash", "rebase.autostash", "rebase.updaterefs",
	"rerere.enabled", "rerere.autoupdate", "diff.algorithm", "diff.renames", "color.ui", "gc.auto",
	"lfs.repositoryformatversion", "lfs.*.access", "lfs.*.locksverify",
}

// formatKeys say how a repository is stored. A new one needs them, and a change would break an old one.
var formatKeys = []string{
	"core.bare", "extensions.objectformat", "extensions.refstorage", "extensions.relativeworktrees",
}

// pattern spells a key as plainKeys does.
func (k Key) pattern() string {
	if k.Subsection != "" {
		k.Subsection = "*"
	}
	return k.String()
}

// Filter tells the settings of one repository that a confined command may make from those that it may not.
type Filter struct {
	Repository Repository
	// Superproject is the top work tree if the repository is a submodule, and otherwise empty.
	Superproject string
	// MayWrite reports whether commands can write at a real path.
	MayWrite func(path string) bool
}

// allows reports whether a key may have a value, in a file that has the given settings.
func (f Filter) allows(key Key, value string, file []setting) bool {
	if strings.ContainsFunc(key.Subsection+value, isUnwritable) {
		return false
	}
	switch key.pattern() {
	case "remote.*.url", "submodule.*.url":
		return isNetworkURL(value) || f.localPath(value) != ""
	case "remote.*.pushurl":
		return isNetworkURL(value) || f.localPath(value) != "" && !f.isWritableRemote(value)
	case "branch.*.remote", "branch.*.pushremote", "remote.pushdefault":
		// Git takes a name that is no remote's for a path.
		return value == "." || isNetworkURL(value) || len(valuesOf(file, urlKey(value))) > 0
	case "submodule.*.update":
		return slices.Contains([]string{"checkout", "rebase", "merge", "none"}, value)
	case "core.repositoryformatversion":
		return value == "0" || value == "1"
	case "core.worktree":
		workTree := paths.Real("", under(f.Repository.GitDir, value))
		return f.Superproject != "" && workTree != f.Superproject && paths.Within(f.Superproject, workTree)
	default:
		return key.Section == "advice" || slices.Contains(plainKeys, key.pattern())
	}
}

// allowsRemoving reports whether a key may be unset. Removing one that is not known could turn a check off.
func (f Filter) allowsRemoving(key Key) bool {
	switch key.pattern() {
	case "remote.pushdefault":
		return true
	case "core.worktree":
		return f.Superproject != ""
	default:
		return isRenamable(key) || key.Section == "advice" || slices.Contains(plainKeys, key.pattern())
	}
}

// isRenamable reports whether a key is in a section that git renames and removes as a whole.
func isRenamable(key Key) bool {
	return key.Subsection != "" && slices.Contains([]string{"branch", "remote", "submodule"}, key.Section)
}

// isUnwritable reports whether a character has no safe spelling in a config file.
func isUnwritable(c rune) bool { return unicode.IsControl(c) && c != '\n' && c != '\t' }

func urlKey(remote string) Key { return Key{Section: "remote", Subsection: remote, Name: "url"} }

// isNetworkURL reports whether git reaches a URL by itself or by ssh. Any other scheme names a helper to run.
func isNetworkURL(url string) bool {
	scheme, rest, hasScheme := strings.Cut(url, "://")
	if hasScheme && !slices.Contains([]string{"https", "http", "ssh", "git"}, scheme) {
		return false
	}
	if !hasScheme { // It may be host:path.
		host, path, hasColon := strings.Cut(url, ":")
		if !hasColon || strings.Contains(host, "/") || strings.HasPrefix(path, ":") {
			return false
		}
		rest = host
	}

	// The user and the host become arguments of ssh, and part of any ProxyCommand.
	authority, _, _ := strings.Cut(rest, "/")
	isOdd := func(c rune) bool {
		if c == '%' {
			return !strings.HasPrefix(scheme, "http") || !hasScheme
		}
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune(".-_@:[]+~", c)
	}
	return authority != "" && authority[0] != '-' && !strings.Contains(authority, "@-") &&
		!strings.ContainsFunc(authority, isOdd) && !strings.ContainsFunc(url, unicode.IsControl)
}

// localPath returns the real path that a URL names on this machine, or nothing if it is of another kind.
func (f Filter) localPath(url string) string {
	path, isURL := strings.CutPrefix(url, "file://")
	if isURL && (!filepath.IsAbs(path) || strings.Contains(path, "%")) {
		return ""
	}
	first, _, _ := strings.Cut(path, "/")
	if path == "" || path[0] == '-' || strings.Contains(first, ":") {
		return ""
	}
	return paths.Real("", under(f.Repository.WorkTree, expand(path)))
}

// isWritableRemote reports whether a URL leads to or through a place that commands can write. A push to it would
// run whatever hooks they left there.
func (f Filter) isWritableRemote(url string) bool {
	path := f.localPath(url)
	if path == "" {
		return false
	}
	var way Survey
	way.resolve(under(f.Repository.WorkTree, expand(strings.TrimPrefix(url, "file://"))))
	return f.MayWrite(path) || slices.ContainsFunc(way.Links, f.MayWrite)
}
