// Package foreign finds what a user has already set up for agents, in the project and the home folder:
// instructions, skills, slash commands, MCP servers, and Claude Code's hooks and permission rules.
// It only reads; its callers put what it finds to work.
package foreign

import (
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/profile"
)

const maxFileSize = 1_000_000

// Options say where to look.
type Options struct {
	Workspace string
	// NoProject ignores the project's files.
	NoProject bool
	// Trust takes all of the project's files as trusted.
	Trust bool
}

// Setup is what was found. The zero value is nothing.
type Setup struct {
	Options
	Skills  []*Skill
	Servers map[string]profile.MCPServer
	Hooks   []Hook

	Allow   []profile.Located
	Ask     []profile.Located
	Deny    []profile.Located
	AddDirs []string

	// Untrusted lists the places that wait for `bamboo trust`.
	Untrusted []string
	// Lapsed lists the files whose guards the user has come to count on, and that are no longer trusted.
	Lapsed []string
	Notes  []Note

	// hooksDisabledBy is the last file to set disableAllHooks, if it set it to true.
	hooksDisabledBy string
	// disabledServers are the names of the servers that some file of settings has switched off.
	disabledServers []string
}

// Find reads the user's files and then the project's, so that the nearest wins a clash of names.
func Find(o Options) *Setup {
	s := &Setup{Options: o, Servers: map[string]profile.MCPServer{}}

	userFolders := []string{filepath.Join(paths.Home(), ".agents"), claudeHome(), paths.Config()}
	for _, dir := range userFolders {
		s.readFolder(dir, dir, true)
	}
	if !o.NoProject {
		for _, place := range configPlaces(o.Workspace) {
			s.readPlace(place)
		}
	}

	s.removeDisabled()
	return s
}

// readPlace reads a file or folder of the project, as far as it is trusted.
func (s *Setup) readPlace(place profile.Place) {
	trusted := s.Trust || place.Trusted()
	parent := filepath.Dir(place.Path)
	firstNote := len(s.Notes)

	switch filepath.Base(place.Path) {
	case "mcp.json": // This one is in .vscode.
		s.readProjectServers(place.Path, filepath.Dir(parent), trusted)
	case ".mcp.json":
		s.readProjectServers(place.Path, parent, trusted)
	case localSettings: // This one is in .claude.
		s.readSettings(place.Path, filepath.Dir(parent), trusted)
	default:
		s.readFolder(place.Path, parent, trusted)
	}

	for _, note := range s.Notes[firstNote:] {
		if !note.awaitsTrust {
			continue
		}
		if !slices.Contains(s.Untrusted, place.Path) {
			s.Untrusted = append(s.Untrusted, place.Path)
		}
		if note.Kind == kindHook && place.WasTrusted() {
			s.Lapsed = append(s.Lapsed, note.Path)
		}
	}
}

// readFolder reads a folder like .claude. In its rules, a path that starts with a slash starts from root.
func (s *Setup) readFolder(dir, root string, trusted bool) {
	s.readSkills(dir, trusted)

	isClaudeFolder := dir == claudeHome() || filepath.Base(dir) == ".claude"
	settingsPath := filepath.Join(dir, "settings.json")
	if isClaudeFolder && exists(settingsPath) {
		s.readSettings(settingsPath, root, trusted)
	}
}

// removeDisabled comes last, because one file may switch off the hooks and servers of any other.
func (s *Setup) removeDisabled() {
	if s.hooksDisabledBy != "" {
		s.Hooks = nil
		s.noteSkipped(kindHook, "every hook, by a setting", s.hooksDisabledBy, "it sets disableAllHooks")
	}

	for _, name := range s.disabledServers {
		if server, found := s.Servers[name]; found {
			server.Disabled = true
			s.Servers[name] = server
		}
	}
}

// Unread notes the files that other agents would use here, and that bamboo does not.
func (s *Setup) Unread() []Note {
	var notes []Note

	claudeConfig := filepath.Join(paths.Home(), ".claude.json")
	if file, _ := readJSON[serverFile](claudeConfig); len(file.MCPServers) > 0 {
		notes = append(notes, Note{
			Kind:    kindMCP,
			Path:    claudeConfig,
			LeftOut: "name it with --mcp-config, or use `bamboo mcp add --user`",
		})
	}

	for _, dir := range projectFolders(s.Workspace) {
		if agents := filepath.Join(dir, ".claude", "agents"); exists(agents) {
			notes = append(notes, Note{
				Kind:    kindAgents,
				Path:    agents,
				LeftOut: "list sub-agents under `agents` in a profile",
			})
		}

		claudeFile := filepath.Join(dir, "CLAUDE.md")
		if areDistinctFiles(filepath.Join(dir, "AGENTS.md"), claudeFile) {
			notes = append(notes, Note{
				Kind:    kindInstructions,
				Path:    claudeFile,
				LeftOut: "AGENTS.md takes its place, unless that imports it with @CLAUDE.md",
			})
		}
	}
	return notes
}
