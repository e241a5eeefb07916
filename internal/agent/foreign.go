package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/foreign"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// addForeignRules adds the rules that were written for another agent. One that does not parse is that
// agent's business, so it is a warning and not an error.
func (b *Toolbox) addForeignRules(p *policy.Policy) {
	parse := func(written []profile.Located, warn bool) (rules []policy.Rule) {
		for _, w := range b.mirrored(written) {
			if rule, err := policy.ParseRule(w.Text, w.Source, b.Workspace, b.toolNames()); err == nil {
				rule.Foreign = true
				rules = append(rules, rule)
			} else if warn {
				b.warn(err.Error() + "; it is left out")
			}
		}
		return rules
	}
	p.Deny, p.Ask = append(p.Deny, parse(b.Setup.Deny, true)...), append(p.Ask, parse(b.Setup.Ask, true)...)
	if p.Mode != policy.ReadOnly { // what was allowed for other work must not widen a review
		p.Allow = append(p.Allow, parse(b.Setup.Allow, false)...)
	}
	p.Workspaces = append(p.Workspaces, b.Setup.AddDirs...)
	p.Scripts = append(p.Scripts, b.real(foreign.Runnable(b.Workspace))...)
}

// parseQuietly returns those of the rules that parse.
func (b *Toolbox) parseQuietly(written []string, source string) (rules []policy.Rule) {
	for _, w := range written {
		if rule, err := policy.ParseRule(w, source, b.Workspace, b.toolNames()); err == nil {
			rules = append(rules, rule)
		}
	}
	return rules
}

func (b *Toolbox) addForeignHook(h foreign.Hook) error {
	hook, err := hooks.NewClaude(h.Event, h.Matcher)
	if err != nil {
		return fmt.Errorf("%s: %w", h.Source, err)
	}
	hook.Line, hook.Dir, hook.Timeout, hook.Async = h.Line, h.Project, h.Timeout, h.Async
	hook.Env = b.environ(map[string]profile.Expanded{"CLAUDE_PROJECT_DIR": profile.Expanded(h.Project)})
	hook.Transcript, hook.Resumed = journal.Path(b.id), b.Resume != ""
	b.pin(&hook.Command)
	if len(h.If) > 0 {
		condition := &policy.Policy{Mode: policy.Full, Sandbox: policy.Off, Workspaces: []string{b.Workspace}, Deny: b.parseQuietly(h.If, h.Source)}
		hook.Applies = func(call llm.Call) bool {
			action, err := b.gate.Validate(call)
			return err != nil || condition.Judge(call.Name, action).Verdict != policy.Allow
		}
	}
	for _, entry := range hook.Entries(text.Clip(text.OneLine(h.Line), 60)) {
		if err := b.gate.Hooks.Add(entry); err != nil {
			return err
		}
	}
	return nil
}

// askHooksFirst lets hooks answer a question, or announce it, before a person gets it.
func (b *Toolbox) askHooksFirst(ctx context.Context, r event.PermissionRequest) loop.Approval {
	out := b.gate.Hooks.Fire(ctx, hooks.Input{Event: hooks.Asking, ToolName: r.Name, ToolUseID: r.ID, ToolInput: r.Input, Attended: b.Approver != nil})
	switch {
	case out.Blocked():
		return loop.Approval{Reason: out.Reason}
	case out.Decision == hooks.Allow && len(r.Always) > 0: // which a question that only a person can answer has none of
		return loop.Approval{Allow: true}
	case b.Approver == nil:
		return loop.Approval{Unanswered: true}
	}
	return b.Approver(ctx, r)
}

func (b *Toolbox) mayRead(path string) bool {
	return b.gate.Policy.MayList("file_read", tools.Path{Named: path, Real: paths.Real("", path)})
}

// Notes lists what was found of the user's set-up, and what was left out.
func (b *Toolbox) Notes() []foreign.Note {
	notes := slices.Concat(b.Setup.Notes, b.Setup.Unread())
	(&foreign.Instructions{Options: b.instructions.Options, MayRead: b.mayRead, Note: func(n foreign.Note) { notes = append(notes, n) }}).Opening()
	return notes
}
