package lsp

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/profile"
)

// Definition is a server, and the files that it is for.
type Definition struct {
	Name string
	// Commands are the ways to start it, each a program and its arguments. The first that is installed is used.
	Commands [][]string
	// Files are patterns. One with no slash matches a file's name, and any other its path from the workspace.
	Files []string
	// Optional is true if the user has not named it, and so need not have installed it.
	Optional bool
}

// ErrNotInstalled is wrapped by the error about a server that cannot be found.
var ErrNotInstalled = errors.New("is not installed")

func knownServers() []Definition {
	return []Definition{
		{Name: "c", Commands: [][]string{{"clangd"}}, Files: []string{"*.{c,h,cc,cpp,cxx,hh,hpp}"}},
		{Name: "go", Commands: [][]string{{"gopls"}}, Files: []string{"*.go"}},
		{
			Name:     "python",
			Commands: [][]string{{"pyright-langserver", "--stdio"}, {"basedpyright-langserver", "--stdio"}, {"pylsp"}},
			Files:    []string{"*.{py,pyi}"},
		},
		{Name: "rust", Commands: [][]string{{"rust-analyzer"}}, Files: []string{"*.rs"}},
		{
			Name:     "typescript",
			Commands: [][]string{{"typescript-language-server", "--stdio"}},
			Files:    []string{"*.{ts,tsx,mts,cts,js,jsx,mjs,cjs}"},
		},
	}
}

// Definitions returns the servers that a profile asks for, in order of name. It looks for none of them.
func Definitions(settings profile.LSP) ([]Definition, error) {
	var all []Definition
	if settings.Auto {
		for _, known := range knownServers() {
			known.Optional = true
			all = append(all, known)
		}
	}

	var faults []error
	for _, name := range slices.Sorted(maps.Keys(settings.Servers)) {
		definition, err := define(name, settings.Servers[name])
		if err != nil {
			faults = append(faults, fmt.Errorf("lsp.%s: %w", name, err))
		}
		all = append(all, definition)
	}
	return all, errors.Join(faults...)
}

// define takes the arguments and the files that are left out from the known server with that program, if any.
func define(name string, server profile.LanguageServer) (Definition, error) {
	command := []string{string(server.Command)}
	for _, argument := range server.Args {
		command = append(command, string(argument))
	}
	files := server.Files
	for _, known := range knownServers() {
		for _, usual := range known.Commands {
			if usual[0] != filepath.Base(command[0]) {
				continue
			}
			if server.Args == nil {
				command = append(command, usual[1:]...)
			}
			if len(files) == 0 {
				files = known.Files
			}
		}
	}

	definition := Definition{Name: name, Commands: [][]string{command}, Files: files}
	if server.Command == "" {
		return definition, errors.New("give a command, such as gopls")
	}
	if len(files) == 0 {
		return definition, errors.New(`say which files it is for, as in files: ["*.go"]`)
	}
	for _, pattern := range files {
		if !doublestar.ValidatePattern(pattern) {
			return definition, fmt.Errorf("%q is not a valid pattern; check its brackets and braces", pattern)
		}
	}
	return definition, nil
}

// covers reports whether the server is for a file.
func (d Definition) covers(root, path string) bool {
	if !paths.Within(root, path) {
		return false
	}
	return slices.ContainsFunc(d.Files, func(pattern string) bool {
		name := filepath.Base(path)
		if strings.Contains(pattern, "/") {
			name = filepath.ToSlash(paths.Show(root, path))
		}
		return doublestar.MatchUnvalidated(strings.TrimPrefix(pattern, "./"), name)
	})
}

// find returns the first of the commands that is installed, with its program's path.
func (d Definition) find(setting Setting) ([]string, error) {
	for _, command := range d.Commands {
		if program := findProgram(command[0], setting); program != "" {
			return slices.Concat([]string{program}, command[1:]), nil
		}
	}
	return nil, fmt.Errorf("%s %w; put it on the PATH, outside the workspace, or give its path as the command",
		d.Commands[0][0], ErrNotInstalled)
}

// findProgram takes a path as it is. A bare name is never found in a place that a project could have supplied.
func findProgram(name string, setting Setting) string {
	if filepath.Base(name) != name {
		program, _ := exec.LookPath(paths.Abs(setting.Root, name)) // It is empty if there is none.
		return program
	}
	isForeign := func(path string) bool {
		return slices.ContainsFunc(setting.Foreign, func(folder string) bool { return paths.Within(folder, path) })
	}
	for _, dir := range filepath.SplitList(proc.Variable(setting.Env, "PATH")) {
		if !filepath.IsAbs(dir) || isForeign(dir) || isForeign(paths.Real("", dir)) {
			continue
		}
		program, err := exec.LookPath(filepath.Join(dir, name))
		if err == nil && !isForeign(paths.Real("", program)) {
			return program
		}
	}
	return ""
}

// languageOf returns the protocol's name for a file's language, which for most is the extension.
func languageOf(path string) string {
	extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	languages := map[string]string{
		"py": "python", "pyi": "python", "rs": "rust", "rb": "ruby", "cs": "csharp", "kt": "kotlin", "hs": "haskell",
		"ts": "typescript", "mts": "typescript", "cts": "typescript", "tsx": "typescriptreact",
		"js": "javascript", "mjs": "javascript", "cjs": "javascript", "jsx": "javascriptreact",
		"h": "c", "cc": "cpp", "cxx": "cpp", "hh": "cpp", "hpp": "cpp", "ex": "elixir", "exs": "elixir",
		"sh": "shellscript", "bash": "shellscript", "yml": "yaml", "md": "markdown", "tf": "terraform",
	}
	if language, ok := languages[extension]; ok {
		return language
	}
	return extension
}
