package foreign

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
)

// unreadPlace is a file or folder that bamboo never reads by itself.
type unreadPlace struct {
	kind   string
	name   string
	advice string
}

const (
	adviceForServers  = "name it with --mcp-config, or use `bamboo mcp add --user`"
	adviceForSkills   = "link it to .agents/skills"
	adviceForCommands = "put each prompt in .agents/commands"
	adviceForAgents   = "list sub-agents under `agents` in a profile, or put them in .claude/agents"
	adviceForHooks    = "write them under `hooks` in a profile"
)

var unreadInProject = []unreadPlace{
	{kind: kindCommand, name: ".github/prompts", advice: adviceForCommands},
	{kind: kindAgents, name: ".github/agents", advice: adviceForAgents},
	{kind: kindAgents, name: ".github/chatmodes", advice: adviceForAgents},
	{kind: kindHook, name: ".github/hooks", advice: adviceForHooks},
	{kind: kindAgents, name: ".cursor/agents", advice: adviceForAgents},
	{kind: kindHook, name: ".cursor/hooks.json", advice: adviceForHooks},
	{kind: kindRule, name: ".cursorignore", advice: "write deny rules such as read(secrets/**) in a profile"},
	{kind: kindSkill, name: ".codex/skills", advice: adviceForSkills},
	{kind: kindAgents, name: ".codex/agents", advice: adviceForAgents},
	{kind: kindHook, name: ".codex/hooks.json", advice: adviceForHooks},
	{kind: kindRule, name: ".codex/rules", advice: "write them under `permissions` in a profile"},
	{kind: kindInstructions, name: "GEMINI.md", advice: "import it from AGENTS.md with @GEMINI.md"},
}

var unreadAtHome = []unreadPlace{
	{kind: kindMCP, name: ".cursor/mcp.json", advice: adviceForServers},
	{kind: kindMCP, name: ".copilot/mcp-config.json", advice: adviceForServers},
	{kind: kindSkill, name: ".cursor/skills", advice: adviceForSkills},
	{kind: kindSkill, name: ".copilot/skills", advice: adviceForSkills},
	{kind: kindCommand, name: ".codex/prompts", advice: adviceForCommands},
}

// Unread notes what other agents would use here, and bamboo does not.
func (s *Setup) Unread() []Note {
	notes := slices.Concat(s.unreadOfUser(), s.unreadOfHooks())
	prefersOwn := hasOwnInstructions(s.Workspace)

	for _, dir := range projectFolders(s.Workspace) {
		if !isHome(dir) {
			notes = append(notes, notesOfPresent(dir, unreadInProject)...)
		}

		claudeFile := filepath.Join(dir, "CLAUDE.md")
		if areDistinctFiles(filepath.Join(dir, "AGENTS.md"), claudeFile) {
			const why = "AGENTS.md takes its place, unless that imports it with @CLAUDE.md"
			notes = append(notes, Note{Kind: kindInstructions, Path: claudeFile, LeftOut: why})
		}
		if prefersOwn {
			borrowed := findBorrowedInstructions(dir)
			for _, path := range slices.Concat(borrowed.general, borrowed.rules) {
				why := hasOwn + "; import it with @" + paths.Show(dir, path)
				notes = append(notes, Note{Kind: kindInstructions, Path: path, LeftOut: why})
			}
		}
	}
	return notes
}

func notesOfPresent(dir string, places []unreadPlace) []Note {
	var notes []Note
	for _, place := range places {
		if path := filepath.Join(dir, place.name); paths.Exists(path) {
			notes = append(notes, Note{Kind: place.kind, Path: path, LeftOut: place.advice})
		}
	}
	return notes
}

func (s *Setup) unreadOfUser() []Note {
	notes := notesOfPresent(paths.Home(), unreadAtHome)

	claudeConfig := filepath.Join(paths.Home(), ".claude.json")
	if file, _ := readJSON[serverFile](claudeConfig); len(file.MCPServers) > 0 {
		notes = append(notes, Note{Kind: kindMCP, Path: claudeConfig, LeftOut: adviceForServers})
	}

	codex := usersCodexConfig()
	wasRead := slices.ContainsFunc(s.Notes, func(note Note) bool { return note.Path == codex })
	if paths.IsRegularFile(codex) && mayNameServers(codex) && !wasRead {
		notes = append(notes, Note{Kind: kindMCP, Path: codex, LeftOut: hasOwn + "; name it with --mcp-config"})
	}
	return notes
}

// unreadOfHooks notes the hooks that mean to set variables for the agent's commands.
func (s *Setup) unreadOfHooks() []Note {
	const variable = "CLAUDE_ENV_FILE"

	var notes []Note
	for _, hook := range s.Hooks {
		mentions := strings.Contains(hook.Line, variable)
		for _, script := range policy.Scripts(strings.ReplaceAll(hook.Line, "$CLAUDE_PROJECT_DIR", "."), hook.Project) {
			content, _ := paths.ReadText(script, maxFileSize) // One that cannot be read will say so when it runs.
			mentions = mentions || strings.Contains(content, variable)
		}
		if mentions {
			notes = append(notes, Note{
				Kind:    kindHook,
				What:    variable + " of " + hook.summary(),
				Path:    hook.Source,
				LeftOut: "bamboo does not set it; give commands their variables with tools.shell.env in a profile",
			})
		}
	}
	return notes
}
