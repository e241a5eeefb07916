package agent

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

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
	sections = slices.Concat(sections, a.advice, a.instructions.Opening())
	var prompt []string
	for _, section := range append(sections, a.Profile.AppendSystemPrompt) {
		if section = strings.TrimSpace(section); section != "" {
			prompt = append(prompt, section)
		}
	}
	return strings.Join(prompt, "\n\n")
}
