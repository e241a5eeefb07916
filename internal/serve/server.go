// Package serve runs a file of jobs: it takes events over HTTP, starts runs as they fall due or come up in the queue,
// and tells people how they ended. How a run is done is its caller's business.
//
// All that matters is in the store, so a server can be killed at any time, and several can serve one file.
package serve

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/jobfile"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/watchdog"
)

const (
	// pollInterval is how often the store and the file are looked at, for what other processes have done.
	pollInterval  = 500 * time.Millisecond
	pruneInterval = 10 * time.Minute
	// lastNoticesTime is how long a server that is stopping goes on delivering. The rest wait for the next one.
	lastNoticesTime = 2 * time.Second
)

// ErrHandOver is wrapped by the error for a file that only another program can serve. [Server.Run] returns it at the
// first moment when no run is under way.
var ErrHandOver = errors.New("it will be taken up as soon as no run is under way")

// Jobs is a file of jobs that has passed every check.
type Jobs struct {
	*jobfile.File
	// Protect and Free are as in [schedule.Bounds].
	Protect []string
	Free    []string
	// Content is what [ReadFile] gave just before the file was loaded.
	Content string
}

// Bounds returns what the file imposes on each run.
func (j *Jobs) Bounds() schedule.Bounds {
	return schedule.Bounds{
		DailyCostUSD:    j.DailyCostUSD,
		Free:            j.Free,
		Protect:         j.Protect,
		SecretVariables: j.SecretVariables,
	}
}

// Work is a run that has been claimed.
type Work struct {
	Jobs *Jobs
	Run  *schedule.Run
	// Job is nil if the run is one that goes on.
	Job *jobfile.Job
	// Event is nil unless that is what has started the run.
	Event *schedule.Event
	// Resume is the paused session to go on with, if any.
	Resume string
}

// Options are what a server is made of.
type Options struct {
	// Load reads and checks the file again.
	Load func() (*Jobs, error)
	// Do returns soon after its context ends.
	Do func(context.Context, Work) *event.Result
	// Token opens the routes about runs and approvals. They are off if it is empty.
	Token string

	// Report is told of each run that ends or is passed over. Note and Warn get all else.
	Report func(*schedule.Run)
	Note   func(string)
	Warn   func(string)
}

// Server serves one file.
type Server struct {
	options Options
	store   schedule.Served
	jobs    atomic.Pointer[Jobs]

	rates   rates
	load    load
	metrics metrics
	// A signature is checked only once its body has come, so those bodies have room apart from the ones with a token.
	provenBodies   bodyMemory
	unprovenBodies bodyMemory
	// lastWarned has the time of the latest warning on each topic.
	lastWarned sync.Map
	// queueChanged and runEnded each wake one loop.
	queueChanged wakeUp
	runEnded     wakeUp
}

// New makes these jobs the ones of their file's store.
func New(jobs *Jobs, options Options) (*Server, error) {
	s := &Server{
		options:      options,
		store:        schedule.OpenServed(jobs.Path),
		queueChanged: newWakeUp(),
		runEnded:     newWakeUp(),
	}
	return s, s.take(jobs)
}

// Run serves until ctx ends, which interrupts the runs under way. It returns once those are on record.
func (s *Server) Run(ctx context.Context, listener net.Listener) error {
	// Runs have ctx itself, so that the server can also stop without interrupting any.
	serving, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	stopDelivering := s.startDelivering(context.WithoutCancel(ctx))
	var loops sync.WaitGroup
	loops.Go(func() { stop(s.serveHTTP(serving, listener)) })
	loops.Go(func() { stop(s.watchFile(serving)) })
	loops.Go(func() { s.dispatch(serving, ctx) })
	loops.Go(func() { s.prune(serving) })
	loops.Go(func() {
		handle := func(claim schedule.Claim) { s.handleSlot(ctx, claim.Run) }
		stop(s.store.Serve(serving, handle, s.warnOf))
	})
	loops.Wait()
	stopDelivering()

	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(serving)
}

func (s *Server) prune(ctx context.Context) {
	for ctx.Err() == nil {
		if err := s.store.Prune(time.Now()); err != nil {
			s.warnOf(err)
		}
		_ = watchdog.Sleep(ctx, pruneInterval)
	}
}

func (s *Server) warnOf(err error) { s.options.Warn(err.Error()) }

// wakeUp ends a loop's wait early. Any number of calls before the next wait count as one.
type wakeUp chan struct{}

func newWakeUp() wakeUp { return make(wakeUp, 1) }

func (w wakeUp) wake() {
	select {
	case w <- struct{}{}:
	default:
	}
}

func (w wakeUp) wait(ctx context.Context, longest time.Duration) {
	select {
	case <-w:
	case <-time.After(longest):
	case <-ctx.Done():
	}
}

// warnSeldom passes on one warning of a topic in a minute, since a loop or a sender meets the same fault many times.
func (s *Server) warnSeldom(topic, message string) {
	last, hasWarned := s.lastWarned.Load(topic)
	if hasWarned && time.Since(last.(time.Time)) < time.Minute {
		return
	}
	s.lastWarned.Store(topic, time.Now())
	s.options.Warn(message)
}
