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

	endpoint := &Endpoint{Idle: time.Minute, Transport: server.Client().Transport}
	echo := func() (string, error) {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, strings.NewReader("hello"))
		if err != nil {
			t.Fatal(err)
		}
		res, err := endpoint.Do(req)
		if err != nil {
			return "", err
		}
		defer res.Body.Close()
		body, err := io.ReadAll(res.Body)
		return string(body), err
	}

	// The second echo fails on the kept connection, and succeeds on a new one.
	for range 2 {
		if got, err := echo(); got != "hello" {
			t.Fatalf("got %q, %v", got, err)
		}
	}

	// From now on every request fails. One on a kept connection is repeated, and one on a new one is not.
	for _, wantTotal := range []int32{5, 6} {
		if _, err := echo(); err == nil {
			t.Error("a request that was never answered succeeded")
		}
		if total := requests.Load(); total != wantTotal {
			t.Errorf("the server has had %d requests, want %d", total, wantTotal)
		}
	}
}
