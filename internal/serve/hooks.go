package serve

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/bamboo/bamboo/internal/jobfile"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/webhook"
)

// fullQueueWait is when a sender is told to come back to a full queue.
const fullQueueWait = 5 * time.Second

// receipt answers an event that is in order.
type receipt struct {
	// Run is nil if the job's `if` has passed the event over, and Skipped then says why.
	Run     *string `json:"run"`
	Skipped string  `json:"skipped,omitempty"`
	// Repeat is true if an earlier event had the same key.
	Repeat bool `json:"repeat,omitempty"`
}

type challengeBody struct {
	Challenge string `json:"challenge"`
}

func (s *Server) receive(request *http.Request) reply {
	jobs := s.jobs.Load()
	job := jobs.Job(request.PathValue("job"))
	if job == nil || job.Webhook == nil {
		return refusal(http.StatusNotFound, errors.New("no job of that name has a webhook"))
	}

	answer := s.receiveFor(job, jobs.Limits, request)
	s.metrics.countEvent(job.Name, answer)
	if refused, isRefused := answer.body.(errorBody); isRefused {
		s.warnSeldom(fmt.Sprint("event ", job.Name, " ", answer.status),
			fmt.Sprintf("%s: refused an event with %d: %s", job.Name, answer.status, refused.Error))
	}
	return answer
}

// receiveFor counts against the job's rate only what is from its sender, so that no stranger can use that up.
func (s *Server) receiveFor(job *jobfile.Job, limits jobfile.Limits, request *http.Request) reply {
	auth := job.Webhook.Auth
	if err := auth.CheckHeaders(request.Header, time.Now()); err != nil {
		return refusal(http.StatusUnauthorized, err)
	}
	memory := &s.unprovenBodies
	if auth.Scheme == webhook.Bearer {
		memory = &s.provenBodies
	}
	held := memory.hold(request, int64(limits.Body))
	defer held.release()
	body, err := io.ReadAll(held)
	if err != nil {
		return refuseBody(err)
	}
	if err := auth.Check(request.Header, body, time.Now()); err != nil {
		return refusal(http.StatusUnauthorized, err)
	}
	if !s.rates.allow(job.Name, limits.Rate) {
		return tooMany(fmt.Errorf("the job takes %d events a minute; send it again, or raise limits.rate", limits.Rate),
			time.Minute/time.Duration(limits.Rate))
	}

	decoded, err := webhook.Decode(request.Header, body)
	if err != nil {
		return refusal(http.StatusBadRequest, err)
	}
	if challenge, ok := auth.Scheme.Challenge(decoded); ok {
		return reply{status: http.StatusOK, body: challengeBody{Challenge: challenge}}
	}
	received := schedule.Event{
		Body:        decoded,
		Kind:        auth.Scheme.Kind(request.Header),
		TraceParent: request.Header.Get("traceparent"),
		TraceState:  request.Header.Get("tracestate"),
	}
	return s.accept(job, limits, received, auth.Scheme.DeliveryID(request.Header, decoded))
}

// accept applies the job's `if` before its key, so that an event which is passed over does not use that up.
func (s *Server) accept(job *jobfile.Job, limits jobfile.Limits, received schedule.Event, deliveryID string) reply {
	isWanted, err := job.Webhook.Wants(&received)
	if err != nil {
		// A sender has events of many shapes, such as GitHub's ping, so this need not be a fault.
		s.warnSeldom("if "+job.Name, fmt.Sprintf("%s: passed over an event, since %v", job.Name, err))
		return reply{status: http.StatusAccepted, body: receipt{Skipped: err.Error()}}
	}
	if !isWanted {
		return reply{status: http.StatusAccepted, body: receipt{Skipped: "the job's `if` is false"}}
	}
	key, err := job.Webhook.Key(&received, deliveryID)
	if err != nil {
		return refusal(http.StatusUnprocessableEntity, err)
	}

	offer := schedule.Offer{
		Job:          job.Name,
		Notify:       job.Notify,
		Event:        received,
		Key:          key,
		Remember:     job.Webhook.Remember,
		MaxQueued:    limits.Queue,
		HasAllowance: func() bool { return s.hasAllowance(job.Name) },
	}
	id, isRepeat, err := s.store.Accept(offer, time.Now())
	if errors.Is(err, schedule.ErrQueueFull) {
		return tooMany(fmt.Errorf("the job's queue is full, at %d; send it again, or raise limits.queue", limits.Queue),
			fullQueueWait)
	}
	if err != nil {
		s.warnSeldom("store", fmt.Sprintf("%s: cannot store an event: %v", job.Name, err))
		return refusal(http.StatusServiceUnavailable, errors.New("the event could not be stored; send it again"))
	}
	s.queueChanged.wake()
	return reply{status: http.StatusAccepted, body: receipt{Run: &id, Repeat: isRepeat}}
}

// rates has a limiter for each job that has had an event.
type rates struct {
	mu    sync.Mutex
	byJob map[string]*rate.Limiter
}

// allow lets a minute's events come all at once.
func (r *rates) allow(job string, perMinute int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byJob == nil {
		r.byJob = map[string]*rate.Limiter{}
	}
	if limiter := r.byJob[job]; limiter == nil || limiter.Burst() != perMinute {
		r.byJob[job] = rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)
	}
	return r.byJob[job].Allow()
}
