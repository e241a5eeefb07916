package serve

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/schedule"
)

// series has the values of one metric, by their labels as Prometheus spells them.
type series map[string]float64

// jobLabels does not call its label "job", since Prometheus keeps that for the target. No name needs escaping.
func jobLabels(job string) string { return `bamboo_job="` + job + `"` }

func withLabel(labels, name, value string) string { return labels + "," + name + `="` + value + `"` }

// metrics are the counters of this process.
type metrics struct {
	fileIsWrong atomic.Bool

	mu      sync.Mutex
	events  series
	runs    series
	seconds series
	cost    series
	notices series
}

func (m *metrics) add(to *series, labels string, amount float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if *to == nil {
		*to = series{}
	}
	(*to)[labels] += amount
}

// expect starts the counters of these jobs at zero. Prometheus sees no increase in a series that begins at one.
func (m *metrics) expect(jobs *Jobs) {
	statuses := []event.Status{
		event.StatusOK, event.StatusError, event.StatusLimit, event.StatusBlocked, event.StatusFailed,
		event.StatusPaused, event.StatusInterrupted, schedule.Skipped, schedule.Missed,
	}
	for _, job := range jobs.Jobs {
		m.add(&m.cost, jobLabels(job.Name), 0)
		m.add(&m.seconds, jobLabels(job.Name), 0)
		for _, status := range statuses {
			m.add(&m.runs, withLabel(jobLabels(job.Name), "status", string(status)), 0)
		}
	}
	for receiver := range jobs.Receivers {
		m.add(&m.notices, noticeLabels(receiver, "failed"), 0)
	}
}

func (m *metrics) countEvent(job string, answer reply) {
	outcome := "refused"
	if taken, isTaken := answer.body.(receipt); isTaken {
		switch {
		case taken.Run == nil:
			outcome = "skipped"
		case taken.Repeat:
			outcome = "repeat"
		default:
			outcome = "accepted"
		}
	} else if answer.status == http.StatusOK {
		return // It only tested the address.
	}
	labels := withLabel(jobLabels(job), "outcome", outcome)
	m.add(&m.events, withLabel(labels, "code", strconv.Itoa(answer.status)), 1)
}

// countRun takes what the run has added since it paused, if it ever did.
func (m *metrics) countRun(run *schedule.Run, before spent) {
	labels := jobLabels(run.Job)
	now := spentBy(run)
	m.add(&m.runs, withLabel(labels, "status", string(run.Status)), 1)
	m.add(&m.cost, labels, max(now.usd-before.usd, 0))
	m.add(&m.seconds, labels, max(now.seconds-before.seconds, 0))
}

// spent is what a run has taken so far.
type spent struct {
	usd     float64
	seconds float64
}

func spentBy(run *schedule.Run) spent {
	total := spent{seconds: float64(run.DurationMS) / 1000}
	if run.CostUSD != nil {
		total.usd = *run.CostUSD
	}
	return total
}

func noticeLabels(receiver, outcome string) string {
	return withLabel(`receiver="`+receiver+`"`, "outcome", outcome)
}

func (m *metrics) countNotice(receiver, outcome string) {
	m.add(&m.notices, noticeLabels(receiver, outcome), 1)
}

func (s *Server) writeMetrics(w http.ResponseWriter, _ *http.Request) {
	var page strings.Builder
	s.metrics.writeCounters(&page)
	s.writeGauges(&page)

	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.WriteString(w, page.String()) // A client that has gone needs no answer.
}

func (m *metrics) writeCounters(page io.Writer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	writeMetric(page, "bamboo_events_total", "Requests to a job's webhook.", m.events)
	writeMetric(page, "bamboo_runs_total", "Runs that have ended, paused or been passed over.", m.runs)
	writeMetric(page, "bamboo_run_seconds_total", "Time that those runs have worked for.", m.seconds)
	writeMetric(page, "bamboo_cost_usd_total", "What those runs have cost.", m.cost)
	writeMetric(page, "bamboo_notices_total", "Tries at delivering a notice.", m.notices)
}

func (s *Server) writeGauges(page io.Writer) {
	jobs := s.jobs.Load()
	underWay, _ := s.load.counts()
	queued := series{}
	running := series{}
	for _, job := range jobs.Jobs {
		queued[jobLabels(job.Name)] = float64(len(s.store.Queued(job.Name)))
		running[jobLabels(job.Name)] = float64(underWay[job.Name])
	}
	writeMetric(page, "bamboo_runs_queued", "Runs that wait their turn.", queued)
	writeMetric(page, "bamboo_runs_running", "Runs that this process has under way.", running)

	waiting := float64(len(s.store.Notices("")))
	writeMetric(page, "bamboo_notices_waiting", "Notices that have yet to be delivered.", series{"": waiting})
	if today, err := s.store.SpentToday(); err == nil {
		writeMetric(page, "bamboo_spent_today_usd", "What counts against daily_cost_usd.", series{"": today})
	}
	isInUse := 1.0
	if s.metrics.fileIsWrong.Load() {
		isInUse = 0
	}
	writeMetric(page, "bamboo_jobs_file_ok", "0 while the old jobs stay, since the file is wrong.", series{"": isInUse})
}

func writeMetric(page io.Writer, name, help string, values series) {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	fmt.Fprintf(page, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	for _, labels := range slices.Sorted(maps.Keys(values)) {
		if labels == "" {
			fmt.Fprintf(page, "%s %v\n", name, values[labels])
		} else {
			fmt.Fprintf(page, "%s{%s} %v\n", name, labels, values[labels])
		}
	}
}
