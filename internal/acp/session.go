package acp

import (
	"cmp"
	"context"
	"strings"
	"sync"

	protocol "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/slash"
	"github.com/bamboo/bamboo/internal/trace"
	"github.com/bamboo/bamboo/internal/ui"
)

// These are the ids of the answers to a request for permission.
const (
	optionOnce   = "once"
	optionAlways = "always"
	optionReject = "no"
)

// session is one conversation with an editor.
type session struct {
	server   *server
	id       protocol.SessionId
	commands []slash.Command
	// ctx ends when the session is closed, or the connection ends.
	ctx       context.Context
	interrupt context.CancelCauseFunc

	// mu is held for the whole of a turn, so that there is one at a time.
	mu    sync.Mutex
	agent *agent.Agent
}

// runTurn works on a request. The turn is interrupted when promptCtx or the session ends.
func (s *session) runTurn(promptCtx context.Context, request *llm.Message, meta protocol.Meta) *event.Result {
	s.mu.Lock()
	defer s.mu.Unlock()

	if s.ctx.Err() != nil {
		return event.NewResult(event.ErrInterrupted)
	}
	ctx, interrupt := context.WithCancelCause(s.ctx)
	defer interrupt(nil)
	stopWatching := context.AfterFunc(promptCtx, func() { interrupt(event.ErrInterrupted) })
	defer stopWatching()
	ctx, cancel := s.agent.WithTimeout(ctx)
	defer cancel()

	return s.agent.Run(withEditorsSpan(ctx, meta), request)
}

// withEditorsSpan makes the span that a request's _meta names, if it names one, the parent of the work in ctx.
func withEditorsSpan(ctx context.Context, meta protocol.Meta) context.Context {
	traceparent := gjson.ParseBytes(meta["traceparent"]).Str
	tracestate := gjson.ParseBytes(meta["tracestate"]).Str
	return trace.WithRemoteParent(ctx, traceparent, tracestate)
}

func (s *session) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.interrupt(event.ErrInterrupted)
	s.agent.Close()
}

// approve is a [gate.Approver] that asks the editor.
func (s *session) approve(ctx context.Context, request event.PermissionRequest) gate.Approval {
	answer, err := s.server.editor.RequestPermission(ctx, protocol.RequestPermissionRequest{
		SessionId: s.id,
		Options:   permissionOptions(request),
		ToolCall:  callInQuestion(request),
	})
	if err != nil || answer.Outcome.Selected == nil {
		return gate.Approval{Unanswered: true}
	}

	switch answer.Outcome.Selected.OptionId {
	case optionOnce:
		return gate.Approval{Allow: true}
	case optionAlways:
		return gate.Approval{Allow: true, Always: true}
	}
	return gate.Approval{Allow: false}
}

// callInQuestion names the call that a request is about, and shows the reason for asking and a preview.
func callInQuestion(request event.PermissionRequest) protocol.ToolCallUpdate {
	preview := cmp.Or(request.Preview, string(request.Input))
	question := protocol.TextBlock(request.Reason + "\n" + ui.Fenced(preview))
	content := []protocol.ToolCallContent{protocol.ToolContent(question)}
	update := protocol.UpdateToolCall(protocol.ToolCallId(request.ID), protocol.WithUpdateContent(content))
	return protocol.ToolCallUpdate{
		ToolCallId: update.ToolCallUpdate.ToolCallId,
		Content:    update.ToolCallUpdate.Content,
	}
}

func permissionOptions(request event.PermissionRequest) []protocol.PermissionOption {
	once := protocol.PermissionOption{
		OptionId: optionOnce,
		Kind:     protocol.PermissionOptionKindAllowOnce,
		Name:     "Allow",
	}
	reject := protocol.PermissionOption{
		OptionId: optionReject,
		Kind:     protocol.PermissionOptionKindRejectOnce,
		Name:     "Reject",
	}
	if len(request.Always) == 0 {
		return []protocol.PermissionOption{once, reject}
	}

	always := protocol.PermissionOption{
		OptionId: optionAlways,
		Kind:     protocol.PermissionOptionKindAllowAlways,
		Name:     "Always allow " + strings.Join(request.Always, ", "),
	}
	return []protocol.PermissionOption{once, always, reject}
}
