package toolbox

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/mcp"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// whenToGiveUp follows any profile's prompt, so that no prompt names a tool which its agent lacks.
const whenToGiveUp = "Any answer in words is reported as success. " +
	"If the task cannot be done, after you have tried what could work, call give_up instead."

// Offer settles the tools of a conversation that starts afresh, and returns them as the model is to see them.
func (b *Toolbox) Offer(model *llm.Model) []llm.ToolSpec {
	b.settlePatch(b.suitsPatch(model.Name))
	if b.crowdedByServers(model.ContextWindow) {
		b.FoldServers()
	}
	return b.Gate.Tools.Specs()
}

// Rejoin fits the tools to a conversation that goes on. The model is offered what it always was, and can
// use that less what this toolbox lacks.
func (b *Toolbox) Rejoin(offered []llm.ToolSpec) {
	wasOffered := func(name string) bool {
		return slices.ContainsFunc(offered, func(spec llm.ToolSpec) bool { return spec.Name == name })
	}
	// The conversation's prompt has the opening instructions already, so this only marks them as given.
	b.instructions.ForSystemPrompt()
	b.settlePatch(wasOffered(tools.ApplyPatch))
	if wasOffered(mcp.CallToolName) {
		b.FoldServers()
	}
	b.Gate.Tools = b.Gate.Tools.Where(func(tool tools.Tool) bool { return tool.Unlisted || wasOffered(tool.Name) })
}

// SystemPrompt is the profile's prompt, where the tools work, what servers say of theirs, and the project's rules.
func (b *Toolbox) SystemPrompt() string {
	sections := []string{b.Config.Profile.SystemPrompt}
	if b.offersGiveUp() {
		sections = append(sections, whenToGiveUp)
	}
	if len(b.Gate.Tools) > 0 {
		sections = append(sections, describeWorkspace(b.Config.Workspace)+"\n"+b.Surroundings())
	}
	sections = append(sections, b.servers.advice...)
	if !b.options.ForJudge {
		sections = append(sections, b.instructions.ForSystemPrompt()...)
	}
	sections = append(sections, b.Config.Profile.AppendSystemPrompt)

	var paragraphs []string
	for _, section := range sections {
		if trimmed := strings.TrimSpace(section); trimmed != "" {
			paragraphs = append(paragraphs, trimmed)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

func describeWorkspace(workspace string) string {
	kind := "not a git repository"
	if _, inRepository := paths.RepoRoot(workspace); inRepository {
		kind = "a git repository"
	}
	return fmt.Sprintf("Workspace: %s (%s); give paths relative to it. System: %s. Date: %s.",
		workspace, kind, runtime.GOOS, time.Now().Format(time.DateOnly))
}
