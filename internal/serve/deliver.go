package serve

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/schedule"
)

const (
	// The wait between tries doubles from firstRetryWait, so all of them take about eight and a half minutes.
	maxTries       = 10
	firstRetryWait = time.Second
	// maxRetryWait bounds what a receiver may ask for.
	maxRetryWait = 10 * time.Minute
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

	sender := &sender{}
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
		if isHeldUp[notice.Run.ID] || !isDue(notice) {
			isHeldUp[notice.Run.ID] = true
			continue
		}
		isHeldUp[notice.Run.ID], err = s.deliver(ctx, sender, name, notice)
		if err != nil {
			warn(err)
			return // To go on could send the same notices again and again.
		}
	}
}

// isDue is also true of a time further off than any wait, since the clock has then been set back.
func isDue(notice *schedule.Notice) bool {
	wait := time.Until(notice.Due)
	return wait <= 0 || wait > maxRetryWait
}

// deliver makes one try, and reports whether another is to come. Its error is the store's.
func (s *Server) deliver(
	ctx context.Context, sender *sender, name string, notice *schedule.Notice,
) (isPending bool, err error) {
	receiver, exists := s.jobs.Load().Receivers[name]
	if !exists {
		return false, s.giveUp(name, notice, "the receiver has left the file")
	}
	if !receiver.Wants(notice.Run.Status) {
		return false, s.store.Settle(notice, "")
	}

	failure := sender.post(ctx, receiver, messageAbout(notice.Run))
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
