package agent

import (
	"fmt"
	"slices"

	"github.com/bamboo/bamboo/internal/mcp"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// session is an agent's record on disk.
type session struct {
	journal *journal.Writer  // nil until the first request, and always if nothing is saved
	saved   *journal.Session // as it was resumed, until the first request
	undo    *undoRecorder
	holder  []string // the handoffs by which the present agent came to hold it
}

// openSession takes up the conversation of from, or a saved one, if there is either.
func (a *Agent) openSession(from *Agent) error {
	if from != nil {
		a.session, a.history = from.session, from.history
	} else if a.Resume != "" {
		return a.resume()
	}
	return nil
}

// offerTools fixes the prompt and tools of a new conversation. In one that goes on, the model is offered
// what it always was, and can use that less what this run leaves out.
func (a *Agent) offerTools() {
	offered := func(name string) bool {
		return slices.ContainsFunc(a.history.Tools, func(stored llm.ToolSpec) bool { return stored.Name == name })
	}
	if a.history == nil {
		if a.crowdedByServers(a.Model().ContextWindow) {
			a.foldServers()
		}
		a.history = &loop.History{System: a.systemPrompt(), Tools: a.gate.Tools.Specs()}
		return
	}
	if a.instructions.Opening(); offered(mcp.CallTool) { // the stored prompt has those already
		a.foldServers()
	}
	a.gate.Tools = a.gate.Tools.Where(func(t tools.Tool) bool { return t.Unlisted || offered(t.Name) })
}

func (a *Agent) resume() (err error) {
	if a.journal, a.saved, err = journal.Resume(a.Resume); err != nil {
		return err
	}
	s := a.saved
	a.holder = s.Holder
	for _, warning := range s.Warnings {
		a.warn(warning)
	}
	a.history = &loop.History{System: s.System, Tools: s.Tools, Messages: s.Messages, Measured: s.Tokens, Counted: s.Counted}
	return nil
}

// Unfinished reports whether the agent has resumed a session whose last turn did not end well.
func (a *Agent) Unfinished() bool { return a.saved != nil && !a.saved.Finished }

// SavedID is the session's id if there is a journal to resume, and otherwise empty.
func (a *Agent) SavedID() string {
	if a.journal == nil {
		return ""
	}
	return a.id
}

// beginTurn records a request and adds it to the history, creating the journal if it is the first.
func (a *Agent) beginTurn(request *llm.Message) (err error) {
	h, saved := a.history, a.saved
	a.saved = nil
	turn := journal.Turn{Cwd: a.Workspace, Agent: a.Name, Model: a.loop.Asker.Model().Name, MaxOutput: a.gate.MaxOutput, Resumed: saved != nil}
	var records []journal.Record
	if saved != nil && a.NewPrompt && a.systemPrompt() != h.System {
		h.System = a.systemPrompt()
		for i, m := range h.Messages {
			h.Messages[i] = m.Neutral()
		}
		records = []journal.Record{{Type: journal.TypePrompt, System: h.System, Tools: h.Tools}, {Type: journal.TypeStrip}}
	}
	if saved != nil && saved.Cwd != a.Workspace {
		a.warn(fmt.Sprintf("the session was last in %s, and goes on in %s", saved.Cwd, a.Workspace))
		request.AddText("(The workspace is now " + a.Workspace + ".)")
	}
	records = append(records, journal.Record{Type: journal.TypeTurn, Turn: turn}, journal.Record{Type: journal.TypeMessage, Message: request})
	if a.journal == nil && !a.NoSession {
		header := journal.Header{ID: a.id, Title: text.Clip(text.OneLine(text.Head(request.Text(), 1000)), 100), Origin: a.Origin}
		a.journal, err = journal.Create(header, turn, slices.Insert(records, 0, journal.Record{Type: journal.TypePrompt, System: h.System, Tools: h.Tools})...)
	} else {
		err = a.journal.Append(records...)
	}
	if err != nil {
		return err
	}
	h.Messages, h.Journal, a.gate.Journal = append(h.Messages, request), a.journal, a.journal
	a.undo = &undoRecorder{Agent: a}
	if a.gate.BeforeRun = a.undo.beforeCall; a.caller != nil { // its changes are part of the caller's turn
		a.gate.BeforeRun = a.caller.gate.BeforeRun
	}
	return nil
}
