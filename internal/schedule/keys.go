package schedule

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

// This file remembers which run each event's key has led to.

const keysFolder = "keys"

type keptKey struct {
	Version int       `json:"version"`
	Run     string    `json:"run"`
	Until   time.Time `json:"until"`
}

// keyPath hashes the key, which is a stranger's text.
func (s Served) keyPath(job, key string) string {
	return filepath.Join(s.Dir, keysFolder, job, fmt.Sprintf("%x.json", sha256.Sum256([]byte(key))))
}

func readKey(path string) (keptKey, error) {
	var kept keptKey
	err := paths.ReadVersioned(path, &kept, &kept.Version, Version)
	return kept, err
}

func (s Served) stageKey(offer Offer, id string, now time.Time) (*paths.Staged, error) {
	kept := keptKey{Version: Version, Run: id, Until: now.Add(offer.Remember).UTC()}
	return paths.Stage(s.keyPath(offer.Job, offer.Key), append(llm.JSON(kept), '\n'))
}

// runOfKey returns the run that an earlier event with this key has had.
func (s Served) runOfKey(offer Offer, now time.Time) (string, bool) {
	if offer.Key == "" {
		return "", false
	}
	kept, err := readKey(s.keyPath(offer.Job, offer.Key))
	if err != nil || now.After(kept.Until) {
		return "", false
	}

	run, err := s.Find(kept.Run)
	if errors.Is(err, ErrNoRun) {
		return "", false
	}
	// An alert that is still firing gets its turn once there is money again.
	if err == nil && run.wasTurnedAway() && offer.HasAllowance() {
		return "", false
	}
	return kept.Run, true
}

// wasTurnedAway reports whether the day's limit kept the run from starting.
func (r *Run) wasTurnedAway() bool {
	return r.StopReason == event.ReasonCost && r.Session == "" && r.FlowRun == "" && r.CostUSD == nil
}

// forgetOldKeys deletes the keys that have lapsed, or whose runs have left the record.
func (s Served) forgetOldKeys(now time.Time) error {
	for _, path := range s.filesOf(keysFolder, "") {
		if !s.isStaleKey(path, now) {
			continue
		}
		// An event may have renewed it since, or may be on its way to the queue.
		unlock, err := s.lock()
		if err != nil {
			return err
		}
		if s.isStaleKey(path, now) {
			_ = os.Remove(path) // One that stays counts for nothing.
		}
		unlock()
	}
	return nil
}

func (s Served) isStaleKey(path string, now time.Time) bool {
	kept, err := readKey(path)
	if err != nil {
		return false
	}
	_, isQueued := s.locate(queueFolder, kept.Run)
	_, hasStarted := s.locate("runs", kept.Run)
	return now.After(kept.Until) || !isQueued && !hasStarted
}
