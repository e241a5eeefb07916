// Package foreign finds what a user has already set up for agents, in the project and the home folder:
// instructions, skills, slash commands, MCP servers, and Claude Code's hooks and permission rules.
// It only reads; package agent puts what it finds to work.
package foreign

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
	// Lapsed lists the files whose guards the user has come to count on, and that are no longer trusted.
	Lapsed []string
	Notes  []Note

	noHooks  *Note    // the last word on disableAllHooks, if it is yes
	rejected []string // names of servers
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
	if !o.NoProject {
		for _, place := range configPlaces(o.Workspace) {
			s.readPlace(place)
		}
	}
	if s.noHooks != nil {
		s.Hooks, s.Notes = nil, append(s.Notes, *s.noHooks)
	}
	for _, name := range s.rejected {
		if server, found := s.Servers[name]; found {
			server.Disabled = true
			s.Servers[name] = server
		}
	}
	return s
}

func (s *Setup) readPlace(place profile.Place) {
	trusted, dir := s.Trust || place.Trusted(), filepath.Dir(place.Path)
	before := len(s.Notes)
	switch filepath.Base(place.Path) {
	case "mcp.json":
		s.readProjectServers(place.Path, filepath.Dir(dir), trusted)
	case ".mcp.json":
		s.readProjectServers(place.Path, dir, trusted)
	case localSettings:
		s.readSettings(place.Path, filepath.Dir(dir), trusted)
	default:
		s.readFolder(place.Path, dir, trusted)
	}
	for _, n := range s.Notes[before:] {
		if n.LeftOut == notTrusted && !slices.Contains(s.Untrusted, place.Path) {
			s.Untrusted = append(s.Untrusted, place.Path)
		}
		if n.LeftOut == notTrusted && n.Kind == "hook" && place.WasTrusted() {
			s.Lapsed = append(s.Lapsed, n.Path)
		}
	}
}

// localSettings is trusted on its own, since Claude Code adds to it all the time.
const localSettings = "settings.local.json"

const notTrusted = "it is new or changed, and so not trusted; read it, then run `bamboo trust`"

// readFolder reads a folder like .claude. Root is where the rules in it start a path with a slash.
func (s *Setup) readFolder(dir, root string, trusted bool) {
	s.readSkills(dir, trusted)
	if path := filepath.Join(dir, "settings.json"); (dir == claudeHome() || filepath.Base(dir) == ".claude") && exists(path) {
		s.readSettings(path, root, trusted)
	}
}

// Unread notes the files that other agents would use here, and that bamboo does not.
func (s *Setup) Unread() (notes []Note) {
	if user, _ := readJSON[serverFile](filepath.Join(paths.Home(), ".claude.json")); len(user.MCPServers) > 0 {
		notes = append(notes, Note{Kind: "mcp", Path: filepath.Join(paths.Home(), ".claude.json"), LeftOut: "name it with --mcp-config, or use `bamboo mcp add --user`"})
	}
	for _, dir := range projectFolders(s.Workspace) {
		if agents := filepath.Join(dir, ".claude", "agents"); exists(agents) {
			notes = append(notes, Note{Kind: "agents", Path: agents, LeftOut: "list sub-agents under `agents` in a profile"})
		}
		if own, theirs := filepath.Join(dir, "AGENTS.md"), filepath.Join(dir, "CLAUDE.md"); exists(own) && exists(theirs) && paths.Real("", own) != paths.Real("", theirs) {
			notes = append(notes, Note{Kind: "instructions", Path: theirs, LeftOut: "AGENTS.md takes its place, unless that imports it with @CLAUDE.md"})
		}
	}
	return notes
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
		for _, name := range []string{".agents", ".claude", ".claude/" + localSettings, ".vscode/mcp.json", ".mcp.json", ".bamboo"} {
			place := profile.Whole(filepath.Join(dir, name))
			if !exists(place.Path) {
				continue
			}
			if name == ".agents" || name == ".claude" { // other agents keep much else there
				if dir == paths.Real("", paths.Home()) {
					continue
				}
				place.Files = slices.Concat(skillFiles(place.Path), commandFiles(place.Path))
				for _, name := range []string{"settings.json", "hooks"} {
					if path := filepath.Join(place.Path, name); exists(path) {
						place.Files = append(place.Files, path)
					}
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
