package gate

import (
	"bytes"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	maskNote = "[" + secret.Mask + " stands for a secret that is hidden from you. " +
		"The real value is there, and programs get it. Do not write the mask anywhere.]"

	maskRefusal = "not run: it holds " + secret.Mask + ", which stands for a secret that is hidden from you, " +
		"and would be written in place of the real value; change only what is around it, or copy the file with cp. " +
		"If you do mean those very characters, send the same call again"
)

// hider masks secrets in a text.
type hider func(string) string

// maskAdvice is what a model has been told about the mask.
type maskAdvice struct {
	explained atomic.Bool
	// questioned holds the arguments of the calls that were turned back once for holding it.
	questioned sync.Map
}

// findSecretsBefore learns the secrets that a call could print, and then remove before they were found.
func (g *Gate) findSecretsBefore(action *tools.Action) {
	g.Finder.Search()
	if action.Command != nil {
		g.Finder.ReadNamedIn(action.Command.Dir.Real, action.Command.Line)
	}
	for _, part := range action.PerFile() {
		if namesSecretFile(part) {
			g.Finder.Read(part.Path.Named)
			g.Finder.Read(part.Path.Real)
		}
	}
}

// findSecretsAfter learns the secrets that have appeared, if the result could show any.
func (g *Gate) findSecretsAfter(action *tools.Action, result tools.Result) {
	if result.Text == "" && result.Diff == "" && len(result.After) == 0 {
		return
	}
	g.Finder.Refresh()
	if action.Command != nil {
		g.Finder.ReadQuotedIn(action.Command.Dir.Real, result.Text)
	} else if len(action.Paths()) == 0 && len(g.Policy.Workspaces) > 0 { // It may have read a job's output.
		g.Finder.ReadQuotedIn(g.Policy.Workspaces[0], result.Text)
	}
}

func namesSecretFile(action *tools.Action) bool {
	return secret.IsSecretFile(action.Path.Named) || secret.IsSecretFile(action.Path.Real)
}

// mayShowSecrets reports whether a call that has been permitted reads a secret file by the user's own word: an
// answer, a hook or an allow rule. A mode is no such word.
func (g *Gate) mayShowSecrets(pending *pendingCall) bool {
	action := pending.action
	if action.Writes || action.Command != nil || !namesSecretFile(action) {
		return false
	}
	if pending.ruling.Decision == event.Approved {
		return true
	}
	// A rule that only a sub-agent has is not enough, so each ceiling must agree.
	for held := g.Policy; held != nil; held = held.Ceiling {
		judgement := held.Judge(pending.call.Name, action)
		liftedByHook := judgement.Verdict == policy.Ask
		if !liftedByHook && judgement.Source == "" {
			return false
		}
	}
	return true
}

func (g *Gate) hiderFor(pending *pendingCall) hider {
	if pending.showsSecrets {
		return g.Secrets.HideDeclared
	}
	return g.Secrets.Hide
}

// hideInPreview leaves what the model wrote itself. It could otherwise hide a command from the person who is asked,
// by first putting it in a .env file.
func (g *Gate) hideInPreview(call llm.Call, preview string) string {
	var written strings.Builder
	text.MapJSON(call.Input, func(argument string) string {
		written.WriteString(argument + "\n")
		return argument
	})
	return g.Secrets.HideUnlessIn(preview, written.String())
}

// explainMask adds a note to the first result in which a found secret is masked.
func (g *Gate) explainMask(output string) string {
	if !g.Secrets.HasMaskedFound() || !strings.Contains(output, secret.Mask) || g.masks.explained.Swap(true) {
		return output
	}
	return strings.TrimSuffix(output, "\n") + "\n" + maskNote
}

// questionMask turns back, once, a call that may write the mask where the model has seen it in place of a value.
func (g *Gate) questionMask(pending *pendingCall) error {
	input := pending.call.Input
	if !bytes.Contains(input, []byte(secret.Mask)) || g.Policy.Harmless(pending.action) {
		return nil
	}
	// A conversation that has been resumed may have seen the mask in an earlier run.
	mayHaveSeenMask := g.Secrets.HasMaskedFound() || g.Resumed
	isReopened := pending.earlier.ID != "" // It came past here before it was left open.
	if !mayHaveSeenMask || isReopened {
		return nil
	}
	if _, repeated := g.masks.questioned.LoadOrStore(string(input), true); repeated {
		return nil
	}
	return errors.New(maskRefusal)
}
