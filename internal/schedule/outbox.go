package schedule

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

// This file keeps the notices of a [Served] store until they have been delivered. Whichever process ends a run writes
// them, and a server sends them, so none is lost with a process.

const outboxFolder = "outbox"

// Notice tells one receiver how a run stood at the end of its work.
type Notice struct {
	Version int  `json:"version"`
	Run     *Run `json:"run"`
	// Tries counts the deliveries that have failed, and Due is the time of the next.
	Tries int       `json:"tries,omitempty"`
	Due   time.Time `json:"due,omitzero"`

	receiver string
	path     string
}

// announce leaves a notice for each receiver of a run that has ended, paused or been missed.
func (s Store) announce(run *Run) error {
	if run.Status == Running || run.Status == Skipped {
		return nil
	}
	for _, receiver := range run.Notify {
		path := filepath.Join(s.Dir, outboxFolder, receiver, newRunName(time.Now())+".json")
		if err := writeJSON(path, Notice{Version: Version, Run: run}); err != nil {
			return err
		}
	}
	return nil
}

// Receivers names those for which notices are waiting.
func (s Served) Receivers() []string {
	var names []string
	for _, dir := range filesIn(filepath.Join(s.Dir, outboxFolder), "") {
		if name := filepath.Base(dir); len(s.Notices(name)) > 0 {
			names = append(names, name)
		}
	}
	return names
}

// Notices lists the files of a receiver's notices, the oldest first, or those of all receivers if the name is empty.
func (s Served) Notices(receiver string) []string {
	return s.filesOf(outboxFolder, receiver)
}

// HoldOutbox makes this process the one that delivers to a receiver. The error is [paths.ErrLocked] if another is.
func (s Served) HoldOutbox(receiver string) (*os.File, error) {
	return paths.Acquire(filepath.Join(s.Dir, outboxFolder, receiver, "lock"), 0)
}

// ReadNotice reads a file that [Served.Notices] has listed.
func ReadNotice(path string) (*Notice, error) {
	notice := &Notice{receiver: filepath.Base(filepath.Dir(path)), path: path}
	if err := paths.ReadVersioned(path, notice, &notice.Version, Version); err != nil {
		return nil, err
	}
	if notice.Run == nil {
		return nil, fmt.Errorf("%s is damaged; delete it", path)
	}
	return notice, nil
}

// Settle takes a notice out of the outbox. Failure says why it has been given up, and is empty if it has not.
func (s Served) Settle(notice *Notice, failure string) error {
	if failure != "" || notice.Tries > 0 {
		if err := s.noteDelivery(notice, failure); err != nil {
			return err
		}
	}
	return os.Remove(notice.path)
}

// Postpone keeps a notice whose delivery has failed for another try.
func (s Served) Postpone(notice *Notice, failure string, due time.Time) error {
	notice.Tries++
	notice.Due = due.UTC()
	if err := writeJSON(notice.path, notice); err != nil {
		return err
	}
	return s.noteDelivery(notice, failure)
}

// noteDelivery puts on a run's record why a receiver has not heard of it, or takes that back.
func (s Served) noteDelivery(notice *Notice, failure string) error {
	unlock, err := s.lock()
	if err != nil {
		return err
	}
	defer unlock()

	run, err := s.findRecord(notice.Run.ID)
	if errors.Is(err, ErrNoRun) {
		return nil
	}
	if err != nil {
		return err
	}
	if run.Status != notice.Run.Status {
		return nil // It has gone on since, and its record is about that.
	}

	if run.NotifyErrors == nil {
		run.NotifyErrors = map[string]string{}
	}
	run.NotifyErrors[notice.receiver] = failure
	if failure == "" {
		delete(run.NotifyErrors, notice.receiver)
	}
	return run.save()
}
