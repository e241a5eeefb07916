package gitrepo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bamboo/bamboo/internal/paths"
)

// Excludes is what a repository's settings say about ignoring files.
type Excludes struct {
	// Files hold rules for the whole work tree, the weakest first. They need not exist.
	Files      []string
	IgnoreCase bool
}

// At returns the repository whose work tree is dir, if git would take that for one.
func At(dir string) (Repository, bool) {
	repository, found := checkoutAt(dir)
	return repository, found && isGitFolder(repository.GitDir)
}

// Excludes reads the settings as git would if it ran in the repository now.
func (r Repository) Excludes() Excludes {
	settings := r.currentSettings()

	userFile := filepath.Join(paths.XDG("XDG_CONFIG_HOME", ".config"), "git", "ignore")
	if named := valuesOf(settings, Key{Section: "core", Name: "excludesfile"}); len(named) > 0 {
		userFile = under(r.WorkTree, expand(named[len(named)-1]))
	}
	return Excludes{
		Files:      []string{userFile, filepath.Join(r.CommonDir, "info", "exclude")},
		IgnoreCase: isOn(settings, Key{Section: "core", Name: "ignorecase"}),
	}
}

// currentSettings returns the settings that are in force, the weakest first. A [Survey] differs in that it takes
// all that could come to be.
func (r Repository) currentSettings() []setting {
	loader := configLoader{repository: r}
	var settings []setting
	for _, file := range append(currentUserFiles(), filepath.Join(r.CommonDir, "config")) {
		settings = append(settings, loader.load(file, 0)...)
	}
	if isOn(settings, Key{Section: "extensions", Name: "worktreeconfig"}) {
		settings = append(settings, loader.load(filepath.Join(r.GitDir, "config.worktree"), 0)...)
	}
	return append(settings, environmentSettings()...)
}

// currentUserFiles lists the config files of the system and the user.
func currentUserFiles() []string {
	files := []string{"/etc/gitconfig", filepath.Join(installPrefix(), "etc", "gitconfig")}
	if file, isSet := os.LookupEnv("GIT_CONFIG_SYSTEM"); isSet {
		files = []string{file}
	}
	if isTrue(os.Getenv("GIT_CONFIG_NOSYSTEM")) {
		files = nil
	}

	if file, isSet := os.LookupEnv("GIT_CONFIG_GLOBAL"); isSet {
		return append(files, file)
	}
	return append(files,
		filepath.Join(paths.XDG("XDG_CONFIG_HOME", ".config"), "git", "config"),
		filepath.Join(paths.Home(), ".gitconfig"),
	)
}

// isOn reports whether the last value of a key is true.
func isOn(settings []setting, key Key) bool {
	values := valuesOf(settings, key)
	return len(values) > 0 && isTrue(values[len(values)-1])
}

func isTrue(value string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
}

// configLoader reads config files, with those that they include in one repository.
type configLoader struct {
	repository Repository
	filesRead  int
}

func (l *configLoader) load(file string, depth int) []setting {
	l.filesRead++
	if depth > maxIncludeDepth || l.filesRead > maxIncludes {
		return nil
	}

	dir := filepath.Dir(file)
	var all []setting
	for _, setting := range readConfig(file) {
		all = append(all, setting)
		if setting.Name != "path" {
			continue
		}
		isConditional := setting.Section == "includeif"
		if setting.Section == "include" || isConditional && l.repository.meets(setting.Subsection, dir) {
			all = append(all, l.load(under(dir, expand(setting.value)), depth+1)...)
		}
	}
	return all
}

// meets reports whether the condition of an includeIf holds. Dir is the folder of the file that has it.
func (r Repository) meets(condition, dir string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	gitDir := filepath.ToSlash(r.GitDir)

	switch kind {
	case "gitdir":
		return matchesCondition(gitDirPattern(pattern, dir), gitDir)
	case "gitdir/i":
		return matchesCondition(strings.ToLower(gitDirPattern(pattern, dir)), strings.ToLower(gitDir))
	case "onbranch":
		head, _ := readRegular(filepath.Join(r.GitDir, "HEAD"), maxPointerBytes)
		branch, isOnBranch := strings.CutPrefix(strings.TrimSpace(head), "ref: refs/heads/")
		return isOnBranch && matchesCondition(pattern, branch)
	case "hasconfig":
		pattern, isAboutRemotes := strings.CutPrefix(pattern, "remote.*.url:")
		return isAboutRemotes && slices.ContainsFunc(readConfig(filepath.Join(r.CommonDir, "config")),
			func(s setting) bool {
				return s.Section == "remote" && s.Name == "url" && matchesCondition(pattern, s.value)
			})
	default:
		return false
	}
}

// gitDirPattern makes the pattern of a gitdir condition match a whole path.
func gitDirPattern(pattern, dir string) string {
	if rest, isBeside := strings.CutPrefix(pattern, "./"); isBeside {
		return filepath.ToSlash(paths.Real("", dir)) + "/" + rest
	}
	if rest, isAtHome := strings.CutPrefix(pattern, "~/"); isAtHome {
		return filepath.ToSlash(paths.Real("", paths.Home())) + "/" + rest
	}
	if filepath.IsAbs(pattern) {
		return pattern
	}
	return "**/" + pattern
}

// matchesCondition applies a glob, in which a final slash stands for all that is below.
func matchesCondition(pattern, name string) bool {
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	matched, _ := doublestar.Match(pattern, name) // A malformed pattern matches nothing.
	return matched
}
