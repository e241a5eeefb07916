// Package guards builds an agent's hooks and guardrails: those of its profile, of other agents' files and of
// a Go program, and all those of the agent that it works for.
package guards

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/rights"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
)

// Options is what guards need besides the configuration.
type Options struct {
	Rights  *rights.Rights
	Secrets *secret.Set
	// ToolNames are those that a guard may name. Tools returns the ones on offer, once there are any.
	ToolNames []string
	Tools     func() tools.Set
	Warn      func(string)

	// Session is the conversation's id, and Resumed is true if it was under way before these guards.
	Session string
	Resumed bool

	// Caller is set for a sub-agent, which is bound by all of the caller's guards.
	Caller *Guards
	// Hooks and Guardrails are written in Go. They come after the profile's.
	Hooks      []hooks.Entry
	Guardrails tools.Guardrails
	// Metrics, if set, watches every event.
	Metrics *hooks.Metrics
}

// Guards is the hooks and guardrails of one agent. Close it when done.
type Guards struct {
	Hooks      *hooks.Set
	Guardrails tools.Guardrails
	// Scripts are the files that the hooks run, which the agent must not rewrite.
	Scripts []string

	config  *config.Config
	options Options
	log     io.Closer
	// commands are the hooks whose scripts are pinned.
	commands []*hooks.Command
}

// New builds the guards. It runs none of them.
func New(c *config.Config, options Options) (*Guards, error) {
	g := &Guards{config: c, options: options}
	if err := g.addGuardrails(); err != nil {
		return nil, err
	}
	if err := g.addHooks(); err != nil {
		return nil, err
	}
	return g, nil
}

// CheckGuardrails reports a fault in a profile's guardrails, for a caller that cannot go on to [New].
func CheckGuardrails(c *config.Config, toolNames []string) error {
	trial := &Guards{config: c, options: Options{ToolNames: toolNames}}
	return trial.addGuardrails()
}

// Close closes the log file.
func (g *Guards) Close() {
	if g.log != nil {
		_ = g.log.Close() // Each line has been written already.
	}
}

// Hide masks secrets, and whatever a guardrail of the tool's would not let in or out.
func (g *Guards) Hide(tool, content string) string {
	for _, stage := range []tools.Stage{tools.OnInput, tools.OnOutput} {
		content, _ = g.Guardrails.Check(tool, stage, content) // Blocked text comes back empty.
	}
	return g.options.Secrets.Hide(content)
}

func (g *Guards) addGuardrails() error {
	for _, written := range g.config.Profile.Guardrails {
		guardrail, err := g.compileGuardrail(written)
		if err != nil {
			return fmt.Errorf("%s: guardrail: %w", written.Match.Source, err)
		}
		g.Guardrails = append(g.Guardrails, guardrail)
	}
	for _, guardrail := range g.options.Guardrails {
		g.Guardrails = append(g.Guardrails, underEveryName(guardrail))
	}
	if caller := g.options.Caller; caller != nil {
		g.Guardrails = append(g.Guardrails, caller.Guardrails...)
	}
	return nil
}

func (g *Guards) compileGuardrail(written profile.Guardrail) (tools.Guardrail, error) {
	pattern, err := regexp.Compile(written.Match.Text)
	if err != nil {
		return nil, err
	}
	if pattern.MatchString("") {
		return nil, errors.New("it matches empty text, and so everything; use + rather than *")
	}
	globs := slices.Clone(written.Tools)
	if len(globs) == 0 {
		globs = []string{"*"}
	}
	if err := tools.CheckGlobs(globs, g.options.ToolNames); err != nil {
		return nil, err
	}

	on := cmp.Or(tools.Stage(written.On), tools.OnOutput)
	guardrail := tools.Redact(globs, on, pattern)
	if written.Action == "block" {
		guardrail = tools.Block(globs, on, pattern, written.Match.Source)
	}
	// A guardrail may know a tool by the full name that had to be shortened for the model.
	return func(tool string, stage tools.Stage, content string) (string, error) {
		for _, other := range tools.GuardedAs(tool) {
			if tools.MatchesAny(globs, other) {
				return guardrail(other, stage, content)
			}
		}
		if !tools.MatchesAny(globs, tool) {
			tool = g.options.Tools().Alias(tool)
		}
		return guardrail(tool, stage, content)
	}, nil
}

// underEveryName also asks a guardrail written in Go about the tools whose guards bind a call's own.
func underEveryName(guardrail tools.Guardrail) tools.Guardrail {
	return func(tool string, stage tools.Stage, content string) (string, error) {
		content, err := guardrail(tool, stage, content)
		for _, other := range tools.GuardedAs(tool) {
			if err == nil {
				content, err = guardrail(other, stage, content)
			}
		}
		return content, err
	}
}
