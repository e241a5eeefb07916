package foreign

import (
	"cmp"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const maxDescription = 1024

// Skill is a SKILL.md, or a Markdown slash command, which is a skill that only the user can call.
type Skill struct {
	Name, Description string
	Path              string
	Body              string
	// Hint says what arguments it takes, and Arguments names them.
	Hint      string
	Arguments []string
	// Allow are the rules that hold for a turn which the user starts with it.
	Allow             []string
	ForModel, ForUser bool
}

func skillFiles(dir string) []string {
	return markdownIn(filepath.Join(dir, "skills"), func(name string) bool { return name == "SKILL.md" }, true)
}

func commandFiles(dir string) []string {
	return markdownIn(filepath.Join(dir, "commands"), anyName, false)
}

// Skill returns the skill or command of that name, or nil.
func (s *Setup) Skill(name string) *Skill {
	if i := slices.IndexFunc(s.Skills, func(k *Skill) bool { return k.Name == name }); i >= 0 {
		return s.Skills[i]
	}
	return nil
}

func (s *Setup) readSkills(dir string, trusted bool) {
	for _, path := range commandFiles(dir) {
		name := paths.Show(filepath.Join(dir, "commands"), strings.TrimSuffix(path, filepath.Ext(path)))
		s.readSkill("command", strings.ReplaceAll(name, "/", ":"), path, trusted)
	}
	for _, path := range skillFiles(dir) {
		s.readSkill("skill", filepath.Base(filepath.Dir(path)), path, trusted)
	}
}

func (s *Setup) readSkill(kind, name, path string, trusted bool) {
	if !trusted {
		s.skip(kind, name, path, notTrusted)
		return
	}
	k, err := s.parseSkill(kind, name, path)
	if err != nil {
		s.warn(kind, name, path, err)
		return
	}
	if hidden := s.Skill(k.Name); hidden != nil {
		s.Skills = slices.DeleteFunc(s.Skills, func(other *Skill) bool { return other == hidden })
		s.Notes[slices.IndexFunc(s.Notes, func(n Note) bool { return n.Path == hidden.Path && n.What == k.Name })].LeftOut = path + " has the same name"
	}
	s.Skills = append(s.Skills, k)
	s.found(kind, k.Name, path)
}

func (s *Setup) parseSkill(kind, name, path string) (*Skill, error) {
	content, err := paths.ReadText(path, maxFile)
	if err != nil {
		return nil, err
	}
	h, body, err := splitHeader(text.LF(content))
	if err != nil {
		return nil, err
	}
	if body = strings.TrimSpace(body); body == "" {
		return nil, errors.New("it holds no instructions")
	}
	if own := h.text("name"); kind == "skill" && regexp.MustCompile(`^[\w:.-]{1,64}$`).MatchString(own) {
		name = own
	}
	opening, _, _ := strings.Cut(strings.TrimLeft(body, "# "), "\n\n")
	k := &Skill{
		Name: strings.Join(strings.Fields(name), "-"), Path: path, Body: body, Hint: h.text("argument-hint"), Arguments: h.list("arguments"),
		Description: text.Clip(text.OneLine(strings.TrimSpace(cmp.Or(h.text("description"), opening)+" "+h.text("when_to_use"))), maxDescription),
		ForModel:    kind == "skill" && !strings.EqualFold(h.text("disable-model-invocation"), "true"),
		ForUser:     !strings.EqualFold(h.text("user-invocable"), "false"),
	}
	for _, rule := range h.list("allowed-tools") {
		rule = strings.NewReplacer("${CLAUDE_SKILL_DIR}", filepath.Dir(path), "${CLAUDE_PROJECT_DIR}", s.Workspace).Replace(rule)
		rules, _ := translateRule(rule, s.Workspace, false) // what has no counterpart grants nothing
		k.Allow = append(k.Allow, rules...)
	}
	for _, key := range []string{"model", "effort", "context", "agent", "hooks", "disallowed-tools"} {
		if _, given := h[key]; given {
			s.skip(kind, "the key "+key, path, "it has no effect in bamboo")
		}
	}
	return k, nil
}
