package registry

import (
	"context"
	"time"
)

// State says how much is known of a tool.
type State string

// The states of a tool. In every one, the hosts in its settings count.
const (
	// Learned means that its probe has succeeded.
	Learned State = "learned"
	// Untried means that its probe will run when it is first needed.
	Untried State = "untried"
	// Failed means that its probe has failed, and will run again.
	Failed State = "failed"
	// Blocked means that it is not run, since it would read something that commands can write.
	Blocked State = "blocked"
	// Absent means that it is not installed where a probe may run it.
	Absent State = "absent"
)

// Status is what is known of one tool.
type Status struct {
	Tool  string
	State State
	// Addresses are its hosts, as HOST:PORT.
	Addresses []string
	// Problem is why it is [Failed] or [Blocked].
	Problem string
	// Retry is when the probe of a [Failed] tool is due again.
	Retry time.Time
}

// Statuses describes each tool that is installed or has a host in its settings. It runs no probe.
func (s *Set) Statuses() []Status {
	sources := s.sources()
	s.mu.Lock()
	defer s.mu.Unlock()

	var statuses []Status
	for _, src := range sources {
		status := src.status()
		if status.State != Absent || len(status.Addresses) > 0 {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

func (src *source) status() Status {
	status := Status{Tool: src.tool.name, State: Untried, Addresses: src.addresses()}
	switch {
	case src.settings.path == "":
		status.State = Absent
	case src.settings.obstacle != "":
		status.State = Blocked
		status.Problem = src.settings.obstacle
	case src.learned.Complete:
		status.State = Learned
	case src.learned.Failures > 0:
		status.State = Failed
		status.Problem = src.learned.Problem
		status.Retry = src.learned.retryTime()
	}
	return status
}

// Learn runs the probes that are due, and waits for them.
func (s *Set) Learn(ctx context.Context) {
	sources := s.sources()
	s.mu.Lock()
	defer s.mu.Unlock()

	s.startDue(sources)
	s.await(ctx, sources, lockLimit+probeLimit, never)
}

// Relearn runs every probe, whether it is due or not, and keeps only what they find now.
func (s *Set) Relearn(ctx context.Context) {
	sources := s.sources()
	s.change(func() {
		for _, src := range sources {
			// A blank lesson that is newer than the stored one takes its place.
			src.learned = lesson{Fingerprint: src.learned.Fingerprint, Time: time.Now()}
		}
	})
	s.Learn(ctx)
}
