package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/snapshot"
)

// This file knows which files a build makes again.

// cacheTag is how the file CACHEDIR.TAG starts, by which a program marks a folder as its cache.
const cacheTag = "Signature: 8a477f597d28d172789f06886806bc55"

// cacheFolders are made again by the program that uses them.
var cacheFolders = []string{
	"node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".gradle",
	".next", ".nuxt", ".parcel-cache", ".turbo", ".sass-cache", "*.egg-info", ".eggs", ".hypothesis", "htmlcov",
	".nyc_output", ".svelte-kit",
}

// cacheFiles are made again wherever in a workspace they are.
var cacheFiles = []string{
	"*.pyc", "*.pyo", "*.class", "*.o", "*.tsbuildinfo", ".eslintcache", ".DS_Store",
	".coverage", ".coverage.*.*", "coverage.out", "cover.out", "coverage.xml", "lcov.info",
}

// outputFolders are where builds put their products by custom. People keep data there too, so in them only
// outputFiles count as made again.
var (
	outputFolders = []string{"build", "dist", "coverage"}
	outputFiles   = []string{
		"*.js", "*.mjs", "*.cjs", "*.map", "*.d.ts", "*.d.mts", "*.d.cts", "*.css", "*.html", "*.LICENSE.txt",
		"*.svg", "*.ico", "*.woff", "*.woff2", "*.py", "*.pyi", "py.typed", "*.so", "*.whl", "*.egg", "*-*.*.tar.gz",
		"coverage-*.json", "clover.xml", "favicon.png", "sort-arrow-sprite.png",
	}
)

func isNamedAny(globs []string, path string) bool {
	name := filepath.Base(path)
	return slices.ContainsFunc(globs, func(glob string) bool { return matchWildcard(glob, name) })
}

// isCache reports whether a folder is one that a build makes again.
func (c *lossCheck) isCache(dir string) bool {
	if !paths.WithinAny(c.policy.Workspaces, dir) && !c.policy.isInTemp(dir) {
		return false
	}
	if isNamedAny(cacheFolders, dir) {
		return true
	}

	// The tool's own command to clean empties these.
	switch name := filepath.Base(dir); {
	case name == "target" && c.isOutputOf(dir, "pom.xml", "Cargo.toml"):
		return true
	case name == "build" && c.isOutputOf(dir, "build.gradle", "build.gradle.kts"):
		return true
	case strings.Contains(name, "env") && c.isMarked(dir, "pyvenv.cfg", ""):
		return true
	default:
		return c.isMarked(dir, "CACHEDIR.TAG", cacheTag)
	}
}

// isMarked reports whether a folder has a file that starts with some text. A mark that the run has added says
// nothing about what was in the folder before.
func (c *lossCheck) isMarked(dir, name, start string) bool {
	const maxMarkBytes = 4096
	mark := filepath.Join(dir, name)
	content := readSmallFile(mark, maxMarkBytes)
	if content == nil || !strings.HasPrefix(string(content), start) {
		return false
	}
	return !c.undo.Made(mark) || c.undo.Made(dir)
}

// isProduct reports whether a file outside any cache is one that a build makes again.
func (c *lossCheck) isProduct(path string) bool {
	if !paths.WithinAny(c.policy.Workspaces, path) {
		return false
	}
	if isNamedAny(cacheFiles, path) {
		return true
	}
	if !isNamedAny(outputFiles, path) {
		return false
	}
	for dir := filepath.Dir(path); paths.WithinAny(c.policy.Workspaces, filepath.Dir(dir)); dir = filepath.Dir(dir) {
		if isNamedAny(outputFolders, dir) && c.isOutputOf(dir, "package.json", "pyproject.toml", "setup.py") {
			return true
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return false
}

// isOutputOf reports whether a folder lies beside one of some manifests, and git ignores all of it.
func (c *lossCheck) isOutputOf(dir string, manifests ...string) bool {
	parent := filepath.Dir(dir)
	isBeside := func(manifest string) bool {
		_, err := os.Lstat(filepath.Join(parent, manifest))
		return err == nil
	}
	if !slices.ContainsFunc(manifests, isBeside) {
		return false
	}

	ignored, asked := c.ignored[dir]
	if !asked {
		_, err := snapshot.AskGit(parent, "check-ignore", "--", filepath.Base(dir))
		ignored = err == nil
		c.ignored[dir] = ignored
	}
	return ignored
}
