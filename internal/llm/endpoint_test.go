package llm

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestAKeptConnectionThatWasClosedIsNoFailure(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if n := requests.Add(1); n == 2 || n > 3 {
			panic(http.ErrAbortHandler) // closes the connection unanswered
		}
		_, _ = w.Write(body)
	}))
	defer server.Close()
	e := &Endpoint{Idle: time.Minute, Transport: server.Client().Transport}
	echo := func() (string, error) {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, strings.NewReader("hello"))
		res, err := e.Do(req)
		if err != nil {
			return "", err
		}
		defer res.Body.Close()
		body, err := io.ReadAll(res.Body)
		return string(body), err
	}
	for range 2 {
		if got, err := echo(); got != "hello" {
			t.Fatalf("got %q, %v", got, err)
		}
	}
	for _, want := range []int32{5, 6} { // once more on a kept connection, and never on a new one
		if _, err := echo(); err == nil || requests.Load() != want {
			t.Errorf("after %d requests, not %d, the error is %v", requests.Load(), want, err)
		}
	}
}
