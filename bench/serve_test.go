//go:build linux

package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/test/servers"
)

const (
	stormEvents  = 10_000
	stormSenders = 16
	stormKills   = 20
	stormSeed    = 1
	stormMaxMB   = 100

	// One event in repeatEvery is sent once more, repeatLag events later, which is often to another process.
	repeatEvery = 10
	repeatLag   = 500
	// resendPause is shorter than any Retry-After, so that the queue stays full.
	resendPause = 100 * time.Millisecond
)

const stormJobs = `
jobs:
  triage:
    webhook: {secret: "${HOOK_TOKEN}", key: "{{.event.id}}"}
    prompt: "Look into {{.event.id}}: {{.event.detail}}"
`

var eventName = regexp.MustCompile(`incident-(\d+)`)

// stormEvent is what the senders and the model have seen of one event.
type stormEvent struct {
	// runs has the id from each 202.
	runs          []string
	modelRequests int
}

// storm sends events to a server that is killed now and then.
type storm struct {
	b      *testing.B
	client *http.Client
	// server is nil from a kill until the next process listens.
	server atomic.Pointer[servers.Jobs]
	// taken counts the events that senders have begun on, and accepted those that have had their first 202.
	taken    atomic.Int64
	accepted atomic.Int64

	mu     sync.Mutex
	events [stormEvents]stormEvent
	peakMB float64
	// answerTimes are of the requests that got an event's first 202. totalTimes add the tries before those.
	answerTimes []float64
	totalTimes  []float64
	refusals    int
	unanswered  int
}

// BenchmarkServe sends 10,000 events through 20 kills, and checks that each has had exactly one run.
func BenchmarkServe(b *testing.B) {
	transport := &http.Transport{MaxIdleConnsPerHost: stormSenders}
	s := &storm{b: b, client: &http.Client{Transport: transport, Timeout: time.Minute}}
	w := newWorkspace(b, s.reply)
	w.write("jobs.yaml", []byte(stormJobs))

	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithCancel(b.Context())
	defer stop()

	start := time.Now()
	s.startServer(w)
	workers.Go(func() { s.watchMemory(ctx) })
	for range stormSenders {
		workers.Go(func() { s.sendEvents(ctx) })
	}
	for _, point := range killPoints() {
		s.awaitAccepted(point)
		s.killServer()
		s.startServer(w)
	}
	s.awaitAccepted(stormEvents)
	s.awaitIdle()
	b.ReportMetric(time.Since(start).Seconds(), "s")

	runs := s.server.Load().Get(fmt.Sprint("/runs?limit=", 2*stormEvents)).Array()
	s.measureMemory()
	stop()
	workers.Wait()
	s.checkRuns(runs)
	s.report()
}

// killPoints returns the counts of accepted events at which the server dies, in order.
func killPoints() []int {
	random := rand.New(rand.NewPCG(stormSeed, stormSeed))
	points := random.Perm(stormEvents)[:stormKills]
	slices.Sort(points)
	return points
}

