package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"sync"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// session is one conversation with an editor.
type session struct {
	server *server
	id     protocol.SessionId
	busy   sync.Mutex // one turn at a time
	agent  *agent.Agent
}

func (s *session) run(prompt context.Context, request *llm.Message) *event.Result {
	s.busy.Lock()
	defer s.busy.Unlock()
	ctx, interrupt := context.WithCancelCause(s.server.ctx)
	defer interrupt(nil)
	defer context.AfterFunc(prompt, func() { interrupt(event.ErrInterrupted) })()
	ctx, cancel := s.agent.WithTimeout(ctx)
	defer cancel()
	return s.agent.Run(ctx, request)
}

func (s *session) close() {
	s.busy.Lock()
	defer s.busy.Unlock()
	s.agent.Close()
}

// update is not tied to the prompt, since the editor must hear how a cancelled call ended.
func (s *session) update(u protocol.SessionUpdate) {
	_ = s.server.conn().SessionUpdate(s.server.ctx, protocol.SessionNotification{SessionId: s.id, Update: u}) // a lost connection ends the run anyway
}

func (s *session) observe(e event.Event) {
	if e.Aside() {
		return
	}
	switch body := e.Body.(type) {
	case event.TextDelta:
		s.update(protocol.UpdateAgentMessageText(body.Text))
	case event.ThinkingDelta:
		s.update(protocol.UpdateAgentThoughtText(body.Text))
	case event.ToolStart:
		s.update(started(body.ID, body.Name, body.Input))
	case event.ToolEnd:
		s.update(ended(body.ID, body.Output, body.IsError, body.Change))
	case event.Retry:
		s.update(protocol.UpdateAgentThoughtText("\n\nRetrying: " + body.Reason + "\n\n"))
	case event.Warning:
		s.server.warn(body.Message)
	}
}

var kinds = map[string]protocol.ToolKind{
	"file_read": protocol.ToolKindRead, "file_write": protocol.ToolKindEdit, "file_edit": protocol.ToolKindEdit,
	"file_search": protocol.ToolKindSearch, "shell": protocol.ToolKindExecute, "code_exec": protocol.ToolKindExecute,
	"http_request": protocol.ToolKindFetch,
}

func started(id, name string, input json.RawMessage) protocol.SessionUpdate {
	return protocol.StartToolCall(protocol.ToolCallId(id), text.Clip(strings.TrimSpace(name+" "+ui.Subject(input)), 200),
		protocol.WithStartKind(cmp.Or(kinds[name], protocol.ToolKindOther)),
		protocol.WithStartStatus(protocol.ToolCallStatusInProgress), protocol.WithStartRawInput(input))
}

func ended(id, output string, failed bool, change *event.FileChange) protocol.SessionUpdate {
	status, content := protocol.ToolCallStatusCompleted, protocol.ToolContent(protocol.TextBlock(ui.Fenced(output)))
	if failed {
		status = protocol.ToolCallStatusFailed
	} else if change != nil {
		content = protocol.ToolDiffContent(change.Path, change.After, change.Before)
	}
	return protocol.UpdateToolCall(protocol.ToolCallId(id), protocol.WithUpdateStatus(status), protocol.WithUpdateContent([]protocol.ToolCallContent{content}))
}

func (s *session) approve(ctx context.Context, r event.PermissionRequest) gate.Approval {
	options := []protocol.PermissionOption{{OptionId: "once", Kind: protocol.PermissionOptionKindAllowOnce, Name: "Allow"}}
	if len(r.Always) > 0 {
		options = append(options, protocol.PermissionOption{OptionId: "always", Kind: protocol.PermissionOptionKindAllowAlways, Name: "Always allow " + strings.Join(r.Always, ", ")})
	}
	options = append(options, protocol.PermissionOption{OptionId: "no", Kind: protocol.PermissionOptionKindRejectOnce, Name: "Reject"})
	shown := []protocol.ToolCallContent{protocol.ToolContent(protocol.TextBlock(r.Reason + "\n" + ui.Fenced(cmp.Or(r.Preview, string(r.Input)))))}
	update := protocol.UpdateToolCall(protocol.ToolCallId(r.ID), protocol.WithUpdateContent(shown)).ToolCallUpdate
	answer, err := s.server.conn().RequestPermission(ctx, protocol.RequestPermissionRequest{
		SessionId: s.id, Options: options, ToolCall: protocol.ToolCallUpdate{ToolCallId: update.ToolCallId, Content: update.Content},
	})
	if err != nil || answer.Outcome.Selected == nil {
		return gate.Approval{Unanswered: true}
	}
	choice := answer.Outcome.Selected.OptionId
	return gate.Approval{Allow: choice == "once" || choice == "always", Always: choice == "always"}
}

// retell sends a loaded session's whole history as updates.
func (s *session) retell() error {
	story, err := journal.ReadTurns(journal.Path(string(s.id)), journal.Everything)
	if err != nil {
		return err
	}
	for _, turn := range story.Turns {
		for _, entry := range turn.Entries {
			s.retellEntry(entry)
		}
	}
	return nil
}

func (s *session) retellEntry(entry *journal.Entry) {
	message := entry.Message
	switch {
	case message == nil:
	case message.Kind == llm.KindRequest:
		s.update(protocol.UpdateUserMessageText(message.Text()))
	case message.Role == llm.Assistant:
		if message.Text() != "" {
			s.update(protocol.UpdateAgentMessageText(message.Text()))
		}
		for _, call := range message.Calls {
			s.update(started(call.ID, call.Name, call.Input))
		}
		for _, result := range entry.Results {
			s.update(ended(result.CallID, result.Text, result.IsError, nil))
		}
	}
}
