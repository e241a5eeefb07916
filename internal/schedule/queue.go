package schedule

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

// This file is the queue of a [Served] store. An event's file is written before it is acknowledged, and removed only
// after its run is on record. So a kill at any point leaves it queued or on record, and the record counts if both.

const queueFolder = "queue"

// ErrQueueFull is the error for an event whose job has as many waiting as it may.
var ErrQueueFull = errors.New("the job's queue is full")

// Event is what a webhook has received.
type Event struct {
	Body json.RawMessage `json:"body"`
	// Kind is what GitHub calls the event.
	Kind string `json:"kind,omitempty"`
	// TraceParent and TraceState are the sender's headers of those names.
	TraceParent string `json:"traceparent,omitempty"`
	TraceState  string `json:"tracestate,omitempty"`
}

// Entry is a run that waits its turn: one for an event, or one that has paused and has been given its answers.
type Entry struct {
	Version int    `json:"version"`
	Run     *Run   `json:"run"`
	Event   *Event `json:"event,omitempty"`
	// Resume is the paused session to go on with. Run then has only its id and its job.
	Resume string `json:"resume,omitempty"`

	path string
}

// Offer is an event, and the terms on which it is taken.
type Offer struct {
	Job    string
	Notify []string
	Event  Event
	// Key is empty if every event is a new one. Otherwise a repeat is recognised for as long as Remember says.
	Key      string
	Remember time.Duration
	// MaxQueued is how many events of the job may wait.
	MaxQueued int
	// HasAllowance is as in [Terms].
	HasAllowance func() bool
}

// Accept puts an event on disk, and returns the id of its run. A repeat gets the id that the first one did.
//
// It waits for the disk only outside the store's lock, so that the events of a storm wait together.
func (s Served) Accept(offer Offer, now time.Time) (id string, isRepeat bool, err error) {
	id, isRepeat, err = s.admit(offer, now)
	if err == nil && !isRepeat {
		id, isRepeat, err = s.enqueueEvent(offer, now)
	}
	if err != nil {
		return "", false, err
	}

	// The first of two events with one key may still be waiting for this itself.
	folders := []string{queueFolder}
	if offer.Key != "" {
		folders = append(folders, keysFolder)
	}
	for _, folder := range folders {
		err := paths.SyncFolder(filepath.Join(s.Dir, folder, offer.Job))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", false, err
		}
	}
	return id, isRepeat, nil
}

// admit finds the run of a repeat, and refuses an event that there is no room for. Its word is final only under the
// store's lock.
func (s Served) admit(offer Offer, now time.Time) (id string, isRepeat bool, err error) {
	if id, ok := s.runOfKey(offer, now); ok {
		return id, true, nil
	}
	if len(s.Queued(offer.Job)) >= offer.MaxQueued {
		return "", false, ErrQueueFull
	}
	return "", false, nil
}

func (s Served) enqueueEvent(offer Offer, now time.Time) (id string, isRepeat bool, err error) {
	run := &Run{
		Version:  Version,
		ID:       newRunName(now),
		Job:      offer.Job,
		Received: now.UTC(),
		Started:  now.UTC(),
		Status:   Waiting,
		Notify:   offer.Notify,
	}

	// A key whose run is nowhere to be found counts for nothing, so it is safe to publish first.
	var files []*paths.Staged
	if offer.Key != "" {
		key, err := s.stageKey(offer, run.ID, now)
		if err != nil {
			return "", false, err
		}
		defer key.Discard()
		files = append(files, key)
	}
	entry, err := s.stageEntry(run.ID, &Entry{Version: Version, Run: run, Event: &offer.Event})
	if err != nil {
		return "", false, err
	}
	defer entry.Discard()

	unlock, err := s.lock()
	if err != nil {
		return "", false, err
	}
	defer unlock()
	if id, isRepeat, err := s.admit(offer, now); isRepeat || err != nil {
		return id, isRepeat, err
	}
	for _, file := range append(files, entry) {
		if err := file.Publish(); err != nil {
			return "", false, err
		}
	}
	return run.ID, false, nil
}

// AcceptAnswer queues a run again, to go on with one of its paused sessions. It goes ahead of the job's events.
func (s Served) AcceptAnswer(job, id, session string) error {
	entry := &Entry{Version: Version, Run: &Run{ID: id, Job: job}, Resume: session}
	staged, err := s.stageEntry(answerPrefix+filepath.Base(session), entry)
	if err != nil {
		return err
	}
	if err := staged.Publish(); err != nil {
		return err
	}
	return paths.SyncFolder(staged.Folder())
}

// answerPrefix sorts before the year with which the name of an event's file starts.
const answerPrefix = "0-"

