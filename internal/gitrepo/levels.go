package gitrepo

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	// maxIncludeDepth is git's own limit.
	maxIncludeDepth = 10
	// maxIncludes bounds the files that one config file leads to, since several may include one another.
	maxIncludes = 200
)

// loadUserSettings returns the settings that hold in every repository. A variable that replaces a file may not
// be set when the user next runs git, so both count.
func (s *Survey) loadUserSettings() []setting {
	files := []string{
		"/etc/gitconfig",
		filepath.Join(installPrefix(), "etc", "gitconfig"),
		os.Getenv("GIT_CONFIG_SYSTEM"),
		filepath.Join(paths.XDG("XDG_CONFIG_HOME", ".config"), "git", "config"),
		filepath.Join(paths.Home(), ".gitconfig"),
		os.Getenv("GIT_CONFIG_GLOBAL"),
	}
	var settings []setting
	for _, file := range files {
		if file != "" {
			settings = append(settings, s.load(under(s.workspace, file))...)
		}
	}
	return append(settings, s.withIncludes(environmentSettings(), s.workspace, 0, map[string]bool{})...)
}

// installPrefix returns the folder that git is installed under, such as /usr/local.
func installPrefix() string {
	program, err := exec.LookPath("git")
	if err != nil {
		return "/"
	}
	return filepath.Dir(filepath.Dir(program))
}

// environmentSettings returns those of GIT_CONFIG_COUNT, and those that `git -c` passes to its children.
func environmentSettings() []setting {
	var settings []setting
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
	for i := range count {
		key, ok := os.LookupEnv("GIT_CONFIG_KEY_" + strconv.Itoa(i))
		if !ok {
			break
		}
		value := os.Getenv("GIT_CONFIG_VALUE_" + strconv.Itoa(i))
		settings = append(settings, setting{Key: parseKey(key), value: value})
	}
	for _, word := range shellWords(os.Getenv("GIT_CONFIG_PARAMETERS")) {
		key, value, _ := strings.Cut(word, "=")
		settings = append(settings, setting{Key: parseKey(key), value: value})
	}
	return settings
}

// load lists a config file and those that it includes, and returns their settings.
func (s *Survey) load(file string) []setting {
	return s.loadIncluded(file, 0, map[string]bool{})
}

func (s *Survey) loadIncluded(file string, depth int, seen map[string]bool) []setting {
	if seen[file] || depth > maxIncludeDepth || len(seen) > maxIncludes {
		return nil
	}
	seen[file] = true
	dir, _ := filepath.Split(file)
	return s.withIncludes(readConfig(s.add(Config, file)), dir, depth, seen)
}

// withIncludes adds the settings of the included files, whose paths start from dir. The condition of an
// includeIf is ignored: a command could make it true, by a change of branch or of remote.
func (s *Survey) withIncludes(settings []setting, dir string, depth int, seen map[string]bool) []setting {
	var all []setting
	for _, setting := range settings {
		all = append(all, setting)
		isInclude := setting.Section == "include" || setting.Section == "includeif"
		if isInclude && setting.Name == "path" && setting.value != "" {
			all = append(all, s.loadIncluded(under(dir, expand(setting.value)), depth+1, seen)...)
		}
	}
	return all
}

// expand replaces the "~", "~user" or "%(prefix)" that a path in a setting may start with.
func expand(path string) string {
	first, rest, _ := strings.Cut(path, "/")
	switch {
	case first == "~":
		return under(paths.Home(), rest)
	case first == "%(prefix)":
		return under(installPrefix(), rest)
	case strings.HasPrefix(first, "~"):
		if account, err := user.Lookup(first[1:]); err == nil {
			return under(account.HomeDir, rest)
		}
	}
	return path
}
