package foreign

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

// localSettings is trusted on its own, since Claude Code adds to it all the time.
const localSettings = "settings.local.json"

// Places lists everything in a project that needs the user's trust.
func Places(workspace string) []profile.Place {
	places := slices.Concat(configPlaces(workspace), borrowedSkillPlaces(workspace), borrowedServerPlaces(workspace))
	for _, dir := range projectFolders(workspace) {
		for _, path := range instructionFiles(dir) {
			if importsFromOutside(path) {
				places = append(places, profile.WholePlace(path))
			}
		}
	}
	return places
}

// RunnableFiles lists the project's files by which another agent could be made to run something.
func RunnableFiles(workspace string) []string {
	files := []string{
		filepath.Join(workspace, ".claude", "settings.json"),
		filepath.Join(workspace, ".claude", localSettings),
		filepath.Join(workspace, ".mcp.json"),
		filepath.Join(workspace, ".vscode", "mcp.json"),
	}
	for _, name := range borrowedServerFiles {
		files = append(files, filepath.Join(workspace, name))
	}
	return files
}

// configPlaces lists the project's files and folders of settings, weakest first.
func configPlaces(workspace string) []profile.Place {
	var places []profile.Place
	for _, dir := range projectFolders(workspace) {
		for _, name := range []string{".agents", ".claude"} {
			if place, ok := sharedFolderPlace(dir, name); ok {
				places = append(places, place)
			}
		}
		// The agents are a place of their own, so that a change to them leaves the hooks beside them trusted.
		agents := filepath.Join(dir, ".claude", "agents")
		if files := markdownFiles(agents); len(files) > 0 && !isHome(dir) {
			places = append(places, profile.Place{Path: agents, Files: files})
		}
		for _, name := range []string{".claude/" + localSettings, ".vscode/mcp.json", ".mcp.json", ".bamboo"} {
			if path := filepath.Join(dir, name); paths.Exists(path) {
				places = append(places, profile.WholePlace(path))
			}
		}
	}
	return places
}

// sharedFolderPlace returns the place for a project's .agents or .claude, if it holds anything for bamboo. Other
// agents keep much else there, so trust is tied only to what bamboo reads or runs.
func sharedFolderPlace(dir, name string) (profile.Place, bool) {
	folder := filepath.Join(dir, name)
	if !paths.Exists(folder) {
		return profile.Place{}, false
	}
	if isHome(dir) {
		return profile.Place{}, false
	}

	files := slices.Concat(skillFiles(folder), commandFiles(folder))
	for _, name := range []string{"settings.json", "hooks"} {
		if path := filepath.Join(folder, name); paths.Exists(path) {
			files = append(files, path)
		}
	}
	return profile.Place{Path: folder, Files: files}, len(files) > 0
}

// isHome reports whether the files of a project's folder are in fact the user's own.
func isHome(dir string) bool {
	return dir == paths.Real("", paths.Home())
}

// claudeHome is the folder of the user's own settings for Claude Code.
func claudeHome() string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(paths.Home(), ".claude"))
}

// projectFolders lists the folders from the root of the repository down to the workspace.
func projectFolders(workspace string) []string {
	root, _ := paths.RepoRoot(workspace)
	return paths.Descend(root, workspace)
}