// reply answers with the name of the event that the prompt is about.
func (s *storm) reply(request *modeltest.Request) (modeltest.Turn, error) {
	found := eventName.FindStringSubmatch(request.String())
	if found == nil {
		return modeltest.Turn{}, fmt.Errorf("no event is named in %s", request)
	}
	number, err := strconv.Atoi(found[1])
	if err != nil {
		return modeltest.Turn{}, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.events[number].modelRequests++
	return modeltest.Turn{Text: found[0]}, nil
}

func (s *storm) startServer(w *workspace) {
	s.server.Store(servers.StartJobs(s.b, w.command("serve", "jobs.yaml", "--listen", "127.0.0.1:0")))
}

func (s *storm) killServer() {
	s.measureMemory()
	cmd := s.server.Swap(nil).Cmd
	must(s.b, cmd.Process.Kill())
	_ = cmd.Wait() // The error is the signal.
}

// awaitAccepted looks every millisecond, so a kill meets the requests and the runs at no particular stage.
func (s *storm) awaitAccepted(count int) {
	deadline := time.Now().Add(5 * time.Minute)
	for s.accepted.Load() < int64(count) {
		if s.b.Failed() || time.Now().After(deadline) {
			s.b.Fatalf("only %d events have been accepted", s.accepted.Load())
		}
		time.Sleep(time.Millisecond)
	}
}

func (s *storm) awaitIdle() {
	server := s.server.Load()
	servers.Await(s.b, "the last run", func() bool {
		return server.Metric("bamboo_runs_queued") == 0 && server.Metric("bamboo_runs_running") == 0
	})
}

// watchMemory is for descendants that come and go. The kernel keeps the server's own peak until it is killed.
func (s *storm) watchMemory(ctx context.Context) {
	for ctx.Err() == nil {
		s.measureMemory()
		time.Sleep(50 * time.Millisecond)
	}
}

func (s *storm) measureMemory() {
	server := s.server.Load()
	if server == nil {
		return
	}
	now := peakMBWithChildren(int64(server.Cmd.Process.Pid))

	s.mu.Lock()
	defer s.mu.Unlock()
	s.peakMB = max(s.peakMB, now)
}

func (s *storm) sendEvents(ctx context.Context) {
	for ctx.Err() == nil {
		number := int(s.taken.Add(1)) - 1
		if number >= stormEvents {
			return
		}
		if number >= repeatLag && number%repeatEvery == 0 {
			s.deliver(ctx, number-repeatLag)
		}
		s.deliver(ctx, number)
	}
}

// deliver sends an event until it gets a 202.
func (s *storm) deliver(ctx context.Context, number int) {
	event := fmt.Sprintf(`{"id": "incident-%d", "detail": %q}`, number, strings.Repeat("The disk is full. ", 55))
	firstTry := time.Now()
	for ; ctx.Err() == nil; time.Sleep(resendPause) {
		server := s.server.Load()
		if server == nil {
			continue
		}
		request := servers.Request{URL: server.URL + "/hooks/triage", Token: servers.HookToken, Body: event}
		thisTry := time.Now()
		status, body, err := request.Send(s.client)
		switch {
		case err != nil:
			s.count(&s.unanswered)
		case status == http.StatusTooManyRequests:
			s.count(&s.refusals)
		case status == http.StatusAccepted:
			s.noteAccepted(number, gjson.Get(body, "run").Str, firstTry, thisTry)
			return
		default:
			s.b.Errorf("event %d has got %d: %s", number, status, body)
			return
		}
	}
}

func (s *storm) count(counter *int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*counter++
}

func (s *storm) noteAccepted(number int, run string, firstTry, thisTry time.Time) {
	now := time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()

	event := &s.events[number]
	event.runs = append(event.runs, run)
	if len(event.runs) == 1 {
		s.answerTimes = append(s.answerTimes, milliseconds(now.Sub(thisTry)))
		s.totalTimes = append(s.totalTimes, milliseconds(now.Sub(firstTry)))
		s.accepted.Add(1)
	}
}

// checkRuns matches the records with the events, one to one.
func (s *storm) checkRuns(runs []gjson.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()

	unclaimed := map[string]gjson.Result{}
	for _, run := range runs {
		unclaimed[run.Get("id").Str] = run
	}
	var interrupted, neverAsked int
	for number, event := range s.events {
		run := unclaimed[event.runs[0]]
		delete(unclaimed, event.runs[0])
		if err := event.check(number, run); err != nil {
			s.b.Errorf("event %d %v", number, err)
		}
		if run.Get("status").Str == "interrupted" {
			interrupted++
		}
		if event.modelRequests == 0 {
			neverAsked++
		}
	}
	// A run whose 202 was lost in a kill is left over if the event's next try has been given another.
	for _, run := range unclaimed {
		s.b.Errorf("no sender was told of the run %s", run.Raw)
	}
	s.b.ReportMetric(float64(interrupted), "interrupted")
	s.b.ReportMetric(float64(neverAsked), "interrupted-before-model")
}

func (e stormEvent) check(number int, run gjson.Result) error {
	status := run.Get("status").Str
	switch {
	case len(slices.Compact(slices.Clone(e.runs))) > 1:
		return fmt.Errorf("has got the ids %q", e.runs)
	case e.modelRequests > 1:
		return fmt.Errorf("has reached the model %d times", e.modelRequests)
	case !run.Exists():
		return fmt.Errorf("has no record of its own under the id %q", e.runs[0])
	case status == "interrupted":
		return nil
	case status != "ok":
		return fmt.Errorf("has not ended as it should: %s", run.Raw)
	case e.modelRequests == 0 || run.Get("text").Str != fmt.Sprint("incident-", number):
		return fmt.Errorf("is ok without the model's answer to it: %s", run.Raw)
	}
	return nil
}

func (s *storm) report() {
	if s.peakMB == 0 || s.peakMB >= stormMaxMB {
		s.b.Errorf("the peak memory is %.1f MB, want some and under %d", s.peakMB, stormMaxMB)
	}
	s.b.ReportMetric(s.peakMB, "peak-MB")
	s.b.ReportMetric(median(s.answerTimes), "202-ms")
	s.b.ReportMetric(percentile(s.answerTimes, 99), "202-p99-ms")
	s.b.ReportMetric(median(s.totalTimes), "202-with-resends-ms")
	s.b.ReportMetric(percentile(s.totalTimes, 99), "202-with-resends-p99-ms")
	s.b.ReportMetric(float64(s.refusals), "429s")
	s.b.ReportMetric(float64(s.unanswered), "unanswered")
}
