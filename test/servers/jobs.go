package servers

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// The secrets that [StartJobs] gives a server, as HOOK_TOKEN and BAMBOO_SERVE_TOKEN.
const (
	HookToken  = "hook-secret-0123456789"
	ServeToken = "approver-secret-9876543210"
)

var announcement = regexp.MustCompile(`listening on (\S+)\n`)

// Jobs is a process of `bamboo serve`.
type Jobs struct {
	Cmd *exec.Cmd
	URL string

	t       testing.TB
	logFile string
	// announced counts the addresses that have been read from the log.
	announced int
}

// StartJobs runs a command line of `bamboo serve` until the test ends, and returns once it listens. A test that fails
// gets the end of its log.
func StartJobs(t testing.TB, cmd *exec.Cmd) *Jobs {
	t.Helper()
	j := &Jobs{Cmd: cmd, t: t, logFile: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(j.logFile)
	must(t, err)
	defer log.Close()

	cmd.Env = append(cmd.Environ(), "HOOK_TOKEN="+HookToken, "BAMBOO_SERVE_TOKEN="+ServeToken)
	cmd.Stdout = log
	cmd.Stderr = log
	must(t, cmd.Start())
	t.Cleanup(func() {
		Stop(cmd)
		if t.Failed() {
			logged := j.Log()
			t.Logf("bamboo serve:\n%s", logged[max(len(logged)-3000, 0):])
		}
	})
	j.AwaitAddress()
	return j
}

// Log returns all that the server has printed.
func (j *Jobs) Log() string {
	j.t.Helper()
	logged, err := os.ReadFile(j.logFile)
	must(j.t, err)
	return string(logged)
}

// AwaitAddress sets URL to the next address that the server announces, as it does again after a hand-over.
func (j *Jobs) AwaitAddress() {
	j.t.Helper()
	var found [][]string
	Await(j.t, "bamboo serve to listen", func() bool {
		found = announcement.FindAllStringSubmatch(j.Log(), -1)
		return len(found) > j.announced
	})
	j.URL = found[j.announced][1]
	j.announced++
}

// Fire sends an event, which must be accepted, and returns the id of its run.
func (j *Jobs) Fire(job, event string) string {
	j.t.Helper()
	receipt := j.expect(http.StatusAccepted, Request{URL: j.URL + "/hooks/" + job, Token: HookToken, Body: event})
	return gjson.Get(receipt, "run").Str
}

// Get reads a route that needs the server's token.
func (j *Jobs) Get(path string) gjson.Result {
	j.t.Helper()
	return gjson.Parse(j.expect(http.StatusOK, Request{URL: j.URL + path, Token: ServeToken}))
}

// Allow answers an approval.
func (j *Jobs) Allow(id string) {
	j.t.Helper()
	j.expect(http.StatusOK, Request{URL: j.URL + "/approvals/" + id, Token: ServeToken, Body: `{"allow": true}`})
}

// Metrics returns what Prometheus would read.
func (j *Jobs) Metrics() string {
	j.t.Helper()
	return j.expect(http.StatusOK, Request{URL: j.URL + "/metrics"})
}

// Metric adds up the samples of a metric that have all of these labels, each written as name="value".
func (j *Jobs) Metric(name string, labels ...string) float64 {
	j.t.Helper()
	var total float64
	for line := range strings.Lines(j.Metrics()) {
		series, value, _ := strings.Cut(line, " ")
		seriesName, _, _ := strings.Cut(series, "{")
		isWanted := seriesName == name
		for _, label := range labels {
			isWanted = isWanted && strings.Contains(series, label)
		}
		if isWanted {
			total += gjson.Parse(value).Float()
		}
	}
	return total
}

func (j *Jobs) expect(want int, request Request) string {
	j.t.Helper()
	status, body, err := request.Send(http.DefaultClient)
	must(j.t, err)
	if status != want {
		j.t.Fatalf("%s has answered %d, want %d: %s", request.URL, status, want, body)
	}
	return body
}

// Request is a POST of JSON if it has a body, and otherwise a GET.
type Request struct {
	URL string
	// Token, if set, is sent as a bearer token.
	Token string
	Body  string
}

// Send returns the whole answer.
func (r Request) Send(client *http.Client) (status int, body string, err error) {
	method := http.MethodGet
	if r.Body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, r.URL, strings.NewReader(r.Body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Content-Type", "application/json")
	if r.Token != "" {
		request.Header.Set("Authorization", "Bearer "+r.Token)
	}

	response, err := client.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return response.StatusCode, string(content), err
}
