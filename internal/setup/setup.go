// Package setup finds what a user has already set up for agents, in the project and the home folder:
// instructions, skills, slash commands, MCP servers, and Claude Code's hooks and permission rules.
// It only reads; package agent puts what it finds to work.
package setup

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

const maxFile = 1_000_000

// Options say where to look.
type Options struct {
	Workspace string
	// NoProject ignores the project's files, and Trust takes them all as trusted.
	NoProject, Trust bool
}

// Setup is what was found. The zero value is nothing.
type Setup struct {
	Options
	Skills           []*Skill
	Servers          map[string]profile.MCPServer
	Hooks            []Hook
	Allow, Ask, Deny []profile.Located
	AddDirs          []string
	// Untrusted lists the places that wait for `bamboo trust`.
	Untrusted []string
	Notes     []Note
}

// Note records one thing that was found, and if it is not used, why.
type Note struct {
	Kind, What, Path string
	LeftOut          string
	// Urgent is true if the user should hear of it at every run, and not only from doctor.
	Urgent bool
}

func (n Note) String() string {
	s := n.Path
	if n.What != "" {
		s = n.What + " in " + s
	}
	if n.LeftOut != "" {
		s += " is left out: " + n.LeftOut
	}
	return s
}

func (s *Setup) found(kind, what, path string) {
	s.Notes = append(s.Notes, Note{Kind: kind, What: what, Path: path})
}

func (s *Setup) skip(kind, what, path, why string) {
	s.Notes = append(s.Notes, Note{kind, what, path, why, false})
}

func (s *Setup) warn(kind, what, path string, why error) {
	s.Notes = append(s.Notes, Note{kind, what, path, strings.TrimPrefix(why.Error(), path+": "), true})
}

// Find reads the user's files and then the project's, so that the nearest wins a clash of names.
func Find(o Options) *Setup {
	s := &Setup{Options: o, Servers: map[string]profile.MCPServer{}}
	for _, dir := range []string{filepath.Join(paths.Home(), ".agents"), claudeHome(), paths.Config()} {
		s.readFolder(dir, dir, true)
	}
	if o.NoProject {
		return s
	}
	for _, place := range configPlaces(o.Workspace) {
		trusted, project := o.Trust || place.Trusted(), filepath.Dir(place.Path)
		switch filepath.Base(place.Path) {
		case "mcp.json":
			s.readProjectServers(place.Path, filepath.Dir(project), trusted)
		case ".mcp.json":
			s.readProjectServers(place.Path, project, trusted)
		default:
			s.readFolder(place.Path, project, trusted)
		}
		if !trusted && slices.ContainsFunc(s.Notes, func(n Note) bool { return n.LeftOut == notTrusted && paths.Within(place.Path, n.Path) }) {
			s.Untrusted = append(s.Untrusted, place.Path)
		}
	}
	return s
}

const notTrusted = "it is new or changed, and so not trusted; read it, then run `bamboo trust`"

// readFolder reads a folder like .claude. Root is where the rules in it start a path with a slash.
func (s *Setup) readFolder(dir, root string, trusted bool) {
	s.readSkills(dir, trusted)
	if dir == claudeHome() || filepath.Base(dir) == ".claude" {
		for _, path := range settingsFiles(dir) {
			s.readSettings(path, root, trusted)
		}
	}
}

func claudeHome() string {
	return cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(paths.Home(), ".claude"))
}

// projectFolders lists the folders from the root of the repository down to the workspace.
func projectFolders(workspace string) []string {
	root, _ := paths.RepoRoot(workspace)
	return paths.Descend(root, workspace)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Places lists all in a project that needs the user's trust.
func Places(workspace string) []profile.Place {
	places := configPlaces(workspace)
	for _, dir := range projectFolders(workspace) {
		for _, path := range instructionFiles(dir) {
			if content, err := paths.ReadText(path, maxFile); err == nil && slices.ContainsFunc(imports(content), leavesFolder) {
				places = append(places, profile.Whole(path))
			}
		}
	}
	return places
}

func configPlaces(workspace string) (places []profile.Place) {
	for _, dir := range projectFolders(workspace) {
		for _, name := range []string{".agents", ".claude", ".vscode/mcp.json", ".mcp.json", ".bamboo"} {
			place := profile.Whole(filepath.Join(dir, name))
			if !exists(place.Path) {
				continue
			}
			if name == ".agents" || name == ".claude" { // other agents keep much else there
				if dir == paths.Real("", paths.Home()) {
					continue
				}
				place.Files = slices.Concat(skillFiles(place.Path), commandFiles(place.Path), settingsFiles(place.Path))
				if hooks := filepath.Join(place.Path, "hooks"); exists(hooks) {
					place.Files = append(place.Files, hooks)
				}
			}
			if len(place.Files) > 0 {
				places = append(places, place)
			}
		}
	}
	return places
}

// Runnable lists the project's files by which another agent could be made to run something.
func Runnable(workspace string) (files []string) {
	for _, name := range []string{".claude/settings.json", ".claude/settings.local.json", ".mcp.json", ".vscode/mcp.json"} {
		files = append(files, filepath.Join(workspace, name))
	}
	return files
}

// markdownIn lists the Markdown files under dir, through links, that keep accepts. Below a folder with
// such a file it looks no further if stop is set.
func markdownIn(dir string, keep func(name string) bool, stop bool) (files []string) {
	const maxDepth, maxFolders = 5, 2000
	type folder struct {
		path  string
		depth int
	}
	for todo, seen := []folder{{dir, 0}}, 0; len(todo) > 0 && seen < maxFolders; todo, seen = todo[1:], seen+1 {
		entries, _ := os.ReadDir(todo[0].path) // usually absent
		var below []folder
		before := len(files)
		for _, entry := range entries {
			path := filepath.Join(todo[0].path, entry.Name())
			switch info, err := os.Stat(path); {
			case err != nil:
			case info.Mode().IsRegular() && strings.EqualFold(filepath.Ext(path), ".md") && keep(entry.Name()):
				files = append(files, path)
			case info.IsDir() && todo[0].depth < maxDepth && entry.Name() != ".git" && entry.Name() != "node_modules":
				below = append(below, folder{path, todo[0].depth + 1})
			}
		}
		if !stop || len(files) == before {
			todo = append(todo, below...)
		}
	}
	return files
}

func anyName(string) bool { return true }
