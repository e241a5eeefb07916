// Package acp offers the agent to editors over the Agent Client Protocol.
package acp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/slash"
)

// These are error codes of JSON-RPC.
const (
	codeInvalidParams = -32602
	codeInternalError = -32603
)

// Configure loads the configuration of an agent in a folder, with a last change to its profile.
type Configure func(cwd string, adjust func(*profile.Profile)) (*config.Config, error)

// server is the agent's side of one connection.
type server struct {
	unsupported
	version   string
	configure Configure
	warn      func(string)
	// ctx ends with the connection.
	ctx context.Context

	editor *protocol.AgentSideConnection

	mu       sync.Mutex
	sessions map[protocol.SessionId]*session
}

// Serve speaks the protocol until the editor hangs up or ctx ends. Warnings go to warn.
func Serve(
	ctx context.Context, in io.Reader, out io.Writer, version string, configure Configure, warn func(string),
) error {
	connectionCtx, hangUp := context.WithCancelCause(ctx)
	s := &server{
		version:   version,
		configure: configure,
		warn:      warn,
		ctx:       connectionCtx,
		sessions:  map[protocol.SessionId]*session{},
	}
	connected := make(chan struct{})
	writer := announcingWriter{out: out, server: s}
	reader := heldReader{until: connected, source: in}
	s.editor = protocol.NewAgentSideConnection(s, writer, reader)
	close(connected)

	select {
	case <-s.editor.Done():
	case <-ctx.Done():
	}
	hangUp(event.ErrInterrupted)
	s.closeSessions()
	return context.Cause(ctx)
}

// heldReader gives nothing until a channel is closed. The library starts to read before its constructor has
// returned, and would otherwise handle a request on a connection that is half built.
type heldReader struct {
	until  <-chan struct{}
	source io.Reader
}

func (r heldReader) Read(p []byte) (int, error) {
	<-r.until
	return r.source.Read(p)
}

func (s *server) Initialize(context.Context, protocol.InitializeRequest) (protocol.InitializeResponse, error) {
	return protocol.InitializeResponse{
		ProtocolVersion: protocol.ProtocolVersionNumber,
		AgentInfo:       &protocol.Implementation{Name: "bamboo", Version: s.version},
		AuthMethods:     []protocol.AuthMethod{},
		AgentCapabilities: protocol.AgentCapabilities{
			LoadSession:         true,
			SessionCapabilities: protocol.SessionCapabilities{Close: &protocol.SessionCloseCapabilities{}},
			McpCapabilities:     protocol.McpCapabilities{Http: true, Sse: true},
			PromptCapabilities:  protocol.PromptCapabilities{Image: true, EmbeddedContext: true},
		},
	}, nil
}

func (s *server) NewSession(
	ctx context.Context, request protocol.NewSessionRequest,
) (protocol.NewSessionResponse, error) {
	opened, err := s.openSession(ctx, request.Cwd, "", request.McpServers)
	if err != nil {
		return protocol.NewSessionResponse{}, requestError(err)
	}
	return protocol.NewSessionResponse{SessionId: opened.id}, nil
}

func (s *server) LoadSession(
	ctx context.Context, request protocol.LoadSessionRequest,
) (protocol.LoadSessionResponse, error) {
	if err := s.loadSession(ctx, request); err != nil {
		return protocol.LoadSessionResponse{}, requestError(err)
	}
	return protocol.LoadSessionResponse{}, nil
}

func (s *server) loadSession(ctx context.Context, request protocol.LoadSessionRequest) error {
	// The command line accepts part of an id, but an editor must give all of it.
	id, err := journal.Find(string(request.SessionId))
	if err != nil || id != string(request.SessionId) {
		return event.UsageError{Err: fmt.Errorf("there is no session %q", request.SessionId)}
	}

	// A session that is open must give up its journal, but not for a request that will be refused.
	if filepath.IsAbs(request.Cwd) {
		s.closeSession(request.SessionId)
	}
	opened, err := s.openSession(ctx, request.Cwd, id, request.McpServers)
	if err != nil {
		return err
	}
	if err := opened.sendHistory(); err != nil {
		return err
	}
	if commands, hasAny := opened.commandsUpdate(); hasAny {
		opened.update(commands)
	}
	return nil
}

