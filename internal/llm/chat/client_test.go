package chat

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// pickyServer refuses every request that has one of its fields. It answers nothing until inFlight
// requests have arrived, so all of those were sent before the client could learn anything.
type pickyServer struct {
	refused  []string
	inFlight int32

	requests   atomic.Int32
	allArrived chan struct{}
}

// connect starts the server and returns a client of it.
func (s *pickyServer) connect(t *testing.T, dialect Dialect) *Client {
	s.allArrived = make(chan struct{})
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)

	endpoint := &llm.Endpoint{BaseURL: server.URL, Idle: time.Minute, Transport: server.Client().Transport}
	return New(endpoint, "origin", "model", dialect)
}

func (s *pickyServer) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, _ := io.ReadAll(req.Body)
	if s.requests.Add(1) == s.inFlight {
		close(s.allArrived)
	}
	select {
	case <-s.allArrived:
	case <-req.Context().Done():
		return
	}

	for _, field := range s.refused {
		if strings.Contains(string(body), `"`+field+`":`) {
			http.Error(w, "unknown field "+field, http.StatusBadRequest)
			return
		}
	}
	fmt.Fprint(w, modeltest.Stream(modeltest.Chat, modeltest.Turn{Text: "ok"}))
}

func greet(t *testing.T, client *Client) error {
	req := &llm.Request{Messages: []*llm.Message{llm.Say(llm.User, "hi")}, MaxTokens: 100}
	_, err := client.Stream(t.Context(), req, func(llm.Delta) {})
	return err
}

func TestEveryRequestInFlightAdapts(t *testing.T) {
	tests := []struct {
		dialect Dialect
		refused []string
	}{
		{refused: []string{"stream_options"}},
		{refused: []string{"max_tokens"}},
		{refused: []string{"max_tokens", "stream_options"}},
		{refused: []string{"stream_options", "max_completion_tokens"}, dialect: OpenAI},
	}
	for _, test := range tests {
		t.Run(strings.Join(test.refused, " and "), func(t *testing.T) {
			server := &pickyServer{refused: test.refused, inFlight: 4}
			client := server.connect(t, test.dialect)

			var group sync.WaitGroup
			for i := range server.inFlight {
				group.Go(func() {
					if err := greet(t, client); err != nil {
						t.Errorf("request %d failed: %v", i, err)
					}
				})
			}
			group.Wait()

			before := server.requests.Load()
			if err := greet(t, client); err != nil {
				t.Fatal(err)
			}
			if attempts := server.requests.Load() - before; attempts != 1 {
				t.Errorf("a later request took %d attempts, so the client did not remember", attempts)
			}
		})
	}
}

func TestARefusalOfTheAdaptedRequestIsFinal(t *testing.T) {
	server := &pickyServer{refused: []string{"max_tokens", "max_completion_tokens"}, inFlight: 1}

	err := greet(t, server.connect(t, ""))
	if err == nil || !strings.Contains(err.Error(), "unknown field max_completion_tokens") {
		t.Errorf("the error is %v, want the second refusal", err)
	}
	if attempts := server.requests.Load(); attempts != 2 {
		t.Errorf("the request was sent %d times, want 2", attempts)
	}
}
