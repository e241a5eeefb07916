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
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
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

// Server answers each valid request with a turn.
type Server struct {
	*httptest.Server
	// Window, if not zero, is the context window that the server lists and enforces, at four bytes a token.
	Window atomic.Int64
	// Lenient lets a request through that is not as bamboo must write it, for tests in which a proxy writes it.
	Lenient atomic.Bool
	// Connections counts the connections that clients have opened.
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

var (
	// cloudPrefix matches what clouds have in place of /v1/.
	cloudPrefix = regexp.MustCompile(`^/(anthropic/v1|openai/v1|v1/projects/.+/locations/[^/]+(/endpoints/openapi)?)/`)
	vertexModel = regexp.MustCompile(`/publishers/anthropic/models/[^/]+:streamRawPredict$`)
)

func (s *Server) serve(w http.ResponseWriter, req *http.Request) {
	path := cloudPrefix.ReplaceAllString(req.URL.Path, "/v1/")
	if vertexModel.MatchString(path) {
		path = "/v1/messages"
	}
	switch path {
	case "/v1/models":
		fmt.Fprintf(w, `{"data":[{"id":"scripted","max_model_len":%d}]}`, s.Window.Load())
	case "/v1/messages":
		s.serveTurn(w, req, Messages)
	case "/v1/responses":
		s.serveTurn(w, req, Responses)
	case "/v1/chat/completions":
		s.serveTurn(w, req, Chat)
	default:
		_, _ = io.Copy(io.Discard, req.Body) // so that a client with a large body gets to read the answer
		http.NotFound(w, req)
	}
}

func (s *Server) serveTurn(w http.ResponseWriter, req *http.Request, protocol Protocol) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		http.NotFound(w, req)
		return
	}
	request := &Request{Protocol: protocol, Header: req.Header, Path: req.URL.Path, Query: req.URL.RawQuery, Body: body}
	turn := s.answer(request)

	w.Header().Set("Content-Type", "text/event-stream")
	for name, value := range turn.Headers {
		w.Header().Set(name, value)
	}
	switch {
	case turn.Status != 0:
		w.WriteHeader(turn.Status)
		fmt.Fprint(w, cmp.Or(turn.Body, errorBody("scripted failure")))
	case turn.Body != "":
		fmt.Fprint(w, turn.Body)
	case turn.Pace > 0:
		for event := range strings.SplitAfterSeq(request.stream(turn), "\n\n") {
			fmt.Fprint(w, event)
			_ = http.NewResponseController(w).Flush()
			time.Sleep(turn.Pace)
		}
	default:
		fmt.Fprint(w, request.stream(turn))
	}

	if turn.Stall {
		_ = http.NewResponseController(w).Flush()
		<-req.Context().Done()
	}
}

// answer checks a request, and returns the script's turn for it or a refusal.
func (s *Server) answer(r *Request) Turn {
	problems := r.read()

	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	r.Number = s.requests

	if len(problems) > 0 && !s.Lenient.Load() {
		return s.recordViolation(r, strings.Join(problems, "; "))
	}
	if window := int(s.Window.Load()); window > 0 && r.Tokens() > window {
		return badRequest("prompt is too long") // no violation, since a client learns the limit this way
	}
	turn, err := s.script(r)
	if err != nil {
		return s.recordViolation(r, err.Error())
	}
	return turn
}

// recordViolation notes why a request is refused, and returns the refusal. The caller holds s.mu.
func (s *Server) recordViolation(r *Request, problem string) Turn {
	s.violations = append(s.violations, fmt.Sprintf("request %d: %s", r.Number, problem))
	return badRequest(problem)
}

func badRequest(message string) Turn {
	return Turn{Status: http.StatusBadRequest, Body: errorBody(message)}
}

func errorBody(message string) string {
	return `{"type":"error","error":{"message":` + quote(message) + `}}`
}

// quote returns s as a JSON string.
func quote(s string) string {
	data, _ := json.Marshal(s) // a string always encodes
	return string(data)
}
