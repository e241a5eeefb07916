//go:build unix

package main

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"
)

const (
	hookToken  = "hook-secret-0123456789"
	serveToken = "approver-secret-9876543210"

	// bearerHook is a job's webhook, with the secret that [jobServer.post] sends.
	bearerHook = `webhook: {auth: bearer, secret: "${HOOK_TOKEN}"}`
	keyedHook  = `webhook: {auth: bearer, secret: "${HOOK_TOKEN}", key: "{{.event.id}}"}`
)

var serveVariables = []string{"HOOK_TOKEN=" + hookToken, "BAMBOO_SERVE_TOKEN=" + serveToken}

// jobServer is a process of `bamboo serve`.
type jobServer struct {
	t       testing.TB
	process *exec.Cmd
	url     string
	client  *http.Client
	logFile string
}

// serveJobs writes jobs.yaml, and serves it until the test ends at the latest.
func (r *rig) serveJobs(jobs string, flags ...string) *jobServer {
	r.t.Helper()
	r.write("jobs.yaml", jobs)
	r.env = append(r.env, serveVariables...)
	return r.serveAgain(flags...)
}

// serveAgain starts another server for the same file.
func (r *rig) serveAgain(flags ...string) *jobServer {
	r.t.Helper()
	s := &jobServer{t: r.t, client: http.DefaultClient, logFile: filepath.Join(r.t.TempDir(), "log")}
	log, err := os.Create(s.logFile)
	must(r.t, err)
	defer log.Close()

	s.process = r.command(append([]string{"serve", "jobs.yaml", "--listen", "127.0.0.1:0"}, flags...)...)
	s.process.Stdout = log
	s.process.Stderr = log
	must(r.t, s.process.Start())
	r.t.Cleanup(s.kill)

	s.await("the server to listen", func() bool {
		s.url = listeningAt(s.log())
		return s.url != ""
	})
	return s
}

// listeningAt returns the latest address in a server's log.
func listeningAt(log string) string {
	found := regexp.MustCompile(`listening on (\S+)\n`).FindAllStringSubmatch(log, -1)
	if found == nil {
		return ""
	}
	return found[len(found)-1][1]
}

func (s *jobServer) log() string {
	data, _ := os.ReadFile(s.logFile)
	return string(data)
}

func (s *jobServer) await(what string, happened func() bool) {
	s.t.Helper()
	if err := eventually(happened); err != nil {
		s.t.Fatalf("waiting for %s: %v\n%s", what, err, s.log())
	}
}

func (s *jobServer) awaitLog(want string) {
	s.t.Helper()
	s.await("the log to have "+want, func() bool { return strings.Contains(s.log(), want) })
}

func (s *jobServer) kill() {
	_ = s.process.Process.Kill() // It may have ended.
	_ = s.process.Wait()
}

func (s *jobServer) stop() {
	s.t.Helper()
	must(s.t, s.process.Process.Signal(syscall.SIGTERM))
	if err := s.process.Wait(); err != nil {
		s.t.Fatalf("the server has ended with %v\n%s", err, s.log())
	}
}

type httpAnswer struct {
	status int
	header http.Header
	body   gjson.Result
	text   string
}

// send makes a request. Headers are names and values in turn.
func (s *jobServer) send(method, path, body string, headers ...string) httpAnswer {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	must(s.t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := s.client.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(s.t, err)
	return httpAnswer{
		status: response.StatusCode,
		header: response.Header,
		body:   gjson.ParseBytes(data),
		text:   string(data),
	}
}

func (s *jobServer) expect(status int, answer httpAnswer) gjson.Result {
	s.t.Helper()
	if answer.status != status {
		s.t.Fatalf("the answer is %d, want %d: %s\n%s", answer.status, status, answer.text, s.log())
	}
	return answer.body
}

func (s *jobServer) post(job, event string) httpAnswer {
	s.t.Helper()
	return s.send("POST", "/hooks/"+job, event, "Authorization", "Bearer "+hookToken)
}

// fire sends an event that must be accepted, and returns its run.
func (s *jobServer) fire(job, event string) string {
	s.t.Helper()
	return s.expect(http.StatusAccepted, s.post(job, event)).Get("run").Str
}

func (s *jobServer) asOperator(method, path, body string) httpAnswer {
	s.t.Helper()
	return s.send(method, path, body, "Authorization", "Bearer "+serveToken)
}

func (s *jobServer) get(path string) gjson.Result {
	s.t.Helper()
	return s.expect(http.StatusOK, s.asOperator("GET", path, ""))
}

// awaitStatus returns a run once it has a status.
func (s *jobServer) awaitStatus(id, status string) gjson.Result {
	s.t.Helper()
	var run gjson.Result
	s.await("the run to be "+status, func() bool {
		run = s.get("/runs/" + id)
		return run.Get("status").Str == status
	})
	return run
}

// chat stands where Slack would, and keeps what it is sent.
type chat struct {
	url string

	mu sync.Mutex
	// statuses are the answers to the next requests. After those it answers 200.
	statuses []int
	tries    int
	posts    []gjson.Result
}

// startChat gives the rig's later commands its address as CHAT_URL.
func (r *rig) startChat(statuses ...int) *chat {
	c := &chat{statuses: statuses}
	server := httptest.NewServer(c)
	r.t.Cleanup(server.Close)
	c.url = server.URL + "/services/T000/B000/private-part"
	r.env = append(r.env, "CHAT_URL="+c.url)
	return c
}

func (c *chat) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body)
	c.mu.Lock()
	defer c.mu.Unlock()

	var status int
	if c.tries < len(c.statuses) {
		status = c.statuses[c.tries]
	}
	c.tries++
	if status == 0 {
		c.posts = append(c.posts, gjson.ParseBytes(body))
	}
	w.WriteHeader(cmp.Or(status, http.StatusOK))
}

func (c *chat) heard() []gjson.Result {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.posts)
}

// awaitPost returns the chat's nth post, counting from 1.
func (s *jobServer) awaitPost(c *chat, n int) gjson.Result {
	s.t.Helper()
	s.await("a notice", func() bool { return len(c.heard()) >= n })
	return c.heard()[n-1]
}

const teamChat = "\nnotify: {team: {url: \"${CHAT_URL}\"}}\n"

func same[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
