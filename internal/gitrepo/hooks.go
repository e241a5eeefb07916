package gitrepo

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// maxHookBytes is the size of the largest hook that is searched for the name of a hook manager.
const maxHookBytes = 64_000

// hookNames are the hooks that git runs.
var hookNames = []string{
	"applypatch-msg", "commit-msg", "fsmonitor-watchman", "p4-changelist", "p4-post-changelist", "p4-pre-submit",
	"p4-prepare-changelist", "post-applypatch", "post-checkout", "post-commit", "post-index-change", "post-merge",
	"post-receive", "post-rewrite", "post-update", "pre-applypatch", "pre-auto-gc", "pre-commit",
	"pre-merge-commit", "pre-push", "pre-rebase", "pre-receive", "prepare-commit-msg", "proc-receive",
	"push-to-checkout", "reference-transaction", "sendemail-validate", "update",
}

// hookManager is a program whose hooks take their commands from files in the work tree.
type hookManager struct {
	// mark is text that each of its hooks has.
	mark  string
	files []string
}

var hookManagers = []hookManager{
	{mark: "hook-impl", files: []string{".pre-commit-config.yaml", ".pre-commit-config.yml", "prek.toml"}},
	{mark: "lefthook", files: []string{
		"lefthook.yml", "lefthook.yaml", "lefthook.toml", "lefthook.json",
		".lefthook.yml", ".lefthook.yaml", ".lefthook.toml", ".lefthook.json",
		"lefthook-local.yml", ".lefthook-local.yml", ".config/lefthook.yml", ".lefthook", ".lefthook-local",
	}},
	{mark: "overcommit", files: []string{".overcommit.yml", ".git-hooks"}},
}

// addNamedPlaces adds the hook folders and scripts that settings name. Every value counts, not only the last,
// since a condition may decide between them. Without a work tree, a relative path names nothing.
func (s *Survey) addNamedPlaces(workTree string, settings []setting) {
	for _, setting := range settings {
		switch {
		case setting.Key == Key{Section: "core", Name: "hookspath"}:
			dir := expand(setting.value)
			if filepath.IsAbs(dir) || dir != "" && workTree != "" {
				s.addHookFolder(workTree, under(workTree, dir))
			}
		case isCommand(setting):
			s.addScripts(workTree, setting.value)
		}
	}
}

// isCommand reports whether a setting is a command that git runs unasked, in the course of its ordinary work.
func isCommand(s setting) bool {
	switch s.Section + "." + s.Name {
	case "core.fsmonitor":
		return !isBoolean(s.value)
	case "hook.command", "filter.clean", "filter.smudge", "filter.process", "merge.driver",
		"diff.external", "diff.command", "diff.textconv", "core.sshcommand", "credential.helper":
		return true
	default:
		return false
	}
}

// addHookFolder adds a folder of hooks, and what those hooks hand over to.
func (s *Survey) addHookFolder(workTree, path string) {
	dir := s.resolve(path)
	isProject := paths.Within(dir, s.workspace) || dir == workTree
	if isProject { // To guard the folder would be to guard everything.
		for _, name := range hookNames {
			s.add(Script, filepath.Join(dir, name))
		}
		return
	}

	s.add(HookFolder, dir)
	for _, hook := range HooksIn(dir) {
		s.Sources = append(s.Sources, hook)
		if _, err := os.Readlink(hook); err == nil {
			hook = s.add(Script, hook)
		}
		if workTree != "" {
			s.addManagerConfig(workTree, hook)
		}
	}

	// Each of husky's hooks, in .husky/_, runs the file of the same name in the folder above.
	if filepath.Base(dir) == "_" {
		s.addHookFolder(workTree, filepath.Dir(dir))
	}
}

// HooksIn returns the hooks that a folder has. It asks for each by name, as git does, which works even in a folder
// that cannot be listed.
func HooksIn(dir string) []string {
	var hooks []string
	for _, name := range hookNames {
		if hook := filepath.Join(dir, name); exists(hook) {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// addManagerConfig adds the files of the hook manager that wrote a hook, if one did.
func (s *Survey) addManagerConfig(workTree, hook string) {
	script, _ := readRegular(hook, maxHookBytes)
	for _, manager := range hookManagers {
		if !strings.Contains(script, manager.mark) {
			continue
		}
		for _, file := range manager.files {
			s.add(ManagerConfig, filepath.Join(workTree, file))
		}
	}
}

// addScripts adds the files that a command line names: those of its words that are files, and its program if
// that is given by a path.
func (s *Survey) addScripts(workTree, line string) {
	words := shellWords(strings.TrimPrefix(line, "!"))
	if len(words) > 1 && paths.IsRegularFile(under(workTree, expand(line))) {
		words = []string{line} // It is one path, with spaces in it.
	}
	for i, word := range words {
		word = expand(word)
		if workTree == "" && !filepath.IsAbs(word) {
			continue
		}
		path := under(workTree, word)
		isProgram := i == 0 && strings.Contains(word, "/") && !strings.ContainsAny(word, "$=`")
		if paths.IsRegularFile(path) || isProgram && !exists(path) {
			s.add(Script, path)
		}
	}
}

// shellWords splits a line at blanks and operators, and takes the quotes off. It expands nothing.
func shellWords(line string) []string {
	var words []string
	var word strings.Builder
	var quote rune
	escaped := false
	for _, c := range line {
		switch {
		case escaped:
			word.WriteRune(c)
			escaped = false
		case c == '\\' && quote != '\'':
			escaped = true
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && strings.ContainsRune(" \t\n;&|()", c):
			words = append(words, word.String())
			word.Reset()
		default:
			word.WriteRune(c)
		}
	}
	words = append(words, word.String())
	return slices.DeleteFunc(words, func(word string) bool { return word == "" })
}
