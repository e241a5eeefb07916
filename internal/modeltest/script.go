package modeltest

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

// Turn is one scripted answer.
type Turn struct {
	Text     string `yaml:"text"`
	Thinking string `yaml:"thinking"`
	Calls    []Call `yaml:"calls"`
	// AsText, if set, has the calls written in that form after Text, as by a server that does not parse them.
	AsText TextForm `yaml:"as_text"`
	// Stop is empty, "max_tokens", "refusal", or a reason in the protocol's own words.
	Stop string `yaml:"stop"`
	// Input and Output are the tokens reported. Input includes Cached, and by default fits the request.
	Input  int `yaml:"input"`
	Output int `yaml:"output"`
	Cached int `yaml:"cached"`

	// Body, if set, is sent as it is in place of a reply. Status, if set, makes the answer an error,
	// which has a default body.
	Body    string            `yaml:"body"`
	Status  int               `yaml:"status"`
	Headers map[string]string `yaml:"headers"`
	// Cut ends the stream before its terminal event. Stall falls silent there, and keeps it open.
	Cut   bool `yaml:"cut"`
	Stall bool `yaml:"stall"`
	// Pace, if set, is the pause after each event of the stream.
	Pace time.Duration `yaml:"pace"`
}

// reachesEnd reports whether the turn's stream has its terminal event.
func (t Turn) reachesEnd() bool {
	return !t.Cut && !t.Stall
}

// Call is a scripted tool call. Args is sent as it is, valid JSON or not.
type Call struct {
	ID   string `yaml:"id"`
	Name string `yaml:"name"`
	Args string `yaml:"args"`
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

	// A key that was wrong stays wrong when it comes again in another header, and that takes no turn.
	if last := len(s.requests) - 1; last >= 0 && last < len(s.Turns) {
		inOtherHeader := r.Header.Get("X-Api-Key") != s.requests[last].Header.Get("X-Api-Key")
		isRepeat := inOtherHeader && bytes.Equal(r.Body, s.requests[last].Body)
		if isRepeat && s.Turns[last].Status == http.StatusUnauthorized {
			return s.Turns[last], nil
		}
	}
	s.requests = append(s.requests, r)
	if len(s.requests) > len(s.Turns) {
		return Turn{}, fmt.Errorf("the script has only %d turns", len(s.Turns))
	}
	return s.Turns[len(s.requests)-1], nil
}

// Add appends turns to a script that is being served.
func (s *Script) Add(turns ...Turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Turns = append(s.Turns, turns...)
}

// Requests returns the valid requests so far.
func (s *Script) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}
