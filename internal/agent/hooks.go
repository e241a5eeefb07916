package agent

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

func (b *Toolbox) buildHooks() (err error) {
	set := &hooks.Set{Run: hooks.Run{Session: b.id, Cwd: b.Workspace, Agent: b.Name, Mode: b.Profile.Permissions.Mode}, Warn: b.warn}
	if b.gate.Hooks = set; b.caller != nil {
		set.Inherit(b.caller.gate.Hooks)
	}
	if !b.noHooks {
		err = b.addCommandHooks()
	}
	if set.Judges(hooks.Asking) {
		b.gate.Approver = b.askHooksFirst
	}
	for _, entry := range b.Hooks {
		err = cmp.Or(err, set.Add(entry))
	}
	if err != nil || b.caller != nil {
		return err
	}
	if b.Stats {
		b.metrics = cmp.Or(b.metrics, &hooks.Metrics{})
		set.Watch("stats", b.metrics)
	}
	if b.LogFile != "" {
		log, err := os.OpenFile(b.LogFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return fmt.Errorf("cannot write the log file: %w; give a path in a folder that exists", err)
		}
		b.log = log
		set.Watch("log", hooks.NewLog(log, b.hide))
	}
	return nil
}

// addCommandHooks adds the profile's and Claude Code's, less those that have come from a caller.
func (b *Toolbox) addCommandHooks() error {
	if lapsed := b.Setup.Lapsed; len(lapsed) > 0 {
		return fmt.Errorf("the hooks of %s were trusted, and something there has changed since; read it and run `bamboo trust`, or pass --no-hooks to go on unguarded", lapsed[0])
	}
	for _, name := range slices.Sorted(maps.Keys(b.Profile.Hooks)) {
		for _, h := range b.Profile.Hooks[name] {
			if b.caller != nil && slices.ContainsFunc(b.caller.Profile.Hooks[name], func(theirs profile.Hook) bool { return theirs.Command == h.Command }) {
				continue
			} else if err := b.addHook(name, h); err != nil {
				return fmt.Errorf("%s: %w", h.Command.Source, err)
			}
		}
	}
	for _, h := range b.Setup.Hooks {
		if b.caller != nil {
			break
		} else if err := b.addForeignHook(h); err != nil {
			return err
		}
	}
	return nil
}

func (b *Toolbox) addHook(name string, h profile.Hook) error {
	event, err := hooks.ParseEvent(name)
	if err != nil {
		return err
	}
	command := &hooks.Command{Line: h.Command.Text, Dir: cmp.Or(h.Command.Base, b.Workspace), Env: b.environ(h.Env), Timeout: time.Duration(h.Timeout)}
	b.pin(command)
	entry := hooks.Entry{Hook: command, Name: text.Clip(text.OneLine(h.Command.Text), 60), Event: event, Matcher: h.Matcher, FailOpen: h.OnError == "continue"}
	if err := b.gate.Hooks.Add(entry); err != nil {
		return err
	}
	if !entry.MatchesAny(b.toolNames()) { // a guard that can never fire guards nothing
		b.warn(fmt.Sprintf("%s: the matcher %q matches no tool; `bamboo tools list` names them", h.Command.Source, h.Matcher))
	}
	return nil
}

// pin keeps the agent from rewriting a hook's scripts.
func (b *Toolbox) pin(command *hooks.Command) {
	scripts := policy.Scripts(strings.ReplaceAll(command.Line, "$CLAUDE_PROJECT_DIR", "."), command.Dir)
	command.Pin(scripts)
	b.gate.Policy.Scripts = append(b.gate.Policy.Scripts, b.real(scripts)...)
}
