package loop

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

// limited refuses its first request, and notes when the others come.
type limited struct {
	mu    sync.Mutex
	asked []time.Time
}

func (l *limited) Stream(context.Context, *llm.Request, func(llm.Delta)) (*llm.Reply, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.asked = append(l.asked, time.Now())
	if len(l.asked) == 1 {
		return nil, &llm.Error{Fault: llm.FaultRateLimit, Retryable: true, RetryAfter: time.Minute}
	}
	return &llm.Reply{Message: llm.Say(llm.Assistant, "ok")}, nil
}

func TestAgentsBackOffTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &limited{}
		throttle := &Throttle{}
		var wg sync.WaitGroup
		for i := range 5 {
			wg.Go(func() {
				time.Sleep(time.Duration(i) * time.Second)
				requester := &Requester{
					Models:    []*llm.Model{{Client: server}},
					Retries:   1,
					RetryWait: DefaultRetryWait,
					Budget:    &Budget{},
					Throttle:  throttle,
					Emit:      func(event.Body) {},
				}
				asked := question{history: &History{}, purpose: forWork}
				if _, err := requester.request(t.Context(), asked); err != nil {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		if len(server.asked) != 6 || server.asked[1].Sub(server.asked[0]) < time.Minute {
			t.Errorf("the requests came at %v", server.asked)
		}
	})
}
