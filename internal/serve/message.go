package serve

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

const (
	// maxMessage is what a message may be before it is escaped. That can make it five times as long, and Slack cuts
	// a text at 40,000 characters.
	maxMessage = 7500
	// maxShownCall bounds each call that a message asks about.
	maxShownCall = 1000
)

// message is what a receiver gets: the run, with a `text` for people in place of the answer. Slack shows that, and
// ignores the fields that it does not know.
type message struct {
	*schedule.Run
	Text   string `json:"text"`
	Answer string `json:"answer"`
	// To preview a link, Slack would fetch an address that the model has chosen.
	UnfurlLinks bool `json:"unfurl_links"`
	UnfurlMedia bool `json:"unfurl_media"`
}

func messageAbout(run *schedule.Run) json.RawMessage {
	// Slack reads what is between angle brackets as a link, or as a mention such as <!channel>.
	escaper := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	words := text.Abridge(text.Printable(describe(run)), maxMessage)
	return llm.JSON(message{Run: run, Text: escaper.Replace(words), Answer: run.Text})
}

func describe(run *schedule.Run) string {
	heading := fmt.Sprintf("%s: %s", run.Job, run.Status)
	if run.CostUSD != nil && *run.CostUSD > 0 {
		heading += ", " + ui.Cost(run.CostUSD)
	}
	lines := []string{heading + " (run " + run.ID + ")"}

	if run.Message != "" && len(run.Approvals) == 0 && run.Message != run.Text {
		lines = append(lines, run.Message)
	}
	for _, asked := range run.Approvals {
		lines = append(lines, describeQuestion(asked))
	}
	if run.Text != "" {
		lines = append(lines, run.Text)
	}
	return strings.Join(lines, "\n")
}

// describeQuestion never shows a part of a call as if it were the whole.
func describeQuestion(asked event.Approval) string {
	call := text.EscapeControls(string(llm.JSON(asked.Input)))
	if call == "null" || len(call) > maxShownCall {
		call = fmt.Sprintf("is too long to show here; read it with `bamboo approvals show %s`", asked.ID)
	}
	return fmt.Sprintf("Waits for approval (%s): %s %s\nAnswer with `bamboo approvals allow %[4]s` or `deny`, "+
		"or POST /approvals/%[4]s", text.OneLine(asked.Reason), asked.Name, call, asked.ID)
}
