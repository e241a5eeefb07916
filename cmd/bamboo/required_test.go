//go:build unix

package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// serviceToken stands for the secret part of an address.
const serviceToken = "t0ken-of-the-service"

// service is a server that counts what reaches it. It answers /status/N with that status, breaks off its answer to
// /break, and drops the connection of /drop.
type service struct {
	*httptest.Server
	connections atomic.Int64
	requests    atomic.Int64
}

func newService(t *testing.T) *service {
	s := &service{}
	s.Server = httptest.NewUnstartedServer(s)
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	t.Cleanup(s.Close)
	return s
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	if code, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/status/")); err == nil {
		w.WriteHeader(code)
	}
	switch r.URL.Path {
	case "/break":
		w.Header().Set("Content-Length", "100")
	case "/drop":
		panic(http.ErrAbortHandler)
	}
	fmt.Fprint(w, "some words")
}

// requireEndpoint gives later commands a profile whose endpoint, hook, is the service.
func (r *rig) requireEndpoint(s *service) {
	const profile = `tools: {http_request: {endpoints: {hook: {url: "%s?key=%s", methods: [POST], required: true}}}}`
	r.write("profile.yaml", fmt.Sprintf(profile, s.URL, serviceToken))
	r.env = append(r.env, "BAMBOO_PROFILE=profile.yaml")
}

func callEndpoint(path string) modeltest.Turn {
	call := modeltest.Call{Name: "http_request", Args: fmt.Sprintf(`{"endpoint": "hook", "path": %q}`, path)}
	return modeltest.Turn{Calls: []modeltest.Call{call}}
}

func TestARequiredEndpointIsTriedWithNoRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "done"})
	s := newService(t)
	s.Start()
	r.requireEndpoint(s)
	run := r.serveMCP()

	includes(t, run("Report.").Get("structuredContent.status").Str, "ok")
	includes(t, r.expect(0, "doctor"), "hook: takes a connection")
	if requests := s.requests.Load(); requests != 0 {
		t.Errorf("the endpoint got %d requests", requests)
	}

	// A server that lives on tries it again for each task.
	s.Close()
	includes(t, run("Report.").Get("[isError,structuredContent.error.kind]").Raw, `[true,"dependency"]`)

	r.write("rows.jsonl", `{"prompt": "one"}`)
	for _, args := range [][]string{{"run", "go"}, {"doctor"}, {"batch", "rows.jsonl"}} {
		output := r.expect(1, args...)
		includes(t, output, "hook", "connection refused")
		excludes(t, output, serviceToken, s.Listener.Addr().String(), "1 row failed")
	}
	if paid := len(r.script.Requests()); paid != 1 {
		t.Errorf("the model was asked %d times", paid)
	}
}

func TestARequiredEndpointNeedsAValidCertificate(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	s := newService(t)
	s.StartTLS()
	r.requireEndpoint(s)
	includes(t, r.expect(1, "run", "go"), "the required endpoint hook is unavailable: its certificate")
}

func TestARequiredEndpointThatFailsEndsTheRun(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	s := newService(t)
	s.Start()
	r.requireEndpoint(s)

	r.serveTurns(callEndpoint("/status/404"), modeltest.Turn{Text: "done"})
	r.expect(0, "run", "go")

	causes := map[string]string{
		"/status/503": "it answers HTTP 503",
		"/break":      "the connection was lost",
		"/drop":       "the connection failed",
	}
	for path, cause := range causes {
		r.serveTurns(callEndpoint(path))
		output := r.expect(1, "run", "-o", "json", "go")
		includes(t, output, `"kind":"dependency"`, "the required endpoint hook is unavailable: "+cause)
		excludes(t, output, serviceToken)
	}
}

func TestABatchTriesAServerOnceUntilItFails(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	s := newService(t)
	s.Start()
	r.requireEndpoint(s)
	var paid atomic.Int64
	r.serve(func(*modeltest.Request) (modeltest.Turn, error) {
		if paid.Add(1) < 5 {
			return modeltest.Turn{Text: "done"}, nil
		}
		s.Close()
		return callEndpoint("/"), nil
	})
	r.write("rows.jsonl", strings.Repeat(`{"prompt": "go"}`+"\n", 10))

	includes(t, r.expect(1, "batch", "rows.jsonl", "--jobs", "1"), "4 ok, 6 failed")
	if s.connections.Load() != 1 || paid.Load() != 5 {
		t.Errorf("%d connections to the endpoint, and %d requests to the model", s.connections.Load(), paid.Load())
	}
}

func TestARequiredPageIsFetchedOnlyIfAllowed(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "done"})
	s := newService(t)
	s.Start()
	requirePage := func(path string) {
		const profile = `knowledge: {required: true, sources: ["http://%[1]s@%[2]s%[3]s?key=%[1]s"]}`
		r.write("profile.yaml", fmt.Sprintf(profile, serviceToken, s.Listener.Addr(), path))
	}
	r.env = append(r.env, "BAMBOO_PROFILE=profile.yaml")
	rule := fmt.Sprintf("http_request(%s)", s.Listener.Addr())

	requirePage("/runbook")
	includes(t, r.expect(1, "run", "go"), "/runbook is unavailable: it is not allowed", rule)
	if connections := s.connections.Load(); connections != 0 {
		t.Errorf("a host that is not allowed got %d connections", connections)
	}
	r.expect(0, "run", "--allow", rule, "go")

	requirePage("/status/404")
	output := r.expect(1, "run", "--allow", rule, "go") + r.expect(1, "doctor", "--allow", rule)
	includes(t, output, "/status/404 answers HTTP 404")
	excludes(t, output, serviceToken)
}
