package ui

import (
	"bufio"
	"cmp"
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
	o := &Overview{Summary: journal.Describe(id), Turns: []*TurnOverview{}}
	t := &TurnOverview{}
	_, err := journal.Read(journal.Path(id), func(r *journal.Record) error {
		switch m := r.Message; {
		case r.Type == journal.TypeEnd:
			t.Status, t.Usage, t.CostUSD = r.Status, r.Usage, r.CostUSD
		case r.Type == journal.TypeUndo:
			if r.Undone > 0 && r.Undone <= len(o.Turns) {
				o.Turns[r.Undone-1].Undone = true
			}
		case r.Type == journal.TypeTurn:
			t = &TurnOverview{Calls: []string{}, Status: "unfinished"}
			o.Turns = append(o.Turns, t)
		case m.Kind == llm.KindRequest: // the first, or one that joined the turn
			t.Request = strings.TrimSpace(t.Request + "\n" + m.Text())
		case m.Role == llm.Assistant:
			t.Answer = m.Text()
			for _, call := range m.Calls {
				t.Calls = append(t.Calls, text.Clip(call.Name+" "+Subject(call.Input), 100))
			}
		}
		return nil
	}, journal.TypeTurn, journal.TypeMessage, journal.TypeEnd, journal.TypeUndo)
	return o, err
}

func (o *Overview) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "session %s, started %s in %s\n%s on %s\n", o.ID, o.Created.Local().Format(time.DateTime), o.Cwd, o.Agent, o.Model)
	for i, t := range o.Turns {
		fmt.Fprintf(&b, "\nturn %d: %s", i+1, t.Status)
		if t.Usage != nil {
			fmt.Fprintf(&b, ", %s tokens", Tokens(t.Usage.Total()))
		}
		if t.CostUSD != nil {
			fmt.Fprintf(&b, ", $%.4f", *t.CostUSD)
		}
		if t.Undone {
			b.WriteString(", undone")
		}
		fmt.Fprintf(&b, "\n> %s\n", strings.ReplaceAll(text.Abridge(t.Request, 2000), "\n", "\n> "))
		for _, call := range t.Calls {
			fmt.Fprintf(&b, "  %s\n", call)
		}
		if t.Answer != "" {
			fmt.Fprintln(&b, t.Answer)
		}
	}
	return b.String()
}

// Transcript writes a whole session as Markdown, what was compacted included.
func Transcript(out Stream, id string) error {
	w := bufio.NewWriter(out)
	say := func(format string, args ...any) { _, _ = w.WriteString(out.Safe(fmt.Sprintf(format+"\n\n", args...))) } // Flush reports a failure
	names := map[string]string{}
	_, err := journal.Read(journal.Path(id), func(r *journal.Record) error {
		switch m := r.Message; r.Type {
		case journal.TypeSession:
			say("# %s\n\nSession `%s`, %s, in `%s`", r.Title, id, r.Time.Format(time.RFC3339), r.Cwd)
		case journal.TypeMessage:
			speaker := map[bool]string{true: "User", false: "bamboo"}[m.Kind == llm.KindRequest]
			if m.Role == llm.Assistant {
				speaker = "Assistant"
			}
			say("## %s", speaker)
			for _, p := range m.Parts {
				say("%s", cmp.Or(p.Text, "*An image.*"))
			}
			clear(names)
			for _, call := range m.Calls {
				names[call.ID] = call.Name
				say("**Call** `%s`\n\n%s", llm.Name(call.Name), Fenced(cmp.Or(call.Malformed, string(call.Input))))
			}
		case journal.TypeResult:
			say("**%s** of `%s`\n\n%s", map[bool]string{true: "Error", false: "Result"}[r.Result.IsError], llm.Name(names[r.Result.CallID]), Fenced(r.Result.Text))
		case journal.TypeCompact:
			say("*The conversation was compacted here.*")
		case journal.TypeEnd:
			say("*The turn ended: %s (%s).*", r.Status, r.StopReason)
		}
		return nil
	})
	return cmp.Or(err, w.Flush())
}

// Fenced puts text in a code fence that nothing in it can close.
func Fenced(content string) string {
	fence := "```"
	for strings.Contains(content, fence) {
		fence += fence
	}
	return fence + "\n" + strings.TrimSuffix(content, "\n") + "\n" + fence
}
