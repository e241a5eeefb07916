package toolchain

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// Settings is one of the user's settings files, and what commands are to see of it.
type Settings struct {
	// Path is free of links.
	Path string
	// Private is true if commands must not read the file itself.
	Private bool
	// Copy is the file to show in its place. It is empty if none is needed, or none could be made.
	Copy string

	file settingsFile
}

// CopiesFolder holds the copies of settings. Commands must be able to read it, and not to write it.
func CopiesFolder() string { return filepath.Join(paths.Real("", paths.Cache()), "settings") }

// CopySettings returns the user's settings files, but for those that are to be left alone. Each that holds
// credentials gets a copy without them. If commands use bamboo's proxy, so does each that names another proxy.
func CopySettings(leaveAlone func(path string) bool, proxied bool) []Settings {
	var all []Settings
	for _, file := range userFolders().settingsFiles() {
		text, err := file.read()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		settings := Settings{Path: paths.Real("", file.path), Private: err != nil || file.isPrivate(text), file: file}
		if leaveAlone(settings.Path) {
			continue
		}
		// Tokens are so often left in an .npmrc that it is stripped even if none is recognised.
		isNpmrc := filepath.Base(file.path) == ".npmrc"
		if err == nil && (settings.Private || isNpmrc || proxied && file.namesProxy(text)) {
			settings.Copy, _ = file.saveCopy(text, proxied) // A private file with no copy is simply hidden.
		}
		all = append(all, settings)
	}
	return all
}

func (s settingsFile) namesProxy(text string) bool {
	if !strings.Contains(strings.ToLower(text), "proxy") {
		return false
	}
	withProxy, _ := s.format.strip(text, false) // Both are empty if the text cannot be parsed.
	withoutProxy, _ := s.format.strip(text, true)
	return withProxy != withoutProxy
}

// saveCopy returns the path of a stripped copy. It is named by its content, so runs can share it and none has to
// remove it. It keeps the name of the file and of its folder, by which tools find it.
func (s settingsFile) saveCopy(text string, dropProxy bool) (string, error) {
	stripped, err := s.format.strip(text, dropProxy)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256([]byte(s.path + "\x00" + stripped))
	folder := filepath.Base(filepath.Dir(s.path))
	path := filepath.Join(CopiesFolder(), fmt.Sprintf("%x", sum[:10]), folder, filepath.Base(s.path))
	if paths.Real("", path) != path {
		return "", fmt.Errorf("%s leads through a link", path)
	}

	if saved, err := paths.ReadFile(path, 2*maxSettingsSize); err == nil && string(saved) == stripped {
		return path, nil
	}
	if err := paths.WriteFile(path, []byte(stripped)); err != nil {
		return "", err
	}
	return path, nil
}

// PointAt tells a tool to read the copy of its private settings, in a sandbox that cannot put it in the file's place.
// Yarn and Cargo, and pnpm for its own files, have no variable for that.
func (e *Environment) PointAt(settings Settings) {
	if !settings.Private || settings.Copy == "" {
		return
	}
	folder := filepath.Dir(settings.Copy)

	switch settings.file.tool {
	case toolNPM:
		e.set("npm_config_userconfig", settings.Copy)
		e.set("NPM_CONFIG_USERCONFIG", settings.Copy)
	case toolPip:
		e.set("PIP_CONFIG_FILE", settings.Copy)
	case toolGo:
		e.set("GOENV", settings.Copy)
	case toolUV:
		if os.Getenv("UV_CONFIG_FILE") == settings.file.path {
			e.set("UV_CONFIG_FILE", settings.Copy)
			return
		}
		// UV_CONFIG_FILE would turn the project's settings off, so the copy poses as the system's.
		e.set("XDG_CONFIG_DIRS", filepath.Dir(folder)+":"+cmp.Or(os.Getenv("XDG_CONFIG_DIRS"), "/etc/xdg"))
	case toolMaven:
		linkEntries(filepath.Dir(settings.file.path), folder)
		e.addOption(mavenOptions, "-Duser.home="+filepath.Dir(folder))
	case toolGradle:
		linkEntries(filepath.Dir(settings.file.path), folder)
		e.set("GRADLE_USER_HOME", folder)
	}
}

// linkEntries makes one folder stand in for another, with a link to each entry that it lacks.
func linkEntries(original, standIn string) {
	entries, _ := os.ReadDir(original) // The tool will say what it misses.
	for _, entry := range entries {
		_ = os.Symlink(filepath.Join(original, entry.Name()), filepath.Join(standIn, entry.Name()))
	}
}
