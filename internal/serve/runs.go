package serve

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/webhook"
)

const (
	defaultListedRuns = 100
	maxListedRuns     = 20_000
)

// withToken guards a route that is for the people who run the server.
func (s *Server) withToken(handle route) route {
	auth, err := webhook.NewAuth(webhook.Bearer, s.options.Token)
	if err != nil {
		off := fmt.Errorf("this route is off; set %s where bamboo serve starts", config.ServeTokenVariable)
		return func(*http.Request) reply { return refusal(http.StatusNotFound, off) }
	}
	return func(request *http.Request) reply {
		if err := auth.CheckHeaders(request.Header, time.Now()); err != nil {
			return refusal(http.StatusUnauthorized, err)
		}
		return handle(request)
	}
}

// shownRun is a record that has `text` even if that is empty.
type shownRun struct {
	*schedule.Run
	Text string `json:"text"`
}

func (s *Server) listRuns(request *http.Request) reply {
	query := request.URL.Query()
	limit := defaultListedRuns
	if query.Has("limit") {
		var err error
		limit, err = strconv.Atoi(query.Get("limit"))
		if err != nil || limit < 1 || limit > maxListedRuns {
			return refusal(http.StatusBadRequest, fmt.Errorf("limit must be from 1 to %d", maxListedRuns))
		}
	}
	job := query.Get("job")
	if err := schedule.CheckName(job); job != "" && err != nil {
		return refusal(http.StatusBadRequest, err)
	}

	runs, err := s.store.Latest(job, limit)
	if err != nil {
		return refusal(http.StatusInternalServerError, err)
	}
	shown := []shownRun{}
	for _, run := range runs {
		shown = append(shown, shownRun{Run: run, Text: run.Text})
	}
	return reply{status: http.StatusOK, body: shown}
}

func (s *Server) showRun(request *http.Request) reply {
	run, err := s.store.Find(request.PathValue("id"))
	if errors.Is(err, schedule.ErrNoRun) {
		return refusal(http.StatusNotFound, fmt.Errorf("%w; GET /runs lists them", err))
	}
	if err != nil {
		return refusal(http.StatusInternalServerError, err)
	}
	return reply{status: http.StatusOK, body: shownRun{Run: run, Text: run.Text}}
}
