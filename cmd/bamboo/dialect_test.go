//go:build unix

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// The rows of a batch share one client. The server holds back its refusals until every row's first
// request has arrived, so each row is refused for a field that another may already have dropped.
func TestEveryBatchRowAdaptsToARefusedField(t *testing.T) {
	t.Parallel()
	const rows = 4

	var refusals atomic.Int32
	allArrived := make(chan struct{})
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		if !strings.Contains(string(body), `"stream_options":`) {
			fmt.Fprint(w, modeltest.Stream(modeltest.Chat, modeltest.Turn{Text: "adapted"}))
			return
		}

		if refusals.Add(1) == rows {
			close(allArrived)
		}
		select {
		case <-allArrived:
			http.Error(w, "unknown field stream_options", http.StatusBadRequest)
		case <-req.Context().Done():
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	r := newRig(t)
	r.write("rows.jsonl", strings.Repeat(`{"prompt": "hello"}`+"\n", rows))
	r.expect(0, "batch", "rows.jsonl", "--out", "out.jsonl", "--jobs", fmt.Sprint(rows), "--timeout", "2m",
		"--profile", "chat", "-m", "compat/scripted", "--base-url", server.URL+"/v1")

	results := r.await("out.jsonl")
	if answered := strings.Count(results, `"text":"adapted"`); answered != rows {
		t.Errorf("%d of %d rows were answered:\n%s", answered, rows, results)
	}
	if refusals.Load() != rows {
		t.Errorf("the server refused %d requests, want one for each of %d rows", refusals.Load(), rows)
	}
}
