// Package modeltest is a scripted model server for tests. It speaks all three protocols and, like
// the real services, refuses a request whose history is not valid. It shares no code with the
// clients that it checks.
package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Protocol is a wire protocol.
type Protocol string

// The protocols.
const (
	Messages  Protocol = "messages"
	Responses Protocol = "responses"
	Chat      Protocol = "chat"
)

// Protocols lists them all.
var Protocols = []Protocol{Messages, Responses, Chat}

// Turn is one scripted answer.
type Turn struct {
	Text     string `yaml:"text"`
	Thinking string `yaml:"thinking"`
	Calls    []Call `yaml:"calls"`
	// Stop is empty, "max_tokens", "refusal", or a reason in the protocol's own words.
	Stop string `yaml:"stop"`
	// Input and Output are the tokens reported. Input includes Cached, and by default fits the request.
	Input  int `yaml:"input"`
	Output int `yaml:"output"`
	Cached int `yaml:"cached"`

	// Body, if set, is sent as it is in place of a reply, as is an error for a Status.
	Body    string            `yaml:"body"`
	Status  int               `yaml:"status"`
	Headers map[string]string `yaml:"headers"`
	// Cut ends the stream before its terminal event, and Stall falls silent there.
	Cut   bool `yaml:"cut"`
	Stall bool `yaml:"stall"`
}

// Call is a scripted tool call. Args is sent as it is, valid JSON or not.
type Call struct {
	ID   string `yaml:"id"`
	Name string `yaml:"name"`
	Args string `yaml:"args"`
}

// Server answers each valid request with a turn.
type Server struct {
	*httptest.Server
	// Window, if not zero, is the context window that the server lists and enforces, at four bytes a token.
	Window atomic.Int64
	// Connections counts those that clients have opened.
	Connections atomic.Int64

	script func(*Request) (Turn, error)

	mu         sync.Mutex
	requests   int
	violations []string
}

// Start serves a script on loopback. The script is called for one request at a time, and an
// error from it counts as a violation.
func Start(script func(*Request) (Turn, error)) *Server {
	s := &Server{script: script}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.Connections.Add(1)
		}
	}
	s.Start()
	return s
}

// Script answers with the turns in order, and keeps the requests.
type Script struct {
	Turns []Turn

	mu       sync.Mutex
	requests []*Request
}

// Next is the script function for [Start].
func (s *Script) Next(r *Request) (Turn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.requests = append(s.requests, r); len(s.requests) > len(s.Turns) {
		return Turn{}, fmt.Errorf("the script has only %d turns", len(s.Turns))
	}
	return s.Turns[len(s.requests)-1], nil
}

// Requests returns the valid requests so far.
func (s *Script) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Violations describes each request that was refused.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// Close drops stalled streams and stops the server.
func (s *Server) Close() {
	s.CloseClientConnections()
	s.Server.Close()
}

func (s *Server) serve(w http.ResponseWriter, req *http.Request) {
	routes := map[string]Protocol{"/v1/messages": Messages, "/v1/responses": Responses, "/v1/chat/completions": Chat}
	protocol, known := routes[req.URL.Path]
	if req.URL.Path == "/v1/models" {
		fmt.Fprintf(w, `{"data":[{"id":"scripted","max_model_len":%d}]}`, s.Window.Load())
		return
	}
	body, err := io.ReadAll(req.Body)
	if !known || err != nil {
		http.NotFound(w, req)
		return
	}
	r := &Request{Protocol: protocol, Header: req.Header, Body: body}
	turn := s.answer(r)
	w.Header().Set("Content-Type", "text/event-stream")
	for name, value := range turn.Headers {
		w.Header().Set(name, value)
	}
	switch {
	case turn.Status != 0:
		w.WriteHeader(turn.Status)
		_, _ = io.WriteString(w, cmp.Or(turn.Body, errorBody("scripted failure")))
	case turn.Body != "":
		_, _ = io.WriteString(w, turn.Body)
	default:
		_, _ = io.WriteString(w, r.stream(turn))
	}
	if turn.Stall {
		_ = http.NewResponseController(w).Flush()
		<-req.Context().Done()
	}
}

func (s *Server) answer(r *Request) Turn {
	problems := r.read()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	r.Number = s.requests
	if window := int(s.Window.Load()); window > 0 && r.Tokens() > window && len(problems) == 0 {
		return Turn{Status: http.StatusBadRequest, Body: errorBody("prompt is too long")}
	}
	if len(problems) == 0 {
		turn, err := s.script(r)
		if err == nil {
			return turn
		}
		problems = []string{err.Error()}
	}
	s.violations = append(s.violations, fmt.Sprintf("request %d: %s", r.Number, strings.Join(problems, "; ")))
	return Turn{Status: http.StatusBadRequest, Body: errorBody(strings.Join(problems, "; "))}
}

func errorBody(message string) string {
	return `{"type":"error","error":{"message":` + quote(message) + `}}`
}

func quote(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}
