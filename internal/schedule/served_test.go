package schedule

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/event"
)

var servedNow = time.Date(2027, 1, 4, 12, 0, 0, 0, time.Local)

func offerKey(t *testing.T, s Served, key string, now time.Time) (id string, isRepeat bool) {
	t.Helper()
	offer := Offer{
		Job:          "job",
		Event:        Event{Body: []byte("{}")},
		Key:          key,
		Remember:     48 * time.Hour,
		MaxQueued:    10,
		HasAllowance: func() bool { return now.Day() != servedNow.Day() },
	}
	id, isRepeat, err := s.Accept(offer, now)
	if err != nil {
		t.Fatal(err)
	}
	return id, isRepeat
}

func takeFirst(t *testing.T, s Served) *Entry {
	t.Helper()
	entry, err := s.Take(s.Queued("job")[0], Terms{Overlap: Allow}, servedNow)
	if err != nil {
		t.Fatal(err)
	}
	return entry
}

func TestAKillBetweenAKeyAndItsEventLosesNothing(t *testing.T) {
	s := servedAt(t.TempDir())
	offerKey(t, s, "a", servedNow)
	if err := os.Remove(s.Queued("job")[0]); err != nil {
		t.Fatal(err)
	}
	if _, isRepeat := offerKey(t, s, "a", servedNow); isRepeat || len(s.Queued("job")) != 1 {
		t.Error("the event was taken for one that had been stored")
	}
}

func TestAKillBetweenARecordAndTheQueueRepeatsNothing(t *testing.T) {
	s := servedAt(t.TempDir())
	offerKey(t, s, "a", servedNow)
	queued := s.Queued("job")[0]
	content, err := os.ReadFile(queued)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(takeFirst(t, s).Run.lock.Close(), os.WriteFile(queued, content, 0o600)); err != nil {
		t.Fatal(err)
	}

	runs, err := s.Latest("", 10)
	if err != nil || len(runs) != 1 || runs[0].Status != event.StatusInterrupted {
		t.Errorf("the runs are %+v, %v", runs, err)
	}
	if entry := takeFirst(t, s); entry != nil || len(s.Queued("job")) != 0 {
		t.Errorf("the event is still to be run: %+v", entry)
	}
}

func TestWhenAKeyIsFreeAgain(t *testing.T) {
	turnedAway := event.NewResult(&event.Stop{Reason: event.ReasonCost})
	for _, c := range []struct {
		name   string
		result *event.Result
		after  time.Duration
		isFree bool
	}{
		{name: "within its time", result: event.NewResult(nil), after: 47 * time.Hour},
		{name: "after its time", result: event.NewResult(nil), after: 49 * time.Hour, isFree: true},
		{name: "turned away today", result: turnedAway, after: time.Hour},
		{name: "turned away yesterday", result: turnedAway, after: 13 * time.Hour, isFree: true},
	} {
		s := servedAt(t.TempDir())
		offerKey(t, s, "a", servedNow)
		if err := errors.Join(s.Finish(takeFirst(t, s).Run, c.result), s.Prune(servedNow.Add(c.after))); err != nil {
			t.Fatal(err)
		}
		if kept := len(s.filesOf(keysFolder, "")); (kept == 0) != (c.after > 48*time.Hour) {
			t.Errorf("%s: %d keys are kept", c.name, kept)
		}
		if _, isRepeat := offerKey(t, s, "a", servedNow.Add(c.after)); isRepeat == c.isFree {
			t.Errorf("%s: it is a repeat: %t", c.name, isRepeat)
		}
	}
}

func TestADamagedEventHoldsUpNoOther(t *testing.T) {
	s := servedAt(t.TempDir())
	offerKey(t, s, "a", servedNow)
	second, _ := offerKey(t, s, "b", servedNow.Add(time.Second))
	damaged := s.Queued("job")[0]
	if err := os.WriteFile(damaged, []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}

	if _, err := s.Take(damaged, Terms{}, servedNow); err == nil {
		t.Error("nothing was said of it")
	}
	if _, err := os.Stat(damaged + ".damaged"); err != nil {
		t.Error(err)
	}
	if got := takeFirst(t, s).Run.ID; got != second {
		t.Errorf("the next run is %s, want %s", got, second)
	}
}

func TestPruningKeepsARunThatWaitsForAnAnswer(t *testing.T) {
	s := servedAt(t.TempDir())
	paused := event.NewResult(&event.Stop{Reason: event.ReasonApproval})
	paused.Approvals = []event.Approval{{ID: "a", Expires: time.Now().Add(time.Hour)}}
	for i, result := range []*event.Result{paused, event.NewResult(nil), event.NewResult(nil)} {
		offerKey(t, s, "", servedNow.Add(time.Duration(i)*time.Second))
		if err := s.Finish(takeFirst(t, s).Run, result); err != nil {
			t.Fatal(err)
		}
	}

	s.keepLatestRuns("job", 1)
	runs, err := s.Runs("", 10)
	if err != nil || len(runs) != 2 || runs[1].Status != event.StatusPaused {
		t.Errorf("the runs are %+v, %v", runs, err)
	}
}

// Each run opens the store again to count its cost. If that had to poll for the lock, a storm of events could keep it
// out until it gave up, and the reply would go uncounted.
func TestAStoreOpenedTwiceHasOneLineForItsLock(t *testing.T) {
	dir := t.TempDir()
	unlock, err := servedAt(dir).lock()
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()

	if servedAt(dir).turns.TryLock() {
		t.Error("the second opening does not wait its turn")
	}
	if !servedAt(t.TempDir()).turns.TryLock() {
		t.Error("another store has to wait too")
	}
}
