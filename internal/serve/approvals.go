package serve

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/bamboo/bamboo/internal/approval"
	"github.com/bamboo/bamboo/internal/flow"
)

const maxAnswerBody = 100_000

var errNoApproval = errors.New("no job of this file has asked that; GET /approvals lists what waits")

// pausedRuns returns the runs of this file's jobs that have ever paused. The token opens no others.
func (s *Server) pausedRuns() ([]*approval.Run, error) {
	runs, err := flow.PausedRuns(func(message string) { s.warnSeldom("approvals", message) })
	isOther := func(run *approval.Run) bool {
		return run.Launch.Served == nil || run.Launch.Served.File != s.jobs.Load().Path
	}
	return slices.DeleteFunc(runs, isOther), err
}

func canGoOn(session string) bool {
	run, err := approval.Load(session)
	return err == nil && run != nil && flow.IsStillPaused(run) && run.CanGoOn()
}

func (s *Server) listApprovals(*http.Request) reply {
	runs, err := s.pausedRuns()
	if err != nil {
		return refusal(http.StatusInternalServerError, err)
	}
	return reply{status: http.StatusOK, body: approval.DescribeAll(runs, false)}
}

// withApproval finds the run of the approval that a request names by its whole id.
func (s *Server) withApproval(request *http.Request, handle func(*approval.Run, *approval.Approval) reply) reply {
	runs, err := s.pausedRuns()
	if err != nil {
		return refusal(http.StatusInternalServerError, err)
	}
	for _, run := range runs {
		if asked := run.Approval(request.PathValue("id")); asked != nil {
			return handle(run, asked)
		}
	}
	return refusal(http.StatusNotFound, errNoApproval)
}

func (s *Server) showApproval(request *http.Request) reply {
	return s.withApproval(request, func(run *approval.Run, asked *approval.Approval) reply {
		return reply{status: http.StatusOK, body: approval.Describe(run, asked)}
	})
}

type answerBody struct {
	// Allow is nil if it was left out, which must not pass for a refusal.
	Allow  *bool  `json:"allow"`
	Reason string `json:"reason"`
	By     string `json:"by"`
}

func (s *Server) answer(request *http.Request) reply {
	var body answerBody
	decoder := json.NewDecoder(http.MaxBytesReader(nil, request.Body, maxAnswerBody))
	err := decoder.Decode(&body)
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		return refuseBody(err)
	}
	if err != nil || body.Allow == nil {
		return refusal(http.StatusBadRequest, errors.New(`send {"allow": true}, or {"allow": false, "reason": "..."}`))
	}
	answer, err := approval.NewAnswer(*body.Allow, body.Reason, body.By, "the token of bamboo serve")
	if err != nil {
		return refusal(http.StatusBadRequest, err)
	}

	return s.withApproval(request, func(run *approval.Run, asked *approval.Approval) reply {
		return s.record(run, asked, answer)
	})
}

// record stores an answer, and queues the run if that was its last. The same answer again queues it again, which
// is how to go on with one that could not.
func (s *Server) record(run *approval.Run, asked *approval.Approval, answer approval.Answer) reply {
	if run.Turn == nil {
		return refusal(http.StatusConflict, &approval.ClosedError{Approval: asked})
	}
	answered, err := approval.Record(run.Session, asked.ID, answer)
	if _, isClosed := errors.AsType[*approval.ClosedError](err); isClosed {
		return refusal(http.StatusConflict, err)
	}
	if err != nil {
		return refusal(http.StatusInternalServerError, err)
	}

	if answered.CanGoOn() {
		served := run.Launch.Served
		if err := s.store.AcceptAnswer(served.Job, served.Run, run.Session); err != nil {
			return refusal(http.StatusServiceUnavailable, fmt.Errorf("the run cannot be queued: %w; answer again", err))
		}
		if err := s.store.CheckAllowance(s.jobs.Load().Bounds(), served.Job); err != nil {
			s.options.Warn(fmt.Sprintf("%s: the run %s has its answer, and waits: %v", served.Job, served.Run, err))
		}
		s.queueChanged.wake()
	}
	return reply{status: http.StatusOK, body: approval.Describe(answered, answered.Approval(asked.ID))}
}
