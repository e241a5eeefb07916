package loop

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/watchdog"
)

// Throttle makes the agents of a run back off together: when one is told to slow down, none asks
// that model until the pause is over. The zero value is ready.
type Throttle struct {
	mu    sync.Mutex
	until map[string]time.Time // by model
}

func (t *Throttle) pause(model string, length time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.until == nil {
		t.until = map[string]time.Time{}
	}
	if end := time.Now().Add(length); end.After(t.until[model]) {
		t.until[model] = end
	}
}

// wait returns once there is no pause, a little later for some so that they do not all ask at once.
func (t *Throttle) wait(ctx context.Context, model string) error {
	for {
		t.mu.Lock()
		left := time.Until(t.until[model])
		t.mu.Unlock()
		if left <= 0 {
			return nil
		}
		jitter := rand.N(left/4 + 1)
		if err := watchdog.Sleep(ctx, left+jitter); err != nil {
			return err
		}
	}
}
