package toolbox

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/tools"
)

func (b *Toolbox) newInstructions(note func(foreign.Note)) *foreign.Instructions {
	options := b.Config.Foreign.Options
	options.Workspace = b.Config.Workspace
	return &foreign.Instructions{Options: options, MayRead: b.Rights.MayRead, Note: note}
}

// warnIfLeftOut says nothing for a sub-agent, whose caller has said the same.
func (b *Toolbox) warnIfLeftOut(note foreign.Note) {
	if note.LeftOut != "" && b.options.Caller == nil {
		b.warn(note.String())
	}
}

// Notes lists what was found of other agents' files, and what was left out.
func (b *Toolbox) Notes() []foreign.Note {
	notes := slices.Concat(b.Config.Foreign.Notes, b.Config.Foreign.Unread())
	instructions := b.newInstructions(func(note foreign.Note) { notes = append(notes, note) })
	instructions.ForSystemPrompt()
	return notes
}

// fileTools has each tool that opens one file bring along the instructions of the folders that it enters.
func (b *Toolbox) fileTools() tools.Set {
	all := b.files.Tools()
	if b.hasPatch() {
		all = append(all, b.files.PatchTool())
	}
	for i, tool := range all {
		if tool.Name == "file_search" || b.options.ForJudge {
			continue
		}
		all[i].Prepare = func(input json.RawMessage) (*tools.Action, error) {
			action, err := tool.Prepare(input)
			if err != nil {
				return nil, err
			}
			b.bringInstructions(action)
			return action, nil
		}
	}
	return all
}

func (b *Toolbox) bringInstructions(action *tools.Action) {
	run := action.Run
	action.Run = func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		result, err := run(ctx, permit)
		if err != nil {
			return result, err
		}
		for _, path := range action.Paths() {
			result.After = append(result.After, b.instructionsFor(path.Real)...)
		}
		return result, nil
	}
}

// instructionsFor returns the instructions that begin to apply at a file or a folder.
func (b *Toolbox) instructionsFor(path string) []llm.Part {
	if b.options.ForJudge {
		return nil
	}
	var parts []llm.Part
	for _, section := range b.instructions.ForFile(path) {
		b.options.Reminders.add(section)
		parts = append(parts, llm.Part{Text: section})
	}
	return parts
}

// Reminders are the instructions that came in mid-conversation, which a compaction must not take away.
// The zero value is ready for concurrent use.
type Reminders struct {
	mu    sync.Mutex
	texts []string
}

func (r *Reminders) add(instructions string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.texts, instructions) {
		r.texts = append(r.texts, instructions)
	}
}

func (r *Reminders) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.texts)
}

// Remind returns the instructions that the messages no longer hold, as the gate would have let them through.
// The newest come first, as far as they fit in so many tokens.
func (b *Toolbox) Remind(messages []*llm.Message, tokens int) []string {
	var missing []string
	for _, instructions := range slices.Backward(b.options.Reminders.all()) {
		size := llm.EstimateTokens(instructions)
		if size <= tokens && !mentions(messages, instructions) {
			missing = append(missing, b.guards.Hide("file_read", instructions))
			tokens -= size
		}
	}
	return missing
}

func mentions(messages []*llm.Message, content string) bool {
	for _, message := range messages {
		if strings.Contains(message.Text(), content) {
			return true
		}
		for _, result := range message.Results {
			if strings.Contains(result.Text, content) {
				return true
			}
		}
	}
	return false
}