// CloseSession stops the session's turn, and releases its journal, servers and jobs. It can be loaded again.
func (s *server) CloseSession(
	_ context.Context, request protocol.CloseSessionRequest,
) (protocol.CloseSessionResponse, error) {
	open, err := s.findSession(request.SessionId)
	if err != nil {
		return protocol.CloseSessionResponse{}, requestError(err)
	}
	open.interrupt(event.ErrInterrupted)
	s.closeSession(request.SessionId)
	return protocol.CloseSessionResponse{}, nil
}

func (s *server) Prompt(ctx context.Context, request protocol.PromptRequest) (protocol.PromptResponse, error) {
	open, err := s.findSession(request.SessionId)
	if err != nil {
		return protocol.PromptResponse{}, requestError(err)
	}
	message, err := promptMessage(request.Prompt)
	if err != nil {
		return protocol.PromptResponse{}, requestError(event.UsageError{Err: err})
	}

	result := open.runTurn(ctx, message, request.Meta)
	switch result.Status {
	case event.StatusOK:
		return protocol.PromptResponse{StopReason: protocol.StopReasonEndTurn}, nil
	case event.StatusInterrupted:
		return protocol.PromptResponse{StopReason: protocol.StopReasonCancelled}, nil
	case event.StatusError:
		return protocol.PromptResponse{}, requestError(errors.New(result.Message))
	}

	// The protocol has fewer reasons than bamboo, so the editor is also told in words.
	open.update(protocol.UpdateAgentMessageText("\n\n" + result.Message))
	return protocol.PromptResponse{StopReason: nearestStopReason(result)}, nil
}

// Cancel has nothing to do: the library cancels the context of the session's prompt.
func (*server) Cancel(context.Context, protocol.CancelNotification) error { return nil }

// openSession continues the saved session with the id in resume, or starts a new one if that is empty.
func (s *server) openSession(ctx context.Context, cwd, resume string, servers []protocol.McpServer) (*session, error) {
	if !filepath.IsAbs(cwd) {
		return nil, event.UsageError{Err: errors.New("cwd must be an absolute path")}
	}
	loaded, err := s.configure(cwd, func(p *profile.Profile) { addServers(p, servers) })
	if err != nil {
		return nil, err
	}

	opened := &session{server: s}
	opened.agent, err = agent.New(ctx, loaded, agent.Options{
		Events:         opened.observe,
		Approver:       opened.approve,
		Conversational: true,
		SlashCommands:  true,
		OmitCalls:      true,
		Resume:         resume,
	})
	if err != nil {
		return nil, err
	}
	opened.id = protocol.SessionId(opened.agent.ID())
	opened.ctx, opened.interrupt = context.WithCancelCause(s.ctx)
	opened.commands = slash.List(opened.agent.Toolbox())

	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[opened.id] = opened
	return opened, nil
}

func (s *server) findSession(id protocol.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	open, ok := s.sessions[id]
	if !ok {
		return nil, event.UsageError{Err: fmt.Errorf("session %q is not open; use session/new or session/load", id)}
	}
	return open, nil
}

// closeSession closes the session, if it is open, once its turn has ended.
func (s *server) closeSession(id protocol.SessionId) {
	s.mu.Lock()
	open, ok := s.sessions[id]
	delete(s.sessions, id)
	s.mu.Unlock()

	if ok {
		open.close()
	}
}

func (s *server) closeSessions() {
	s.mu.Lock()
	all := slices.Collect(maps.Values(s.sessions))
	s.mu.Unlock()

	for _, open := range all {
		open.close()
	}
}

// nearestStopReason is the protocol's reason for a turn that was blocked or reached a limit.
func nearestStopReason(result *event.Result) protocol.StopReason {
	switch result.StopReason {
	case event.ReasonRefusal:
		return protocol.StopReasonRefusal
	case event.ReasonTokens, event.ReasonCost:
		return protocol.StopReasonMaxTokens
	}
	if result.Status == event.StatusLimit {
		return protocol.StopReasonMaxTurnRequests
	}
	return protocol.StopReasonEndTurn
}

// requestError puts an error's words in the field that editors show.
func requestError(err error) error {
	code := codeInternalError
	if _, misused := errors.AsType[event.UsageError](err); misused {
		code = codeInvalidParams
	}
	return protocol.NewRequestError(code, err.Error(), nil)
}
