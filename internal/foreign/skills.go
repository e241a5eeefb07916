package foreign

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxDescription   = 1024
	skillNamePattern = `^[\w:.-]{1,64}$`
)

// Skill is a SKILL.md, or a Markdown slash command, which is a skill that only the user can call.
type Skill struct {
	Name        string
	Description string
	Path        string
	Body        string

	// Hint says what arguments it takes, and Arguments names them.
	Hint      string
	Arguments []string

	// Allow are the rules that hold for a turn which the user starts with it.
	Allow []string
	// ForModel and ForUser say who may call it.
	ForModel bool
	ForUser  bool
}

// skillFiles lists the skills of a folder like .claude. The folders below a skill hold its resources.
func skillFiles(dir string) []string {
	search := fileSearch{
		matches:     func(name string) bool { return name == "SKILL.md" },
		stopAtMatch: true,
	}
	return search.under(filepath.Join(dir, "skills"))
}

// commandFiles lists the slash commands of a folder like .claude.
func commandFiles(dir string) []string {
	return markdownFiles(filepath.Join(dir, "commands"))
}

// Skill returns the skill or command of that name, or nil.
func (s *Setup) Skill(name string) *Skill {
	for _, skill := range s.Skills {
		if skill.Name == name {
			return skill
		}
	}
	return nil
}

// readSkills reads a folder's commands and then its skills, so that a skill wins a clash of names.
func (s *Setup) readSkills(dir string, trusted bool) {
	for _, path := range commandFiles(dir) {
		s.readSkill(kindCommand, commandName(dir, path), path, trusted)
	}
	for _, path := range skillFiles(dir) {
		folderName := filepath.Base(filepath.Dir(path))
		s.readSkill(kindSkill, folderName, path, trusted)
	}
}

// commandName gives the name git:commit to the file commands/git/commit.md of dir.
func commandName(dir, path string) string {
	withoutExtension := strings.TrimSuffix(path, filepath.Ext(path))
	relative := paths.Show(filepath.Join(dir, "commands"), withoutExtension)
	return strings.ReplaceAll(relative, "/", ":")
}

func (s *Setup) readSkill(kind, name, path string, trusted bool) {
	if !trusted {
		s.noteUntrusted(kind, name, path)
		return
	}
	skill, err := s.parseSkill(kind, name, path)
	if err != nil {
		s.noteProblem(kind, name, path, err)
		return
	}

	if earlier := s.Skill(skill.Name); earlier != nil {
		s.dropSkill(earlier, path+" has the same name")
	}
	s.Skills = append(s.Skills, skill)
	s.noteUsed(kind, skill.Name, path)
}

// dropSkill takes out a skill that was read earlier, and gives the reason in its note.
func (s *Setup) dropSkill(dropped *Skill, why string) {
	s.Skills = slices.DeleteFunc(s.Skills, func(skill *Skill) bool { return skill == dropped })
	s.leaveOut(dropped.Path, dropped.Name, why)
}

// parseSkill reads a skill or a command. A skill's front matter may give it another name.
func (s *Setup) parseSkill(kind, name, path string) (*Skill, error) {
	content, err := paths.ReadText(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	header, body, err := splitFrontMatter(text.LF(content))
	if err != nil {
		return nil, err
	}
	body = strings.TrimSpace(body)
	if body == "" {
		return nil, errors.New("it holds no instructions")
	}

	declaredName := header.text("name")
	if kind == kindSkill && regexp.MustCompile(skillNamePattern).MatchString(declaredName) {
		name = declaredName
	}
	for _, key := range []string{"model", "effort", "context", "agent", "hooks", "disallowed-tools"} {
		if _, given := header[key]; given {
			s.noteSkipped(kind, "the key "+key, path, "it has no effect in bamboo")
		}
	}

	return &Skill{
		Name:        strings.Join(strings.Fields(name), "-"),
		Description: skillDescription(header, body),
		Path:        path,
		Body:        body,
		Hint:        header.text("argument-hint"),
		Arguments:   header.list("arguments"),
		Allow:       s.skillRules(header, path),
		ForModel:    kind == kindSkill && !strings.EqualFold(header.text("disable-model-invocation"), "true"),
		ForUser:     !strings.EqualFold(header.text("user-invocable"), "false"),
	}, nil
}

// skillDescription falls back on the first paragraph of the body.
func skillDescription(header frontMatter, body string) string {
	description := header.text("description")
	if description == "" {
		description, _, _ = strings.Cut(strings.TrimLeft(body, "# "), "\n\n")
	}
	description = strings.TrimSpace(description + " " + header.text("when_to_use"))
	return text.Clip(text.OneLine(description), maxDescription)
}

// skillRules translates allowed-tools. A rule that has no counterpart in bamboo grants nothing.
func (s *Setup) skillRules(header frontMatter, path string) []string {
	folders := strings.NewReplacer("${CLAUDE_SKILL_DIR}", filepath.Dir(path), "${CLAUDE_PROJECT_DIR}", s.Workspace)

	var allowed []string
	for _, written := range header.list("allowed-tools") {
		rules, _ := translateRule(folders.Replace(written), s.Workspace, granting)
		allowed = append(allowed, rules...)
	}
	return allowed
}
