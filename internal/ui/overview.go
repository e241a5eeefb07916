package ui

import (
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// Overview is a session, turn by turn.
type Overview struct {
	journal.Summary
	Turns []*TurnOverview `json:"turns"`
}

// TurnOverview is one request and what came of it.
type TurnOverview struct {
	Request string       `json:"request"`
	Calls   []string     `json:"calls"`
	Answer  string       `json:"answer"`
	Status  event.Status `json:"status"`
	Undone  bool         `json:"undone"`
	Usage   *llm.Usage   `json:"usage"`
	CostUSD *float64     `json:"cost_usd"`
}

// ReadOverview reads a session's journal.
func ReadOverview(id string) (*Overview, error) {
	story, err := journal.ReadTurns(journal.Path(id), journal.Everything)
	if err != nil {
		return nil, err
	}
	summaries := []journal.Summary{journal.Describe(id)}
	journal.AddCosts(summaries)
	overview := &Overview{Summary: summaries[0], Turns: []*TurnOverview{}}
	for _, turn := range story.Turns {
		overview.Turns = append(overview.Turns, newTurnOverview(turn))
	}
	return overview, nil
}

func newTurnOverview(turn *journal.Turn) *TurnOverview {
	overview := &TurnOverview{Calls: []string{}, Status: journal.StatusUnfinished, Undone: turn.Undone}
	for _, entry := range turn.Entries {
		if entry.Message != nil {
			overview.addMessage(entry.Message)
		}
	}
	if turn.End != nil {
		overview.Status = turn.End.Status
	}
	if turn.End != nil || turn.Spent != (journal.Spend{}) {
		overview.Usage = &turn.Spent.Usage
		overview.CostUSD = turn.Spent.CostUSD()
	}
	return overview
}

func (t *TurnOverview) addMessage(message *llm.Message) {
	switch {
	case message.Kind == llm.KindRequest: // the first, or one that joined the turn
		t.Request = strings.TrimSpace(t.Request + "\n" + message.Text())
	case message.Role == llm.Assistant:
		t.Answer = message.Answer()
		for _, call := range message.Calls {
			t.Calls = append(t.Calls, text.Clip(call.Name+" "+Subject(call.Input), 100))
		}
	}
}

// String lays the overview out for a person.
func (o *Overview) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "session %s, started %s in %s\n", o.ID, o.Created.Local().Format(time.DateTime), o.Cwd)
	fmt.Fprintf(&out, "%s on %s, %s\n", o.Agent, o.Model, Cost(o.CostUSD))

	for i, turn := range o.Turns {
		fmt.Fprintf(&out, "\nturn %d: %s\n", i+1, turn.outcome())
		fmt.Fprintf(&out, "> %s\n", strings.ReplaceAll(text.Abridge(turn.Request, 2000), "\n", "\n> "))
		for _, call := range turn.Calls {
			fmt.Fprintf(&out, "  %s\n", call)
		}
		if turn.Answer != "" {
			fmt.Fprintln(&out, turn.Answer)
		}
	}
	return out.String()
}

func (t *TurnOverview) outcome() string {
	parts := []string{string(t.Status)}
	if t.Usage != nil {
		parts = append(parts, Tokens(t.Usage.Total())+" tokens")
	}
	if t.CostUSD != nil {
		parts = append(parts, Cost(t.CostUSD))
	}
	if t.Undone {
		parts = append(parts, "undone")
	}
	return strings.Join(parts, ", ")
}
