package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/jobfile"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	deliveryTimeout = 10 * time.Second
	// The wait between tries doubles from firstRetryWait, so all of them take about eight and a half minutes.
	maxTries       = 10
	firstRetryWait = time.Second
	// maxRetryWait bounds what a receiver may ask for.
	maxRetryWait = 10 * time.Minute
	// maxQuotedReply is how much of a receiver's refusal goes in the log.
	maxQuotedReply = 200
)

// startDelivering sends notices until stop is called, and then gives those that are due a last moment.
func (s *Server) startDelivering(ctx context.Context) (stop func()) {
	sending, stopSending := context.WithCancel(ctx)
	looking, stopLooking := context.WithCancel(ctx)

	// Each receiver has a round of its own, so that one which hangs holds up no other.
	var rounds sync.WaitGroup
	var underWay sync.Map
	startRounds := func() {
		for _, receiver := range s.store.Receivers() {
			if _, isUnderWay := underWay.LoadOrStore(receiver, true); !isUnderWay {
				rounds.Go(func() {
					defer underWay.Delete(receiver)
					s.deliverTo(sending, receiver)
				})
			}
		}
	}

	var loop sync.WaitGroup
	loop.Go(func() {
		for looking.Err() == nil {
			startRounds()
			s.runEnded.wait(looking, pollInterval)
		}
		rounds.Wait()
		startRounds()
		rounds.Wait()
	})
	return func() {
		stopLooking()
		deadline := time.AfterFunc(lastNoticesTime, stopSending)
		loop.Wait()
		deadline.Stop()
		stopSending()
	}
}

// deliverTo tries each notice of a receiver that is due. Those of one run keep their order.
func (s *Server) deliverTo(ctx context.Context, name string) {
	warn := func(err error) { s.warnSeldom("outbox "+name, fmt.Sprintf("cannot notify %s: %v", name, err)) }
	lock, err := s.store.HoldOutbox(name)
	if err != nil {
		if !errors.Is(err, paths.ErrLocked) {
			warn(err)
		}
		return
	}
	defer lock.Close()

	isHeldUp := map[string]bool{}
	for _, file := range s.store.Notices(name) {
		if ctx.Err() != nil {
			return
		}
		notice, err := schedule.ReadNotice(file)
		if err != nil {
			warn(err)
			continue
		}
		if isHeldUp[notice.Run.ID] || time.Now().Before(notice.Due) {
			isHeldUp[notice.Run.ID] = true
			continue
		}
		isHeldUp[notice.Run.ID], err = s.deliver(ctx, name, notice)
		if err != nil {
			warn(err)
			return // To go on could send the same notices again and again.
		}
	}
}

// deliver makes one try, and reports whether another is to come. Its error is the store's.
func (s *Server) deliver(ctx context.Context, name string, notice *schedule.Notice) (isPending bool, err error) {
	receiver, exists := s.jobs.Load().Receivers[name]
	if !exists {
		return false, s.giveUp(name, notice, "the receiver has left the file")
	}
	if !receiver.Wants(notice.Run.Status) {
		return false, s.store.Settle(notice, "")
	}

	failure := post(ctx, receiver, messageAbout(notice.Run))
	tries := notice.Tries + 1
	switch {
	case failure == nil:
		s.metrics.countNotice(name, "delivered")
		return false, s.store.Settle(notice, "")
	case ctx.Err() != nil:
		return true, nil
	case failure.isFinal || tries == maxTries:
		return false, s.giveUp(name, notice, fmt.Sprintf("%s (gave up at try %d)", failure.how, tries))
	}

	s.metrics.countNotice(name, "retried")
	how := fmt.Sprintf("%s (try %d of %d)", failure.how, tries, maxTries)
	s.warnSeldom("retry "+name, fmt.Sprintf("%s: cannot notify %s yet: %s", notice.Run.Job, name, how))
	wait := max(firstRetryWait<<notice.Tries, min(failure.retryAfter, maxRetryWait))
	return true, s.store.Postpone(notice, how, time.Now().Add(wait))
}

func (s *Server) giveUp(name string, notice *schedule.Notice, how string) error {
	s.metrics.countNotice(name, "failed")
	s.options.Warn(fmt.Sprintf("%s: failed to notify %s of the run %s: %s", notice.Run.Job, name, notice.Run.ID, how))
	return s.store.Settle(notice, how)
}

// failedPost says how a delivery failed, in words that leave out the address, which is a secret.
type failedPost struct {
	how string
	// isFinal is true if the receiver has refused, so that another try would do no better.
	isFinal    bool
	retryAfter time.Duration
}

// post follows no redirect, which would turn the request into a GET and look like a delivery.
func post(ctx context.Context, receiver jobfile.Receiver, body []byte) *failedPost {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(receiver.URL), bytes.NewReader(body))
	if err != nil {
		return &failedPost{how: "its url cannot be used", isFinal: true}
	}
	request.Header.Set("Content-Type", "application/json")
	for name, value := range receiver.Headers {
		request.Header.Set(name, string(value))
	}

	client := http.Client{
		Timeout:       deliveryTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	if err != nil {
		return &failedPost{how: err.Error()}
	}
	defer response.Body.Close()

	said, _ := io.ReadAll(io.LimitReader(response.Body, maxQuotedReply)) // The status is what counts.
	if response.StatusCode/100 == 2 {
		return nil
	}
	return refusedPost(response, string(said))
}

func refusedPost(response *http.Response, said string) *failedPost {
	status := response.StatusCode
	failure := &failedPost{
		how:     fmt.Sprint("HTTP ", status),
		isFinal: status < 500 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout,
	}
	// Slack answers with one word, such as channel_not_found. A page may repeat the address.
	if said = text.OneLine(text.Valid(said)); said != "" && !strings.ContainsAny(said, "/?%") {
		failure.how += ": " + said
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		failure.retryAfter = time.Duration(seconds) * time.Second
	}
	return failure
}
