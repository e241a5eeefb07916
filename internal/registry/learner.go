package registry

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	// probeLimit is how long one tool's probe may take.
	probeLimit = 90 * time.Second
	// lockLimit is how long another set's probe of the same tool is waited for.
	lockLimit = probeLimit + 10*time.Second
	// watchInterval is how often its findings are looked at meanwhile.
	watchInterval = 50 * time.Millisecond
	// maxAddresses is the most hosts that one probe may find.
	maxAddresses = 64
)

// learner has one tool probed, by this process or by whichever is at it already.
type learner struct {
	tool tool
	user *user
	// publish is told of each change to the lesson.
	publish func(lesson)

	mu     sync.Mutex
	lesson lesson
}

func (l *learner) run(ctx context.Context) {
	lock, err := l.awaitTurn(ctx)
	if err != nil {
		if ctx.Err() == nil {
			l.lesson.fail(err)
			l.publish(l.lesson)
		}
		return
	}
	defer lock.Close()
	if !l.lesson.isDue() {
		return
	}

	started := time.Now()
	err = l.probe(ctx)
	l.update(func(learned *lesson) {
		switch {
		case err == nil:
			*learned = lesson{Fingerprint: learned.Fingerprint, Addresses: learned.Addresses, Complete: true}
		case ctx.Err() == nil || time.Since(started) >= waitLimit:
			// A probe that was stopped early has not failed. One that kept connections waiting to the limit has.
			learned.fail(err)
		}
	})
}

// awaitTurn takes the tool's lock. Until then, it publishes what the lock's holder finds.
func (l *learner) awaitTurn(ctx context.Context) (*os.File, error) {
	path := filepath.Join(storeFolder(), l.tool.name+"-hosts.lock")
	deadline := time.Now().Add(lockLimit)
	for {
		lock, err := paths.Acquire(path, watchInterval)
		l.lesson = newestLesson(l.tool.name, l.lesson)
		l.publish(l.lesson)
		if !errors.Is(err, paths.ErrLocked) || ctx.Err() != nil || time.Now().After(deadline) {
			return lock, err
		}
	}
}

func (l *learner) probe(ctx context.Context) error {
	// The tool would show where its new settings lead, and that would be kept for the old ones.
	current := readSettings(l.user, l.tool)
	if current.fingerprint() != l.lesson.Fingerprint || current.obstacle != "" {
		return errors.New("its settings changed while bamboo was running")
	}

	ctx, cancel := context.WithTimeoutCause(ctx, probeLimit, fmt.Errorf("it took more than %s", probeLimit))
	defer cancel()
	return runProbe(ctx, l.tool, current, l.note)
}

// note adds an address that the probe has found.
func (l *learner) note(address string) error {
	l.mu.Lock()
	isKnown := slices.Contains(l.lesson.Addresses, address)
	isFull := len(l.lesson.Addresses) >= maxAddresses
	l.mu.Unlock()

	switch {
	case isKnown:
		return nil
	case isFull:
		return fmt.Errorf("a probe may contact only %d hosts", maxAddresses)
	}
	l.update(func(learned *lesson) {
		learned.Addresses = sortedSet(slices.Concat(learned.Addresses, []string{address}))
	})
	return nil
}

// update changes the lesson, and stores it at once for the sets that are waiting.
func (l *learner) update(change func(*lesson)) {
	l.mu.Lock()
	defer l.mu.Unlock()

	change(&l.lesson)
	l.lesson.Time = time.Now()
	_ = saveLesson(l.tool.name, l.lesson) // This set has it all the same, and the next will learn it again.
	l.publish(l.lesson)
}

func (l *lesson) fail(err error) {
	l.Time = time.Now()
	l.Failures++
	l.Problem = err.Error()
}
