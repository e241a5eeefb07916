// Package acp offers the agent to editors over the Agent Client Protocol.
package acp

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
)

// Configure loads the configuration of an agent in a folder, with a last change to its profile.
type Configure func(cwd string, adjust func(*profile.Profile)) (*config.Config, error)

// server is the agent's side of one connection.
type server struct {
	unsupported
	version   string
	configure Configure
	warn      func(string)
	ctx       context.Context // ends with the connection
	conn      func() *protocol.AgentSideConnection

	mu       sync.Mutex
	sessions map[protocol.SessionId]*session
}

// Serve speaks the protocol until the editor hangs up or ctx ends. Warnings go to warn.
func Serve(ctx context.Context, in io.Reader, out io.Writer, version string, configure Configure, warn func(string)) error {
	connection, hangUp := context.WithCancelCause(ctx)
	made := make(chan *protocol.AgentSideConnection, 1) // a request can arrive before the constructor returns
	s := &server{
		version: version, configure: configure, warn: warn, ctx: connection, sessions: map[protocol.SessionId]*session{},
		conn: sync.OnceValue(func() *protocol.AgentSideConnection { return <-made }),
	}
	made <- protocol.NewAgentSideConnection(s, out, in)
	select {
	case <-s.conn().Done():
	case <-ctx.Done():
	}
	hangUp(event.ErrInterrupted)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, open := range s.sessions {
		open.close()
	}
	return context.Cause(ctx)
}

func (s *server) Initialize(context.Context, protocol.InitializeRequest) (protocol.InitializeResponse, error) {
	return protocol.InitializeResponse{
		ProtocolVersion: protocol.ProtocolVersionNumber,
		AgentInfo:       &protocol.Implementation{Name: "bamboo", Version: s.version},
		AuthMethods:     []protocol.AuthMethod{},
		AgentCapabilities: protocol.AgentCapabilities{
			McpCapabilities: protocol.McpCapabilities{Http: true, Sse: true},
			LoadSession:     true, PromptCapabilities: protocol.PromptCapabilities{Image: true, EmbeddedContext: true},
		},
	}, nil
}

func (s *server) NewSession(ctx context.Context, r protocol.NewSessionRequest) (protocol.NewSessionResponse, error) {
	opened, err := s.open(ctx, r.Cwd, "", r.McpServers)
	if err != nil {
		return protocol.NewSessionResponse{}, failure(err)
	}
	return protocol.NewSessionResponse{SessionId: opened.id}, nil
}

func (s *server) LoadSession(ctx context.Context, r protocol.LoadSessionRequest) (protocol.LoadSessionResponse, error) {
	id, err := journal.Find(string(r.SessionId))
	if err != nil || id != string(r.SessionId) {
		return protocol.LoadSessionResponse{}, failure(event.UsageError{Err: fmt.Errorf("there is no session %q", r.SessionId)})
	}
	if earlier, err := s.find(r.SessionId); err == nil && filepath.IsAbs(r.Cwd) {
		s.mu.Lock()
		delete(s.sessions, r.SessionId)
		s.mu.Unlock()
		earlier.close()
	}
	opened, err := s.open(ctx, r.Cwd, id, r.McpServers)
	if err == nil {
		err = opened.retell()
	}
	return protocol.LoadSessionResponse{}, failure(err)
}

func (s *server) open(ctx context.Context, cwd, resume string, servers []protocol.McpServer) (*session, error) {
	if !filepath.IsAbs(cwd) {
		return nil, event.UsageError{Err: errors.New("cwd must be an absolute path")}
	}
	opened := &session{server: s}
	c, err := s.configure(cwd, func(p *profile.Profile) { addServers(p, servers) })
	if err != nil {
		return nil, err
	}
	opened.agent, err = agent.New(ctx, c, agent.Options{
		Events:        opened.observe,
		Approver:      opened.approve,
		SlashCommands: true,
		OmitCalls:     true,
		Resume:        resume,
	})
	if err != nil {
		return nil, err
	}
	opened.id = protocol.SessionId(opened.agent.ID())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sessions[opened.id] = opened
	return opened, nil
}

func (s *server) find(id protocol.SessionId) (*session, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.sessions[id]; found != nil {
		return found, nil
	}
	return nil, event.UsageError{Err: fmt.Errorf("session %q is not open; use session/new or session/load", id)}
}

func (s *server) Prompt(ctx context.Context, r protocol.PromptRequest) (protocol.PromptResponse, error) {
	open, err := s.find(r.SessionId)
	if err != nil {
		return protocol.PromptResponse{}, failure(err)
	}
	request, err := message(r.Prompt)
	if err != nil {
		return protocol.PromptResponse{}, failure(event.UsageError{Err: err})
	}
	result := open.run(ctx, request)
	switch result.Status {
	case event.StatusOK:
		return protocol.PromptResponse{StopReason: protocol.StopReasonEndTurn}, nil
	case event.StatusInterrupted:
		return protocol.PromptResponse{StopReason: protocol.StopReasonCancelled}, nil
	case event.StatusError:
		return protocol.PromptResponse{}, failure(errors.New(result.Message))
	default: // the protocol has fewer reasons than bamboo, so the editor is also told in words
		open.update(protocol.UpdateAgentMessageText("\n\n" + result.Message))
		return protocol.PromptResponse{StopReason: stopReason(result)}, nil
	}
}

func stopReason(r *event.Result) protocol.StopReason {
	switch {
	case r.StopReason == event.ReasonRefusal:
		return protocol.StopReasonRefusal
	case r.StopReason == event.ReasonTokens || r.StopReason == event.ReasonCost:
		return protocol.StopReasonMaxTokens
	case r.Status == event.StatusLimit:
		return protocol.StopReasonMaxTurnRequests
	}
	return protocol.StopReasonEndTurn
}

// Cancel has nothing to do: the library cancels the context of the session's prompt.
func (*server) Cancel(context.Context, protocol.CancelNotification) error { return nil }

func message(blocks []protocol.ContentBlock) (*llm.Message, error) {
	m := &llm.Message{Role: llm.User, Kind: llm.KindRequest}
	for _, b := range blocks {
		switch {
		case b.Text != nil:
			m.AddText(text.Valid(b.Text.Text))
		case b.ResourceLink != nil:
			m.AddText(fmt.Sprintf("[%s](%s)", b.ResourceLink.Name, b.ResourceLink.Uri))
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			r := b.Resource.Resource.TextResourceContents
			m.Parts = append(m.Parts, compose.File(r.Uri, text.Valid(r.Text)))
		case b.Image != nil:
			data, err := base64.StdEncoding.DecodeString(b.Image.Data)
			if err != nil {
				return nil, fmt.Errorf("an image is not base64: %w", err)
			}
			image, err := llm.NewImage(data)
			if err != nil {
				return nil, err
			}
			m.Parts = append(m.Parts, llm.Part{Image: image})
		default:
			return nil, errors.New("a prompt may hold text, links, text resources and images")
		}
	}
	if len(m.Parts) == 0 {
		return nil, errors.New("the prompt is empty")
	}
	return m, nil
}

// failure puts an error's words where editors show them. It passes nil through.
func failure(err error) error {
	const invalidParams, internalError = -32602, -32603
	if err == nil {
		return nil
	} else if _, ok := errors.AsType[event.UsageError](err); ok {
		return protocol.NewRequestError(invalidParams, err.Error(), nil)
	}
	return protocol.NewRequestError(internalError, err.Error(), nil)
}