func (s Served) stageEntry(name string, entry *Entry) (*paths.Staged, error) {
	path := filepath.Join(s.Dir, queueFolder, entry.Run.Job, name+".json")
	return paths.Stage(path, append(llm.JSON(entry), '\n'))
}

// Queued lists the files of the entries of a job, or of all jobs if the name is empty. Each job's are in their order.
func (s Served) Queued(job string) []string {
	return s.filesOf(queueFolder, job)
}

// JobOf returns the job of a file that [Served.Queued] has listed.
func JobOf(queued string) string {
	return filepath.Base(filepath.Dir(queued))
}

func readEntry(path string) (*Entry, error) {
	entry := &Entry{path: path}
	if err := paths.ReadVersioned(path, entry, &entry.Version, Version); err != nil {
		return entry, err
	}
	if entry.Run == nil || entry.Event == nil && entry.Resume == "" {
		return entry, fmt.Errorf("%s is damaged; delete it", path)
	}
	return entry, nil
}

// Terms say when the entries of a job may be taken.
type Terms struct {
	// Overlap is the job's, as in [Job].
	Overlap string
	// CanGoOn reports whether a session is paused, with all its answers.
	CanGoOn func(session string) bool
	// HasAllowance reports whether any of the day's money is left for the job.
	HasAllowance func() bool
}

// ErrMustWait is the error for an event that is to wait for its job's run, as are all those behind it.
var ErrMustWait = errors.New("the job's last run is still going")

// Take claims the entry in a file that [Served.Queued] has listed. Its run is then this process's to do, unless it has
// been skipped. The entry is nil if there is nothing to do for it now, as when another process was quicker.
func (s Served) Take(queued string, terms Terms, now time.Time) (*Entry, error) {
	entry, err := s.claim(queued, terms, now)
	if entry == nil || entry.Resume != "" {
		return entry, err
	}
	if err := paths.SyncFolder(s.runsDir(entry.Run.Job)); err != nil {
		_ = entry.Run.lock.Close() // It will be found dead.
		return nil, err
	}
	_ = os.Remove(entry.path) // If it stays, the next look finds its record.
	return entry, nil
}

func (s Served) claim(queued string, terms Terms, now time.Time) (*Entry, error) {
	unlock, err := s.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()

	entry, err := readEntry(queued)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if _, isIO := errors.AsType[*fs.PathError](err); err != nil && !isIO {
		aside := queued + ".damaged" // It would otherwise hold up all those behind it.
		return nil, errors.Join(fmt.Errorf("a queued event cannot be read, and has been moved to %s", aside),
			os.Rename(queued, aside))
	}
	if err != nil {
		return nil, err
	}
	if entry.Resume != "" {
		return s.takeAnswer(entry, terms)
	}
	return s.takeEvent(entry, terms, now)
}

func (s Served) takeEvent(entry *Entry, terms Terms, now time.Time) (*Entry, error) {
	run := entry.Run
	if _, err := os.Stat(filepath.Join(s.runsDir(run.Job), run.ID+".json")); err == nil {
		_ = os.Remove(entry.path) // Whoever has claimed it may be doing so too.
		return nil, nil
	}

	run.Started = now
	run.Status = Running
	if terms.Overlap != Allow && s.isBusy(run.Job) {
		if terms.Overlap == Queue {
			return nil, ErrMustWait
		}
		run.Status = Skipped
		run.Message = "the run before was still going"
	}
	if err := s.record(run); err != nil {
		_ = run.lock.Close() // If it is on record, it will be found dead.
		return nil, err
	}
	return entry, nil
}

func (s Served) takeAnswer(entry *Entry, terms Terms) (*Entry, error) {
	run, err := s.findRecord(entry.Run.ID)
	if errors.Is(err, ErrNoRun) {
		return nil, errors.Join(fmt.Errorf("the run %s is no longer on record; go on with `bamboo approvals resume %s`",
			entry.Run.ID, entry.Resume), os.Remove(entry.path))
	}
	if err != nil {
		return nil, err
	}

	// A flow whose other tasks are still going may take the answer up itself. With no money left, to go on would only
	// end the run at the limit, and that would withdraw its approvals.
	if run.Status == Running || !terms.HasAllowance() {
		return nil, nil
	}
	if !terms.CanGoOn(entry.Resume) {
		return nil, os.Remove(entry.path)
	}
	err = s.reopen(run)
	if errors.Is(err, paths.ErrLocked) {
		return nil, nil // It has paused this moment, and has yet to let go.
	}
	if err != nil {
		_ = run.lock.Close()
		return nil, err
	}
	_ = os.Remove(entry.path) // If it stays, the next look finds that the session has gone on.
	entry.Run = run
	return entry, nil
}

func (s Served) isBusy(job string) bool {
	return slices.ContainsFunc(filesIn(s.locksDir(job), lockSuffix), paths.IsLocked)
}
