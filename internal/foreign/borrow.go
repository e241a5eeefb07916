package foreign

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

// Copilot's, Cursor's and Codex's files are borrowed: each kind is used only if the project has none of that kind in
// the places that bamboo reads first. A project that has both keeps the same things in each.

const hasOwn = "bamboo reads it only where there are no others of its kind"

// These are relative to a project's folder, weakest first.
var (
	borrowedSkillFolders = []string{".github", ".cursor"}
	borrowedServerFiles  = []string{".github/mcp.json", ".cursor/mcp.json", ".codex/config.toml"}
)

// borrowedSkillPlaces lists the project's folders that hold skills or commands for Copilot or Cursor.
func borrowedSkillPlaces(workspace string) []profile.Place {
	var places []profile.Place
	for _, dir := range projectFolders(workspace) {
		for _, name := range borrowedSkillFolders {
			folder := filepath.Join(dir, name)
			if files := slices.Concat(skillFiles(folder), commandFiles(folder)); len(files) > 0 && !isHome(dir) {
				places = append(places, profile.Place{Path: folder, Files: files})
			}
		}
	}
	return places
}

// borrowedServerPlaces lists the project's files of MCP servers for Copilot, Cursor or Codex.
func borrowedServerPlaces(workspace string) []profile.Place {
	var places []profile.Place
	for _, dir := range projectFolders(workspace) {
		for _, name := range borrowedServerFiles {
			if path := filepath.Join(dir, name); paths.IsRegularFile(path) && !isHome(dir) && mayNameServers(path) {
				places = append(places, profile.WholePlace(path))
			}
		}
	}
	return places
}

func (s *Setup) borrowSkills(hasOthers bool) {
	for _, place := range borrowedSkillPlaces(s.Workspace) {
		if hasOthers {
			s.noteSkipped(kindSkill, "each skill and command", place.Path, hasOwn)
			continue
		}
		s.readPlace(place, s.readSkills)
	}
}

// BorrowServers adds the MCP servers of Copilot, Cursor and Codex, unless there are others. Call it once those of the
// profile are in [Setup.Servers]. An entry there that is only switched off keeps a borrowed one of its name off.
func (s *Setup) BorrowServers() {
	own := maps.Clone(s.Servers)
	hasOthers := s.hasServers()
	for _, place := range borrowedServerPlaces(s.Workspace) {
		if hasOthers {
			s.noteSkipped(kindMCP, "", place.Path, hasOwn+"; name it with --mcp-config")
			continue
		}
		s.readPlace(place, func(path string, trusted bool) {
			s.readProjectServers(path, filepath.Dir(filepath.Dir(path)), trusted)
		})
	}

	if !s.hasServers() {
		s.borrowUsersCodexServers()
	}
	for name := range s.Servers {
		if _, isOwn := own[name]; !isOwn {
			s.BorrowedServers = append(s.BorrowedServers, name)
		}
	}
	maps.Copy(s.Servers, own)
	s.disableServers()
}

// hasServers reports whether any server is switched on, or waits for trust.
func (s *Setup) hasServers() bool {
	for _, server := range s.Servers {
		if !server.Disabled {
			return true
		}
	}
	return slices.ContainsFunc(s.Notes, func(note Note) bool { return note.Kind == kindMCP && note.awaitsTrust })
}

// borrowUsersCodexServers reads the one file at home that is borrowed, since that is where Codex puts every server.
// Nothing in it can fail a run.
func (s *Setup) borrowUsersCodexServers() {
	path := usersCodexConfig()
	if !paths.IsRegularFile(path) || !mayNameServers(path) {
		return
	}
	if err := s.ReadServers(path, s.Workspace); err != nil {
		s.noteSkipped(kindMCP, "", path, err.Error())
		return
	}
	for name, server := range s.Servers {
		server.Required = false
		s.Servers[name] = server
	}
}
