package foreign

import (
	"encoding/json"

	"github.com/bamboo/bamboo/internal/paths"
)

// settings is the part of Claude Code's settings.json that bamboo reads.
type settings struct {
	Permissions            permissionSettings
	Hooks                  map[string][]hookGroup // by event
	DisableAllHooks        *bool
	DisabledMcpjsonServers []string
	Env                    json.RawMessage
}

type permissionSettings struct {
	Allow                 []string
	Ask                   []string
	Deny                  []string
	AdditionalDirectories []string
	DefaultMode           string
}

// readSettings reads a settings.json. In its rules, a path that starts with a slash starts from root.
func (s *Setup) readSettings(path, root string, trusted bool) {
	file, err := readJSON[settings](path)
	if err != nil {
		if !isWrongType(err) {
			s.noteProblem(kindSettings, "", path, err)
			return
		}
		s.noteProblem(kindSettings, "a value", path, err)
	}

	// Anyone may make the agent more careful.
	s.disabledServers = append(s.disabledServers, file.DisabledMcpjsonServers...)
	s.Deny = append(s.Deny, s.readRules("deny", file.Permissions.Deny, path, root)...)
	s.Ask = append(s.Ask, s.readRules("ask", file.Permissions.Ask, path, root)...)

	if !trusted {
		s.noteUntrustedSettings(file, path)
		return
	}
	s.readTrustedSettings(file, path, root)
}

// noteUntrustedSettings makes a note if trusting the file would make a difference.
func (s *Setup) noteUntrustedSettings(file settings, path string) {
	grantsRights := len(file.Permissions.Allow) > 0 || len(file.Permissions.AdditionalDirectories) > 0
	if !grantsRights && len(file.Hooks) == 0 {
		return
	}

	// A PreToolUse hook may be a guard, and the kind of the note is what puts the file in Setup.Lapsed.
	kind := kindSettings
	if file.Hooks["PreToolUse"] != nil {
		kind = kindHook
	}
	s.noteUntrusted(kind, "all but the deny and ask rules", path)
}

func (s *Setup) readTrustedSettings(file settings, path, root string) {
	// The user's own settings are about whichever project the agent works in.
	project := root
	if root == claudeHome() {
		project = s.Workspace
	}

	s.Allow = append(s.Allow, s.readRules("allow", file.Permissions.Allow, path, root)...)
	for _, written := range file.Permissions.AdditionalDirectories {
		dir := paths.Real(project, written)
		if !paths.IsFolder(dir) {
			s.noteSkipped(kindSettings, "the additional directory "+dir, path, "it does not exist")
			continue
		}
		s.AddDirs = append(s.AddDirs, dir)
	}

	if file.Permissions.DefaultMode != "" {
		s.noteSkipped(kindSettings, "defaultMode", path, "set permissions.mode in a profile")
	}
	if file.Env != nil {
		s.noteSkipped(kindSettings, "env", path, "it may hold keys; set tools.shell.env in a profile")
	}

	s.readHooks(file.Hooks, path, root, project)
	if file.DisableAllHooks != nil {
		s.hooksDisabledBy = ""
		if *file.DisableAllHooks {
			s.hooksDisabledBy = path
		}
	}
}
