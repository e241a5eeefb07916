package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

type skillArgs struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments,omitempty"`
}

// skillTool lists the skills by name and description, and gives the rest of one when it is called.
func (b *Toolbox) skillTool() tools.Set {
	var names, catalog []string
	for _, k := range b.Setup.Skills {
		if k.ForModel {
			names, catalog = append(names, k.Name), append(catalog, "\n- "+k.Name+": "+k.Description)
		}
	}
	if len(names) == 0 {
		return nil
	}
	description := "Load a skill's instructions. When a task fits one of these, load it before you start:" + strings.Join(catalog, "")
	return tools.Set{tools.Typed("skill", description, func(a skillArgs) (*tools.Action, error) {
		if !slices.Contains(names, a.Name) {
			return nil, fmt.Errorf("there is no skill %q; %s", a.Name, text.Suggest(a.Name, names))
		}
		k := b.Setup.Skill(a.Name)
		return &tools.Action{Subject: k.Name, Run: func(context.Context, tools.Permit) (tools.Result, error) {
			// The model can run a command itself, and so through the gate.
			body, err := k.Expand(b.use(a.Arguments, func(line string) (string, error) { return "(run `" + line + "` to see this)", nil }))
			if err == nil {
				body = b.standing.add(withFolder(k, body))
			}
			return tools.Result{Text: body}, err
		}}, nil
	})}
}

func (b *Toolbox) use(arguments string, run func(string) (string, error)) foreign.Use {
	return foreign.Use{Arguments: arguments, Workspace: b.Workspace, Session: b.id, Run: run}
}

func withFolder(k *foreign.Skill, body string) string {
	if filepath.Base(k.Path) != "SKILL.md" {
		return body
	}
	return fmt.Sprintf("The skill %s, whose files are in %s:\n\n%s", k.Name, filepath.Dir(k.Path), body)
}

// withInstructions has a file tool bring along the instructions of the folders that it enters.
func (b *Toolbox) withInstructions(t tools.Tool) tools.Tool {
	prepare := t.Prepare
	t.Prepare = func(input json.RawMessage) (*tools.Action, error) {
		action, err := prepare(input)
		if err != nil {
			return nil, err
		}
		run := action.Run
		action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
			result, err := run(ctx, permit)
			if err == nil {
				for _, section := range b.instructions.Near(action.Path.Real) {
					result.After = append(result.After, llm.Part{Text: b.standing.add(section)})
				}
			}
			return result, err
		}
		return action, nil
	}
	return t
}

// standing is the instructions that came in mid-conversation, which a compaction must not take away.
type standing struct {
	mu    sync.Mutex
	texts []string
}

func (s *standing) add(instructions string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.texts, instructions) {
		s.texts = append(s.texts, instructions)
	}
	return instructions
}

// missingFrom returns, newest first and as far as there is room, those that the messages no longer hold.
func (s *standing) missingFrom(messages []*llm.Message, tokens int) (missing []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, instructions := range slices.Backward(s.texts) {
		held := slices.ContainsFunc(messages, func(m *llm.Message) bool {
			return strings.Contains(m.Text(), instructions) || slices.ContainsFunc(m.Results, func(r llm.Result) bool { return strings.Contains(r.Text, instructions) })
		})
		if size := llm.EstimateTokens(instructions); !held && size <= tokens {
			missing, tokens = append(missing, instructions), tokens-size
		}
	}
	return missing
}

// restore gives again, as the gate would have let it through, what a compaction has taken away.
func (b *Toolbox) restore(messages []*llm.Message, tokens int) (missing []string) {
	for _, instructions := range b.standing.missingFrom(messages, tokens) {
		missing = append(missing, b.hide("file_read", instructions))
	}
	return missing
}
