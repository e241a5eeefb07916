package agent

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// This file finds out whether a turn has changed the files of the command that checks it.

const (
	// maxChangedCheckFiles is the most that a result lists.
	maxChangedCheckFiles = 100
	// maxEntriesDated bounds the search for files by their times.
	maxEntriesDated = 100_000
)

var (
	testFolders = []string{"test", "tests", "__tests__", "__snapshots__", "spec", "testdata"}
	testNames   = []string{
		"*_test.*", "test_*", "*.test.*", "*.spec.*", "*_spec.*", "*Test.*", "*Tests.*", "*.bats",
		"test.*", "tests.*", "conftest.py", "pytest.ini", "jest.config.*", "vitest.config.*", "phpunit.xml*",
	}
)

// runnerFiles has the files that tell a program what to run or to check.
var runnerFiles = []struct{ programs, names []string }{
	{programs: []string{"make", "gmake"}, names: []string{"Makefile", "makefile", "GNUmakefile", "*.mk"}},
	{programs: []string{"just"}, names: []string{"justfile", "Justfile"}},
	{programs: []string{"task"}, names: []string{"Taskfile.*"}},
	{programs: []string{"rake"}, names: []string{"Rakefile"}},
	{programs: []string{"npm", "npx", "pnpm", "yarn", "bun"}, names: []string{"package.json"}},
	{programs: []string{"tsc"}, names: []string{"tsconfig*.json"}},
	{programs: []string{"eslint"}, names: []string{"eslint.config.*", ".eslintrc*"}},
	{programs: []string{"pytest", "tox", "mypy", "ruff"}, names: []string{"pyproject.toml", "setup.cfg", "tox.ini"}},
	{programs: []string{"golangci-lint"}, names: []string{".golangci.*"}},
	{programs: []string{"cargo"}, names: []string{"Cargo.toml"}},
	{programs: []string{"mvn", "mvnw"}, names: []string{"pom.xml"}},
	{programs: []string{"gradle", "gradlew"}, names: []string{"build.gradle*"}},
	{programs: []string{"cmake", "ctest"}, names: []string{"CMakeLists.txt"}},
}

// checkFiles recognises the files that decide what a verify command checks. It goes by names alone.
type checkFiles struct {
	workspace string
	// scripts are those that the command names, as real paths.
	scripts []string
	// names are globs for a file's base name.
	names []string
}

func newCheckFiles(line, workspace string) checkFiles {
	files := checkFiles{workspace: workspace, names: slices.Clone(testNames)}
	for _, script := range policy.Scripts(line, workspace) {
		files.scripts = append(files.scripts, script, paths.Real(workspace, script))
	}

	for _, module := range regexp.MustCompile(`\s-m\s+(\w+)`).FindAllStringSubmatch(line, -1) {
		files.scripts = append(files.scripts, filepath.Join(workspace, module[1]+".py"))
	}

	words := regexp.MustCompile(`[\w-]+`).FindAllString(line, -1)
	isInLine := func(program string) bool { return slices.Contains(words, program) }
	for _, runner := range runnerFiles {
		if slices.ContainsFunc(runner.programs, isInLine) {
			files.names = append(files.names, runner.names...)
		}
	}
	return files
}

func (c checkFiles) includes(path string) bool {
	if slices.Contains(c.scripts, path) {
		return true
	}
	if !paths.Within(c.workspace, path) {
		return false
	}
	folders := strings.Split(filepath.ToSlash(filepath.Dir(paths.Show(c.workspace, path))), "/")
	if slices.Contains(folders, "__pycache__") {
		return false
	}

	isTestFolder := func(folder string) bool { return slices.Contains(testFolders, folder) }
	fitsName := func(glob string) bool {
		fits, _ := filepath.Match(glob, filepath.Base(path)) // The globs are well formed.
		return fits
	}
	return slices.ContainsFunc(folders, isTestFolder) || slices.ContainsFunc(c.names, fitsName)
}

// present lists the check's files that exist now.
func (c checkFiles) present(ctx context.Context) []string {
	found := slices.Clone(c.scripts)
	entries := 0
	ignore.Walk(c.workspace, func(path string, entry fs.DirEntry, ignored bool, err error) ignore.Next {
		entries++
		switch {
		case entries > maxEntriesDated || ctx.Err() != nil:
			return ignore.Stop
		case err != nil || ignored || entry.Name() == "node_modules":
			return ignore.Skip
		case !entry.IsDir() && c.includes(path):
			found = append(found, path)
		}
		return ignore.Enter
	})
	return found
}

// changedCheckFiles lists the files of a verify command that the turn has changed so far.
func (a *Agent) changedCheckFiles(ctx context.Context, line string) ([]string, error) {
	workspace := a.role.config.Workspace
	command := &tools.Action{Command: &tools.Command{Line: line, Dir: tools.Path{Named: workspace, Real: workspace}}}
	if a.role.toolbox.Rights.Policy.Harmless(command) {
		return nil, nil // It runs none of the project's files. Those that it reads are the work that it checks.
	}
	work, err := a.turn.recorder.Work()
	if err != nil {
		return nil, err
	}

	own := newCheckFiles(line, workspace)
	var changed []string
	for _, file := range work.Files {
		if own.includes(file.Path) {
			changed = append(changed, paths.Show(workspace, file.Path))
		}
	}
	// Where no snapshot says what commands have changed, the files' times have to. A script may be an ignored file.
	uncovered := own.scripts
	if !work.Certain {
		uncovered = own.present(ctx)
	}
	for _, path := range uncovered {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(a.turn.requested) {
			changed = append(changed, paths.Show(workspace, path))
		}
	}
	slices.Sort(changed)
	changed = slices.Compact(changed)
	return changed[:min(len(changed), maxChangedCheckFiles)], nil
}

func describeChangedCheck(files []string) string {
	const maxNamed = 5
	named := strings.Join(files[:min(len(files), maxNamed)], ", ")
	if len(files) > maxNamed {
		named += " and more"
	}
	return fmt.Sprintf("the check passed, but this turn changed its own files: %s", text.OneLine(named))
}
