package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// maxRules is the most that one AGENTS.md adds to the prompt.
const maxRules = 64_000

// systemPrompt is the profile's prompt, where the agent is, and the project's rules.
func (a *Agent) systemPrompt() string {
	sections := []string{a.Profile.SystemPrompt}
	if len(a.gate.Tools) > 0 {
		kind := "not a git repository"
		if _, ok := paths.RepoRoot(a.Workspace); ok {
			kind = "a git repository"
		}
		sections = append(sections, fmt.Sprintf("Workspace: %s (%s); give paths relative to it. System: %s. Date: %s.",
			a.Workspace, kind, runtime.GOOS, time.Now().Format(time.DateOnly)))
	}
	for _, path := range a.RuleFiles() {
		if rules, err := readRules(path); err != nil {
			a.emit(event.Warning{Message: "left out of the prompt: " + err.Error()})
		} else if strings.TrimSpace(rules) != "" {
			if len(rules) > maxRules {
				a.emit(event.Warning{Message: fmt.Sprintf("only the first %s of %s is used; shorten it", text.Size(maxRules), path)})
				rules = text.Head(rules, maxRules) + "\n[cut; read the file for the rest]"
			}
			sections = append(sections, fmt.Sprintf("Follow these instructions from %s:\n%s", paths.Show(a.Workspace, path), rules))
		}
	}
	var prompt []string
	for _, section := range append(sections, a.Profile.AppendSystemPrompt) {
		if section = strings.TrimSpace(section); section != "" {
			prompt = append(prompt, section)
		}
	}
	return strings.Join(prompt, "\n\n")
}

// RuleFiles lists the instruction files that apply, the most general first: the user's own, then
// one for each folder from the root of the repository down to the workspace.
func (c *Config) RuleFiles() []string {
	dirs := []string{paths.Config()}
	if !c.NoProjectConfig {
		root, _ := paths.RepoRoot(c.Workspace)
		dirs = append(dirs, paths.Descend(root, c.Workspace)...)
	}
	var files, targets []string
	for _, dir := range dirs {
		for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
			path := filepath.Join(dir, name)
			if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
				continue
			}
			if target := paths.Real(dir, name); !slices.Contains(targets, target) {
				files, targets = append(files, path), append(targets, target)
			}
			break
		}
	}
	return files
}

// readRules refuses a link by which a cloned repository could have a private file sent to the model.
func readRules(path string) (string, error) {
	dir := filepath.Dir(path)
	root, _ := paths.RepoRoot(dir)
	target := paths.Real(dir, path)
	if dir != paths.Config() && (!paths.Within(root, target) || !strings.EqualFold(filepath.Ext(target), ".md")) {
		return "", fmt.Errorf("%s links to %s, which is not a Markdown file of this repository", path, target)
	}
	return paths.ReadText(path, MaxInput)
}
