package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

const (
	// oldGap is what compaction leaves for the middle of a text in journals of format 1. People write that too, so it
	// counts only where the conversation has it between the same words, of which gapContext bytes are compared.
	oldGap     = "\n[…]\n"
	gapContext = 20
)

// refuseStandIns turns back a call that repeats a note in place of the content that it stands for.
func (g *Gate) refuseStandIns(pending *pendingCall, action *tools.Action) error {
	if action.Command == nil && !action.Writes {
		return nil
	}
	// The file tools look at lines themselves, since only they know which of them a file has already.
	checksLines := len(action.Paths()) == 0

	for _, argument := range stringsIn(pending.call) {
		note := ""
		switch {
		case text.IsStandIn(argument):
			note = strings.TrimSpace(argument)
		case g.Resumed && repeatsOldGap(pending, argument):
			note = strings.TrimSpace(oldGap)
		case checksLines:
			note = text.NewStandIn("", argument)
		}
		if note != "" {
			return fmt.Errorf("not run: %w", tools.StandInError(note))
		}
	}
	return nil
}

func repeatsOldGap(pending *pendingCall, argument string) bool {
	before, after, hasGap := strings.Cut(argument, oldGap)
	if !hasGap {
		return false
	}
	passage := text.Tail(before, gapContext) + oldGap + text.Head(after, gapContext)
	hasPassage := func(s string) bool { return strings.Contains(s, passage) }

	for _, message := range pending.turn.History {
		for _, call := range message.Calls {
			if call.ID != pending.call.ID && slices.ContainsFunc(stringsIn(call), hasPassage) {
				return true
			}
		}
		for _, result := range message.Results {
			if hasPassage(result.Text) {
				return true
			}
		}
	}
	return false
}

func stringsIn(call llm.Call) []string {
	var all []string
	text.MapJSON(call.Input, func(s string) string {
		all = append(all, s)
		return s
	})
	return all
}
