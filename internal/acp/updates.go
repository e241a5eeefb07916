package acp

import (
	"encoding/json"
	"strings"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// maxTitle is the length to which the title of a call is cut.
const maxTitle = 200

// update tells the editor of something in the session. It uses the context of the connection and not of the
// prompt, since the editor must hear how a cancelled call ended.
func (s *session) update(update protocol.SessionUpdate) {
	notification := protocol.SessionNotification{SessionId: s.id, Update: update}
	_ = s.server.editor.SessionUpdate(s.server.ctx, notification) // A lost connection ends the run anyway.
}

// observe is an [event.Sink] that sends events as updates.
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
		s.update(callStarted(body.ID, body.Name, body.Input))
	case event.ToolEnd:
		s.update(callEnded(body.ID, body.Output, body.IsError, changesOf(body)))
	case event.Retry:
		s.update(protocol.UpdateAgentThoughtText("\n\nRetrying: " + body.Reason + "\n\n"))
	case event.Warning:
		s.server.warn(body.Message)
	}
}

// sendHistory sends the whole history of a loaded session as updates.
func (s *session) sendHistory() error {
	history, err := journal.ReadTurns(journal.Path(string(s.id)), journal.Everything)
	if err != nil {
		return err
	}
	for _, turn := range history.Turns {
		for _, entry := range turn.Entries {
			s.sendEntry(entry)
		}
	}
	return nil
}

func (s *session) sendEntry(entry *journal.Entry) {
	message := entry.Message
	if message == nil {
		return
	}
	switch {
	case message.Kind == llm.KindRequest:
		s.update(protocol.UpdateUserMessageText(message.Text()))
	case message.Role == llm.Assistant:
		if message.Text() != "" {
			s.update(protocol.UpdateAgentMessageText(message.Text()))
		}
		for _, call := range message.Calls {
			s.update(callStarted(call.ID, call.Name, call.Input))
		}
		for _, result := range entry.Results {
			s.update(callEnded(result.CallID, result.Text, result.IsError, nil))
		}
	}
}

func callStarted(id, name string, input json.RawMessage) protocol.SessionUpdate {
	title := strings.TrimSpace(name + " " + ui.Subject(input))
	return protocol.StartToolCall(
		protocol.ToolCallId(id),
		text.Clip(title, maxTitle),
		protocol.WithStartKind(toolKind(name)),
		protocol.WithStartStatus(protocol.ToolCallStatusInProgress),
		protocol.WithStartRawInput(input),
	)
}

func changesOf(end event.ToolEnd) []event.FileChange {
	if end.Change == nil {
		return nil
	}
	return append([]event.FileChange{*end.Change}, end.OtherChanges...)
}

// callEnded shows a call's output, or the diffs of the files that it has changed.
func callEnded(id, output string, failed bool, changes []event.FileChange) protocol.SessionUpdate {
	status := protocol.ToolCallStatusCompleted
	if failed {
		status = protocol.ToolCallStatusFailed
	}
	var content []protocol.ToolCallContent
	for _, change := range changes {
		content = append(content, protocol.ToolDiffContent(change.Path, change.After, change.Before))
	}
	if len(content) == 0 || failed {
		content = []protocol.ToolCallContent{protocol.ToolContent(protocol.TextBlock(ui.Fenced(output)))}
	}
	return protocol.UpdateToolCall(
		protocol.ToolCallId(id),
		protocol.WithUpdateStatus(status),
		protocol.WithUpdateContent(content),
	)
}

func toolKind(name string) protocol.ToolKind {
	switch name {
	case "file_read":
		return protocol.ToolKindRead
	case "file_write", "file_edit", "apply_patch":
		return protocol.ToolKindEdit
	case "file_search":
		return protocol.ToolKindSearch
	case "shell", "code_exec":
		return protocol.ToolKindExecute
	case "http_request":
		return protocol.ToolKindFetch
	}
	return protocol.ToolKindOther
}
