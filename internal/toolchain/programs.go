package toolchain

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/bamboo/bamboo/internal/paths"
)

// maxIndexSize is the largest index of installed programs that is copied to a spare folder.
const maxIndexSize = 10e6

// sparePrograms deals with the folders whose programs the user runs outside any build: from the PATH, or at each
// commit. These stay read-only. Commands use what is in them, and install into a spare folder.
func (o *opener) sparePrograms() {
	isClosed := func(dir string) bool { return filepath.IsAbs(dir) && !o.bounds.IsOpen(paths.Real("", dir)) }

	// The rows of pre-commit's database hold absolute paths, so a copy of it leads to the user's environments.
	preCommit := cmp.Or(os.Getenv("PRE_COMMIT_HOME"), o.cache+"/pre-commit")
	if isClosed(preCommit) {
		o.copyIndex(preCommit+"/db.db", o.useSpare("PRE_COMMIT_HOME"))
	}

	corepack := cmp.Or(os.Getenv("COREPACK_HOME"), o.cache+"/node/corepack")
	if isClosed(corepack) {
		spare := o.useSpare("COREPACK_HOME")
		o.copyIndex(corepack+"/lastKnownGood.json", spare)
		for _, manager := range []string{"v1/npm", "v1/pnpm", "v1/yarn"} {
			o.linkVersions(filepath.Join(corepack, manager), filepath.Join(spare, manager))
		}
	}

	// uvx needs to write the folder of tools even if it installs none.
	if isClosed(cmp.Or(os.Getenv("UV_TOOL_DIR"), o.data+"/uv/tools")) {
		o.useSpare("UV_TOOL_DIR")
	}
	// A project's venv names its Python by its path, so the user's Pythons are not replaced by links to them.
	pythons := cmp.Or(os.Getenv("UV_PYTHON_INSTALL_DIR"), o.data+"/uv/python")
	if isClosed(pythons) && !paths.Exists(pythons) {
		o.useSpare("UV_PYTHON_INSTALL_DIR")
	}
}

// inSpare opens the spare folder and creates a folder in it, whose path from there it returns. Commands can write
// there, so it is reached only through a root, which follows no link that leads out.
func (o *opener) inSpare(dir string) (*os.Root, string, error) {
	relative, err := filepath.Rel(o.spare, dir)
	if err != nil {
		return nil, "", err
	}
	root, err := os.OpenRoot(o.spare)
	if err != nil {
		return nil, "", err
	}
	if err := root.MkdirAll(relative, 0o777); err != nil {
		_ = root.Close()
		return nil, "", err
	}
	return root, relative, nil
}

// copyIndex copies a file into a spare folder, unless the copy there is newer. If it cannot, the tool downloads again
// what the user has.
func (o *opener) copyIndex(source, dir string) {
	original, err := os.Stat(source)
	if err != nil || !o.bounds.MayOpen(paths.Real("", source)) {
		return
	}
	name := filepath.Base(source)
	if copied, err := os.Lstat(filepath.Join(dir, name)); err == nil && copied.ModTime().After(original.ModTime()) {
		return
	}
	content, err := paths.ReadFile(source, maxIndexSize)
	if err != nil || o.mayBePlanted(source) {
		return
	}

	root, relative, err := o.inSpare(dir)
	if err != nil {
		return
	}
	defer root.Close()
	temp := filepath.Join(relative, rand.Text())
	if root.WriteFile(temp, content, 0o600) != nil || root.Rename(temp, filepath.Join(relative, name)) != nil {
		_ = root.Remove(temp)
	}
}

// linkVersions gives a spare folder a link to each entry of the user's folder that it lacks.
func (o *opener) linkVersions(source, dir string) {
	versions, err := os.ReadDir(source)
	if err != nil {
		return
	}
	root, relative, err := o.inSpare(dir)
	if err != nil {
		return
	}
	defer root.Close()
	for _, version := range versions {
		_ = root.Symlink(filepath.Join(source, version.Name()), filepath.Join(relative, version.Name()))
	}
}
