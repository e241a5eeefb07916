package repl

import (
	"fmt"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// These bound what is shown of a session that is resumed.
const (
	maxRetoldTurns = 20
	maxRetoldSteps = 30 // of each turn
)

// retell shows what was said in a saved session, and takes up its cost.
func (c *conversation) retell(session string) {
	story, err := journal.ReadTurns(journal.Path(session), journal.Everything)
	if err != nil {
		c.warn("not all of this session can be shown: " + err.Error())
	}

	spent, _, _ := journal.ReadSpend(session) // It fails only where the reading above has.
	c.update(func() { c.state.spent = spent })

	leftOut := max(len(story.Turns)-maxRetoldTurns, 0)
	if leftOut > 0 {
		c.tell(ui.Dim, "… "+text.Count(leftOut, "earlier turn")+"; /export writes them all")
	}
	for _, turn := range story.Turns[leftOut:] {
		c.retellTurn(turn)
	}
	c.tell(ui.Dim, fmt.Sprintf("\nresumed session %.8s · %s · %s",
		session, text.Count(len(story.Turns), "turn"), ui.Cost(spent.CostUSD())))
}

func (c *conversation) retellTurn(turn *journal.Turn) {
	firstShown := len(turn.Entries) - maxRetoldSteps
	for i, entry := range turn.Entries {
		switch {
		case entry.Message == nil:
			c.tell(ui.Dim, "the conversation was compacted here")
		case entry.Message.Kind == llm.KindRequest:
			c.screen.say(renderEntered(c.out, typedIn(entry.Message))...)
		case entry.Message.Role == llm.Assistant && i >= firstShown:
			c.retellReply(entry)
		}
		if i == 0 && firstShown > 1 {
			c.tell(ui.Dim, "… "+text.Count(firstShown-1, "step"))
		}
	}

	switch {
	case turn.End == nil:
		c.tell(ui.Dim, "this turn did not end")
	case turn.End.Status != event.StatusOK:
		c.tell(ui.Dim, fmt.Sprintf("this turn ended: %s (%s)", turn.End.Status, turn.End.StopReason))
	}
	if turn.Undone {
		c.tell(ui.Dim, "its changes to files were undone")
	}
}

// retellReply gives the screen the events that it got when the reply was new.
func (c *conversation) retellReply(entry *journal.Entry) {
	c.screen.event(event.Event{Body: event.TextDelta{Text: entry.Message.Text()}})
	c.screen.event(event.Event{Body: event.Message{Role: llm.Assistant}})

	for _, call := range entry.Message.Calls {
		ended := event.ToolCall{ID: call.ID, Name: call.Name, Input: call.Input, DurationMS: ui.UnknownDuration}
		if result := entry.ResultOf(call.ID); result != nil {
			ended.Output = result.Text
			ended.IsError = result.IsError
			c.screen.event(event.Event{Body: event.ToolEnd{ToolCall: ended}})
		}
	}
}

// requestOf returns the words that began a turn.
func requestOf(turn *journal.Turn) string {
	for _, entry := range turn.Entries {
		if entry.Message != nil && entry.Message.Kind == llm.KindRequest {
			return typedIn(entry.Message)
		}
	}
	return ""
}

// typedIn returns a request without what was attached to it.
func typedIn(request *llm.Message) string {
	if len(request.Parts) == 0 {
		return ""
	}
	return request.Parts[0].Text
}
