// Package foreign finds what a user has already set up for agents, in the project and the home folder:
// instructions, skills, slash commands, sub-agents, MCP servers, and Claude Code's hooks and permission rules.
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
	Agents  []*Agent
	Servers map[string]profile.MCPServer
	Hooks   []Hook
	// BorrowedServers names those of Servers that [Setup.BorrowServers] has added.
	BorrowedServers []string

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
	s.readAgents(filepath.Join(claudeHome(), "agents"), true)
	if !o.NoProject {
		s.readProject()
	}

	s.removeDisabled()
	return s
}

func (s *Setup) readProject() {
	firstNote := len(s.Notes)
	for _, place := range configPlaces(s.Workspace) {
		s.readPlace(place, s.readConfig)
	}

	isSkill := func(note Note) bool { return note.Kind == kindSkill || note.Kind == kindCommand }
	s.borrowSkills(slices.ContainsFunc(s.Notes[firstNote:], isSkill))
}

// readConfig reads one of [configPlaces].
func (s *Setup) readConfig(path string, trusted bool) {
	parent := filepath.Dir(path)
	switch filepath.Base(path) {
	case "mcp.json": // This one is in .vscode.
		s.readProjectServers(path, filepath.Dir(parent), trusted)
	case ".mcp.json":
		s.readProjectServers(path, parent, trusted)
	case localSettings: // This one and the next are in .claude.
		s.readSettings(path, filepath.Dir(parent), trusted)
	case "agents":
		s.readAgents(path, trusted)
	default:
		s.readFolder(path, parent, trusted)
	}
}

// readPlace reads a file or folder of the project, and records whether any of it waits for trust.
func (s *Setup) readPlace(place profile.Place, read func(path string, trusted bool)) {
	firstNote := len(s.Notes)
	read(place.Path, s.Trust || place.Trusted())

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
	if isClaudeFolder && paths.Exists(settingsPath) {
		s.readSettings(settingsPath, root, trusted)
	}
}

// removeDisabled comes last, because one file may switch off the hooks and servers of any other.
func (s *Setup) removeDisabled() {
	if s.hooksDisabledBy != "" {
		s.Hooks = nil
		s.noteSkipped(kindHook, "every hook, by a setting", s.hooksDisabledBy, "it sets disableAllHooks")
	}
	s.disableServers()
}

func (s *Setup) disableServers() {
	for _, name := range s.disabledServers {
		if server, found := s.Servers[name]; found {
			server.Disabled = true
			s.Servers[name] = server
		}
	}
}
